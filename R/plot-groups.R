# The effects of a group's levels, ranked, with a panel for each effect.
plot_groups <- function(fit, group = NULL, level = 0.95, ...) {
  check_level(level)
  names <- names(fit$design$groups)
  name <- check_choice(group %||% names[1], names, "group")
  columns <- fit$design$groups[[name]]$columns
  levels <- ordered_levels(fit, name)
  extra <- list(...)
  local_panels(length(columns))
  tables <- lapply(seq_along(columns), function(k) {
    found <- effect_summaries(fit, name, levels, seq_along(columns) == k, function(x) {
      cbind(marginal_mean(x), marginal_interval(x, level))
    })
    table <- data.frame(
      level = names(levels),
      term = columns[k],
      mean = found[, 1],
      lower = found[, 2],
      upper = found[, 3]
    )
    table <- table[order(table$mean), ]
    draw_ranked(table, paste(columns[k], "by", name), level, extra)
    table
  })
  `rownames<-`(do.call(rbind, tables), NULL)
}

draw_ranked <- function(table, label, level, extra) {
  y <- seq_len(nrow(table))
  few <- nrow(table) <= 40
  write_labels <- if (few) local_row_labels(table$level, top = 2.6) else local_margins(y, top = 2.6)
  open_panel(
    c(0, table$lower, table$upper),
    c(0.5, nrow(table) + 0.5),
    label,
    "",
    extra,
    yaxt = if (few) "n" else "s"
  )
  if (few) {
    write_labels(y)
  } else {
    label_y("rank", extra)
  }
  graphics::abline(v = 0, lty = 3, col = inks[["guide"]])
  colour <- inks[["posterior"]]
  graphics::segments(
    table$lower,
    y,
    table$upper,
    col = tint(colour, if (few) 1 else 0.3),
    lwd = 1 + few
  )
  graphics::points(table$mean, y, pch = 16, col = colour, cex = if (few) 1 else 0.4)
  draw_key(paste("mean and", percent(level), "interval"), col = colour, lty = 1, lwd = 2, pch = 16)
}
