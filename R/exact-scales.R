# The posteriors of an exact fit's scales.

# A function of the scales' logarithms, in rows: the nodes there, with log p(y | t) as `log_evidence`
# and log p(y, t) as `log_density`.
given_scales <- function(fit) {
  model <- model_of(fit)
  posterior <- fit$posterior
  function(t) cpp_given_scales(model, posterior, t, conjugate_runtime())
}

# The normalised log density of the one scale on a grid.
scale_log_density <- function(fit, given = given_scales(fit)) {
  function(t) given(t)$log_density - fit$posterior$log_evidence
}

grid_nodes <- function(fit, panels = fit$posterior$integral$panels, given = given_scales(fit)) {
  rule <- cpp_quadrature_rule(panels$lower, panels$upper)
  nodes <- given(rule$node)
  nodes$weight <- proportions(exp(nodes$log_density - max(nodes$log_density)) * rule$weight)
  nodes
}

# The logarithms of the integrated scales: a row for each draw, or one row for them all.
draw_scales <- function(fit, model, n, seed) {
  integral <- fit$posterior$integral
  if (is.null(integral)) {
    return(matrix(0, 1, 0))
  }
  if (integral$method == "grid") {
    uniforms <- matrix(cpp_uniforms(n * (1 + length(integral$step)), seed), n)
    return(cpp_draw_from_grid(model, fit$posterior, uniforms, conjugate_runtime()))
  }
  uniforms <- cpp_uniforms(n + 1, seed)
  take(integral$points, weighted_picks(integral$weight, (order(uniforms[-1]) - uniforms[1]) / n))
}

# Leaving a row out can move the mass to points that the components neglect, so all are used if that is
# affordable. `reach` is how far, as a divergence, their weights can be trusted to move.
held_out_nodes <- function(fit, rows) {
  posterior <- fit$posterior
  integral <- posterior$integral
  if (is.null(integral$points)) {
    return(c(if (is.null(integral)) posterior$nodes else grid_nodes(fit), reach = Inf))
  }
  if (
    length(integral$weight) * rows * (min(length(fit$coefficients), fit$summary$n)^2 + 200) > 5e9
  ) {
    return(c(posterior$nodes, reach = 2))
  }
  kept <- integral$weight > 0
  nodes <- given_scales(fit)(integral$points[kept, , drop = FALSE])
  nodes$weight <- integral$weight[kept]
  c(nodes, reach = if (integral$method == "grid") 10 else 3)
}

# sigma^2 given the other scales can be far narrower than its marginal, so that mixture needs nodes no
# further apart than the conditional's width.
noise_nodes <- function(fit) {
  integral <- fit$posterior$integral
  df <- fit$posterior$nodes$df
  if (!is.null(integral$points)) {
    rule <- list(node = log(integral$variance), weight = integral$weight)
    if (!is.null(integral$step)) {
      rule <- cpp_spread_over_cells(integral, rule$node, 1.2 * sqrt(2 / df))
    }
    # Those far closer than that are as good as one.
    kept <- rule$weight > 1e-18
    bins <- round(64 * sqrt(df / 2) * rule$node[kept])
    sums <- rowsum(rule$weight[kept] * cbind(1, rule$node[kept]), bins)
    return(list(variance = exp(sums[, 2] / sums[, 1]), weight = sums[, 1], df = df))
  }
  panels <- integral$panels
  if (is.null(panels)) {
    return(fit$posterior$nodes)
  }
  given <- given_scales(fit)
  ends <- given(c(panels$lower, panels$upper))
  shift <- abs(diff(t(matrix(log(ends$variance), ncol = 2)))) * sqrt(ends$df / 2)
  nodes <- grid_nodes(fit, split_panels(panels, pmax(ceiling(c(shift) / 4), 1)), given)
  keep <- nodes$weight > 1e-18
  list(variance = nodes$variance[keep], weight = nodes$weight[keep], df = nodes$df)
}

#' @export
scale_distributions.exact_posterior <- function(fit) {
  posterior <- fit$posterior
  out <- list()
  if (is.null(posterior$noise$law) || posterior$sigma == 0) {
    out$sigma2 <- point_distribution(posterior$nodes$variance[1])
  } else if (!is.null(posterior$noise$df)) {
    out$sigma2 <- inv_chisq_mixture(noise_nodes(fit))
  }
  for (name in integrated_names(posterior)) {
    out[[name]] <- integrated_distribution(fit, name)
  }
  out[posterior$scales]
}

#' @export
scale_density.exact_posterior <- function(fit, name) {
  panels <- fit$posterior$integral$panels
  if (!is.null(panels)) {
    given <- given_scales(fit)
    return(grid_density(panels, scale_log_density(fit, given), name, function(t) {
      given(t)$log_evidence
    }))
  }
  distribution <- integrated_distribution(fit, name)
  if (is.null(distribution$density)) {
    refuse(
      "Under {.code method = \"mode\"}, {.arg {name}} is one value. {.fn hyperparameters} gives it."
    )
  }
  tabled_density(distribution, name)
}

integrated_distribution <- function(fit, name) {
  integral <- fit$posterior$integral
  if (!is.null(integral$panels)) {
    return(grid_distribution(integral$panels, scale_log_density(fit)))
  }
  k <- match(name, integrated_names(fit$posterior))
  t <- integral$points[, k]
  if (integral$method == "grid") {
    return(lattice_distribution(t, integral$weight, integral$step[k]))
  }
  sorted <- order(t)
  picks <- weighted_picks(integral$weight[sorted], stats::ppoints(8000))
  replace(sample_distribution(exp(t[sorted][picks]), positive = TRUE), "fixed", NULL)
}
