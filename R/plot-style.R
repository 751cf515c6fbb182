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
  if (length(colour) > 0) grDevices::adjustcolor(colour, alpha.f = alpha)
}

# Opens an empty panel. Arguments in `extra`, the user's `...`, override the defaults.
open_panel <- function(x, y, xlab, ylab, extra = list(), ...) {
  graphical <- c(names(formals(graphics::plot.default)), names(graphics::par()))
  do.call(check_no_dots, c(extra, list(.harmless = graphical)), quote = TRUE)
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

# A key above the panel, or with `outer` above all the panels, where it cannot cover data. It
# shrinks if need be to fit the width.
draw_key <- function(labels, lty = NA, lwd = 1, ..., outer = FALSE) {
  span <- graphics::grconvertX(0:1, if (outer) "ndc" else "npc")
  bottom <- graphics::grconvertY(1, if (outer) "nic" else "npc")
  draw <- function(cex, plot) {
    graphics::legend(
      mean(span),
      bottom,
      labels,
      xjust = 0.5,
      yjust = 0,
      horiz = TRUE,
      bty = "n",
      xpd = NA,
      cex = cex,
      plot = plot,
      text.width = abs(graphics::strwidth(paste0(labels, "M"), cex = cex)),
      seg.len = 1.6,
      x.intersp = 0.5,
      lty = lty,
      lwd = lwd,
      ...
    )
  }
  size <- if (outer) 0.85 / graphics::par("cex") else 0.85
  # Resetting the margins clips the device, and only a change of `xpd` lifts that.
  graphics::text(mean(span), bottom, " ", xpd = FALSE)
  draw(size * min(1, abs(diff(span) / draw(size, FALSE)$rect$w)), TRUE)
}

draw_band <- function(x, lower, upper, colour) {
  ok <- is.finite(lower) & is.finite(upper)
  graphics::polygon(c(x[ok], rev(x[ok])), c(lower[ok], rev(upper[ok])), col = colour, border = NA)
}

percent <- function(level) {
  paste0(format(100 * level), "%")
}

# A grid of `n` panels, until the calling function returns, with room above for a shared `key`. One
# panel leaves the user's layout alone.
local_panels <- function(n, key = FALSE, .envir = parent.frame()) {
  if (n > 1) {
    old <- graphics::par(c("mfrow", "cex", "oma"))
    graphics::par(mfrow = if (n <= 3) c(1, n) else rev(grDevices::n2mfrow(n)))
    if (key) {
      graphics::par(oma = c(0, 0, 1.8 / graphics::par("cex"), 0))
    }
    withr::defer(graphics::par(old), envir = .envir)
  }
}

draw_points <- function(x, y, colour = inks[["data"]], pch = 16) {
  # From 100 points to 5,000, they shrink and fade.
  size <- 0.8 * min(max(100 / length(y), 0.02), 1)^0.2
  graphics::points(x, y, pch = pch, col = tint(colour, size), cex = size)
}

# A line of small print above the key, unless the user's title goes there.
draw_note <- function(note, extra = list(), line = 1.9) {
  if (!is.null(note) && is.null(extra$main)) {
    fit <- min(0.8, 0.95 * graphics::par("fin")[1] / graphics::strwidth(note, "inches"))
    graphics::mtext(note, line = line, cex = fit * graphics::par("cex"), col = "grey35")
  }
}

# A horizontal axis for values plotted by their logarithm to base 10.
draw_log_axis <- function() {
  ticks <- grDevices::axisTicks(graphics::par("usr")[1:2], log = TRUE, nint = 5)
  labels <- vapply(ticks, format, "", scientific = any(abs(log10(ticks)) > 4))
  graphics::axis(1, log10(ticks), labels)
}

# The package's names for scale parameters, as symbols.
axis_name <- function(name) {
  switch(name, sigma2 = quote(sigma^2), lambda = quote(lambda), tau = quote(tau), name)
}

# Moves labels at `y` apart until they are at least `gap` from each other, keeping their order.
spread_labels <- function(y, gap) {
  steps <- gap * seq_along(y)
  (stats::isoreg(sort(y) - steps)$yf + steps)[rank(y, ties.method = "first")]
}

# Margins with room on the left for a label on each row. Returns the function that writes them.
local_row_labels <- function(labels, ..., .envir = parent.frame()) {
  labels <- cli::ansi_strtrim(labels, 28)
  line <- graphics::par("csi")
  size <- min(0.9, 0.78 * graphics::par("fin")[2] / (length(labels) * line))
  local_margins(
    left = 1.5 + max(graphics::strwidth(labels, "inches", cex = size)) / line,
    ...,
    .envir = .envir
  )
  function(y) graphics::mtext(labels, 2, 0.5, at = y, las = 1, cex = size * graphics::par("cex"))
}
