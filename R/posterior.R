# The interface between the engines and the verbs. An engine makes a fit's `posterior`, whose class has
# a method for each generic here, or inherits one. No verb reads a posterior except through this file.
#
# Every posterior has the fields:
#   scales    the names of its scale parameters, "sigma2" first; none for a Gaussian process
#   aliased   the positions of the coefficients that are held at zero
#   sigma     the value of sigma()
#   sigma2    the prior of the noise, if the engine had to replace the default

# The posterior of a linear model that so far has only its data. The resolved prior picks the engine.
fit_posterior <- function(prior, fit) {
  UseMethod("fit_posterior")
}

aliased_positions <- function(fit) {
  fit$posterior$aliased
}

scale_labels <- function(fit) {
  fit$posterior$scales
}

# The distribution of y given the regression function f; see posterior-noise.R.
posterior_noise <- function(fit) {
  UseMethod("posterior_noise", fit$posterior)
}

# Whether f is a linear combination of the coefficients, so that draws of those are draws of the model.
is_linear <- function(fit) {
  UseMethod("is_linear", fit$posterior)
}

# The marginals() of some coefficients, given by position.
coefficient_marginals <- function(fit, which) {
  UseMethod("coefficient_marginals", fit$posterior)
}

# The marginals() of the linear combinations in the rows of `columns`, with noise added if `weights`
# are given. Only for a linear posterior.
combination_marginals <- function(fit, columns, weights = NULL) {
  UseMethod("combination_marginals", fit$posterior)
}

# The posterior mean of f without the offset, as a one-column matrix.
row_means <- function(fit, rows) {
  UseMethod("row_means", fit$posterior)
}

# The marginals() of f without the offset; or of y, if `weights` are given.
row_marginals <- function(fit, rows, weights = NULL) {
  UseMethod("row_marginals", fit$posterior)
}

# The columns whose products with a linear posterior's coefficients are f.
row_columns <- function(fit, rows) {
  if (is.null(fit$columns_of)) design_columns(fit$design, rows) else fit$columns_of(rows)
}

# The number of components in each of those marginals.
component_count <- function(fit) {
  UseMethod("component_count", fit$posterior)
}

posterior_covariance <- function(fit) {
  UseMethod("posterior_covariance", fit$posterior)
}

# A matrix of joint draws: the coefficients, then the scale parameters. An engine that has only so
# many gives a random selection or, if `listed`, spreads them evenly in their order. Only for a linear
# posterior.
posterior_draws <- function(fit, n, seed, listed) {
  UseMethod("posterior_draws", fit$posterior)
}

# The same draws for a list of columns: `f`, a list of their combinations with a column for each draw, and `scales`.
combination_draws <- function(fit, columns, n, seed, listed) {
  UseMethod("combination_draws", fit$posterior)
}

# The same draws for batches of rows: `f` without the offset, with a column for each, and `sigma2`.
row_draws <- function(fit, batches, n, seed, listed) {
  UseMethod("row_draws", fit$posterior)
}

# If the posterior is the draws of Markov chains: their `count`, the number of `draws` in all, and
# the `diagnostics` of each parameter. Otherwise NULL.
posterior_chains <- function(fit) {
  UseMethod("posterior_chains", fit$posterior)
}

#' @export
posterior_chains.default <- function(fit) {
  NULL
}

# A named list with the distribution() of sigma2, then of any other estimated scale.
scale_distributions <- function(fit) {
  UseMethod("scale_distributions", fit$posterior)
}

# The joint posterior of the scales, as rows of `values` with a `weight` for each.
scale_sample <- function(fit) {
  UseMethod("scale_sample", fit$posterior)
}

# The block_values() at each component of the marginals.
component_scales <- function(fit) {
  UseMethod("component_scales", fit$posterior)
}

# The result of hyperparameters().
typical_scales <- function(fit) {
  UseMethod("typical_scales", fit$posterior)
}

# The result of lambda_posterior(), for the scale of that name.
scale_density <- function(fit, name) {
  UseMethod("scale_density", fit$posterior)
}

# The mode of the coefficients, given a value for each scale.
conditional_mode <- function(fit, scales) {
  UseMethod("conditional_mode", fit$posterior)
}

# The log evidence as `value`, with every improper prior given density 1. `improper` is text that
# is equal for models in which those constants cancel, or NA. `flat` names any flat coefficients
# but the intercept, and `remedy` says how to do without them.
posterior_evidence <- function(fit) {
  UseMethod("posterior_evidence", fit$posterior)
}

# For rows that the fit has learnt from, a matrix of each one's mean and log density given the others,
# and any diagnostic.
held_out <- function(fit, batches) {
  UseMethod("held_out", fit$posterior)
}

# The log density of each set of rows given all the others. The sets are runs of `rows`, with these `ends`.
held_out_sets <- function(fit, rows, ends) {
  UseMethod("held_out_sets", fit$posterior)
}

# Whether that needs no importance sampling of draws.
is_held_out_exact <- function(fit) {
  UseMethod("is_held_out_exact", fit$posterior)
}

# The fit's prior, as a fit, or NULL if it has none to show.
prior_view <- function(fit) {
  UseMethod("prior_view", fit$posterior)
}

# Named lines for print(), on how the posterior was found.
method_lines <- function(fit) {
  UseMethod("method_lines", fit$posterior)
}
