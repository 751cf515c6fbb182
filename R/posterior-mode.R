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
  medians <- vapply(scale_distributions(fit), function(x) x$quantile(0.5), 0)
  mode <- conditional_mode(fit, medians)
  stats::setNames(replace(c(mode), fit$posterior$aliased, NA), names(fit$coefficients))
}

conditional_mode <- function(fit, scales) {
  UseMethod("conditional_mode", fit$posterior)
}

#' @export
conditional_mode.exact_posterior <- function(fit, scales) {
  model <- fit$posterior
  if (is.null(model$grid)) {
    return(model$coefficients)
  }
  cpp_solver_mean(
    solver_of(fit),
    c(conditional_terms(model, log(scales[[model$grid$name]])), weight = 1),
    conjugate_runtime()
  )
}

#' @export
conditional_mode.sampled_posterior <- function(fit, scales) {
  prior <- fit$posterior$prior
  if (prior$family != "lasso") {
    refuse(
      "The horseshoe has no posterior mode, since its density is infinite at zero. Use {.fn coef}
      for the mean."
    )
  }
  lambda <- c(scales[-1], prior$theta$value)[[1]] * scales[["sigma2"]]^(1 - prior$noise_power / 2)
  # Approaching from above keeps the active set small.
  cpp_lasso_path(
    observed_summary(fit),
    prior,
    lambda * 2^(10:0),
    FALSE,
    conjugate_runtime()
  )$coefficients[11, ]
}
