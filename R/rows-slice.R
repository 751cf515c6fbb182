# A slice runs through the inputs along one of them, or one for each group, with the rest held:
#   frame   the inputs of (a sample of) the rows
#   along, discrete   the input that varies, and whether it is a category
#   grid    the rows of the slice
#   held    one row with the values of the inputs that do not vary
new_slice <- function(
  fit,
  along,
  by = NULL,
  range = NULL,
  at = NULL,
  newdata = NULL,
  points = 200
) {
  check_range(range)
  batches <- if (length(fit$rows) > 0 || !is.null(newdata) || is.null(range)) {
    observed_rows(fit, newdata)
  }
  frame <- if (is.null(batches)) {
    stated_inputs(fit$design, along, range, at)
  } else {
    input_frame(fit, batches, most = 5000)
  }
  discrete <- discrete_inputs(fit$design, frame)
  along <- along %||% default_input(fit, frame, discrete)
  check_input(along, frame, "along")
  if (is.null(range) && !along %in% discrete) {
    range <- base::range(input_frame(fit, batches, names = along)[[1]])
  }
  x <- input_grid(frame[[along]], along %in% discrete, range, points)
  groups <- NULL
  if (!is.null(by)) {
    check_input(by, frame[names(frame) != along], "by")
    groups <- input_grid(frame[[by]], TRUE)
    if (length(groups) > 12) {
      refuse(
        "{.arg by} must have at most 12 values, but {.var {by}} has {length(groups)}. Hold it with
        {.arg at} instead."
      )
    }
  }
  held <- typical_row(frame, discrete, at)
  grid <- repeat_row(held, length(x) * max(length(groups), 1))
  grid[[along]] <- rep(x, max(length(groups), 1))
  if (!is.null(by)) {
    grid[[by]] <- rep(groups, each = length(x))
  }
  list(
    frame = frame,
    along = along,
    discrete = along %in% discrete,
    grid = grid,
    held = held[setdiff(names(held), c(along, by))],
    has_groups = length(fit$design$groups) > 0,
    effects = if (is.null(newdata) && !is.null(batches)) {
      group_effects(fit, thin_rows(batches, 5000))
    }
  )
}

# For a fit that holds no rows, one row of inputs: `along` first, and the rest from `at`.
stated_inputs <- function(design, along, range, at) {
  inputs <- predictor_inputs(design)
  along <- along %||% c(setdiff(inputs, names(at)), inputs)[1]
  check_that(
    rlang::is_string(along) && along %in% inputs,
    along,
    "along",
    paste0("the name of a predictor (", some(inputs), ")")
  )
  absent <- setdiff(inputs, c(along, names(at)))
  if (length(absent) > 0) {
    refuse(
      "This fit holds a summary of its data, not the rows. Give values of {some(absent)} in {.arg at}, or
      typical rows as {.arg newdata}."
    )
  }
  as_frame(c(stats::setNames(list(range[1]), along), as.list(at)[setdiff(inputs, along)]), 1)
}

discrete_inputs <- function(design, frame) {
  labelled <- Filter(
    function(x) is.name(x) || rlang::is_call(x, c("factor", "as.factor", "ordered")),
    design$expressions[factor_names(design)]
  )
  union(names(frame)[vapply(frame, is_categorical, NA)], predictor_inputs(design, names(labelled)))
}

plain_inputs <- function(frame) {
  names(frame)[vapply(frame, function(x) is.null(dim(x)), NA)]
}

default_input <- function(fit, frame, discrete) {
  plain <- plain_inputs(frame)
  if (length(plain) == 0) {
    refuse('The model has no plain predictor to go along. Try {.code plot(fit, "coefficients")}.')
  }
  c(setdiff(plain, c(discrete, predictor_inputs(fit$design, fit$design$offsets))), plain)[1]
}

check_input <- function(name, frame, arg) {
  check_that(
    rlang::is_string(name) && name %in% plain_inputs(frame),
    name,
    arg,
    paste0("the name of a predictor (", some(plain_inputs(frame)), ")")
  )
}

# One row with each number at its mean and each category at its commonest value, unless `at` says.
typical_row <- function(frame, discrete, at) {
  check_that(
    is.null(at) || is.vector(at) && all(rlang::names2(at) %in% names(frame), lengths(at) == 1),
    at,
    "at",
    "a list of one value for each named predictor"
  )
  row <- Map(
    function(x, is_discrete) {
      if (is_discrete) {
        x[which.max(tabulate(match(x, x)))]
      } else if (is.matrix(x)) {
        t(colMeans(x))
      } else {
        mean(x)
      }
    },
    as.list(frame),
    names(frame) %in% discrete
  )
  row[names(at)] <- as.list(at)
  as_frame(row, 1)
}

repeat_row <- function(row, times) {
  as_frame(lapply(row, take, rep(1, times)), times)
}

input_grid <- function(x, discrete, range = NULL, points = 200) {
  if (discrete) {
    return(sort(unique(x)))
  }
  if (range[1] == range[2]) {
    range <- range + c(-1, 1)
  }
  range[1] + (range[2] - range[1]) * seq(0, 1, length.out = points)
}

check_range <- function(range) {
  ok <- is.null(range) ||
    is.atomic(range) && length(range) == 2 && all(is.finite(range)) && range[1] < range[2]
  check_that(ok, range, "range", "two increasing values")
}

# The responses, each moved to where it would lie with the other inputs at their held values.
adjusted_response <- function(fit, slice) {
  frame <- slice$frame
  if (fit$prior_only || is.null(attr(frame, "y"))) {
    return(NULL)
  }
  y <- attr(frame, "y") - (slice$effects %||% 0)
  if (length(slice$held) == 0) {
    return(y)
  }
  moved <- as_frame(
    c(frame[!names(frame) %in% names(slice$held)], repeat_row(slice$held, nrow(frame))),
    nrow(frame)
  )
  y + predict(fit, moved) - predict(fit, frame)
}

# The posterior means of the group effects that a fit leaves out of its own rows, or NULL.
group_effects <- function(fit, batches) {
  if (length(fit$design$groups) > 0) {
    whole <- fit
    whole$design$groups <- lapply(fit$design$groups, function(group) {
      group[names(group) != "omitted"]
    })
    unlist(lapply(batches, function(rows) row_means(whole, rows) - row_means(fit, rows)))
  }
}

held_note <- function(slice, with_points = FALSE) {
  held <- slice$held
  if (length(held) == 0 && !isTRUE(slice$has_groups)) {
    return(NULL)
  }
  at <- if (length(held) > 3) {
    paste("typical values of", length(held), "other predictors")
  } else {
    paste(
      names(held),
      "=",
      vapply(held, function(x) if (is.matrix(x)) "its means" else format(x, digits = 3), ""),
      collapse = ", "
    )
  }
  where <- c(
    if (isTRUE(slice$has_groups)) "in an average group",
    if (length(held) > 0) paste("at", at)
  )
  paste0(toString(where), if (with_points) "; points adjusted to match")
}
