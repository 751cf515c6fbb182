# The posteriors of several linear combinations, one for each row: a mixture of Student t
# components, in columns, that share their weights and degrees of freedom. `unidentified` marks rows
# that the model cannot estimate. Components with no `scale` are draws.
marginals <- function(location, scale, weight, df, unidentified = NULL) {
  list(location = location, scale = scale, weight = weight, df = df, unidentified = unidentified)
}

# An engine that knows the means better than its components do supplies them as `mean`.
marginal_mean <- function(x) {
  x[["mean"]] %||% if (length(x$weight) == 1) c(x$location) else drop(x$location %*% x$weight)
}

# The variance of a Student t over its squared scale.
t_variance <- function(df) {
  if (df > 2) 1 / (1 - 2 / df) else Inf
}

marginal_sd <- function(x) {
  if (is.null(x$scale)) {
    return(sqrt(rowSums((x$location - marginal_mean(x))^2) / (length(x$weight) - 1)))
  }
  within <- drop(x$scale^2 %*% x$weight)
  variance <- ifelse(within == 0, 0, within * t_variance(x$df))
  k <- length(x$weight)
  if (k > 1) {
    variance <- variance + drop((x$location - marginal_mean(x))^2 %*% x$weight)
  }
  if (isTRUE(x$reaches_tails) && k > 1) {
    # A grid reaches far into both tails. If its last nodes still matter, the integral diverges.
    edges <- x$weight[1] * x$scale[, 1]^2 + x$weight[k] * x$scale[, k]^2
    variance[which(edges > 1e-6 * within)] <- Inf
  }
  sqrt(variance)
}

# A column for each probability.
marginal_quantiles <- function(x, p) {
  if (is.null(x$scale)) {
    cpp_sample_quantiles(x$location, p, conjugate_runtime())
  } else if (length(x$weight) == 1) {
    c(x$location) + x$scale %*% stats::qt(p, x$df)
  } else {
    cpp_mixture_quantiles(x, p, conjugate_runtime())
  }
}

marginal_interval <- function(x, level, type = "equal") {
  if (type == "hpd" && is.null(x$scale)) {
    cpp_sample_shortest(x$location, level, conjugate_runtime())
  } else if (type == "hpd" && length(x$weight) > 1) {
    cpp_mixture_shortest(x, level, conjugate_runtime())
  } else {
    marginal_quantiles(x, (1 + c(-level, level)) / 2)
  }
}

# The mass of each row below `at`, or above it.
marginal_probability <- function(x, at, lower) {
  if (is.null(x$scale)) {
    return(rowMeans(if (lower) x$location < at else x$location > at))
  }
  if (length(x$weight) > 1) {
    return(cpp_mixture_tails(x, at, lower, conjugate_runtime()))
  }
  standard <- c((at - x$location) / x$scale)
  standard[which(x$scale == 0 & x$location == at)] <- if (lower) -Inf else Inf
  stats::pt(standard, x$df, lower.tail = lower)
}
