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

# The same from a distribution(), at values that are evenly spaced in the logarithm.
tabled_density <- function(distribution, name) {
  ends <- log(distribution$quantile(c(1e-4, 1 - 1e-4)))
  value <- exp(seq(ends[1], ends[2], length.out = 200))
  density <- distribution$density(value)
  density_frame(name, value, density, density * value)
}

# The distribution() of exp(t), where t is one coordinate of a lattice's weighted points. Their sums are
# its density at even steps, whose logarithm is smooth wherever there is no gap between modes.
lattice_distribution <- function(t, weight, step) {
  mass <- rowsum(weight, round((t - t[1]) / step))
  index <- as.double(rownames(mass))[mass > 0]
  log_mass <- log(mass[mass > 0])
  runs <- lapply(split(seq_along(index), cumsum(c(1, diff(index) > 1))), function(at) {
    fine <- stats::spline(index[at], log_mass[at], 64 * length(at) - 63, method = "fmm")
    # Where the lattice ends its sums are ragged, and a spline could overshoot.
    top <- pmax(
      log_mass[at][floor(fine$x) - index[at[1]] + 1],
      log_mass[at][ceiling(fine$x) - index[at[1]] + 1]
    )
    cbind(
      c(fine$x[1] - 1 / 64, fine$x, fine$x[length(fine$x)] + 1 / 64),
      c(0, exp(pmin(fine$y, top + 0.5)), 0)
    )
  })
  table <- do.call(rbind, runs)
  at <- t[1] + step * table[, 1]
  below <- c(0, cumsum(diff(at) * (table[-1, 2] + table[-nrow(table), 2]) / 2))
  total <- below[length(below)]
  between <- function(x, y, out) stats::approx(x, y, out, rule = 2, ties = "ordered")$y
  distribution(
    function(p) exp(between(below, at, p * total)),
    function(x, lower) {
      between(at, if (lower) below else total - below, log(pmax(x, 1e-300))) / total
    },
    function(x) between(at, table[, 2], log(x)) / (total * x)
  )
}
