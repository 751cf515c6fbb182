# Reads further data through a frozen design: to predict, or with `response` to learn from.
read_new_rows <- function(design, data, response = FALSE, arg = "newdata") {
  data <- if (is.null(design$terms)) matrix_data(design, data, response) else check_data(data, arg)
  wanted <- c(if (response) names(design$expressions)[1], needed_variables(design), design$offsets)
  # Numbers that the formula uses as they stand, and that arrive as such, need no more work.
  values <- if (is.data.frame(data)) .subset(data, wanted) else vector("list", length(wanted))
  ready <- cpp_is_plain(values) &
    design$inputs[wanted] %in% "numeric" &
    lengths(design$expressions[wanted]) == 1 &
    !wanted %in% matrix_names(design)
  if (all(ready) && length(wanted) > 0 && !anyDuplicated.default(names(data))) {
    return(new_rows(
      if (response) own_copy(values, data) else values,
      list(),
      length(values[[1]]),
      data
    ))
  }
  compute_new_rows(design, data, wanted, response, arg)
}

# The rows of further data that a fit can learn from, under a later_selection().
read_further_rows <- function(design, data, selection, arg = "newdata", adding = TRUE) {
  rows <- read_new_rows(design, data, response = TRUE, arg)
  if (length(rows$values) < length(design$expressions)) {
    rows <- with_subtracted(rows, design, data)
  }
  if (is.matrix(data)) {
    data <- as.data.frame(data)
  }
  weights <- selected_value(selection, "weights", data, arg)
  if (is.null(design$terms)) {
    return(select_rows(rows, NULL, weights %||% data[["weights"]], "na.fail"))
  }
  subset <- selected_value(selection, "subset", data, arg, required = adding)
  if (adding && length(design$took) > 0) {
    check_still_defined(
      design,
      replace(rows, "index", list(if (!is.null(subset)) subset_index(subset, rows)))
    )
  }
  select_rows(rows, subset, weights, selection$na_action)
}

# A variable that was subtracted from the formula still drops the rows in which it is missing.
with_subtracted <- function(rows, design, data) {
  for (name in setdiff(names(design$expressions), c(names(rows$values), design$dependent))) {
    if (all(predictor_inputs(design, name) %in% names(data))) {
      inputs <- find_objects(predictor_inputs(design, name), data, emptyenv())
      value <- evaluate_new_variables(design, design$expressions[name], inputs, rows$size)[[1]]
      rows$values[[name]] <- if (is.character(value)) factor(value) else value
    }
  }
  rows
}

matrix_names <- function(design) {
  names(design$variables)[lengths(lapply(design$variables, `[[`, "labels"), FALSE) != 1]
}

compute_new_rows <- function(design, data, wanted, response, arg) {
  check_not_dependent(design, wanted)
  expressions <- design$expressions[wanted]
  needed <- predictor_inputs(design, wanted)
  absent <- needed[!needed %in% names(data)]
  if (length(absent) > 0) {
    refuse("{.arg {arg}} must have the {cli::qty(length(absent))}column{?s} {some(absent)}.")
  }
  inputs <- conformed_inputs(design, data, needed)
  if (response) {
    inputs <- own_copy(inputs, data)
  }
  size <- if (is.data.frame(data)) nrow(data) else NROW(c(inputs, list(NA))[[1]])
  values <- evaluate_new_variables(design, expressions, inputs, size)
  check_variables(values, size)
  for (i in which(
    !cpp_is_plain(values) | wanted %in% c(factor_names(design), matrix_names(design))
  )) {
    values[[i]] <- conform_variable(values[[i]], wanted[i], design)
  }
  new_rows(values, inputs[predictor_inputs(design, wanted[lengths(expressions) > 1])], size, data)
}

check_not_dependent <- function(frozen, wanted) {
  for (name in frozen$dependent[frozen$dependent %in% wanted]) {
    refuse(c(
      "{.var {name}} cannot be computed for new rows, since its value in a row depends on the other
      rows.",
      i = "Compute it as a column of the data before fitting, or write its constants into the
      formula."
    ))
  }
}

# poly(x, z) mistakes a single value of z for its degree, so a single row is computed twice over.
evaluate_new_variables <- function(design, expressions, inputs, size) {
  if (size != 1 || !any(vapply(expressions, is.call, NA))) {
    return(evaluate_variables(expressions, inputs, design$env))
  }
  lapply(evaluate_variables(expressions, lapply(inputs, take, c(1, 1)), design$env), take, 1)
}

conform_variable <- function(value, name, design) {
  variable <- design$variables[[name]]
  if (is.null(variable) && name %in% key_names(design$groups)) {
    return(as_key(value))
  }
  if (is_flag(variable)) {
    return(
      if (is.logical(value)) {
        value
      } else {
        as_flags(value) %||% refuse_type(value, name, "logical", NULL)
      }
    )
  }
  if (!is.null(variable$levels)) {
    value <- if (is.factor(value)) value else factor(value)
    attr(value, "levels") <- as_own_labels(levels(value), name, design)
    return(value)
  }
  if (is.factor(value) || is.character(value)) {
    refuse("{.var {name}} was numeric in the fit, but holds text here. Convert it to numbers.")
  }
  if (!is.null(variable) && NCOL(value) != length(variable$labels)) {
    refuse(
      "{.var {name}} had {length(variable$labels)} column{?s} in the fit, but has {NCOL(value)}
      here."
    )
  }
  value
}

# For each factor with any, the levels in these rows that the design has not seen.
unseen_levels <- function(design, rows) {
  names <- factor_names(design)
  if (!is.null(design$groups)) {
    names <- intersect(names, predictor_names(design, kept_groups(design)))
  }
  if (length(names) == 0) {
    return(NULL)
  }
  Filter(
    length,
    Map(
      function(variable, value) setdiff(levels_in_use(value, rows$index), variable$levels),
      design$variables[names],
      rows$values[names]
    )
  )
}

check_levels_seen <- function(design, rows) {
  unseen <- unseen_levels(design, rows)
  for (name in names(unseen)) {
    refuse(c(
      "{.var {name}} has {cli::qty(length(unseen[[name]]))}{?a level/levels} that the fit never
      saw: {.val {utils::head(unseen[[name]], 10)}}.",
      i = "Its levels are {some(design$variables[[name]]$levels)}. Recode the new ones, or fit
      again with rows that have them."
    ))
  }
}

# New data for a matrix fit: a matrix to predict from, or list(x, y, weights) to learn from. Columns
# match by name where both sides have names.
matrix_data <- function(design, data, response) {
  if (response) {
    check_that(
      is.list(data) && all(c("x", "y") %in% names(data)),
      data,
      "newdata",
      "list(x = , y = ) for a matrix fit"
    )
  }
  x <- if (response) data[["x"]] else data
  labels <- design$variables$x$labels
  if (is.null(dim(x)) && is.numeric(x) && length(labels) > 1) {
    x <- t(x)
  }
  if (design$named && !is.null(colnames(x)) && !identical(colnames(x), labels)) {
    absent <- setdiff(labels, colnames(x))
    if (length(absent) > 0 || anyDuplicated(labels)) {
      refuse(
        "{.arg newdata} must have the columns of the fit, {some(labels)}; it lacks {some(absent)}."
      )
    }
    x <- x[, labels, drop = FALSE]
  }
  x <- as_predictors(x, "newdata")
  structure(
    c(
      list(x = if (is.logical(x)) x + 0L else x),
      if (response) data[intersect(c("y", "weights"), names(data))]
    ),
    class = "data.frame",
    row.names = rownames(x) %||% .set_row_names(nrow(x))
  )
}
