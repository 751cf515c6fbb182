map_inputs <- function(fit, frame) {
  setdiff(
    plain_inputs(frame),
    c(discrete_inputs(fit$design, frame), predictor_inputs(fit$design, fit$design$offsets))
  )
}

# The posterior mean and standard deviation of f over two inputs.
plot_map <- function(fit, along = NULL, at = NULL, newdata = NULL, ...) {
  frame <- input_frame(fit, observed_rows(fit, newdata), most = 5000)
  numeric <- map_inputs(fit, frame)
  along <- along %||% utils::head(numeric, 2)
  check_that(
    length(unique(along)) == 2 && all(along %in% numeric),
    along,
    "along",
    "the names of two numeric predictors"
  )
  extra <- list(...)
  axes <- Map(
    function(name, limits) input_grid(frame[[name]], FALSE, limits %||% range(frame[[name]]), 70),
    along,
    list(extra$xlim, extra$ylim)
  )
  held <- typical_row(frame, discrete_inputs(fit$design, frame), at)
  grid <- repeat_row(held, 70^2)
  grid[along] <- expand.grid(axes)
  predicted <- predict(fit, grid, se.fit = TRUE)
  surfaces <- list(mean = matrix(predicted$fit, 70), sd = matrix(predicted$se.fit, 70))
  axes <- lapply(axes, as.double)
  local_panels(2)
  local_margins(axes[[2]], top = 4.2)
  for (name in names(surfaces)) {
    open_panel(axes[[1]], axes[[2]], along[1], "", extra[names(extra) != "main"])
    label_y(along[2], extra)
    draw_surface(
      axes,
      surfaces[[name]],
      if (name == "mean") "viridis" else "Oranges",
      paste(name, "of fitted", response_name(fit))
    )
    if (nrow(frame) <= 500 && !fit$prior_only) {
      graphics::points(
        frame[[along[1]]],
        frame[[along[2]]],
        pch = 21,
        bg = "white",
        cex = if (nrow(frame) > 100) 0.45 else 0.7
      )
    }
  }
  note <- extra$main %||% held_note(list(held = held[setdiff(names(held), along)]))
  if (!is.null(note)) {
    graphics::mtext(note, 3, -1, outer = TRUE, cex = 0.8, col = "grey35")
  }
  data.frame(
    grid[along],
    mean = c(surfaces$mean),
    sd = c(surfaces$sd),
    row.names = NULL,
    check.names = FALSE
  )
}

# Filled contours, with their colour scale above the panel.
draw_surface <- function(axes, z, palette, label) {
  z[!is.finite(z)] <- NA
  breaks <- pretty(c(range(z, na.rm = !all(is.na(z))), if (all(is.na(z))) 0), 14, min.n = 2)
  if (length(breaks) < 2) {
    breaks <- breaks + c(-1, 1)
  }
  colours <- grDevices::hcl.colors(length(breaks) - 1, palette, rev = palette != "viridis")
  graphics::.filled.contour(axes[[1]], axes[[2]], z, breaks, colours)
  across <- function(value) {
    graphics::grconvertX(0.06 + 0.88 * (value - breaks[1]) / diff(range(breaks)), "npc")
  }
  up <- function(lines) {
    graphics::grconvertY(
      graphics::grconvertY(1, "npc", "inches") + lines * graphics::par("csi"),
      "inches"
    )
  }
  graphics::rect(
    across(utils::head(breaks, -1)),
    up(0.3),
    across(breaks[-1]),
    up(0.8),
    col = colours,
    border = NA,
    xpd = NA
  )
  ticks <- Filter(function(x) x >= min(breaks) && x <= max(breaks), pretty(breaks, 3))
  graphics::text(across(ticks), up(1.25), format(ticks, trim = TRUE), cex = 0.75, xpd = NA)
  graphics::text(across(mean(range(breaks))), up(2.2), label, cex = 0.9, xpd = NA)
}
