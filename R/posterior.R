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

# The marginals() of the linear combinations in the rows of `columns`, with noise added if `weights`
# are given.
combination_marginals <- function(fit, columns, weights = NULL) {
  UseMethod("combination_marginals", fit$posterior)
}

# The number of components in those marginals.
component_count <- function(fit) {
  UseMethod("component_count", fit$posterior)
}

posterior_covariance <- function(fit) {
  UseMethod("posterior_covariance", fit$posterior)
}

# A matrix of joint draws: the coefficients, then the scale parameters. An engine that has only so
# many gives a random selection or, if `listed`, spreads them evenly in their order.
posterior_draws <- function(fit, n, seed, listed) {
  UseMethod("posterior_draws", fit$posterior)
}

# A named list with the distribution() of sigma2, then of any other estimated scale.
scale_distributions <- function(fit) {
  UseMethod("scale_distributions", fit$posterior)
}

posterior_evidence <- function(fit) {
  UseMethod("posterior_evidence", fit$posterior)
}

# The result of lambda_posterior().
shrinkage_density <- function(fit) {
  UseMethod("shrinkage_density", fit$posterior)
}
