# Each smooth by itself: a curve with its band, or the contours of a surface.
plot_smooths <- function(fit, terms = NULL, level = 0.95, ...) {
  check_level(level)
  parts <- Filter(
    function(part) is_drawable(fit$design$smooths[[part$smooth]], fit$design),
    fit$posterior$smooths
  )
  if (length(parts) == 0) {
    refuse("Only smooths of one or two numbers can be drawn. Try {.code plot(fit, \"fit\")}.")
  }
  ok <- is.null(terms) || is.character(terms) && length(terms) > 0 && all(terms %in% names(parts))
  check_that(ok, terms, "terms", paste("among", some(names(parts))))
  parts <- parts[terms %||% seq_len(min(length(parts), 16))]
  df <- smooth_df(fit)
  extra <- list(...)
  local_panels(length(parts))
  lapply(parts, function(part) {
    table <- smooth_table(fit, part, level)
    label <- sprintf("%s, %.1f df", part$label, df[[part$label]])
    (if (ncol(table) == 4) draw_smooth_curve else draw_smooth_surface)(table, label, level, extra)
    table
  })
}

is_drawable <- function(smooth, design) {
  length(smooth$covariates) <= 2 && !any(smooth$covariates %in% factor_names(design))
}

# A grid of a smooth's covariates, with its `fit`, `lower` and `upper` there. Any flat part that the
# ordinary terms hold too is left to them.
smooth_table <- function(fit, part, level) {
  smooth <- fit$design$smooths[[part$smooth]]
  smooth[c("by", "levels")] <- list(character(), NULL)
  size <- if (length(smooth$covariates) == 1) 200 else 40
  axes <- lapply(seq_along(smooth$covariates), function(j) {
    seq(smooth$range[1, j], smooth$range[2, j], length.out = size)
  })
  grid <- expand.grid(stats::setNames(axes, smooth$covariates), KEEP.OUT.ATTRS = FALSE)
  rows <- new_rows(as.list(grid), list(), nrow(grid), NULL)
  basis <- cpp_design_matrix(as_columns(rows, smooth_terms(list(smooths = list(smooth)), rows)))
  inner <- inner_fit(fit)
  columns <- placed_columns(inner, basis, part$positions)
  x <- combination_marginals(inner, columns)
  if (any(x$unidentified)) {
    x <- draw_marginals(combination_draws(inner, list(columns), 1000, fit$seed, TRUE)$f[[1]])
  }
  ends <- marginal_interval(x, level)
  keyed_frame(grid, cbind(fit = marginal_mean(x), lower = ends[, 1], upper = ends[, 2]))
}

draw_smooth_curve <- function(table, label, level, extra) {
  heights <- c(table[[3]], table[[4]])
  local_margins(heights, top = 2.6)
  open_panel(table[[1]], heights, names(table)[1], "", extra)
  label_y(label, extra)
  colour <- inks[["posterior"]]
  graphics::abline(h = 0, lty = 3, col = inks[["guide"]])
  draw_band(table[[1]], table[[3]], table[[4]], tint(colour, 0.26))
  graphics::lines(table[[1]], table[[2]], col = colour, lwd = 2)
  draw_key(
    c("mean", paste(percent(level), "band")),
    c(1, NA),
    2,
    col = c(colour, tint(colour, 0.26)),
    pch = c(NA, 15),
    pt.cex = 2
  )
}

draw_smooth_surface <- function(table, label, level, extra) {
  x <- unique(table[[1]])
  y <- unique(table[[2]])
  local_margins(y)
  open_panel(x, y, names(table)[1], "", extra, xaxs = "i", yaxs = "i")
  label_y(names(table)[2], extra)
  sign <- (table[[4]] > 0) - (table[[5]] < 0)
  colours <- c(tint(inks[["posterior"]], 0.26), NA, tint(inks[["mark"]], 0.26))
  graphics::image(x, y, matrix(sign, length(x)), col = colours, breaks = -1:2 - 0.5, add = TRUE)
  graphics::contour(x, y, matrix(table[[3]], length(x)), col = inks[["data"]], add = TRUE)
  draw_key(
    c(paste(percent(level), "band below 0"), "above 0"),
    col = colours[-2],
    pch = 15,
    pt.cex = 2
  )
  draw_note(label, extra)
}
