# The fitted function along one input, with bands for f and y.
plot_fit <- function(
  fit,
  along = NULL,
  by = NULL,
  level = 0.95,
  range = NULL,
  newdata = NULL,
  ...
) {
  frame <- input_frame(fit, observed_rows(fit, newdata), most = 5000)
  discrete <- discrete_inputs(fit$design, frame)
  along <- along %||% default_input(fit, frame, discrete)
  check_input(along, frame, "along")
  if (!is.null(by)) {
    check_input(by, frame[names(frame) != along], "by")
  }
  held <- typical_row(frame, discrete)
  x <- input_grid(frame[[along]], along %in% discrete, range)
  groups <- if (!is.null(by)) input_grid(frame[[by]], TRUE)
  if (length(groups) > 12) {
    refuse(
      "{.arg by} must have at most 12 values, but {.var {by}} has {length(groups)}. Group it with
      {.fn cut} before fitting."
    )
  }

  grid <- held[rep(1, length(x) * max(length(groups), 1)), , drop = FALSE]
  grid[[along]] <- rep(x, max(length(groups), 1))
  if (!is.null(by)) {
    grid[[by]] <- rep(groups, each = length(x))
  }
  f <- predict(fit, grid, "credible", level)
  y <- predict(fit, grid, "prediction", level, weights = stats::median(attr(frame, "weights")))
  bands <- data.frame(
    grid[c(along, by)],
    fit = f[, 1],
    f_lower = f[, 2],
    f_upper = f[, 3],
    y_lower = y[, 2],
    y_upper = y[, 3],
    row.names = NULL,
    check.names = FALSE
  )

  # Each point is moved to where it would lie with the other inputs at their held values.
  others <- setdiff(names(frame), c(along, by))
  points <- frame
  points[others] <- held[rep(1, nrow(frame)), others, drop = FALSE]
  adjusted <- attr(frame, "y") +
    if (length(others) > 0) predict(fit, points) - predict(fit, frame) else 0
  if (fit$prior_only) {
    adjusted <- NULL
  }
  note <- if (length(others) > 0) held_note(held[others], !fit$prior_only)
  draw_fit(
    bands,
    frame[c(along, by)],
    adjusted,
    along %in% discrete,
    names(fit$design$expressions)[1],
    level,
    note,
    list(...)
  )
  invisible(bands)
}

discrete_inputs <- function(design, frame) {
  labelled <- Filter(
    function(x) is.name(x) || rlang::is_call(x, c("factor", "as.factor", "ordered")),
    design$expressions[factor_names(design)]
  )
  union(names(frame)[vapply(frame, is_categorical, NA)], predictor_inputs(design, names(labelled)))
}

default_input <- function(fit, frame, discrete) {
  plain <- names(frame)[vapply(frame, function(x) is.null(dim(x)), NA)]
  if (length(plain) == 0) {
    refuse("The model has no plain predictor to plot along.")
  }
  c(setdiff(plain, c(discrete, predictor_inputs(fit$design, fit$design$offsets))), plain)[1]
}

check_input <- function(name, frame, arg) {
  ok <- rlang::is_string(name, names(frame)) && is.null(dim(frame[[name]]))
  check_that(ok, name, arg, paste("the name of a predictor:", some(names(frame))))
}

# One row with each number at its mean, and each category at its commonest value.
typical_row <- function(frame, discrete) {
  row <- frame[1, , drop = FALSE]
  row[] <- Map(
    function(x, is_discrete) {
      if (is_discrete) {
        x[which.max(tabulate(match(x, x)))]
      } else if (is.matrix(x)) {
        t(colMeans(x))
      } else {
        mean(x)
      }
    },
    frame,
    names(frame) %in% discrete
  )
  row
}

input_grid <- function(x, discrete, range = NULL, points = 200) {
  if (discrete) {
    return(sort(unique(x)))
  }
  check_that(
    is.null(range) || length(range) == 2 && all(is.finite(range)) && range[1] < range[2],
    range,
    "range",
    "two increasing values"
  )
  range <- range %||% base::range(x)
  range[1] + (range[2] - range[1]) * seq(0, 1, length.out = points)
}

held_note <- function(held, with_points) {
  values <- vapply(held, function(x) if (is.matrix(x)) "its means" else format(x, digits = 3), "")
  at <- if (length(held) > 3) {
    paste("typical values of", length(held), "other predictors")
  } else {
    paste(names(held), "=", values, collapse = ", ")
  }
  paste0("at ", at, if (with_points) "; points adjusted to match")
}

draw_fit <- function(bands, points, response, discrete, ylab, level, note, extra) {
  by <- names(points)[2]
  groups <- if (is.na(by)) 1 else unique(bands[[by]])
  colours <- group_inks(length(groups))
  group_of <- function(x) if (is.na(by)) rep(1, nrow(x)) else match(x[[by]], groups)
  levels <- unique(bands[[1]])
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
  label_y(gsub("`", "", ylab), extra)
  if (discrete) {
    graphics::axis(1, seq_along(levels), as.character(levels))
  }
  for (k in seq_along(groups)) {
    draw_bands(
      position(bands)[group_of(bands) == k],
      bands[group_of(bands) == k, ],
      colours[k],
      if (discrete) 0.25 / length(groups)
    )
  }
  if (!is.null(response)) {
    ink <- if (is.na(by)) inks[["data"]] else colours[group_of(points)]
    graphics::points(
      position(points),
      response,
      pch = 15 + (group_of(points) %% 4),
      col = tint(ink, if (nrow(points) > 300) 0.3 else 0.8),
      cex = if (nrow(points) > 300) 0.4 else 0.8
    )
  }
  shade <- if (is.na(by)) colours else inks[["data"]]
  count <- length(groups)
  draw_key(
    c(
      if (is.na(by)) "mean" else paste(by, "=", groups),
      paste(percent(level), c("for f", "for y"))
    ),
    col = c(colours, tint(shade, 0.35), tint(shade, 0.12)),
    lwd = c(rep(2, count), NA, NA),
    pch = c(if (is.na(by)) NA else 15 + seq_len(count) %% 4, 15, 15),
    pt.cex = c(rep(0.8, count), 2, 2)
  )
  if (!is.null(note) && is.null(extra$main)) {
    graphics::mtext(note, line = 1.9, cex = 0.8 * graphics::par("cex"), col = "grey35")
  }
}

# Curves along a number, or boxes of half-width `half` at each category.
draw_bands <- function(x, bands, colour, half = NULL) {
  if (is.null(half)) {
    draw_band(x, bands$y_lower, bands$y_upper, tint(colour, 0.12))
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
