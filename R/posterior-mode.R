#' The posterior mode of the coefficients
#'
#' The most probable coefficients, given the posterior medians of \eqn{\lambda} and \eqn{\sigma^2}
#' where those were estimated. For the lasso this is the lasso estimate, with exact zeros; for a
#' Gaussian prior it is the conditional mean. The horseshoe's density is infinite at zero, so it has
#' no useful mode and is refused.
#'
#' @param fit A fit from [bayes_lm()].
#' @return A named numeric vector.
#' @examples
#' fit <- bayes_lm(mpg ~ ., mtcars, prior_lasso(lambda = 4, standardize = TRUE))
#' cbind(mode = posterior_mode(fit), mean = coef(fit))
#' @export
posterior_mode <- function(fit) {
  fit <- open_fit(fit, class = "bayes_lm")
  medians <- stats::setNames(typical_scales(fit), scale_labels(fit))
  mode <- with_core_errors(conditional_mode(fit, medians))
  stats::setNames(replace(c(mode), aliased_positions(fit), NA), names(fit$coefficients))
}
