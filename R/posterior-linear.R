# The methods that every linear model's posterior shares. Beside the fields in posterior.R, it has
# `coefficients`: their means, with zeros for the aliased ones.

#' @export
is_linear.linear_posterior <- function(fit) {
  TRUE
}

#' @export
posterior_noise.linear_posterior <- function(fit) {
  normal_noise(fit, fit$posterior$nodes$df %||% Inf)
}

#' @export
row_means.linear_posterior <- function(fit, rows) {
  cpp_multiply(row_columns(fit, rows), fit$posterior$coefficients, conjugate_runtime())
}

#' @export
row_marginals.linear_posterior <- function(fit, rows, weights = NULL) {
  combination_marginals(fit, row_columns(fit, rows), weights)
}

#' @export
combination_draws.linear_posterior <- function(fit, columns, n, seed, listed) {
  draws <- parameter_draws(fit, n, seed, listed)
  draws[, fit$posterior$aliased] <- 0
  list(
    f = lapply(columns, cpp_combine_draws, draws, conjugate_runtime()),
    scales = draws[, -seq_along(fit$coefficients), drop = FALSE]
  )
}

#' @export
row_draws.linear_posterior <- function(fit, batches, n, seed, listed) {
  draws <- combination_draws(fit, lapply(batches, row_columns, fit = fit), n, seed, listed)
  for (k in if (length(fit$posterior$aliased) > 0) seq_along(batches)) {
    draws$f[[k]][is.na(summarise_marginals(fit, batches[[k]], "none", NULL, FALSE)), ] <- NA
  }
  list(f = join_batches(draws$f), sigma2 = draws$scales[, 1], scales = draws$scales)
}

#' @export
held_out.linear_posterior <- function(fit, batches) {
  rlang::check_installed("loo", "for leave-one-out on a sampled fit.")
  join_batches(lapply(batches, function(rows) {
    in_batches(fit, row_count(rows), function(at) {
      found <- importance_sampling(fit, list(if (is.null(at)) rows else slice_rows(rows, at)))
      weights <- stats::weights(found$loo$psis_object, log = FALSE)
      cbind(
        colSums(weights * t(found$f)),
        found$loo$pointwise[, "elpd_loo"],
        loo::pareto_k_values(found$loo)
      )
    })
  }))
}

#' @export
held_out_sets.linear_posterior <- function(fit, rows, ends) {
  refuse(
    "Leaving out whole groups needs a normal prior. Under a lasso or a horseshoe, fit again without each."
  )
}

#' @export
is_held_out_exact.linear_posterior <- function(fit) {
  FALSE
}

#' @export
typical_scales.linear_posterior <- function(fit) {
  medians <- vapply(scale_distributions(fit), function(x) x$quantile(0.5), 0)
  stats::setNames(medians, scale_names(fit))
}

# Flat coefficients come back as aliased, and an improper prior for the noise is replaced by its
# estimate.
#' @export
prior_view.linear_posterior <- function(fit) {
  if (fit$prior_only) {
    return(fit)
  }
  fit$sigma2 <- posterior_noise(fit)$prior %||% max(sigma(fit)^2, .Machine$double.xmin)
  solve_prior(fit)
}

# The fit without its response, or NULL if that is refused.
solve_prior <- function(fit) {
  fit$prior_only <- fit$flat_allowed <- TRUE
  unless_refused(solve_fit(fit))
}

# The fit with its aliased coefficients known to be zero, so that every row is identified.
with_aliased_as_zero <- function(fit) {
  fit$posterior$aliased <- NULL
  fit
}

# The core's components of some marginals, at `nodes` of the scales.
node_marginals <- function(components, nodes, weights = NULL) {
  scale <- cpp_mixture_scales(components$unscaled, 1 / (weights %||% Inf), nodes$variance)
  c(
    marginals(components$location, scale, nodes$weight, nodes$df),
    reaches_tails = isTRUE(nodes$reaches_tails)
  )
}

mark_unidentified <- function(marginals, components) {
  marginals$unidentified <- is.na(components$unscaled[, 1]) & !is.na(components$location[, 1])
  marginals$location[marginals$unidentified, ] <- NA
  if (!is.null(marginals[["mean"]])) {
    marginals$mean[marginals$unidentified] <- NA
  }
  marginals
}

# The result of posterior_evidence(), where the coefficients at the positions `flat` are flat. Their
# columns are known by their names and sums of squares, as are any `others` that are flat.
linear_evidence <- function(fit, value, flat, remedy = NULL, others = NULL) {
  slopes <- setdiff(flat, if (fit$design$intercept) 1)
  # Beside a flat intercept, a column's mean makes no difference.
  moments <- fit$summary$spread[slopes]^2 +
    (length(flat) == length(slopes)) * fit$summary$weight * fit$summary$mean[slopes]^2
  moments <- c(stats::setNames(moments, fit$design$names[slopes]), others)
  columns <- c(
    fit$design$names[setdiff(flat, slopes)],
    sort(paste(names(moments), sprintf("%.8g", moments)))
  )
  list(
    value = value,
    improper = toString(c(columns, if (is.null(posterior_noise(fit)$prior)) "(sigma2)")),
    flat = names(moments),
    remedy = remedy
  )
}

# For each estimated scale but sigma2, its prior's `standardize`.
scale_standardizing <- function(fit) {
  blocks <- Filter(
    function(block) is_estimated(block) && is.null(block$is_kept),
    (fit$posterior$inner %||% fit$posterior)$prior$blocks
  )
  settings <- lapply(blocks, function(block) {
    block$standardize %||% fit$prior$standardize %||% FALSE
  })
  stats::setNames(settings, scale_names(fit, block_names(list(blocks = blocks))))
}
