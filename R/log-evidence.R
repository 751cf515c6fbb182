#' The marginal likelihood
#'
#' The log of \eqn{p(y)}, with the coefficients, the noise variance and any estimated \eqn{\lambda}
#' integrated out, and every constant kept. The difference between two models of the same rows is
#' their log Bayes factor.
#'
#' A flat intercept, and \eqn{\log\sigma^2} under its default prior, are given density 1, which
#' cancels between models that share them. Any other flat direction makes the value arbitrary, and
#' is refused, as are the lasso and the horseshoe. Between models that have the same flat columns
#' those constants cancel too, so [compare_models()] gives their Bayes factors.
#'
#' @param fit A fitted model.
#' @return A number.
#' @examples
#' small <- bayes_lm(mpg ~ wt, mtcars, prior_g())
#' large <- bayes_lm(mpg ~ wt + hp, mtcars, prior_g())
#' exp(log_evidence(large) - log_evidence(small))
#' @export
log_evidence <- function(fit) {
  fit <- open_fit(fit)
  evidence <- posterior_evidence(fit)
  if (length(evidence$flat) > 0) {
    refuse(c(
      "The evidence is arbitrary, because the prior is flat for {some(evidence$flat)}.",
      i = "{evidence$remedy}",
      i = "{.fn compare_models} gives Bayes factors between models with the same flat columns."
    ))
  }
  evidence$value
}
