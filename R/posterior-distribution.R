# The posterior of one number.
#   quantile(p), density(x)
#   probability(x, lower)   the mass below x, or above it
distribution <- function(quantile, probability, density, draws = NULL) {
  list(quantile = quantile, probability = probability, density = density, draws = draws)
}

point_distribution <- function(value) {
  probability <- function(x, lower) as.double(if (lower) value < x else value > x)
  c(distribution(function(p) rep(value, length(p)), probability, NULL), fixed = TRUE)
}

# From draws. The density of a `positive` quantity is smoothed on the log scale.
sample_distribution <- function(values, positive = FALSE) {
  values <- values[!is.na(values)]
  if (length(unique(values)) <= 1) {
    return(point_distribution(values[1]))
  }
  distribution(
    function(p) stats::quantile(values, p, names = FALSE),
    function(x, lower) vapply(x, function(at) mean(if (lower) values < at else values > at), 0),
    function(x) {
      if (positive) smoothed_density(log(values), log(x)) / x else smoothed_density(values, x)
    },
    draws = values
  )
}

# From weighted values, each of which stands for the mass around it.
weighted_distribution <- function(values, weight, positive = FALSE) {
  values <- values[weight > 0]
  ends <- range(values)
  if (ends[1] == ends[2]) {
    return(point_distribution(ends[1]))
  }
  # Many are never asked about.
  delayedAssign("rank", order(values, method = "radix"))
  delayedAssign("sorted", values[rank])
  delayedAssign(
    "below",
    (cumsum(weight[weight > 0][rank]) - weight[weight > 0][rank] / 2) / sum(weight)
  )
  between <- function(x, y, at, ends) {
    k <- findInterval(at, x)
    inside <- pmin.int(pmax.int(k, 1), length(x) - 1)
    out <- y[inside] + (y[inside + 1] - y[inside]) * (at - x[inside]) / (x[inside + 1] - x[inside])
    replace(replace(out, k == 0, ends[1]), k == length(x), ends[2])
  }
  quantile <- function(p) between(below, sorted, p, ends)
  distribution(
    quantile,
    function(x, lower) abs(between(sorted, below, x, 0:1) - !lower),
    function(x) sample_distribution(quantile(stats::ppoints(300)), positive)$density(x)
  )
}

# That of the square root.
root_distribution <- function(x) {
  if (is.null(x$density)) {
    return(point_distribution(sqrt(x$quantile(0.5))))
  }
  distribution(
    function(p) sqrt(x$quantile(p)),
    function(at, lower) x$probability(pmax(at, 0)^2, lower),
    function(at) 2 * at * x$density(at^2)
  )
}

smoothed_density <- function(values, at) {
  values <- values[is.finite(values)]
  cpp_sample_density(values, stats::bw.nrd0(values), at, conjugate_runtime())
}

# From marginals() with one row. Components of no width are draws.
marginal_distribution <- function(x) {
  if (anyNA(x$location) || all(x$scale == 0)) {
    return(sample_distribution(c(x$location)))
  }
  distribution(
    function(p) c(marginal_quantiles(x, p)),
    function(at, lower) vapply(at, marginal_probability, 0, x = x, lower = lower),
    function(at) {
      vapply(
        at,
        function(value) {
          sum((x$weight * stats::dt((value - x$location) / x$scale, x$df) / x$scale)[x$scale > 0])
        },
        0
      )
    }
  )
}

# The distributions of the parameters at these positions in parameter_names().
parameter_distributions <- function(fit, at) {
  p <- length(fit$coefficients)
  scales <- if (any(at > p)) scales_with_sigma(fit)
  out <- lapply(at, function(j) {
    if (j > p) scales[[j - p]] else marginal_distribution(coefficient_marginals(fit, j))
  })
  stats::setNames(out, names_at(fit, at))
}

# A fit that does not list sigma among its scales has it after them, for those who ask.
scales_with_sigma <- function(fit) {
  scales <- scale_distributions(fit)
  c(scales, list(root_distribution(scales$sigma2)))
}

credible_interval <- function(distribution, level, type = "equal") {
  ends <- function(below) distribution$quantile(c(below, below + level))
  if (type == "equal") {
    return(ends((1 - level) / 2))
  }
  if (!is.null(distribution$draws)) {
    return(c(cpp_sample_shortest(t(distribution$draws), level, conjugate_runtime())))
  }
  ends(stats::optimize(function(below) diff(ends(below)), c(0, 1 - level), tol = 1e-9)$minimum)
}

# The joint posterior of the two linear combinations in the rows of `pair`: for each component, the
# two locations, the two scales and their correlation.
pair_components <- function(fit, pair) {
  each <- combination_marginals(fit, matrix_columns(pair))
  if (is.null(each$scale)) {
    return(each)
  }
  unit <- 1 / pmax(each$scale[, which.max(each$weight)], .Machine$double.xmin^0.25)
  summed <- combination_marginals(fit, matrix_columns(unit %*% pair))
  scaled <- each$scale * unit
  correlation <- (c(summed$scale)^2 - colSums(scaled^2)) / (2 * scaled[1, ] * scaled[2, ])
  c(each, list(correlation = pmin(pmax(replace(correlation, !is.finite(correlation), 0), -1), 1)))
}

# The distribution() of sigma^2 where it is a mixture of scaled inverse chi-squared components.
inv_chisq_mixture <- function(nodes) {
  mix <- function(x, f, ...) {
    vapply(x, function(value) sum(nodes$weight * f(value, nodes$df, nodes$variance, ...)), 0)
  }
  below <- function(x, df, scale, lower) {
    stats::pchisq(df * scale / max(x, 0), df, lower.tail = !lower)
  }
  probability <- function(x, lower) mix(x, below, lower)
  quantile <- function(p) {
    ends <- range(nodes$variance) * nodes$df / stats::qchisq(p, nodes$df, lower.tail = FALSE)
    if (!isTRUE(ends[2] > ends[1] * (1 + 1e-12))) {
      return(ends[1])
    }
    exp(
      stats::uniroot(
        function(t) probability(exp(t), TRUE) - p,
        log(ends),
        tol = 1e-12,
        extendInt = "upX"
      )$root
    )
  }
  distribution(function(p) vapply(p, quantile, 0), probability, function(x) mix(x, dinvchisq))
}

# The position that each probability picks by inverting these weights.
weighted_picks <- function(weight, probabilities) {
  pmin(findInterval(probabilities * sum(weight), cumsum(weight)) + 1L, length(weight))
}
