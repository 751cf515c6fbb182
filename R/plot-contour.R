# The prior, likelihood and posterior of two coefficients.
plot_contour <- function(fit, parameters = NULL, ...) {
  p <- length(fit$coefficients)
  at <- if (!is.null(parameters)) {
    parameter_positions(fit, parameters, "parameters")
  } else if (p > 2) {
    which(fit$design$assign > 0)[1:2]
  } else {
    seq_len(p)
  }
  check_that(length(unique(at)) == 2 && all(at <= p), parameters, "parameters", "two coefficients")
  views <- if (fit$prior_only) {
    list(prior = fit)
  } else {
    list(prior = prior_view(fit), likelihood = likelihood_view(fit), posterior = fit)
  }
  views <- Filter(function(view) !is.null(view) && !any(at %in% aliased_positions(view)), views)
  if (length(views) == 0 || sigma(fit) == 0) {
    refuse("These coefficients are aliased or known exactly, so they have no contours.")
  }
  pairs <- lapply(views, function(view) {
    smooth_pair(pair_components(view, outer(at, seq_len(p), `==`) + 0))
  })
  samples <- lapply(pairs, pair_sample, fit$seed)
  spans <- lapply(samples, function(x) {
    apply(x, 2, function(v) grDevices::extendrange(quantile(v, c(0.005, 0.995)), f = 0.15))
  })
  extra <- list(...)
  window <- contour_window(spans, extra)
  local_margins(window[, 2])
  open_panel(window[, 1], window[, 2], names(fit$coefficients)[at[1]], "", extra)
  label_y(names(fit$coefficients)[at[2]], extra)
  out <- Map(
    function(pair, sample, span, role) {
      axes <- lapply(1:2, function(k) {
        seq(max(span[1, k], window[1, k]), min(span[2, k], window[2, k]), length.out = 90)
      })
      grid <- list(
        x = axes[[1]],
        y = axes[[2]],
        levels = quantile(pair_density(pair, sample[, 1], sample[, 2]), c(0.05, 0.5), names = FALSE)
      )
      grid$z <- matrix(pair_density(pair, rep(grid$x, 90), rep(grid$y, each = 90)), 90)
      if (all(diff(grid$x) > 0, diff(grid$y) > 0)) {
        graphics::contour(
          grid,
          levels = grid$levels,
          drawlabels = FALSE,
          add = TRUE,
          col = inks[[role]],
          lty = line_types[[role]],
          lwd = c(1.2, 2.2)
        )
      }
      grid
    },
    pairs,
    samples,
    spans,
    names(pairs)
  )
  draw_key(names(out), col = inks[names(out)], lty = line_types[names(out)], lwd = 2)
  draw_note("regions of 50% (thick) and 95% (thin) probability", extra)
  out
}

# All the regions, except that a vague prior may not shrink the others to a dot.
contour_window <- function(spans, extra) {
  cover <- function(spans) apply(do.call(rbind, spans), 2, range)
  own <- cover(if (length(spans) > 1) spans[names(spans) != "prior"] else spans)
  window <- cover(spans)
  if (any(diff(window) > 10 * diff(own))) {
    window <- apply(own, 2, grDevices::extendrange, f = 0.35)
  }
  cbind(extra$xlim %||% window[, 1], extra$ylim %||% window[, 2])
}

# Draws have no width of their own, so they get that of a kernel density estimate.
smooth_pair <- function(pair) {
  if (any(pair$scale == 0)) {
    refuse("These coefficients can be exactly zero, so they have no contours.")
  }
  if (is.null(pair$scale)) {
    kept <- unique(round(seq(1, length(pair$weight), length.out = 1000)))
    pair$location <- pair$location[, kept]
    pair$scale <- matrix(apply(pair$location, 1, stats::bw.nrd0) * 1.4, 2, length(kept))
    pair$correlation <- rep(stats::cor(pair$location[1, ], pair$location[2, ]), length(kept))
    pair$weight <- rep(1 / length(kept), length(kept))
  }
  pair
}

pair_density <- function(pair, x, y) {
  total <- 0
  for (k in which(pair$weight > 1e-6)) {
    u <- (x - pair$location[1, k]) / pair$scale[1, k]
    v <- (y - pair$location[2, k]) / pair$scale[2, k]
    rest <- 1 - pair$correlation[k]^2
    distance <- u^2 + (v - pair$correlation[k] * u)^2 / rest
    kernel <- if (is.finite(pair$df)) {
      (1 + distance / pair$df)^(-pair$df / 2 - 1)
    } else {
      exp(-distance / 2)
    }
    total <- total + pair$weight[k] * kernel / (2 * pi * prod(pair$scale[, k]) * sqrt(rest))
  }
  total
}

# Points with the pair's distribution, evenly stratified in their distance from the centre.
pair_sample <- function(pair, seed, n = 4000) {
  uniform <- matrix(cpp_uniforms(2 * n, seed), n)
  k <- pmin(findInterval(uniform[, 1], cumsum(pair$weight)) + 1, length(pair$weight))
  radius <- sqrt(2 * stats::qf(stats::ppoints(n), 2, pair$df))
  angle <- 2 * pi * uniform[, 2]
  t(
    pair$location[, k] +
      pair$scale[, k] * rbind(radius * cos(angle), radius * cos(angle - acos(pair$correlation[k])))
  )
}
