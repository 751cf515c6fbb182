# The space of a Gaussian process's hyperparameters. All of it is set by the scales of the data, so
# the search is the same in any units.
#   table      a row for each kernel parameter, then each noise variance
#              (`free` numbers the estimated ones)
#   values     their fixed or typical values
#   position   for each, its place in the vector that the search moves
#   profiled, amplitude   whether a common factor is maximised out, and which rows it multiplies
#   lower, upper, laws, starts, family   for the search's vector, on the log scale
search_space <- function(fit, kernel, sites, centre) {
  groups <- c("", names(fit$gradients))
  given <- c(list(fit$sigma2), rep(list(fit$gradient_sigma2), length(groups) - 1))
  table <- rbind(kernel$parameters, parameter_rows(0L, "sigma2", NA, groups, given))
  table$name <- parameter_labels(table, fit$kernel)
  residuals <- if (ncol(sites$trend) > 0) {
    qr.resid(qr(sites$trend, tol = 1e-11), sites$y)
  } else {
    sites$y
  }
  power <- c(tapply(residuals^2, factor(sites$group, seq_along(groups)), mean, default = 0))
  signal <- if (sum(power) > 1e-26 * mean(sites$y^2)) sum(power) else 0
  power[power <= 1e-26 * mean(sites$y^2)] <- Find(
    function(x) x > 0,
    c(mean(sites$y^2), centre^2, 1)
  )

  fixed <- vapply(table$given, is.numeric, NA)
  held <- redundant_variances(
    kernel$terms,
    vapply(table$given[table$role == "variance"], is.null, NA)
  )
  table <- with_scales(table, kernel, sites, residuals, power, held)
  values <- ifelse(
    fixed,
    c(kernel$values, vapply(given, function(x) hyperparameter(x, 1 / 2)$value, 0)),
    table$typical
  )
  laws <- Map(
    function(x, sd_power) if (is_hyper(x)) hyper_law(x, sd_power),
    table$given,
    table$sd_power
  )
  with_law <- lengths(laws) > 0
  modes <- exp(as.double(unlist(lapply(laws, law_mode))))
  table$lower[with_law] <- pmin(table$lower[with_law], modes / 1e4)
  table$upper[with_law] <- pmax(table$upper[with_law], modes * 1e4)
  values[with_law] <- modes
  estimated <- !fixed & !(table$role == "variance" & table$leaf %in% held)
  table$free <- match(table$name, unique(table$name[estimated]))

  amplitude <- estimated & table$role %in% c("variance", "sigma2")
  profiled <- !any(with_law[amplitude]) &&
    all((amplitude | values == 0)[table$role == "sigma2"]) &&
    all(vapply(kernel$terms, function(term) sum(amplitude & table$leaf %in% term) == 1, NA))
  moving <- estimated & !(profiled & seq_along(values) == which.max(amplitude))
  first <- moving & !duplicated(table$name)
  space <- list(
    table = table,
    values = values,
    signal = signal,
    start = which(estimated),
    position = match(table$name, table$name[first]),
    profiled = profiled,
    amplitude = amplitude & profiled,
    lower = log(table$lower[first]),
    upper = log(table$upper[first]),
    laws = laws[first]
  )
  c(
    space,
    search_starts(table[first, ], values[first], space, sites, residuals, length(kernel$leaves))
  )
}

parameter_labels <- function(table, kernel) {
  kinds <- sub("kernel_", "", vapply(kernel$leaves, function(leaf) class(leaf)[1], ""))
  repeated <- kinds %in% kinds[duplicated(kinds)]
  prefix <- if (length(kinds) == 1) {
    ""
  } else {
    paste0(kinds, ifelse(repeated, stats::ave(kinds, kinds, FUN = seq_along), ""), ".")
  }
  role <- ifelse(table$role == "sigma2" & table$input != "", "gradient_sigma2", table$role)
  paste0(
    c("", prefix)[table$leaf + 1],
    role,
    ifelse(table$input == "", "", paste0("[", table$input, "]"))
  )
}

# The leaves whose variance only multiplies others that are estimated.
redundant_variances <- function(terms, free) {
  held <- integer()
  for (leaf in rev(which(free))) {
    own <- vapply(terms, function(term) leaf %in% term, NA)
    partners <- lapply(terms[own], function(term) {
      setdiff(intersect(term, which(free)), c(leaf, held, unlist(terms[!own])))
    })
    if (all(lengths(partners) > 0)) held <- c(held, leaf)
  }
  held
}

# Adds each parameter's `typical` value and its `lower` and `upper` bounds.
with_scales <- function(table, kernel, sites, residuals, power, held) {
  x <- sites$x[!sites$derivative, , drop = FALSE]
  gaps <- apply(x, 2, function(values) {
    steps <- diff(sort(unique(values)))
    if (length(steps) == 0) c(1, 1) else c(min(steps), sum(steps))
  })
  scales <- matrix(c(1, 1e-2, 1e3), nrow(table), 3, byrow = TRUE)
  for (i in which(table$role %in% c("lengthscale", "period"))) {
    columns <- table$column[table$name == table$name[i]]
    span <- max(gaps[2, columns])
    periodic <- any(table$role == "period" & table$leaf == table$leaf[i])
    if (table$role[i] == "period") {
      scales[i, ] <- c(span / 3, min(2 * gaps[1, columns], span / 3), 10 * span)
    } else if (periodic) {
      # Features narrower than the gaps between the inputs would be spikes that no data can check.
      given <- table$given[
        table$role == "period" & table$leaf == table$leaf[i] & table$column %in% columns[1]
      ][[1]]
      period <- if (is.numeric(given)) {
        given
      } else {
        likely_periods(x[, columns[1]], residuals[!sites$derivative])[1]
      }
      scales[i, 2] <- min(max(pi * min(gaps[1, columns]) / period, 0.01), 0.5)
    } else {
      scales[i, ] <- c(
        0.3 * span * sqrt(sum(table$role == "lengthscale" & table$leaf == table$leaf[i])),
        min(gaps[1, columns]) / 4,
        1e3 * span
      )
    }
  }
  for (i in which(table$role == "offset")) {
    scales[i, ] <- max(
      mean(rowSums(x[, kernel$leaves[[table$leaf[i]]]$columns, drop = FALSE]^2)),
      1e-100
    ) *
      c(1, 1e-6, 1e6)
  }
  own <- seq_along(kernel$values)
  kernel$values <- ifelse(vapply(table$given[own], is.numeric, NA), kernel$values, scales[own, 1])
  for (i in which(table$role == "variance")) {
    alone <- utils::modifyList(kernel, list(values = replace(kernel$values, i, 1)))
    alone$terms <- list(table$leaf[i])
    unit <- mean(cpp_kernel_variances(alone, sites, conjugate_runtime())[!sites$derivative])
    scales[i, ] <- (if (table$leaf[i] %in% held) 1 else power[1] / length(kernel$terms)) /
      (if (unit > 0) unit else 1) *
      c(1, 1e-12, 1e12)
  }
  share <- tapply(sites$share, factor(sites$group, seq_along(power)), mean, default = 1)
  scales[table$role == "sigma2", ] <- c(power / share) %o% c(1e-2, 1e-18, 1e8)
  table[c("typical", "lower", "upper")] <- asplit(scales, 2)
  table
}

# Length scales from long to short, each at three levels of noise. Kernels with several leaves or
# with periods add scattered starts.
search_starts <- function(table, values, space, sites, residuals, leaves) {
  role <- table$role
  grid <- expand.grid(noise = log(c(1e-4, 1, 30)), length = log(3) * (1:-4))
  starts <- rep(log(values), each = nrow(grid)) +
    grid$noise %o% (role == "sigma2") +
    grid$length %o% (role == "lengthscale")
  family <- grid$length
  rich <- leaves > 1 || any(role == "period")
  if (rich) {
    scatter <- matrix(cpp_uniforms(60 * length(role), c(0, 1)), 60) - 0.6
    starts <- rbind(
      starts,
      rep(log(values), each = 60) + scatter * rep(ifelse(role == "lengthscale", 5, 8), each = 60)
    )
    family <- c(family, 100 + seq_len(60))
  }
  for (i in which(role == "period")) {
    value <- !sites$derivative
    starts[, i] <- log(likely_periods(sites$x[value, table$column[i]], residuals[value]))[
      (seq_len(nrow(starts)) - 1) %/% 3 %% 4 + 1
    ]
  }
  for (i in seq_along(role)) {
    starts[, i] <- pmin(pmax(starts[, i], space$lower[i]), space$upper[i])
  }
  list(
    starts = starts,
    family = family,
    effort = if (rich) 4 else 1,
    periods = which(role == "period")
  )
}

# The two highest peaks of the periodogram, after a smooth trend, and multiples of the first.
likely_periods <- function(x, y) {
  span <- diff(range(x))
  if (length(unique(x)) < 8) {
    return(max(span, 1e-100) / 1:4)
  }
  at <- utils::head(spread_order(length(x)), 1000)
  y <- qr.resid(qr(outer((x[at] - min(x)) / span, 0:2, `^`)), y[at])
  frequency <- seq(1, min(length(unique(x)) / 2, 500), by = 0.1) / span
  angle <- 2 * pi * frequency %o% (x[at] - min(x))
  power <- drop((cos(angle) %*% y)^2 + (sin(angle) %*% y)^2)
  peaks <- which(diff(sign(diff(c(0, power, 0)))) < 0)
  best <- frequency[peaks[order(-power[peaks])]]
  1 / c(best[1], best[min(2, length(best))], best[1] / 2, best[1])
}
