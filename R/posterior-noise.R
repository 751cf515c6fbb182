# The distribution of a response given the regression function f. It has:
#   sigma      its typical standard deviation, in a row of weight 1
#   prior      that of sigma^2, and whether it `replaced` the default
#   df         the degrees of freedom of the posterior's components
normal_noise <- function(fit, df) {
  replaced <- fit$posterior[["sigma2"]]
  noise <- list(
    sigma = fit$posterior$sigma,
    prior = replaced %||% fit$sigma2,
    replaced = !is.null(replaced),
    df = df
  )
  `class<-`(noise, "normal_noise")
}

# Responses for batches of rows, with a column for each of their function_draws().
response_draws <- function(noise, draws, batches) {
  UseMethod("response_draws")
}

# The log density of their observed responses, with a row for each draw.
pointwise_log_likelihood <- function(noise, draws, batches) {
  UseMethod("pointwise_log_likelihood")
}

noise_sds <- function(draws, batches) {
  sqrt(outer(1 / unlist(lapply(batches, row_weights)), draws$sigma2))
}

#' @export
response_draws.normal_noise <- function(noise, draws, batches) {
  y <- draws$f + noise_sds(draws, batches) * stats::rnorm(length(draws$f))
  y[!is.finite(y)] <- NA
  y
}

#' @export
pointwise_log_likelihood.normal_noise <- function(noise, draws, batches) {
  errors <- unlist(lapply(batches, row_response)) - draws$f
  t(stats::dnorm(errors, sd = noise_sds(draws, batches), log = TRUE))
}
