#' The marginal likelihood
#'
#' The log of \eqn{p(y)}, with the coefficients, the noise variance and any estimated \eqn{\lambda}
#' integrated out, and every constant kept. The difference between two models of the same rows is
#' their log Bayes factor.
#'
#' A flat intercept, and \eqn{\log\sigma^2} under its default prior, are given density 1, which
#' cancels between models that share them. Any other flat direction makes the value arbitrary, and
#' is refused, as are sampled fits.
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
  posterior_evidence(fit)
}

#' @export
posterior_evidence.exact_posterior <- function(fit) {
  model <- fit$posterior
  flat <- setdiff(
    which(is_flat(model$prior)),
    c(model$aliased, if (fit$design$intercept) 1)
  )
  if (
    length(flat) > 0 || isTRUE(model$prior$mixed[1]) && fit$design$intercept && model$curve$flat > 0
  ) {
    where <- if (any(model$prior$mixed[c(flat, 1)])) {
      "the null space of its matrix"
    } else {
      some(fit$design$names[flat])
    }
    refuse(c(
      "The evidence is arbitrary, because the prior is flat for {where}.",
      i = "Use a prior that is proper for every slope, such as {.fn prior_g} or {.fn prior_ridge}."
    ))
  }
  model$log_evidence
}
