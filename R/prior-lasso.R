#' The lasso prior
#'
#' Independent Laplace priors on the slopes, in one of two forms. In Villani's lecture the Laplace
#' scale is \eqn{\sigma^2/\lambda}, so the posterior mode minimises
#' \eqn{RSS/2 + \lambda \|\beta\|_1}. In Park and Casella's it is \eqn{\sigma/\lambda}, which makes
#' \eqn{\lambda} free of the response's units. The posterior is sampled; see [mcmc_control()]. For
#' exact zeros, see [posterior_mode()] and [shrinkage_path()].
#'
#' A `lambda` that you write refers to the columns as given. Left `NULL`, \eqn{1/\lambda} has a
#' half-Cauchy(0, 1) prior and the columns are standardised.
#'
#' @inheritParams prior_ridge
#' @param lambda A positive number, a [hyper] prior, or `NULL` for the default.
#' @param scale A string: `"sigma2"` for the lecture's form, or `"sigma"` for Park and Casella's.
#'   `NULL` is the lecture's if `lambda` is given, and Park and Casella's otherwise.
#' @param penalty A numeric vector of penalty factors, each of which divides its coefficient's prior
#'   scale; 0 leaves a coefficient unpenalised. The default is 1 for each slope and 0 for the
#'   intercept, and named values override only their own entries.
#' @inherit prior_flat return
#' @references Park and Casella (2008). The Bayesian lasso. *JASA* 103.
#' @family priors
#' @examples
#' fit <- bayes_lm(mpg ~ ., mtcars, prior_lasso())
#' summary(fit)
#' posterior_mode(fit)
#'
#' bayes_lm(mpg ~ ., mtcars, prior_lasso(hyper_gamma(1, 1.78, power = 2), "sigma", standardize = TRUE))
#' @export
prior_lasso <- function(
  lambda = NULL,
  scale = NULL,
  penalty = NULL,
  standardize = if (is.null(lambda)) "balanced" else FALSE
) {
  check_hyperparameter(lambda, "lambda")
  scale <- check_choice(
    scale %||% if (is.null(lambda)) "sigma" else "sigma2",
    c("sigma2", "sigma"),
    "scale"
  )
  check_penalty_factors(penalty)
  check_standardize(standardize)
  new_prior(
    "prior_lasso",
    lambda = lambda %||% default_hyper(),
    scale = scale,
    penalty = penalty,
    standardize = standardize
  )
}

#' @export
resolve_prior.prior_lasso <- function(prior, design, summary) {
  scale <- block_scale(prior$lambda, "lambda", -1, if (prior$scale == "sigma") 1 else 2, "lasso")
  resolved_prior(design, local_scale_form(prior, design, summary), scale)
}

#' @export
prior_distributions.prior_lasso <- function(prior, sigma2) {
  unit <- if (prior$scale == "sigma") sqrt(sigma2) else sigma2
  scale_mixture(prior$lambda, -1, unit, function(x) exp(-x) / 2)
}

#' @export
solve_path.local_scale_prior <- function(prior, summary, lambda) {
  # As far down as glmnet goes: further would only interpolate wide data.
  shares <- log_sequence(1, if (summary$n > length(prior$mean)) 1e-4 else 0.01)
  path <- cpp_lasso_path(summary, prior, lambda %||% shares, is.null(lambda), conjugate_runtime())
  if (path$lambda[1] == 0) {
    refuse("No penalised column is correlated with the response, so there is no path.")
  }
  path$coefficients[, path$aliased] <- NA
  list(lambda = path$lambda, coefficients = path$coefficients, df = path$df)
}
