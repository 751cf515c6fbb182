# Draws of a Gaussian process as whole functions. src/core/models/gp_draws.h has the method.

#' @export
row_draws.gp_posterior <- function(fit, batches, n, seed, listed) {
  model <- fit$posterior
  sites <- Reduce(join_sites, lapply(batches, new_sites, fit = fit))
  size <- as.double(length(sites$derivative))
  if (has_function_leaf(fit$kernel)) {
    check_memory(
      size * (3 * size + length(model$sites$y)),
      sprintf("Joint draws at %d rows", size),
      "Ask for fewer rows."
    )
  }
  mean <- gp_moments(fit, NULL, FALSE, sites)$mean
  known <- which(!is.na(mean))
  sites <- take_sites(sites, known)
  anchored <- with_anchors(fit)
  f <- matrix(mean, size, n)
  f[known, ] <- f[known, ] +
    cpp_gp_deviations(
      with_tables(model$kernel, anchored$sites, sites),
      with_tables(model$kernel, sites, sites),
      anchored,
      observation_noise(model),
      sites,
      n,
      seed,
      conjugate_runtime()
    )
  list(f = f, sigma2 = rep(model$noise[1], n))
}

has_function_leaf <- function(kernel) {
  any(vapply(kernel$leaves, inherits, NA, "kernel_function"))
}

# The posterior, with anchors after its sites and in its factor. Draws need none to be valid, so a
# factor too near singular to extend stays as it is.
with_anchors <- function(fit) {
  model <- process_of(fit)
  anchors <- value_sites(anchor_points(fit))
  all <- join_sites(model$sites[names(anchors)], anchors)
  variances <- cpp_kernel_variances(
    with_tables(model$kernel, take_sites(anchors, integer()), anchors, TRUE),
    anchors,
    conjugate_runtime()
  )
  found <- cpp_gp_factor(
    with_tables(model$kernel, all, anchors),
    all,
    c(observation_noise(model), 1e-11 * pmax(variances, mean(variances))),
    model$factor,
    numeric(length(variances)),
    conjugate_runtime()
  )
  if (is.finite(found$jitter)) {
    model[c("sites", "factor")] <- list(all, found$factor)
  }
  model
}

# Some of the fit's own inputs, then points on lines through pairs of them and all over a box around
# them. A user's function may be defined only at the first.
anchor_points <- function(fit) {
  sites <- fit$posterior$sites
  if (length(sites$derivative) == 0) {
    sites <- new_sites(fit, thin_rows(stored_rows(fit), 768)[[1]])
  }
  x <- sites$x[!sites$derivative, , drop = FALSE]
  x <- unique(x[utils::head(spread_order(nrow(x)), 768), , drop = FALSE])
  if (has_function_leaf(fit$kernel)) {
    return(x)
  }
  count <- 192
  uniform <- matrix(cpp_uniforms(count * (3 + ncol(x)), c(0, 3)), count)
  pick <- function(u) x[ceiling(u * nrow(x)), , drop = FALSE]
  between <- pick(uniform[, 1]) + (pick(uniform[, 2]) - pick(uniform[, 1])) * uniform[, 3]
  ends <- apply(x, 2, range)
  around <- t(ends[1, ] + (ends[2, ] - ends[1, ]) * t(2 * uniform[, -(1:3), drop = FALSE] - 0.5))
  rbind(x, between, around)
}
