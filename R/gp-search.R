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
  progress <- local_progress("Likelihood evaluations")
  count <- 0
  on_subset <- function(at, f) {
    objective <- new_objective(space, kernel, sites, at, function() progress(count <<- count + 1))
    on.exit(objective$release())
    f(objective)
  }
  if (n <= 1.5 * pilot_size) {
    return(on_subset(seq_len(n), function(objective) {
      objective$values(best_of_starts(objective, space, 6))
    }))
  }
  orders <- list(spread_order(n), neighbour_order(sites))
  pilots <- lapply(orders, function(order) {
    on_subset(order[seq_len(pilot_size)], function(objective) best_of_starts(objective, space, 2))
  })
  best <- which.min(on_subset(seq_len(n), function(objective) vapply(pilots, objective$value, 0)))
  theta <- pilots[[best]]
  for (size in rev(Filter(function(size) size > 1.5 * pilot_size, round(n / 2.5^(1:10))))) {
    theta <- on_subset(orders[[best]][seq_len(size)], function(objective) {
      descend(objective, space, theta, 0.1)$par
    })
  }
  on_subset(seq_len(n), function(objective) {
    objective$values(descend(objective, space, theta, 0.01)$par)
  })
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

# Descends from the best start of each of the `count` best families.
best_of_starts <- function(objective, space, count) {
  starts <- space$starts
  values <- apply(starts, 1, objective$value)
  ranked <- order(values)
  chosen <- utils::head(
    ranked[!duplicated(space$family[ranked]) & is.finite(values[ranked])],
    count * space$effort
  )
  if (length(chosen) == 0) {
    refuse_indefinite()
  }
  best_end <- function(starts) {
    ends <- lapply(
      starts,
      descend,
      objective = objective,
      space = space,
      tolerance = if (count > 2) 1e-6 else 0.1
    )
    ends[[which.min(vapply(ends, `[[`, 0, "objective"))]]$par
  }
  best <- best_end(lapply(chosen, function(i) starts[i, ]))
  # A multiple of the true period fits nearly as well, so its fractions are tried too.
  for (i in space$periods) {
    best <- best_end(lapply(log(1:3), function(step) {
      replace(best, i, max(best[i] - step, space$lower[i]))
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

# Newton's method in a trust region, until it expects to gain less than `tolerance` in log
# likelihood.
descend <- function(objective, space, start, tolerance) {
  base <- objective$value(start)
  if (length(start) == 0 || !is.finite(base)) {
    return(list(par = start, objective = base))
  }
  # nlminb()'s tolerance is relative, so the objective is shifted to a known size. That also makes
  # the search the same in any units.
  out <- stats::nlminb(
    start,
    function(theta) objective$value(theta) - base - 1e6,
    function(theta) objective$slopes(theta)$gradient,
    function(theta) objective$slopes(theta)$hessian,
    lower = space$lower,
    upper = space$upper,
    control = list(
      rel.tol = max(tolerance * 1e-6, 1e-14),
      sing.tol = max(tolerance * 1e-6, 1e-14),
      xf.tol = 1e-5,
      x.tol = 0,
      iter.max = 80,
      eval.max = 120
    )
  )
  list(par = out$par, objective = out$objective + 1e6 + base)
}
