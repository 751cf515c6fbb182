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

# The nodes of n draws, with the estimated `theta` of each in a row.
draw_nodes <- function(fit, n, seed) {
  integral <- fit$posterior$integral
  if (is.null(integral) || integral$method == "grid") {
    count <- if (is.null(integral)) 0 else 1 + length(integral$step)
    return(grid_draw_nodes(fit, matrix(cpp_uniforms(n * count, seed), n)))
  }
  uniforms <- cpp_uniforms(n + 1, seed)
  point_nodes(fit, weighted_picks(integral$weight, (order(uniforms[-1]) - uniforms[1]) / n))
}

# Given a row of uniforms for each draw.
grid_draw_nodes <- function(fit, uniforms) {
  posterior <- fit$posterior
  model <- model_of(fit)
  t <- if (is.null(posterior$integral)) {
    matrix(0, 1, 0)
  } else {
    cpp_draw_from_grid(model, posterior, uniforms, conjugate_runtime())
  }
  nodes <- cpp_given_scales(model, posterior, t, conjugate_runtime())
  at <- rep_len(seq_len(nrow(t)), nrow(uniforms))
  nodes[c("lambda", "variance")] <- lapply(nodes[c("lambda", "variance")], take, at)
  c(nodes, list(theta = exp(t[at, seq_along(posterior$scales[-1]), drop = FALSE])))
}

# At some of the integral's own points.
point_nodes <- function(fit, at) {
  posterior <- fit$posterior
  theta <- exp(posterior$integral$points[at, seq_along(posterior$scales[-1]), drop = FALSE])
  nodes <- block_values(posterior$prior, cbind(posterior$integral$variance[at], theta))
  c(nodes, list(weight = 1, df = posterior$nodes$df, theta = theta))
}

# Each point takes a quantile of sigma^2 from a sequence that is evenly spread.
#' @export
scale_sample.exact_posterior <- function(fit) {
  integral <- fit$posterior$integral
  spread <- function(n, k) {
    steps <- tcrossprod(seq_len(n), sqrt(c(2, 3, 7, 11, 13)[k]))
    steps - floor(steps)
  }
  if (is.null(integral) || integral$method == "grid") {
    nodes <- grid_draw_nodes(
      fit,
      cbind(stats::ppoints(4096), spread(4096, 1 + seq_along(integral$step)))
    )
    weight <- rep(1, 4096)
  } else {
    at <- rep_len(seq_along(integral$weight), max(length(integral$weight), 2048))
    nodes <- point_nodes(fit, at)
    weight <- integral$weight[at]
  }
  if (is.finite(nodes$df)) {
    ratios <- nodes$df / stats::qchisq(stats::ppoints(256), nodes$df)
    nodes$variance <- nodes$variance * ratios[ceiling(256 * spread(length(weight), 1))]
  }
  list(values = cbind(nodes$variance, nodes$theta), weight = weight)
}

#' @export
component_scales.exact_posterior <- function(fit) {
  nodes <- fit$posterior$nodes
  list(
    lambda = `colnames<-`(nodes$lambda, block_names(fit$posterior$prior)),
    variance = nodes$variance
  )
}

# Leaving a row out can move the mass to points that the components neglect, so all are used if that is
# affordable. `reach` is how far, as a divergence, their weights can be trusted to move.
held_out_nodes <- function(fit, rows) {
  posterior <- fit$posterior
  integral <- posterior$integral
  if (is.null(integral$points)) {
    return(c(if (is.null(integral)) posterior$nodes else grid_nodes(fit), reach = Inf))
  }
  each <- rows *
    (min(length(fit$coefficients), fit$summary$n)^2 + 200) +
    cpp_model_facts(model_of(fit))$flops / 4
  if (length(integral$weight) * each > 5e9) {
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
    bins <- round((if (is.null(integral$step)) 6 else 64) * sqrt(df / 2) * rule$node[kept])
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
  replace(weighted_distribution(exp(t), integral$weight, positive = TRUE), "fixed", NULL)
}
