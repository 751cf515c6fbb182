#' The posterior of the shrinkage parameter
#'
#' The marginal posterior of an estimated \eqn{\lambda}, on the grid that the fit found for it. Its
#' tail can be too heavy to have a mean, so summarise it by quantiles, as [summary()] and
#' [confint()] do. For a standardised prior, \eqn{\lambda} refers to the scaled columns.
#'
#' With several scales, or for a sampled fit, the nodes are evenly spaced in the logarithm and
#' `log_evidence` is `NA`.
#'
#' @param fit A fit from [bayes_lm()] with an estimated \eqn{\lambda}.
#' @param parameter A string: the name of one scale, where the fit has several.
#' @return A data frame with a row for each node: `lambda`; its posterior `density`; the quadrature
#'   `weight`, which sums to 1; and `log_evidence`, \eqn{\log p(y \mid \lambda)}. If the prior's
#'   parameter has another name, such as `g`, the first column takes that name.
#' @examples
#' grid <- lambda_posterior(bayes_lm(mpg ~ ., mtcars, prior_ridge()))
#' sum(grid$weight * log(grid$lambda))
#' @export
lambda_posterior <- function(fit, parameter = NULL) {
  fit <- open_fit(fit, class = "bayes_lm")
  if (length(scale_labels(fit)) < 2) {
    refuse(c(
      "This fit has no estimated {.arg lambda}: its prior is {.code {format(fit$prior)}}.",
      i = "Use {.code prior_ridge()}, or give {.arg lambda} a {.code hyper_*()} prior."
    ))
  }
  names <- scale_names(fit)[-1]
  if (is.null(parameter) && length(names) > 1) {
    refuse("The fit has the scales {some(names)}. Name one as {.arg parameter}.")
  }
  parameter <- parameter %||% names
  check_that(
    rlang::is_string(parameter, names),
    parameter,
    "parameter",
    paste("one of", some(names))
  )
  scale_density(fit, scale_labels(fit)[1 + match(parameter, names)])
}
