# The posterior of one scale, from the panels that hold its mass. `log_density` is that of its
# logarithm t, and integrates to 1.

split_panels <- function(panels, pieces) {
  pieces <- rep_len(pieces, length(panels$lower))
  width <- rep((panels$upper - panels$lower) / pieces, pieces)
  lower <- rep(panels$lower, pieces) + (sequence(pieces) - 1) * width
  list(lower = lower, upper = lower + width)
}

# The quadrature's nodes `t`, and their posterior `weight`.
grid_rule <- function(panels, log_density) {
  rule <- cpp_quadrature_rule(panels$lower, panels$upper)
  list(t = rule$node, weight = exp(log_density(rule$node)) * rule$weight)
}

grid_distribution <- function(panels, log_density) {
  panel_mass <- function(panels) {
    colSums(matrix(grid_rule(panels, log_density)$weight, ncol = length(panels$lower)))
  }
  mass <- panel_mass(panels)
  tail_mass <- function(t, lower) {
    inside <- which(panels$lower < t & t < panels$upper)
    part <- if (lower) {
      list(lower = panels$lower[inside], upper = t)
    } else {
      list(lower = t, upper = panels$upper[inside])
    }
    sum(
      mass[if (lower) panels$upper <= t else panels$lower >= t],
      if (length(inside) == 1) panel_mass(part)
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
    function(x) exp(log_density(log(x))) / x
  )
}

# The result of scale_density(), where `log_evidence` gives log p(y | t).
grid_density <- function(panels, log_density, name, log_evidence = function(t) NA_real_) {
  rule <- grid_rule(split_panels(panels, 4), log_density)
  t <- pmin(pmax(rule$t, -700), 700)
  density_frame(name, exp(t), exp(log_density(rule$t) - t), rule$weight, log_evidence(rule$t))
}

density_frame <- function(name, value, density, weight, log_evidence = NA_real_) {
  out <- data.frame(value, density, weight = weight / sum(weight), log_evidence)
  stats::setNames(out, c(name, names(out)[-1]))
}
