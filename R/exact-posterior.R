# The posterior interface for exact fits.

#' @export
coefficient_marginals.exact_posterior <- function(fit, which) {
  nodes <- fit$posterior$nodes
  components <- cpp_coefficient_components(model_of(fit), which, nodes, conjugate_runtime())
  components$location[which %in% fit$posterior$aliased, ] <- NA
  components$unscaled[which %in% fit$posterior$aliased, ] <- NA
  node_marginals(components, nodes)
}

#' @export
combination_marginals.exact_posterior <- function(fit, columns, weights = NULL) {
  nodes <- fit$posterior$nodes
  components <- cpp_row_components(
    model_of(fit),
    columns,
    nodes,
    conjugate_runtime()
  )
  out <- node_marginals(components, nodes, weights)
  if (length(fit$posterior$aliased) > 0) {
    out <- mark_unidentified(out, components)
  }
  out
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
  covariance <- cpp_model_covariance(model_of(fit), nodes, conjugate_runtime())
  sd <- marginal_sd(coefficient_marginals(fit, seq_along(fit$coefficients)))
  undefined <- which(!is.finite(sd))
  covariance[undefined, ] <- NA
  covariance[, undefined] <- NA
  covariance[cbind(undefined, undefined)] <- sd[undefined]
  covariance
}

#' @export
posterior_draws.exact_posterior <- function(fit, n, seed, listed) {
  nodes <- with_shared_factors(draw_nodes(fit, n, seed), fit)
  as_factored <- isTRUE(fit$posterior$draws_as_factored)
  draws <- cpp_model_draws(
    model_of(fit),
    nodes,
    nodes$theta,
    seed,
    as_factored,
    conjugate_runtime()
  )
  draws[, fit$posterior$aliased] <- NA
  draws
}

#' @export
conditional_mode.exact_posterior <- function(fit, scales) {
  t <- rbind(log(scales[integrated_names(fit$posterior)]))
  cpp_model_mean(model_of(fit), given_scales(fit)(t), conjugate_runtime())
}

#' @export
posterior_evidence.exact_posterior <- function(fit) {
  posterior <- fit$posterior
  if (isTRUE(posterior$integral$method %in% c("mode", "variational"))) {
    refuse(c(
      "{.code method = {deparse(posterior$integral$method)}} does not integrate the scales out, so it
      gives no evidence.",
      i = "Fit again with the default {.fn mcmc_control}."
    ))
  }
  flat <- setdiff(which(is_flat(posterior$prior)), posterior$aliased)
  remedy <- "Use a prior that is proper for every slope, such as `prior_g()` or `prior_ridge()`."
  if (any(posterior$prior$mixed[flat])) {
    return(list(improper = NA_character_, flat = "the null space of its matrix", remedy = remedy))
  }
  linear_evidence(fit, posterior$log_evidence, flat, remedy)
}

#' @export
held_out.exact_posterior <- function(fit, batches) {
  nodes <- held_out_nodes(fit, sum(vapply(batches, row_count, 0)))
  if (!is.null(fit$posterior$prior$groupings)) {
    nodes <- without_vast_variances(nodes)
  }
  out <- join_batches(lapply(batches, function(rows) {
    offset <- row_offset(fit, rows) %||% 0
    out <- cpp_leave_one_out(
      model_of(fit),
      row_columns(fit, rows),
      row_response(rows) - offset,
      row_weights(rows),
      nodes,
      conjugate_runtime()
    )
    out[, 1] <- out[, 1] + offset
    out
  }))
  beyond <- which(out[, 3] > nodes$reach)
  warn_beyond_reach(if (length(beyond) > 0) batch_names(batches)[beyond])
  out[, 1:2, drop = FALSE]
}

#' @export
is_held_out_exact.exact_posterior <- function(fit) {
  TRUE
}

# For a model of one mean, the weight that its posterior gives to the data's.
data_weight <- function(fit) {
  posterior <- fit$posterior
  precision <- posterior$prior$precision + c(posterior$nodes$lambda) * posterior$prior$penalty
  sum(posterior$nodes$weight * fit$summary$weight / (fit$summary$weight + precision))
}
