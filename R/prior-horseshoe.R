#' The horseshoe prior
#'
#' \deqn{\beta_j \sim N(0, \sigma^2 \tau^2 \lambda_j^2)}
#' with half-Cauchy(0, 1) local scales \eqn{\lambda_j}. It shrinks small effects harder than the
#' lasso, and large ones hardly at all. The posterior is sampled; see [mcmc_control()].
#'
#' A `tau` that you write refers to the columns as given. Left `NULL`, it has a half-Cauchy(0, 1)
#' prior and the columns are standardised.
#'
#' @inheritParams prior_lasso
#' @param tau A positive number, a [hyper] prior, or `NULL` for the default: the global scale.
#' @inherit prior_flat return
#' @references Carvalho, Polson and Scott (2010). The horseshoe estimator for sparse signals.
#'   *Biometrika* 97.
#' @family priors
#' @examples
#' fit <- bayes_lm(mpg ~ ., mtcars, prior_horseshoe())
#' plot(fit, "coefficients")
#' plot(fit, "trace")
#' @export
prior_horseshoe <- function(
  tau = NULL,
  penalty = NULL,
  standardize = if (is.null(tau)) "balanced" else FALSE
) {
  check_hyperparameter(tau, "tau")
  check_penalty_factors(penalty)
  check_standardize(standardize)
  new_prior(
    "prior_horseshoe",
    tau = tau %||% default_hyper(),
    penalty = penalty,
    standardize = standardize
  )
}

#' @export
resolve_prior.prior_horseshoe <- function(prior, design, summary) {
  scale <- block_scale(prior$tau, "tau", 1, family = "horseshoe")
  resolved_prior(design, local_scale_form(prior, design, summary), scale)
}

#' @export
prior_distributions.prior_horseshoe <- function(prior, sigma2) {
  local <- seq(-25, 25, by = 0.25)
  weight <- 0.25 / (pi * cosh(local)) / exp(local)
  scale_mixture(prior$tau, 1, sqrt(sigma2), function(x) {
    drop(stats::dnorm(x %o% exp(-local)) %*% weight)
  })
}
