#' The ridge prior
#'
#' \deqn{\beta \mid \sigma^2, \lambda \sim N(0, \sigma^2 (\lambda P)^{-1}),}
#' where \eqn{P} is the `penalty`. For a fixed \eqn{\lambda} the posterior mean is the ridge
#' estimate. An estimated \eqn{\lambda} is integrated out exactly; see [lambda_posterior()].
#'
#' A `lambda` that you write refers to the columns as given, so textbook formulas hold. Left `NULL`,
#' \eqn{1/\sqrt\lambda} has a half-Cauchy(0, 1) prior and the columns are standardised, so the fit
#' does not depend on their units.
#'
#' @section Standardising:
#' Coefficients are always reported in the original units. `standardize` says to which columns the
#' prior applies:
#'
#' * `FALSE`: to the columns as given.
#' * `TRUE`: to the columns scaled to unit weighted norm, after centring if there is an intercept, as
#'   in textbooks. Constant columns are left alone.
#' * `"balanced"`: likewise, with two differences. A column that mostly holds one value (its least,
#'   its greatest, zero, or a whole number among whole numbers) is scaled by half the size of its steps
#'   from that value, in place of its small standard deviation. So a rare indicator is shrunk as a
#'   common one is. And the prior is put on an effect for every level of a
#'   factor, so predictions do not depend on the reference level or the contrasts. A factor whose
#'   coefficients you give different penalties keeps its coding.
#'
#' @param lambda A number of at least 0, a [hyper] prior, or `NULL` for the default.
#' @param penalty A numeric vector or a positive semi-definite matrix, for all the coefficients or
#'   for all but the intercept. The default is 1 for each slope and 0 for the intercept. Named
#'   values override only their own entries, so `c("(Intercept)" = 1)` gives \eqn{\lambda I}.
#' @param standardize `FALSE`, `TRUE` or `"balanced"`; see *Standardising* in [prior_ridge()].
#' @inherit prior_flat return
#' @family priors
#' @examples
#' bayes_lm(mpg ~ ., mtcars, prior_ridge())
#' bayes_lm(mpg ~ wt + hp, mtcars, prior_ridge(lambda = 2))
#' bayes_lm(mpg ~ wt + hp, mtcars, prior_ridge(hyper_inv_chisq(4, 1), penalty = c(wt = 0)))
#' @export
prior_ridge <- function(
  lambda = NULL,
  penalty = NULL,
  standardize = if (is.null(lambda)) "balanced" else FALSE
) {
  check_hyperparameter(lambda, "lambda", zero = TRUE)
  if (!is.null(penalty)) {
    check_numbers(
      penalty,
      "penalty",
      least = if (is.matrix(penalty) && ncol(penalty) > 1) -Inf else 0
    )
  }
  check_standardize(standardize)
  new_prior(
    "prior_ridge",
    lambda = lambda %||% default_hyper(),
    penalty = penalty,
    standardize = standardize
  )
}

#' @export
resolve_prior.prior_ridge <- function(prior, design, summary) {
  form <- shrinkage_form(prior$penalty, prior$standardize, design, summary)
  resolved_prior(design, form, ridge_scale(prior$lambda))
}
