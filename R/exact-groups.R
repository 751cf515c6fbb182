# What an exact posterior does otherwise when its model has sparse group effects.

# The effects are too many to keep, so each draw is combined as it is made.
#' @export
combination_draws.grouped_posterior <- function(fit, columns, n, seed, listed) {
  nodes <- with_shared_factors(draw_nodes(fit, n, seed), fit)
  draws <- lapply(columns, function(x) {
    cpp_group_draws(model_of(fit), x, nodes, seed, conjugate_runtime())
  })
  list(
    f = lapply(draws, function(x) t(x[, -ncol(x), drop = FALSE])),
    scales = cbind(draws[[1]][, ncol(draws[[1]])], nodes$theta)
  )
}

# Where a factor for every draw would take seconds, the draws are halved again and again along their widest
# scale. Those of one cell then draw their coefficients at the lambdas of its first.
with_shared_factors <- function(nodes, fit) {
  if (is.null(fit$posterior$prior$groupings)) {
    return(nodes)
  }
  cells <- max(5e10 / cpp_model_facts(model_of(fit))$flops, 128)
  n <- nrow(nodes$lambda)
  if (n <= cells) {
    return(nodes)
  }
  t <- log(nodes$lambda)
  widths <- apply(t, 2, stats::sd)
  cell <- rep(1L, n)
  for (depth in seq_len(log2(cells))) {
    k <- which.max(widths)
    widths[k] <- widths[k] / 2
    sizes <- tabulate(cell)
    sorted <- order(cell, t[, k])
    cell[sorted] <- 2L * cell[sorted] - (sequence(sizes) <= rep(sizes, sizes) / 2)
  }
  nodes$lambda <- nodes$lambda[match(cell, cell), , drop = FALSE]
  nodes
}

# Far in a grid's tail, where nothing weighs, one less a leverage is lost in rounding.
without_vast_variances <- function(nodes) {
  typical <- nodes$lambda[which.max(nodes$weight), ]
  kept <- nodes$weight > 1e-7 | colSums(t(nodes$lambda) < 1e-6 * typical) == 0
  nodes[c("lambda", "variance", "weight")] <- lapply(
    nodes[c("lambda", "variance", "weight")],
    take,
    kept
  )
  nodes
}

#' @export
held_out_sets.exact_posterior <- function(fit, rows, ends) {
  prior <- fit$posterior$prior
  model <- if (is.null(prior$groupings)) {
    cpp_group_model(fit$summary, c(prior, list(groupings = list())), conjugate_runtime())
  } else {
    model_of(fit)
  }
  nodes <- without_vast_variances(held_out_nodes(fit, 20 * row_count(rows)))
  sets <- list(
    y = row_response(rows) - (row_offset(fit, rows) %||% 0),
    weights = row_weights(rows),
    ends = ends
  )
  each <- cpp_leave_group_out(model, row_columns(fit, rows), sets, nodes, conjugate_runtime())
  # Without a set, each node's weight is divided by that set's density there.
  ratio <- rep(log(nodes$weight), each = nrow(each)) - each
  top <- apply(ratio, 1, max)
  total <- top + log(rowSums(exp(ratio - top)))
  weight <- exp(ratio - total)
  cbind(-total, rowSums(ifelse(weight > 0, weight * (-each - total), 0)) > nodes$reach)
}
