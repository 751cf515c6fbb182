# A Gaussian process's posterior holds its bound kernel, the noise variances, the sites observed,
# the Cholesky factor of their covariance, and the core's conditioned `state`.

# Conditions on further sites, extending the factor.
observe <- function(fit, sites) {
  model <- fit$posterior
  all <- if (is.null(model$sites)) sites else join_sites(model$sites, sites)
  factorise <- function(new, known) {
    cpp_gp_factor(
      with_tables(model$kernel, all, new),
      all,
      observation_noise(list(noise = model$noise, sites = all)),
      known,
      conjugate_runtime()
    )
  }
  found <- factorise(sites, model$factor %||% matrix(0, 0, 0))
  # An old factor that only just succeeded can defeat any small jitter on the new sites alone.
  if (found$jitter > 1e-12 && length(model$factor) > 0) {
    found <- factorise(all, matrix(0, 0, 0))
  }
  if (!is.finite(found$jitter)) {
    refuse_indefinite()
  }
  if (found$jitter > (model$jitter %||% 0)) {
    cli::cli_inform(
      c(
        i = "The covariance could not be factored as it was, so jitter of {signif(found$jitter, 2)}
        times the signal's variance was added."
      ),
      class = "conjugate_jitter"
    )
  }
  model[c("sites", "factor", "jitter")] <- list(all, found$factor, max(found$jitter, model$jitter))
  model$state <- cpp_gp_condition(
    model$factor,
    all$trend,
    all$y - model$centre * !all$derivative,
    conjugate_runtime()
  )
  trend <- fit$design$parts[[2]]
  if (trend$intercept) {
    model$state$trend_mean[1] <- model$state$trend_mean[1] + model$centre
  }
  model$sigma <- sqrt(model$noise[1])
  fit$coefficients <- stats::setNames(model$state$trend_mean, trend$names)
  fit$posterior <- structure(model, class = "gp_posterior")
  fit
}

gp_moments <- function(fit, rows, with_variance, sites = new_sites(fit, rows)) {
  model <- fit$posterior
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
row_means.bayes_gp <- function(fit, rows) {
  gp_moments(fit, rows, FALSE)$mean
}

#' @export
row_marginals.bayes_gp <- function(fit, rows, weights = NULL) {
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
  tcrossprod(fit$posterior$state$trend_root)
}

#' @export
posterior_evidence.gp_posterior <- function(fit) {
  slopes <- setdiff(names(fit$coefficients), "(Intercept)")
  if (length(slopes) > 0) {
    refuse(c(
      "The evidence is arbitrary, because the trend's prior is flat for {some(slopes)}.",
      i = "Move those terms into the kernel, with {.fn kernel_linear} or {.fn kernel_features}."
    ))
  }
  state <- fit$posterior$state
  -(state$log_determinant +
    state$squares +
    (length(state$weights) - length(fit$coefficients)) * log(2 * pi)) /
    2
}

# The prior, with the trend held at its estimate.
#' @export
prior_view.bayes_gp <- function(fit) {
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
plot_types.bayes_gp <- function(fit) {
  types <- list(
    fit = plot_fit,
    curves = plot_curves,
    map = plot_map,
    residuals = plot_residuals,
    predictive = plot_predictive
  )
  if (length(map_inputs(fit, input_frame(fit, most = 1))) > 1) {
    types[union("map", names(types))]
  } else {
    types
  }
}
