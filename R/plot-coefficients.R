plot_coefficients <- function(fit, parameters = NULL, level = 0.95, ...) {
  check_level(level)
  at <- if (!is.null(parameters)) {
    parameter_positions(fit, parameters, "parameters")
  } else {
    which(fit$design$assign > 0 | length(fit$coefficients) == 1)
  }
  check_that(all(at <= length(fit$coefficients)), parameters, "parameters", "coefficients")
  ends <- confint(fit, unname(at), level)
  table <- data.frame(
    term = names(fit$coefficients)[at],
    mean = unname(fit$coefficients[at]),
    lower = ends[, 1],
    upper = ends[, 2],
    row.names = NULL
  )
  clear <- (table$lower > 0 | table$upper < 0) %in% TRUE
  colours <- ifelse(clear, inks[["posterior"]], inks[["guide"]])
  extra <- list(...)
  if (nrow(table) <= 40) {
    draw_forest(table, colours, extra)
  } else {
    draw_many_coefficients(table, colours, clear, extra)
  }
  draw_key(
    c(paste(percent(level), "interval excludes 0"), "includes 0"),
    col = inks[c("posterior", "guide")],
    lty = 1,
    lwd = 2,
    pch = 16
  )
  table
}

draw_forest <- function(table, colours, extra) {
  label <- local_row_labels(table$term, .envir = parent.frame())
  y <- rev(seq_len(nrow(table)))
  open_panel(
    c(0, table$lower, table$upper),
    c(0.5, nrow(table) + 0.5),
    "coefficient",
    "",
    extra,
    yaxt = "n"
  )
  label(y)
  graphics::abline(v = 0, lty = 3, col = inks[["guide"]])
  graphics::segments(table$lower, y, table$upper, col = colours, lwd = 2)
  graphics::points(table$mean, y, pch = 16, col = colours)
}

# In the order of the columns, naming the largest clear ones wherever a name has room.
draw_many_coefficients <- function(table, colours, clear, extra) {
  heights <- grDevices::extendrange(c(0, table$lower, table$upper), f = 0.06)
  local_margins(heights, .envir = parent.frame())
  x <- seq_len(nrow(table))
  open_panel(grDevices::extendrange(x, f = 0.02), heights, "position of the coefficient", "", extra)
  label_y("coefficient", extra)
  for (front in c(FALSE, TRUE)) {
    at <- clear == front
    graphics::segments(
      x[at],
      table$lower[at],
      y1 = table$upper[at],
      col = tint(colours[at], if (front) 1 else 0.45),
      lwd = 1 + front / 2
    )
    graphics::points(x[at], table$mean[at], pch = 16, cex = 0.3 + 0.4 * front, col = colours[at])
  }
  tips <- ifelse(table$mean > 0, table$upper, table$lower)
  named <- integer()
  for (j in utils::head(intersect(order(-abs(table$mean)), which(clear)), 12)) {
    width <- graphics::strwidth(table$term[j], cex = 0.75)
    near <- abs(x[named] - x[j]) < 1.3 * width &
      abs(tips[named] - tips[j]) < 1.6 * graphics::strheight("M", cex = 0.75)
    if (!any(near)) named <- c(named, j)
  }
  if (length(named) > 0) {
    graphics::text(
      x[named],
      tips[named],
      table$term[named],
      pos = ifelse(table$mean[named] > 0, 3, 1),
      offset = 0.2,
      cex = 0.75,
      xpd = NA
    )
  }
}
