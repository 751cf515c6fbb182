#' The flat prior
#'
#' A uniform prior on the coefficients. With the default \eqn{p(\sigma^2) \propto 1/\sigma^2},
#' posterior means and intervals equal those of [lm()]. A column that earlier columns explain is
#' reported as aliased, with coefficient `NA`.
#'
#' @return A prior, to pass to [bayes_lm()].
#' @family priors
#' @examples
#' confint(bayes_lm(mpg ~ wt, mtcars, prior_flat()))
#' confint(lm(mpg ~ wt, mtcars))
#' @export
prior_flat <- function() {
  new_prior("prior_flat")
}

#' @export
resolve_prior.prior_flat <- function(prior, design, summary) {
  resolved_prior(design, list(penalty = numeric(length(design$names))))
}

# The core's model of a summary under this prior.
least_squares_model <- function(summary) {
  design <- list(names = character(length(summary$mean) - 1))
  cpp_ridge_model(summary, resolve_prior(prior_flat(), design, summary), 1, conjugate_runtime())
}
