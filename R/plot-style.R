# One look for every plot. The colours are Okabe and Ito's, which stay distinct under the common
# kinds of colour blindness; line types repeat the distinction.
inks <- c(
  posterior = "#0072B2",
  prior = "#E69F00",
  likelihood = "#009E73",
  mark = "#D55E00",
  data = "grey20",
  guide = "grey60"
)
line_types <- c(posterior = 1, prior = 2, likelihood = 4)

group_inks <- function(n) {
  okabe_ito <- c(inks[c("posterior", "mark", "likelihood", "prior")], "#CC79A7", "#56B4E9", "black")
  if (n <= length(okabe_ito)) {
    unname(okabe_ito[seq_len(n)])
  } else {
    grDevices::hcl.colors(n + 1)[seq_len(n)]
  }
}

tint <- function(colour, alpha) {
  grDevices::adjustcolor(colour, alpha.f = alpha)
}

# Opens an empty panel. Arguments in `extra`, the user's `...`, override the defaults.
open_panel <- function(x, y, xlab, ylab, extra = list(), ...) {
  finite_range <- function(values) range(values[is.finite(values)])
  defaults <- list(
    x = finite_range(x),
    y = finite_range(y),
    type = "n",
    xlab = xlab,
    ylab = ylab,
    bty = "l",
    las = 1,
    ...
  )
  do.call(graphics::plot, utils::modifyList(defaults, extra), quote = TRUE)
}

# Margins for one panel with a key above it, until the calling function returns. The left one fits
# the tick labels of `y`.
local_margins <- function(y = 100, left = NULL, top = 3.6, .envir = parent.frame()) {
  ticks <- max(nchar(format(pretty(y[is.finite(y)]))), 2)
  old <- graphics::par(
    mar = c(4, left %||% (2.8 + 0.45 * ticks), top, 1.2),
    mgp = c(2.3, 0.7, 0),
    tcl = -0.3
  )
  withr::defer(graphics::par(old), envir = .envir)
}

# The title of the vertical axis, clear of its tick labels.
label_y <- function(label, extra = list()) {
  if (is.null(extra$ylab)) graphics::title(ylab = label, line = graphics::par("mar")[2] - 1.4)
}

# A key above the panel, where it cannot cover data, shrunk if need be to fit the width.
draw_key <- function(labels, ...) {
  draw <- function(cex, plot) {
    graphics::legend(
      "bottom",
      legend = labels,
      horiz = TRUE,
      bty = "n",
      inset = c(0, 1),
      xpd = NA,
      cex = cex,
      plot = plot,
      text.width = NA,
      seg.len = 1.6,
      x.intersp = 0.5,
      ...
    )
  }
  draw(0.85 * min(1, abs(diff(graphics::par("usr")[1:2])) / abs(draw(0.85, FALSE)$rect$w)), TRUE)
}

draw_band <- function(x, lower, upper, colour) {
  ok <- is.finite(lower) & is.finite(upper)
  graphics::polygon(c(x[ok], rev(x[ok])), c(lower[ok], rev(upper[ok])), col = colour, border = NA)
}

percent <- function(level) {
  paste0(format(100 * level), "%")
}
