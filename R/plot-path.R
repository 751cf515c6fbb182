plot_path <- function(fit, level = 0.95, ...) {
  path <- shrinkage_path(fit)
  estimate <- scale_distributions(fit)$lambda
  marks <- if (is.null(estimate)) fit$prior$lambda else credible_interval(estimate, level)
  # The path of Park and Casella's lasso is in lambda times sigma.
  if (identical(fit$prior$scale, "sigma")) {
    marks <- marks * sigma(fit)
  }
  draw_path(path, if (all(marks > 0)) marks, list(...), level)
}

draw_path <- function(path, marks, extra, level = NULL) {
  slopes <- sweep(path$coefficients, 2, path$norms %||% 1, `*`)[, path$slopes, drop = FALSE]
  x <- log10(path$lambda)
  last <- slopes[nrow(slopes), ]
  named <- utils::head(order(-abs(last), na.last = NA), 7)
  local_margins(slopes)
  room <- min(
    max(graphics::strwidth(names(last)[named], "inches", cex = 0.8)) + 0.1,
    0.3 * graphics::par("fin")[1]
  )
  width <- graphics::par("fin")[1] - sum(graphics::par("mai")[c(2, 4)])
  open_panel(
    c(x, min(x) - diff(range(x)) * room / (width - room)),
    c(0, slopes),
    quote(lambda),
    "",
    extra,
    xaxt = "n"
  )
  draw_log_axis()
  label_y(if (is.null(path$norms)) "coefficient" else "standardised coefficient", extra)
  if (!is.null(marks)) {
    box <- graphics::par("usr")
    graphics::rect(
      log10(min(marks)),
      box[3],
      log10(max(marks)),
      box[4],
      col = "grey90",
      border = if (length(marks) == 1) inks[["guide"]] else NA
    )
    draw_key(
      if (length(marks) == 1) "the fit's value" else paste(percent(level), "posterior interval"),
      col = "grey80",
      pch = 15,
      pt.cex = 2
    )
  }
  graphics::segments(min(x), 0, max(x), col = inks[["guide"]], lty = 3)
  moving <- setdiff(which(colSums(slopes != 0) > 0), named)
  if (length(moving) > 0) {
    graphics::matlines(x, slopes[, moving], lty = 1, col = tint(inks[["guide"]], 0.7))
  }
  graphics::matlines(x, slopes[, named], lty = 1, lwd = 2, col = group_inks(length(named)))
  heights <- spread_labels(last[named], 1.3 * graphics::strheight("M", cex = 0.8))
  graphics::text(
    min(x),
    heights,
    names(last)[named],
    pos = 2,
    offset = 0.3,
    cex = 0.8,
    col = group_inks(length(named)),
    xpd = NA
  )
  invisible(keyed_frame(list(lambda = path$lambda), slopes))
}
