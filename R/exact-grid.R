# The grid of an exact model, over t, the log of its one non-conjugate scale.

grid_log_density <- function(model, t) {
  conditional_terms(model, t)$log_evidence + law_log_density(model$grid$law, t)
}

# The values of t at which lambda meets the least and the greatest eigenvalue, if it moves with t.
spectrum_span <- function(model) {
  spectrum <- log(c(model$curve$smallest, model$curve$largest))
  if (model$grid$name != "sigma2") {
    (spectrum - if (model$prior$absolute) log(model$noise$known) else 0) / model$grid$lambda_power
  } else if (model$prior$absolute) {
    spectrum
  }
}

# The search starts from the span of the data's own scales and the prior's mode; beyond that span
# the density has no further bends.
find_panels <- function(model) {
  curve <- model$curve
  anchors <- c(
    if (model$grid$name == "sigma2") log((curve$residual + c(0, sum(curve$response^2))) / model$df),
    spectrum_span(model)
  )
  anchors <- c(anchors[is.finite(anchors)], law_mode(model$grid$law))
  panels <- cpp_find_mass(function(t) grid_log_density(model, t), min(anchors), max(anchors))
  if (is.null(panels)) {
    refuse(
      "The posterior of {.arg {model$grid$name}} has a tail too heavy to integrate. Give it a less
      vague prior."
    )
  }
  panels
}

split_panels <- function(panels, pieces) {
  pieces <- rep_len(pieces, length(panels$lower))
  width <- rep((panels$upper - panels$lower) / pieces, pieces)
  lower <- rep(panels$lower, pieces) + (sequence(pieces) - 1) * width
  list(lower = lower, upper = lower + width)
}

# The conditional terms at the quadrature nodes, with their posterior weights.
grid_nodes <- function(model, panels = model$grid$panels) {
  rule <- cpp_quadrature_rule(panels$lower, panels$upper)
  nodes <- conditional_terms(model, rule$node)
  nodes$t <- rule$node
  nodes$log_density <- nodes$log_evidence + law_log_density(model$grid$law, rule$node)
  top <- max(nodes$log_density)
  mass <- exp(nodes$log_density - top) * rule$weight
  nodes$weight <- mass / sum(mass)
  nodes$log_total <- top + log(sum(mass))
  nodes
}

# The posterior mass of each panel.
panel_mass <- function(model, panels) {
  rule <- cpp_quadrature_rule(panels$lower, panels$upper)
  mass <- exp(grid_log_density(model, rule$node) - model$log_evidence) * rule$weight
  colSums(matrix(mass, ncol = length(panels$lower)))
}

# The distribution() of the grid's parameter.
grid_distribution <- function(model) {
  panels <- model$grid$panels
  mass <- panel_mass(model, panels)
  tail_mass <- function(t, lower) {
    inside <- which(panels$lower < t & t < panels$upper)
    part <- if (lower) {
      list(lower = panels$lower[inside], upper = t)
    } else {
      list(lower = t, upper = panels$upper[inside])
    }
    sum(
      mass[if (lower) panels$upper <= t else panels$lower >= t],
      if (length(inside) == 1) panel_mass(model, part)
    )
  }
  quantile <- function(p) {
    at <- min(findInterval(p, cumsum(mass)) + 1, length(mass))
    stats::uniroot(
      function(t) tail_mass(t, TRUE) - p,
      c(panels$lower[at], panels$upper[at]),
      tol = 1e-11,
      extendInt = "upX"
    )$root
  }
  distribution(
    function(p) exp(vapply(pmin(pmax(p, 1e-14), 1 - 1e-12), quantile, 0)),
    function(x, lower) vapply(log(pmax(x, 0)), tail_mass, 0, lower),
    function(x) exp(grid_log_density(model, log(x)) - model$log_evidence) / x
  )
}

# Continuous draws of t by inversion. Narrow cells take their mass by Simpson's rule, and within one
# the log density is a straight line.
draw_grid <- function(model, uniform) {
  cells <- split_panels(model$grid$panels, 32)
  width <- cells$upper - cells$lower
  log_density <- matrix(
    grid_log_density(model, cells$lower + outer(width, 0:2 / 2)) - model$log_evidence,
    ncol = 3
  )
  cumulative <- c(0, cumsum(width * exp(log_density) %*% c(1, 4, 1)))
  target <- uniform * cumulative[length(cumulative)]
  cell <- findInterval(target, cumulative, left.open = TRUE)
  within <- (target - cumulative[cell]) / (cumulative[cell + 1] - cumulative[cell])
  rise <- log_density[cell, 3] - log_density[cell, 1]
  cells$lower[cell] +
    width[cell] * ifelse(abs(rise) < 1e-8, within, log1p(within * expm1(rise)) / rise)
}

# sigma^2 given lambda can be far narrower than its marginal, so that mixture needs nodes no further
# apart than the conditional's width.
noise_nodes <- function(model) {
  if (is.null(model$grid)) {
    return(model$nodes)
  }
  panels <- model$grid$panels
  ends <- conditional_terms(model, c(panels$lower, panels$upper))
  shift <- abs(diff(t(matrix(log(ends$variance), ncol = 2)))) * sqrt(ends$df / 2)
  nodes <- grid_nodes(model, split_panels(panels, pmax(ceiling(c(shift) / 4), 1)))
  keep <- nodes$weight > 1e-18
  list(variance = nodes$variance[keep], weight = nodes$weight[keep], df = nodes$df)
}

# The distribution() of sigma^2 where it is a mixture of scaled inverse chi-squared components.
inv_chisq_mixture <- function(nodes) {
  mix <- function(x, f, ...) {
    vapply(x, function(value) sum(nodes$weight * f(value, nodes$df, nodes$variance, ...)), 0)
  }
  probability <- function(x, lower) mix(x, pinvchisq, lower)
  quantile <- function(p) {
    ends <- qinvchisq(p, nodes$df, range(nodes$variance))
    if (!isTRUE(ends[2] > ends[1] * (1 + 1e-12))) {
      return(ends[1])
    }
    exp(
      stats::uniroot(
        function(t) probability(exp(t), TRUE) - p,
        log(ends),
        tol = 1e-12,
        extendInt = "upX"
      )$root
    )
  }
  distribution(function(p) vapply(p, quantile, 0), probability, function(x) mix(x, dinvchisq))
}
