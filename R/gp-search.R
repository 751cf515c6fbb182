# The search for a Gaussian process's hyperparameters, on the log scale.

# Returns the start of a posterior: the bound kernel, the noise variances, the `centre` taken out of
# y, and a table of the hyperparameters.
choose_hyperparameters <- function(fit, sites) {
  kernel <- bind_kernel(fit$kernel, attr(sites, "columns"))
  centre <- if (fit$design$parts[[2]]$intercept) mean(sites$y[!sites$derivative]) else 0
  sites$y <- sites$y - centre * !sites$derivative
  tabled <- with_tables(kernel, sites, sites, diagonal = TRUE)
  space <- search_space(fit, tabled, sites, centre)
  values <- space$values
  informative <- length(sites$y) > ncol(sites$trend) + 1 && space$signal > 0
  if (length(space$start) > 0 && !fit$prior_only) {
    if (informative) {
      values <- search_hyperparameters(space, tabled, sites)
    } else {
      cli::cli_inform(
        c(
          i = "Too few or constant responses say nothing of the hyperparameters, so they take
          default values.",
          " " = "Fix them in the kernel and {.arg sigma2} to choose your own."
        ),
        class = "conjugate_default_hyperparameters"
      )
    }
  }
  own <- seq_along(kernel$values)
  tabled$values <- kernel$values <- values[own]
  table <- space$table
  table$status <- ifelse(
    is.na(table$free),
    "fixed",
    if (informative && !fit$prior_only) "estimated" else "default"
  )
  bounded <- attr(values, "bound")
  table$status[!is.na(bounded)] <- paste("at its", bounded[!is.na(bounded)], "bound")

  # The search's floor becomes part of each estimated noise variance.
  floor <- noise_floor(sites) *
    tapply(
      cpp_kernel_variances(tabled, sites, conjugate_runtime()) / sites$share,
      factor(sites$group, seq_along(values[-own])),
      mean,
      default = 0
    )
  floored <- !is.na(table$free[-own]) & values[-own] < floor
  table$status[-own][floored] <- "at its lower bound"
  noise <- values[-own] + ifelse(is.na(table$free[-own]), 0, floor)
  table$value <- c(values[own], noise)
  shown <- table$shown & !duplicated(table$name)
  list(
    kernel = kernel,
    noise = unname(c(noise)),
    centre = centre,
    hyperparameters = data.frame(table[shown, c("value", "status")], row.names = table$name[shown])
  )
}

# The least noise, as a share of the signal's variance, at which the likelihood is more than
# rounding.
noise_floor <- function(sites) {
  max(length(sites$y), 20) * .Machine$double.eps
}

# A subset of this many observations is cheap enough to search from many starts.
pilot_size <- 240

# Large data are searched on growing subsets: one spread over all the rows, which sees long length
# scales, and one of neighbours, which sees short ones. The better on all the rows goes on.
search_hyperparameters <- function(space, kernel, sites) {
  n <- length(sites$y)
  progress <- local_progress("Searching for hyperparameters")
  count <- 0
  climb <- function(start, objective, tolerance) {
    report <- function() progress(count <<- count + 1)
    report()
    with_core_errors(cpp_gp_mode(objective, start, tolerance, report, conjugate_runtime()))
  }
  on_subset <- function(order, size) search_objective(space, kernel, sites, order[seq_len(size)])
  whole <- search_objective(space, kernel, sites)
  if (n <= 1.5 * pilot_size) {
    return(hyperparameters_at(whole, best_of_starts(whole, climb, 6)))
  }
  orders <- list(spread_order(n), neighbour_order(sites))
  pilots <- lapply(orders, function(order) best_of_starts(on_subset(order, pilot_size), climb, 2))
  best <- which.max(vapply(pilots, function(point) objective_values(whole, t(point)), 0))
  point <- pilots[[best]]
  for (size in rev(Filter(function(size) size > 1.5 * pilot_size, round(n / 2.5^(1:10))))) {
    point <- climb(point, on_subset(orders[[best]], size), 0.1)$point
  }
  hyperparameters_at(whole, climb(point, whole, 0.01)$point)
}

# A fixed shuffle, so that the search draws nothing from the user's stream.
spread_order <- function(n) {
  order(cpp_uniforms(n, c(0, 0)))
}

neighbour_order <- function(sites) {
  x <- scale(
    sites$x,
    apply(sites$x, 2, stats::median),
    pmax(apply(sites$x, 2, stats::sd), .Machine$double.xmin)
  )
  order(rowSums(x^2))
}

# Climbs from the best start of each of the `count` best families.
best_of_starts <- function(objective, climb, count) {
  values <- objective_values(objective, objective$starts)
  ranked <- order(-values)
  chosen <- utils::head(
    ranked[!duplicated(objective$family[ranked]) & is.finite(values[ranked])],
    count * objective$effort
  )
  if (length(chosen) == 0) {
    refuse_indefinite()
  }
  best_end <- function(starts) {
    ends <- lapply(starts, climb, objective, if (count > 2) 1e-6 else 0.1)
    ends[[which.max(vapply(ends, `[[`, 0, "value"))]]$point
  }
  best <- best_end(lapply(chosen, function(i) objective$starts[i, ]))
  # A multiple of the true period fits nearly as well, so its fractions are tried too.
  for (i in objective$periods) {
    best <- best_end(lapply(log(1:3), function(step) {
      replace(best, i, max(best[i] - step, objective$lower[i]))
    }))
  }
  best
}

refuse_indefinite <- function() {
  refuse(c(
    "The covariance of the observations is not positive definite.",
    i = "A {.fn kernel_function} must be a valid covariance, and a kernel that is zero at some rows
    needs a positive {.arg sigma2}."
  ))
}
