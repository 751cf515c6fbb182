# The density of centre + half * a / b for a mixture of bivariate t pairs. By change of variables,
# the density of a / b at r is that of w = a - r b at zero, times the mean of |b| given w = 0.
ratio_density <- function(pair) {
  force(pair)
  one <- function(r) {
    location <- pair$location
    scale <- pair$scale
    spread <- sqrt(
      (scale[1, ] * pair$correlation - r * scale[2, ])^2 + scale[1, ]^2 * (1 - pair$correlation^2)
    )
    z <- (location[1, ] - r * location[2, ]) / spread
    centre <- location[2, ] -
      z * scale[2, ] * (scale[1, ] * pair$correlation - r * scale[2, ]) / spread
    df <- pair$df + 1
    width <- scale[1, ] *
      scale[2, ] *
      sqrt((1 - pair$correlation^2) * (1 + (z^2 - 1) / df)) /
      spread
    t <- centre / width
    absolute <- centre *
      (2 * stats::pt(t, df) - 1) +
      2 * width * (1 + (t^2 + 1) / (df - 1)) * stats::dt(t, df)
    sum(pair$weight * stats::dt(z, pair$df) / spread * absolute)
  }
  function(x) vapply((x - pair$centre) / pair$half, one, 0) / pair$half
}

# The tails are like a Cauchy's, so integrals are taken in asinh(x), standardised by the draws.
ratio_distribution <- function(pair, draws) {
  density <- ratio_density(pair)
  quartiles <- stats::quantile(draws, 1:3 / 4, names = FALSE)
  unit <- if (length(draws) > 10) diff(quartiles[-2]) else pair$half
  to_x <- function(t) quartiles[2] + unit * sinh(t)
  mass <- function(t, lower) {
    cuts <- sort(unique(c(
      t,
      if (lower) pmin(c(-60, -8, -2, 2, 8), t) else pmax(c(-8, -2, 2, 8, 60), t)
    )))
    sum(vapply(
      seq_along(cuts[-1]),
      function(i) {
        stats::integrate(
          function(s) density(to_x(s)) * unit * cosh(s),
          cuts[i],
          cuts[i + 1],
          rel.tol = 1e-8,
          abs.tol = 0,
          stop.on.error = FALSE
        )$value
      },
      0
    ))
  }
  quantile <- function(p) {
    if (p %in% 0:1) {
      return((2 * p - 1) * Inf)
    }
    to_x(
      stats::uniroot(
        function(t) mass(t, p < 0.5) - min(p, 1 - p),
        c(-2, 2),
        tol = 1e-9,
        extendInt = "yes"
      )$root
    )
  }
  distribution(
    function(p) vapply(p, quantile, 0),
    function(x, lower) {
      vapply(pmin(pmax(asinh((x - quartiles[2]) / unit), -60), 60), mass, 0, lower)
    },
    density
  )
}
