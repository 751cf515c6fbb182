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
      cpp_row_components(solver_of(fit), columns, nodes, conjugate_runtime())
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
available_draws.sampled_posterior <- function(fit, n) {
  total <- component_count(fit)
  if (n > total) {
    cli::cli_inform(
      "The fit has {total} draws, so all are returned. For more, fit again with
      {.code mcmc_control(draws = {format(n, scientific = FALSE)})}."
    )
  }
  min(n, total)
}

#' @export
scale_distributions.sampled_posterior <- function(fit) {
  scales <- fit$posterior$scales
  columns <- stats::setNames(length(fit$coefficients) + seq_along(scales), scales)
  lapply(columns, function(j) sample_distribution(fit$posterior$draws[, j], positive = TRUE))
}

#' @export
posterior_evidence.sampled_posterior <- function(fit) {
  refuse(c(
    "The evidence of a sampled fit has no closed form.",
    i = "Compare it by {.fn leave_one_out} instead, or use {.fn prior_ridge} or {.fn prior_g}."
  ))
}

#' @export
shrinkage_density.sampled_posterior <- function(fit) {
  bins <- graphics::hist(log(scale_distributions(fit)[[2]]$draws), breaks = 40, plot = FALSE)
  out <- data.frame(
    exp(bins$mids),
    density = bins$density / exp(bins$mids),
    weight = bins$counts / sum(bins$counts),
    log_evidence = NA_real_
  )
  names(out)[1] <- fit$posterior$scales[2]
  out
}

format_draws <- function(posterior) {
  if (!is.null(posterior$chains)) {
    sprintf(
      "%s from %d chains, %s (R-hat at most %.3f, ESS at least %.0f)",
      format(nrow(posterior$draws), big.mark = ","),
      as.integer(posterior$chains),
      if (posterior$converged) "converged" else "NOT CONVERGED",
      max(posterior$diagnostics[, 1], 1, na.rm = TRUE),
      min(posterior$diagnostics[, -1], Inf, na.rm = TRUE)
    )
  }
}
