#' A prior that shrinks higher powers harder
#'
#' The conjugate prior with mean zero and
#' \deqn{\Omega_0 = \mathrm{diag}(1/v, \lambda, 2\lambda, \dots, k\lambda),}
#' where \eqn{v} is `intercept_variance`. Degrees are read from `poly()` and `I(x^k)` terms, and add
#' up in an interaction. Any other column has degree 1.
#'
#' @inheritParams prior_ridge
#' @param intercept_variance A positive number: the intercept's prior variance, as a multiple of
#'   \eqn{\sigma^2}. `Inf` leaves it flat, and 100 is the value in Villani's lecture.
#' @inherit prior_flat return
#' @family priors
#' @examples
#' bayes_lm(dist ~ poly(speed, 6), cars, prior_polynomial())
#' bayes_lm(dist ~ speed + I(speed^2), cars, prior_polynomial(1, intercept_variance = 100))
#' @export
prior_polynomial <- function(
  lambda = NULL,
  intercept_variance = Inf,
  standardize = if (is.null(lambda)) "balanced" else FALSE
) {
  check_hyperparameter(lambda, "lambda", zero = TRUE)
  check_positive(intercept_variance, "intercept_variance", infinite = TRUE)
  check_standardize(standardize)
  new_prior(
    "prior_polynomial",
    lambda = lambda %||% default_hyper(),
    intercept_variance = intercept_variance,
    standardize = standardize
  )
}

#' @export
resolve_prior.prior_polynomial <- function(prior, design, summary) {
  degrees <- over_terms(
    design,
    function(variable, name, code) {
      variable$degree %||%
        numeric(if (code == 1) length(variable$labels) else length(variable$levels))
    },
    `+`
  )
  degrees <- as.double(unlist(degrees, use.names = FALSE))
  degrees <- c(if (design$intercept) 0, replace(degrees, degrees == 0, 1))
  precision <- (design$assign == 0 & covered(design)) / prior$intercept_variance
  form <- shrinkage_form(
    degrees[covered(design)],
    prior$standardize,
    design,
    summary,
    precision > 0
  )
  resolved_prior(design, form, ridge_scale(prior$lambda), precision = precision)
}
