# The components of an exact posterior: as few nodes of t as stand in for its whole grid.

with_nodes <- function(model) {
  if (is.null(model$grid)) {
    model$nodes <- c(conditional_terms(model), weight = 1)
    model$log_evidence <- model$nodes$log_evidence
    return(model)
  }
  model$grid$panels <- find_panels(model)
  nodes <- grid_nodes(model)
  model$log_evidence <- nodes$log_total
  nodes <- weighty_nodes(nodes)
  model$nodes <- gauss_nodes(model, nodes) %||% nodes[c("lambda", "variance", "weight", "df")]
  model
}

# The nodes that matter to the mass or to either part of the coefficients' variance.
weighty_nodes <- function(nodes) {
  share <- function(x) x / sum(x)
  moment <- nodes$weight * nodes$variance
  keep <- which(nodes$weight + share(moment) + share(moment / nodes$lambda) > 1e-15)
  list(
    t = nodes$t[keep],
    lambda = nodes$lambda[keep],
    variance = nodes$variance[keep],
    weight = share(nodes$weight[keep]),
    df = nodes$df
  )
}

# A marginal depends on lambda through the shrinkage factors d / (d + lambda), which are smooth in
# the factor at a middling d. So a small Gauss rule in that factor can often do the grid's work.
# Returns the smallest that is seen to, or NULL.
gauss_nodes <- function(model, nodes) {
  centre <- sum(nodes$weight * nodes$t)
  span <- spectrum_span(model)
  middle <- if (length(span) > 0 && all(is.finite(span))) mean(span) else centre
  side <- if (centre <= middle) 1 else -1
  factor <- stats::plogis(side * (nodes$t - middle))
  # A posterior that reaches past both ends of the spectrum is too wide for any such rule.
  if (max(factor) > 0.9999) {
    return(NULL)
  }
  probe <- marginal_probe(model, nodes)
  wanted <- probe(nodes)
  for (size in c(3, 6, 12, 20, 32)) {
    rule <- cpp_gauss_rule(factor, nodes$weight, size)
    if (length(rule$node) == length(factor) || !all(rule$node > 0 & rule$node < 1)) {
      break
    }
    found <- conditional_terms(model, middle + side * stats::qlogis(rule$node))
    found <- c(found[c("lambda", "variance", "df")], list(weight = rule$weight, gauss = TRUE))
    if (isTRUE(all(abs(probe(found) - wanted) <= pmin(1e-10, 1e-4 * wanted)))) {
      return(found)
    }
  }
  NULL
}

# A function of a set of nodes: the variances and tails, near and far, of the combinations of
# coefficients that respond most to t. Each lies along an eigenvalue d, with as much signal as the
# data allow there; d = 0 stands for any direction that they leave to the prior.
marginal_probe <- function(model, nodes) {
  curve <- model$curve
  d <- if (curve$largest > 0) {
    exp(seq.int(
      log(curve$smallest),
      log(curve$largest),
      length.out = 2 + log(curve$largest / curve$smallest) %/% 2
    ))
  }
  d <- c(d, if (length(curve$diagonal) < sum(model$prior$penalty > 0)) 0, Inf)
  typical <- nodes$lambda[which.max(nodes$weight)]
  curve$residual <- 0
  signal <- sqrt(
    pmin(sum(curve$response^2), cpp_curve_terms(curve, typical)$squares * (1 + d / typical)) *
      (d > 0 & d < Inf)
  )
  signal[is.na(signal)] <- 0
  components <- function(at) {
    lambda <- rep(at$lambda, each = length(d))
    kept <- 1 / (1 + lambda / d)
    list(
      shift = signal * (1 / (1 + d / typical) - 1 / (1 + d / lambda)),
      variance = rep(at$variance, each = length(d)) * (kept + (d == 0) * typical / lambda)
    )
  }
  average <- function(x, at) drop(matrix(x, ncol = length(at$weight)) %*% at$weight)
  all <- components(nodes)
  mean <- average(all$shift, nodes)
  variance <- average(all$variance + (all$shift - mean)^2, nodes)
  function(at) {
    own <- components(at)
    gap <- (own$shift - mean) / sqrt(own$variance)
    unit <- sqrt(variance / own$variance)
    tails <- lapply(c(1, 2.5, 7), function(z) {
      c(average(stats::pnorm(gap - z * unit), at), average(stats::pnorm(-gap - z * unit), at))
    })
    c(average((1 + gap^2) / unit^2, at), unlist(tails))
  }
}
