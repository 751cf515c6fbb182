# The posterior interface for Gaussian processes.

gp_moments <- function(fit, rows, with_variance, sites = new_sites(fit, rows)) {
  model <- process_of(fit)
  out <- cpp_gp_predict(
    with_tables(model$kernel, model$sites, sites, with_variance),
    model,
    sites,
    with_variance,
    conjugate_runtime()
  )
  unknown <- !is.finite(rowSums(sites$x) + rowSums(sites$trend))
  out$mean[unknown] <- NA
  if (with_variance) {
    out$variance[unknown] <- NA
  }
  out
}

#' @export
row_means.gp_posterior <- function(fit, rows) {
  gp_moments(fit, rows, FALSE)$mean
}

#' @export
row_marginals.gp_posterior <- function(fit, rows, weights = NULL) {
  moments <- gp_moments(fit, rows, TRUE)
  marginals(
    moments$mean,
    sqrt(moments$variance + if (is.null(weights)) 0 else fit$posterior$noise[1] / weights),
    1,
    Inf
  )
}

#' @export
component_count.gp_posterior <- function(fit) {
  1
}

#' @export
coefficient_marginals.gp_posterior <- function(fit, which) {
  marginals(
    matrix(fit$coefficients[which]),
    matrix(sqrt(diag(posterior_covariance(fit)))[which]),
    1,
    Inf
  )
}

#' @export
posterior_covariance.gp_posterior <- function(fit) {
  tcrossprod(process_of(fit)$state$trend_root)
}

# The prior, with the trend held at its estimate.
#' @export
prior_view.gp_posterior <- function(fit) {
  fit$posterior <- process_of(fit)
  state <- fit$posterior$state
  fit$posterior$sites <- take_sites(fit$posterior$sites, integer())
  fit$posterior$factor <- matrix(0, 0, 0)
  fit$posterior$state[c("trend_root", "basis", "weights")] <- list(
    0 * state$trend_root,
    state$basis[0, , drop = FALSE],
    numeric()
  )
  fit
}

#' @export
held_out.gp_posterior <- function(fit, batches) {
  model <- process_of(fit)
  values <- !model$sites$derivative
  precision <- cpp_gp_precisions(model, conjugate_runtime())[values]
  error <- model$state$weights[values] / precision
  error[precision * diag(model$factor)[values]^2 < 1e-20] <- NA
  cbind(
    unlist(lapply(batches, row_response)) - error,
    stats::dnorm(error, sd = 1 / sqrt(precision), log = TRUE)
  )
}

#' @export
is_held_out_exact.gp_posterior <- function(fit) {
  TRUE
}

#' @export
is_linear.gp_posterior <- function(fit) {
  FALSE
}

#' @export
posterior_noise.gp_posterior <- function(fit) {
  normal_noise(fit, Inf)
}

#' @export
typical_scales.gp_posterior <- function(fit) {
  table <- fit$posterior$hyperparameters
  stats::setNames(table$value, rownames(table))
}

#' @export
posterior_evidence.gp_posterior <- function(fit) {
  slopes <- setdiff(names(fit$coefficients), "(Intercept)")
  columns <- sprintf("%.9g", colSums(fit$posterior$sites$trend^2))[
    names(fit$coefficients) %in% slopes
  ]
  list(
    value = process_of(fit)$state$log_evidence,
    improper = toString(c(setdiff(names(fit$coefficients), slopes), sort(paste(slopes, columns)))),
    flat = slopes,
    remedy = "Move those terms of the trend into the kernel, with `kernel_linear()` or `kernel_features()`."
  )
}

#' @export
method_lines.gp_posterior <- function(fit) {
  jitter <- max(fit$posterior$jitter, 0)
  if (jitter > 0) c(Jitter = sprintf("%.2g times the signal's variance", jitter))
}
