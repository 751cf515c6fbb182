# The fitted function along one input, with bands for f and y.
plot_fit <- function(
  fit,
  along = NULL,
  by = NULL,
  level = 0.95,
  range = NULL,
  at = NULL,
  newdata = NULL,
  ...
) {
  check_level(level)
  slice <- new_slice(fit, along, by, range, at, newdata)
  weight <- stats::median(attr(slice$frame, "weights"))
  f <- predict(fit, slice$grid, "credible", level)
  y <- predict(fit, slice$grid, "prediction", level, weights = weight)
  bands <- data.frame(
    slice$grid[c(slice$along, by)],
    fit = f[, 1],
    f_lower = f[, 2],
    f_upper = f[, 3],
    y_lower = y[, 2],
    y_upper = y[, 3],
    row.names = NULL,
    check.names = FALSE
  )
  response <- adjusted_response(fit, slice)
  note <- held_note(slice, !is.null(response))
  draw_fit(
    bands,
    slice$frame[c(slice$along, by)],
    response,
    slice$discrete,
    response_name(fit),
    level,
    note,
    list(...)
  )
  invisible(bands)
}

# Random functions from the prior and from the posterior, side by side.
plot_curves <- function(fit, along = NULL, n = 30, range = NULL, at = NULL, newdata = NULL, ...) {
  check_count(n, "n")
  slice <- new_slice(fit, along, NULL, range, at, newdata)
  check_that(!slice$discrete, slice$along, "along", "a numeric predictor")
  x <- slice$grid[[slice$along]]
  rows <- rows_to_predict(fit, slice$grid)
  curves <- list(
    prior = prior_curves(fit, rows, n),
    posterior = if (!fit$prior_only) function_draws(fit, rows, n, new_seed())$f
  )
  curves <- Filter(Negate(is.null), curves)
  response <- adjusted_response(fit, slice)
  local_panels(length(curves))
  for (name in names(curves)) {
    # A heavy-tailed prior gives a few wild curves, which must not flatten the rest.
    reach <- apply(curves[[name]], 2, base::range)
    heights <- c(
      response,
      if (name == "prior") c(quantile(reach[1, ], 0.15), quantile(reach[2, ], 0.85)) else reach
    )
    draw_curves(
      x,
      curves[[name]],
      heights,
      inks[[name]],
      slice$along,
      response_name(fit),
      list(...)
    )
    if (name == "posterior" && !is.null(response)) {
      draw_points(slice$frame[[slice$along]], response)
    }
    draw_key(
      paste(ncol(curves[[name]]), "curves from the", name),
      col = inks[[name]],
      lty = 1,
      lwd = 1.5
    )
  }
  invisible(c(list(x = x), curves))
}

draw_curves <- function(x, curves, heights, colour, xlab, ylab, extra) {
  local_margins(heights, top = 2.6, .envir = parent.frame())
  open_panel(x, heights, xlab, "", extra)
  label_y(ylab, extra)
  if (!is.null(curves)) {
    graphics::matlines(x, curves, lty = 1, col = tint(colour, if (ncol(curves) > 10) 0.4 else 0.9))
  }
}

# Where the prior leaves the level flat, each curve is drawn at the level of the posterior mean.
prior_curves <- function(fit, rows, n) {
  prior <- prior_view(fit)
  flat <- aliased_positions(prior)
  if (is.null(prior) || any(fit$design$assign[flat] > 0)) {
    return(NULL)
  }
  if (length(flat) == 0) {
    return(function_draws(prior, rows, n, new_seed())$f)
  }
  curves <- function_draws(with_aliased_as_zero(prior), rows, n, new_seed())$f
  sweep(curves, 2, colMeans(curves)) + mean(predict_rows(rows[[1]], fit, "none", NULL, FALSE))
}

draw_fit <- function(bands, points, response, discrete, ylab, level, note, extra) {
  by <- names(points)[2]
  groups <- if (is.na(by)) 1 else unique(bands[[by]])
  colours <- group_inks(length(groups))
  group_of <- function(x) if (is.na(by)) rep(1, nrow(x)) else match(x[[by]], groups)
  levels <- unique(bands[[1]])
  # Several wide bands on top of each other would turn to mud.
  outlined <- length(groups) > 1 && !discrete
  position <- function(x) {
    if (discrete) {
      match(x[[1]], levels) + (group_of(x) - mean(seq_along(groups))) * 0.6 / length(groups)
    } else {
      x[[1]]
    }
  }
  heights <- c(bands$y_lower, bands$y_upper, response)
  local_margins(heights)
  open_panel(
    if (discrete) c(0.5, length(levels) + 0.5) else bands[[1]],
    heights,
    names(points)[1],
    "",
    extra,
    xaxt = if (discrete) "n" else "s"
  )
  label_y(ylab, extra)
  if (discrete) {
    graphics::axis(1, seq_along(levels), as.character(levels))
  }
  for (k in seq_along(groups)) {
    draw_bands(
      position(bands)[group_of(bands) == k],
      bands[group_of(bands) == k, ],
      colours[k],
      if (discrete) 0.25 / length(groups),
      outlined
    )
  }
  if (!is.null(response)) {
    ink <- if (is.na(by)) inks[["data"]] else colours[group_of(points)]
    draw_points(position(points), response, ink, 15 + group_of(points) %% 4)
  }
  shade <- if (is.na(by)) colours else inks[["data"]]
  count <- length(groups)
  draw_key(
    c(
      if (is.na(by)) "mean" else paste(by, "=", groups),
      paste(percent(level), c("for f", "for y"))
    ),
    col = c(colours, tint(shade, 0.35), if (outlined) shade else tint(shade, 0.12)),
    lty = c(rep(1, count), if (outlined) c(NA, 3) else c(NA, NA)),
    lwd = c(rep(2, count), 1, 1),
    pch = c(if (is.na(by)) NA else 15 + seq_len(count) %% 4, 15, if (outlined) NA else 15),
    pt.cex = c(rep(0.8, count), 2, 2)
  )
  draw_note(note, extra)
}

# Curves along a number, or boxes of half-width `half` at each category.
draw_bands <- function(x, bands, colour, half, outlined) {
  if (is.null(half)) {
    if (outlined) {
      graphics::matlines(x, bands[c("y_lower", "y_upper")], lty = 3, col = colour)
    } else {
      draw_band(x, bands$y_lower, bands$y_upper, tint(colour, 0.12))
    }
    draw_band(x, bands$f_lower, bands$f_upper, tint(colour, 0.26))
    graphics::lines(x, bands$fit, col = colour, lwd = 2)
  } else {
    graphics::rect(
      x - half,
      bands$y_lower,
      x + half,
      bands$y_upper,
      col = tint(colour, 0.12),
      border = NA
    )
    graphics::rect(
      x - half,
      bands$f_lower,
      x + half,
      bands$f_upper,
      col = tint(colour, 0.26),
      border = NA
    )
    graphics::segments(x - half, bands$fit, x + half, col = colour, lwd = 2)
  }
}
