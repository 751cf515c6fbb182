#' The conjugate normal prior
#'
#' \deqn{\beta \mid \sigma^2 \sim N(\mu_0, \sigma^2 \Omega_0^{-1})}
#' on every column as it stands, the intercept too. With `sigma2 = hyper_inv_chisq()` in
#' [bayes_lm()], this is the normal-inverse-\eqn{\chi^2} model.
#'
#' @param mean A numeric vector, \eqn{\mu_0}: one value, one for each coefficient, or named values,
#'   with 0 for the coefficients left out.
#' @param precision A number, numeric vector or positive semi-definite matrix, \eqn{\Omega_0}. Zeros
#'   are flat directions.
#' @inherit prior_flat return
#' @family priors
#' @examples
#' bayes_lm(mpg ~ wt, mtcars,
#'   prior = prior_conjugate(mean = c(30, -5), precision = c(0.1, 1)),
#'   sigma2 = hyper_inv_chisq(4, 9)
#' )
#' @export
prior_conjugate <- function(mean, precision) {
  check_numbers(mean, "mean")
  check_numbers(
    precision,
    "precision",
    least = if (is.matrix(precision) && ncol(precision) > 1) -Inf else 0
  )
  new_prior("prior_conjugate", mean = mean, precision = precision)
}

#' @export
resolve_prior.prior_conjugate <- function(prior, design, summary) {
  precision <- per_coefficient(prior$precision, design, "precision")
  resolved_prior(
    design,
    precision_form(precision, design, "precision"),
    mean = prior_mean(prior$mean, design)
  )
}
