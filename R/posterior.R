# The interface between the engines and the verbs. An engine is a fit_posterior() method, and its
# result's class has a method for each of the other generics. No verb knows which prior it serves.

# Returns the posterior of a fit that so far has only its data. Verbs read these fields:
#   coefficients, aliased   the posterior means, and the positions of those held at zero
#   scales                  the names of the scale parameters, "sigma2" first
#   sigma                   the value of sigma()
#   sigma2                  the noise prior, if the engine had to replace the default
fit_posterior <- function(prior, fit) {
  UseMethod("fit_posterior")
}

# The marginals() of some coefficients, given by position.
coefficient_marginals <- function(fit, which) {
  UseMethod("coefficient_marginals", fit$posterior)
}

# The marginals() of f in some rows, without the offset; or of y, if `weights` are given.
row_marginals <- function(fit, rows, weights = NULL) {
  UseMethod("row_marginals", fit$posterior)
}

# The number of components in those marginals.
component_count <- function(fit) {
  UseMethod("component_count", fit$posterior)
}

posterior_covariance <- function(fit) {
  UseMethod("posterior_covariance", fit$posterior)
}

# A matrix of joint draws: the coefficients, then the scale parameters.
posterior_draws <- function(fit, n, seed) {
  UseMethod("posterior_draws", fit$posterior)
}

# A named list with the distribution() of sigma2, then of any other estimated scale.
scale_distributions <- function(fit) {
  UseMethod("scale_distributions", fit$posterior)
}

# The posterior of one number.
#   quantile(p), density(x)
#   probability(x, lower)   the mass below x, or above it
distribution <- function(quantile, probability, density) {
  list(quantile = quantile, probability = probability, density = density)
}

point_distribution <- function(value) {
  c(
    distribution(
      function(p) rep(value, length(p)),
      function(x, lower) as.double(if (lower) value < x else value > x),
      NULL
    ),
    fixed = TRUE
  )
}

credible_interval <- function(distribution, level, type = "equal") {
  ends <- function(below) distribution$quantile(c(below, below + level))
  if (type == "equal") {
    return(ends((1 - level) / 2))
  }
  ends(stats::optimize(function(below) diff(ends(below)), c(0, 1 - level), tol = 1e-9)$minimum)
}
