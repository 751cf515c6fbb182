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

# sigma^2 given lambda can be far narrower than its marginal, so that mixture needs nodes no further
# apart than the conditional's width.
noise_nodes <- function(fit) {
  panels <- fit$posterior$integral$panels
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
    out[[name]] <- grid_distribution(posterior$integral$panels, scale_log_density(fit))
  }
  out[posterior$scales]
}

#' @export
scale_density.exact_posterior <- function(fit, name) {
  given <- given_scales(fit)
  grid_density(fit$posterior$integral$panels, scale_log_density(fit, given), name, function(t) {
    given(t)$log_evidence
  })
}
