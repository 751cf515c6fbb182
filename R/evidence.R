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
  check_fit(fit)
  UseMethod("log_evidence", fit$posterior)
}

#' @export
log_evidence.exact_posterior <- function(fit) {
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

#' The posterior of the shrinkage parameter
#'
#' The marginal posterior of an estimated \eqn{\lambda}, on the grid that the fit found for it. Its
#' tail can be too heavy to have a mean, so summarise it by quantiles, as [summary()] and
#' [confint()] do. For a standardised prior, \eqn{\lambda} refers to the scaled columns.
#'
#' For a sampled fit, the nodes are the centres of a histogram of the draws, and `log_evidence` is
#' `NA`.
#'
#' @param fit A fit from [bayes_lm()] with an estimated \eqn{\lambda}.
#' @return A data frame with a row for each node: `lambda`; its posterior `density`; the quadrature
#'   `weight`, which sums to 1; and `log_evidence`, \eqn{\log p(y \mid \lambda)}. If the prior's
#'   parameter has another name, such as `g`, the first column takes that name.
#' @examples
#' grid <- lambda_posterior(bayes_lm(mpg ~ ., mtcars, prior_ridge()))
#' sum(grid$weight * log(grid$lambda))
#' @export
lambda_posterior <- function(fit) {
  check_fit(fit, class = "bayes_lm")
  if (length(fit$posterior$scales) < 2) {
    refuse(c(
      "This fit has no estimated {.arg lambda}: its prior is {.code {format(fit$prior)}}.",
      i = "Use {.code prior_ridge()}, or give {.arg lambda} a {.code hyper_*()} prior."
    ))
  }
  UseMethod("lambda_posterior", fit$posterior)
}

#' @export
lambda_posterior.exact_posterior <- function(fit) {
  model <- fit$posterior
  nodes <- grid_nodes(model, split_panels(model$grid$panels, 4))
  t <- pmin(pmax(nodes$t, -700), 700)
  out <- data.frame(
    exp(t),
    density = exp(nodes$log_density - nodes$log_total - t),
    weight = nodes$weight,
    log_evidence = nodes$log_evidence
  )
  names(out)[1] <- model$grid$name
  out
}
