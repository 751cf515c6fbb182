has_density <- function(distribution) {
  !is.null(distribution$density)
}

# The span that shows the named distributions.
density_window <- function(distributions, names, tail = 0.002) {
  range(vapply(distributions[names], function(d) d$quantile(c(tail, 1 - tail)), numeric(2)))
}

# One panel of densities named after their roles, with the last one's interval shaded. With `log`,
# they are densities of the logarithm. A panel that is not `alone` leaves the key to its caller.
draw_densities <- function(
  distributions,
  label,
  level,
  window,
  log = FALSE,
  extra = list(),
  alone = TRUE
) {
  if (length(distributions) == 0) {
    refuse("The posterior is a single point, so it has no density to draw.")
  }
  main <- distributions[[length(distributions)]]
  to_axis <- if (log) log10 else identity
  interval <- if (!is.null(level)) credible_interval(main, level)
  window <- to_axis(extra$xlim %||% window)
  extra$xlim <- NULL
  core <- to_axis(main$quantile(c(0.01, 0.99)))
  at <- sort(c(
    seq(window[1], window[2], length.out = 201),
    seq(core[1], core[2], length.out = 100),
    to_axis(c(interval, numeric()))
  ))
  at <- at[at >= window[1] & at <= window[2]]
  x <- if (log) 10^at else at
  heights <- vapply(distributions, function(d) d$density(x) * if (log) x * log(10) else 1, at)
  # A spike in the prior may not flatten the posterior.
  reach <- c(0, pmin(heights, 1.6 * max(heights[, ncol(heights)])))
  local_margins(extra$ylim %||% reach, top = if (alone) 3.6 else 1.4, .envir = parent.frame())
  open_panel(window, reach, label, "", extra, xaxt = if (log) "n" else "s")
  if (log) {
    draw_log_axis()
  }
  label_y(if (log) "density per decade" else "density", extra)
  roles <- names(distributions)
  shade <- tint(inks[[roles[length(roles)]]], 0.2)
  if (!is.null(level)) {
    inside <- which(at >= to_axis(interval[1]) & at <= to_axis(interval[2]))
    draw_band(at[inside], numeric(length(inside)), heights[inside, length(roles)], shade)
  }
  graphics::matlines(at, heights, col = inks[roles], lty = line_types[roles], lwd = 2)
  if (alone) {
    draw_density_key(roles, level)
  }
  data.frame(x = rep(x, length(roles)), density = c(heights), curve = rep(roles, each = length(x)))
}

draw_density_key <- function(roles, level, outer = FALSE) {
  roles <- intersect(c("prior", "likelihood", "posterior"), roles)
  draw_key(
    c(roles, if (!is.null(level)) paste(percent(level), "interval")),
    c(line_types[roles], NA),
    2,
    col = c(inks[roles], tint(inks[[roles[length(roles)]]], 0.2)),
    pch = c(rep(NA, length(roles)), 15),
    pt.cex = 2,
    outer = outer
  )
}

# Posterior densities with their priors. The window suits the posterior, and widens by at most
# `reach` times its width towards the prior.
plot_marginals <- function(fit, parameters = NULL, level = 0.95, reach = 0.3, ...) {
  check_level(level)
  p <- length(fit$coefficients)
  scales <- p + seq_along(scale_labels(fit))
  at <- if (is.null(parameters)) {
    c(seq_len(min(p, max(9 - length(scales), 3))), utils::head(scales, 9))
  } else {
    parameter_positions(fit, parameters, "parameters")
  }
  check_that(length(at) <= 16, parameters, "parameters", "at most 16 names")
  posteriors <- parameter_distributions(fit, at)
  shown <- vapply(posteriors, has_density, NA)
  if (!any(shown)) {
    refuse("These parameters are fixed or aliased, so they have no densities to draw.")
  }
  prior <- if (!fit$prior_only) prior_view(fit)
  local_panels(sum(shown), key = TRUE)
  panels <- Map(
    function(posterior, name, j) {
      curves <- stats::setNames(list(posterior), if (fit$prior_only) "prior" else "posterior")
      if (!is.null(prior)) {
        curves <- Filter(
          has_density,
          c(list(prior = parameter_distributions(prior, j)[[1]]), curves)
        )
      }
      positive <- j > p && !startsWith(name, "cor_")
      log <- positive && (j > p + 1 || diff(log10(posterior$quantile(c(0.01, 0.99)))) > 2)
      draw_densities(
        curves,
        axis_name(name),
        level,
        marginal_window(curves, log, reach, positive),
        log,
        list(...),
        sum(shown) == 1
      )
    },
    posteriors[shown],
    names(posteriors)[shown],
    at[shown]
  )
  if (sum(shown) > 1) {
    draw_density_key(unlist(lapply(panels, `[[`, "curve")), level, outer = TRUE)
  }
  panels
}

marginal_window <- function(curves, log, reach, positive) {
  to_axis <- if (log) log10 else identity
  tail <- if (identical(names(curves), "prior")) 0.02 else 0.002
  own <- to_axis(density_window(curves, length(curves), tail))
  both <- range(own, to_axis(density_window(curves, 1, 0.02)))
  window <- c(max(both[1], own[1] - reach * diff(own)), min(both[2], own[2] + reach * diff(own)))
  if (log) {
    10^window
  } else if (positive) {
    pmax(window, own[1] / 100)
  } else {
    window
  }
}

plot_lambda <- function(fit, level = 0.95, ...) {
  name <- scale_names(fit)[-1]
  if (length(name) == 0) {
    refuse("This fit has no estimated shrinkage to plot: its prior is {.code {format(fit$prior)}}.")
  }
  panels <- plot_marginals(fit, utils::head(name, 16), level, reach = 2, ...)
  if (length(name) == 1) panels[[1]] else panels
}

# The central draws, scaled by all of them, so that the bars match a density however long the tails.
draw_histogram <- function(values, label, interval, level, density, extra) {
  values <- values[is.finite(values)]
  check_that(length(values) > 0, values, label, "finite in some draws")
  window <- extra$xlim %||% (interval + c(-0.4, 0.4) * (diff(interval) + (diff(interval) == 0)))
  breaks <- seq(
    max(window[1], min(values)),
    min(window[2], max(values) + 1e-9 * diff(window)),
    length.out = 41
  )
  bars <- data.frame(lower = breaks[-41], upper = breaks[-1])
  bars$density <- tabulate(findInterval(values, breaks, rightmost.closed = TRUE), 40) /
    (length(values) * diff(breaks))
  x <- seq(window[1], window[2], length.out = 300)
  exact <- if (!is.null(density)) data.frame(x = x, density = density(x))
  local_margins(c(0, bars$density))
  open_panel(breaks, c(0, bars$density, exact$density), label, "", extra)
  label_y("density", extra)
  graphics::rect(
    bars$lower,
    0,
    bars$upper,
    bars$density,
    col = tint(inks[["posterior"]], 0.35),
    border = "white"
  )
  graphics::abline(v = interval, lty = 3, col = inks[["data"]])
  graphics::lines(exact$x, exact$density, col = inks[["mark"]], lwd = 2)
  shown <- c(TRUE, TRUE, !is.null(exact))
  draw_key(
    c("draws", paste(percent(level), "interval"), "exact density")[shown],
    col = c(tint(inks[["posterior"]], 0.35), inks[c("data", "mark")])[shown],
    pch = c(15, NA, NA)[shown],
    pt.cex = 2,
    lty = c(NA, 3, 1)[shown],
    lwd = c(NA, 1, 2)[shown]
  )
  list(histogram = bars, exact = exact, interval = interval)
}
