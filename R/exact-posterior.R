# The posterior interface for exact fits.

solver_of <- function(fit) {
  exact_solver(fit$posterior, observed_summary(fit))
}

exact_marginals <- function(components, nodes, weights = NULL) {
  scale <- cpp_mixture_scales(components$unscaled, 1 / (weights %||% Inf), nodes$variance)
  c(
    marginals(components$location, scale, nodes$weight, nodes$df),
    on_grid = !is.null(nodes$lambda) && is.null(nodes$gauss)
  )
}

#' @export
coefficient_marginals.exact_posterior <- function(fit, which) {
  nodes <- fit$posterior$nodes
  components <- cpp_coefficient_components(solver_of(fit), which, nodes, conjugate_runtime())
  components$location[which %in% fit$posterior$aliased, ] <- NA
  components$unscaled[which %in% fit$posterior$aliased, ] <- NA
  exact_marginals(components, nodes)
}

#' @export
combination_marginals.exact_posterior <- function(fit, columns, weights = NULL) {
  nodes <- fit$posterior$nodes
  components <- cpp_row_components(
    solver_of(fit),
    columns,
    nodes,
    conjugate_runtime()
  )
  out <- exact_marginals(components, nodes, weights)
  if (length(fit$posterior$aliased) > 0) {
    out <- mark_unidentified(out, components)
  }
  out
}

mark_unidentified <- function(marginals, components) {
  marginals$unidentified <- is.na(components$unscaled[, 1]) & !is.na(components$location[, 1])
  marginals$location[marginals$unidentified, ] <- NA
  if (!is.null(marginals[["mean"]])) {
    marginals$mean[marginals$unidentified] <- NA
  }
  marginals
}

#' @export
component_count.exact_posterior <- function(fit) {
  length(fit$posterior$nodes$weight)
}

#' @export
posterior_covariance.exact_posterior <- function(fit) {
  nodes <- fit$posterior$nodes
  if (nodes$df > 2) {
    nodes$variance <- nodes$variance * t_variance(nodes$df)
  }
  covariance <- cpp_solver_covariance(solver_of(fit), nodes, conjugate_runtime())
  sd <- marginal_sd(coefficient_marginals(fit, seq_along(fit$coefficients)))
  undefined <- which(!is.finite(sd))
  covariance[undefined, ] <- NA
  covariance[, undefined] <- NA
  covariance[cbind(undefined, undefined)] <- sd[undefined]
  covariance
}

#' @export
posterior_draws.exact_posterior <- function(fit, n, seed, listed) {
  model <- fit$posterior
  estimated <- matrix(0, n, 0)
  if (is.null(model$grid)) {
    nodes <- list(
      lambda = rep(model$nodes$lambda, n),
      variance = rep(model$nodes$variance, n),
      df = model$nodes$df
    )
  } else {
    t <- draw_grid(model, cpp_uniforms(n, seed))
    nodes <- conditional_terms(model, t)
    if (model$grid$name != "sigma2") estimated <- matrix(exp(t))
  }
  nodes$weight <- 1
  draws <- cpp_solver_draws(
    solver_of(fit),
    nodes,
    estimated,
    seed,
    isTRUE(model$draws_as_factored),
    conjugate_runtime()
  )
  draws[, model$aliased] <- NA
  draws
}

#' @export
scale_distributions.exact_posterior <- function(fit) {
  model <- fit$posterior
  out <- list()
  if (!is.null(model$noise$known) || model$sigma == 0) {
    out$sigma2 <- point_distribution(model$nodes$variance[1])
  } else if (!is.null(model$noise$df)) {
    out$sigma2 <- inv_chisq_mixture(noise_nodes(model))
  }
  if (!is.null(model$grid)) {
    out[[model$grid$name]] <- grid_distribution(model)
  }
  out
}
