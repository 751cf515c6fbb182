# The posterior interface for sampled fits.

draw_marginals <- function(location, scale = NULL) {
  marginals(location, scale, rep(1 / ncol(location), ncol(location)), Inf)
}

#' @export
coefficient_marginals.sampled_posterior <- function(fit, which) {
  location <- t(fit$posterior$draws[, which, drop = FALSE])
  location[which %in% fit$posterior$aliased, ] <- NA
  c(draw_marginals(location), list(mean = unname(fit$coefficients[which])))
}

#' @export
combination_marginals.sampled_posterior <- function(fit, columns, weights = NULL) {
  draws <- fit$posterior$draws
  p <- length(fit$coefficients)
  location <- cpp_combine_draws(columns, draws, conjugate_runtime())
  out <- draw_marginals(
    location,
    if (!is.null(weights)) rep_len(1 / sqrt(weights), nrow(location)) %o% sqrt(draws[, p + 1])
  )
  out$mean <- c(cpp_multiply(columns, fit$posterior$coefficients, conjugate_runtime()))
  if (length(fit$posterior$aliased) > 0) {
    nodes <- list(lambda = 1, variance = 1, weight = 1, df = Inf)
    out <- mark_unidentified(
      out,
      cpp_row_components(model_of(fit), columns, nodes, conjugate_runtime())
    )
  }
  out
}

#' @export
component_count.sampled_posterior <- function(fit) {
  nrow(fit$posterior$draws)
}

#' @export
posterior_covariance.sampled_posterior <- function(fit) {
  model <- fit$posterior
  covariance <- cpp_sample_covariance(model$draws, length(fit$coefficients), conjugate_runtime())
  covariance[model$aliased, ] <- covariance[, model$aliased] <- NA
  covariance
}

stored_draws <- function(fit, rows) {
  draws <- fit$posterior$draws[rows, , drop = FALSE]
  draws[, fit$posterior$aliased] <- NA
  dimnames(draws) <- list(NULL, parameter_names(fit))
  draws
}

# Draws are repeated only once all have been used.
#' @export
posterior_draws.sampled_posterior <- function(fit, n, seed, listed) {
  total <- component_count(fit)
  in_order <- n == total || listed && n < total
  stored_draws(
    fit,
    if (in_order) evenly_spaced(n, total) else rep_len(order(cpp_uniforms(total, seed)), n)
  )
}

evenly_spaced <- function(n, total) {
  ceiling(seq_len(n) * as.double(total) / n)
}

#' @export
scale_distributions.sampled_posterior <- function(fit) {
  scales <- fit$posterior$scales
  columns <- stats::setNames(length(fit$coefficients) + seq_along(scales), scales)
  lapply(columns, function(j) sample_distribution(fit$posterior$draws[, j], positive = TRUE))
}

#' @export
scale_sample.sampled_posterior <- function(fit) {
  values <- fit$posterior$draws[, -seq_along(fit$coefficients), drop = FALSE]
  list(values = values, weight = rep(1, nrow(values)))
}

#' @export
component_scales.sampled_posterior <- function(fit) {
  block_values(fit$posterior$prior, scale_sample(fit)$values)
}

#' @export
posterior_evidence.sampled_posterior <- function(fit) {
  refuse(c(
    "The evidence of a sampled fit has no closed form.",
    i = "Compare it by {.fn leave_one_out} instead, or use {.fn prior_ridge} or {.fn prior_g}."
  ))
}

#' @export
scale_density.sampled_posterior <- function(fit, name) {
  bins <- graphics::hist(log(scale_distributions(fit)[[name]]$draws), breaks = 40, plot = FALSE)
  density_frame(name, exp(bins$mids), bins$density / exp(bins$mids), bins$counts)
}

#' @export
conditional_mode.sampled_posterior <- function(fit, scales) {
  prior <- fit$posterior$prior
  # Each block's scale goes into its penalties, so that the lasso's lambda is 1.
  for (b in seq_along(prior$blocks)) {
    block <- prior$blocks[[b]]
    if (block$family == "horseshoe") {
      refuse(
        "The horseshoe has no posterior mode, since its density is infinite at zero. Use {.fn coef}
        for the mean."
      )
    }
    theta <- if (is_estimated(block)) scales[[block$name]] else block$theta$value
    lambda <- block_lambda(block, theta, scales[["sigma2"]])
    at <- (prior$membership %||% 1) == b
    if (block$family == "lasso") {
      prior$penalty[at] <- prior$penalty[at] * lambda * scales[["sigma2"]]
    } else {
      prior$precision[at] <- prior$precision[at] + prior$penalty[at] * lambda
      prior$penalty[at] <- 0
    }
  }
  # Approaching from above keeps the active set small.
  path <- cpp_lasso_path(observed_summary(fit), prior, 2^(10:0), FALSE, conjugate_runtime())
  prior$mean + path$coefficients[11, ]
}

#' @export
posterior_chains.sampled_posterior <- function(fit) {
  posterior <- fit$posterior
  list(count = posterior$chains, draws = nrow(posterior$draws), diagnostics = posterior$diagnostics)
}

#' @export
method_lines.sampled_posterior <- function(fit) {
  posterior <- fit$posterior
  c(
    Draws = sprintf(
      "%s from %d chains, %s (R-hat at most %.3f, ESS at least %.0f)",
      format(nrow(posterior$draws), big.mark = ","),
      as.integer(posterior$chains),
      if (posterior$converged) "converged" else "NOT CONVERGED",
      max(posterior$diagnostics[, 1], 1, na.rm = TRUE),
      min(posterior$diagnostics[, -1], Inf, na.rm = TRUE)
    )
  )
}
