# Which rows are used, and with what weights.

# The user's `weights` and `subset`, as quosures or NULL, and `na.action`, in a list if it was
# given.
new_selection <- function(weights, subset, na_action) {
  given <- function(quosure) {
    if (!is.null(quosure) && !rlang::quo_is_missing(quosure) && !rlang::quo_is_null(quosure)) {
      quosure
    }
  }
  list(
    weights = given(weights),
    subset = given(subset),
    na_given = !is.null(na_action),
    na_action = if (is.null(na_action)) getOption("na.action") else na_action[[1]]
  )
}

# The design, with what it takes to select later rows in the same way.
with_selection <- function(design, selection, data, rows) {
  if (!is.null(rows$weights)) {
    design$weights <- column_formula(selection$weights, data)
  }
  # A condition on the columns holds for later rows too. Row numbers do not.
  conditional <- !is.null(selection$subset) &&
    isTRUE(rows$by_condition) &&
    any(all.vars(selection$subset) %in% names(data))
  design$subset <- if (conditional) column_formula(selection$subset, data)
  design$na_action <- lasting_na_action(selection$na_action)
  design
}

apply_selection <- function(rows, selection, data) {
  select_rows(
    rows,
    evaluate_in(selection$subset, data),
    evaluate_in(selection$weights, data),
    selection$na_action
  )
}

evaluate_in <- function(quosure, data) {
  if (!is.null(quosure)) {
    rlang::eval_tidy(
      quosure,
      if (!is.null(data)) as.list(data)[intersect(all.vars(quosure), names(data))]
    )
  }
}

# An `na.action` in a form that a fit can keep for later rows.
lasting_na_action <- function(action) {
  if (is.character(action)) {
    return(action)
  }
  for (name in c("na.omit", "na.exclude", "na.fail", "na.pass")) {
    if (identical(action, getExportedValue("stats", name))) {
      return(name)
    }
  }
  if (is.function(action)) detach_function(action, "na.action") else action
}

# Applies `subset`, `weights` and `na.action` as lm() does, without copying the columns.
select_rows <- function(rows, subset, weights, na_action) {
  if (!is.null(subset)) {
    rows$index <- subset_index(subset, rows)
    rows$by_condition <- is.logical(subset)
  }
  if (!is.null(weights)) {
    rows$weights <- take(check_weights(weights, rows$size), rows$index)
  }
  incomplete <- if (rows$size > 1e4 || anyNA(rows$values, recursive = TRUE)) {
    cpp_incomplete_rows(
      as_columns(rows, rows$values),
      conjugate_runtime()
    )
  }
  if (anyNA(rows$weights)) {
    incomplete <- sort(union(incomplete, which(is.na(rows$weights))))
  }
  if (length(incomplete) > 0) {
    rows <- drop_incomplete(rows, incomplete, na_action)
  }
  check_weight_values(rows)
  rows
}

subset_index <- function(subset, rows) {
  ok <- if (is.logical(subset)) {
    length(subset) %in% c(1, rows$size)
  } else {
    is.character(subset) || is.numeric(subset) && all(abs(subset) <= rows$size, na.rm = TRUE)
  }
  check_that(ok, subset, "subset", "a logical value for each row, or row numbers or names")
  index <- if (is.character(subset)) match(subset, rows$row_names) else seq_len(rows$size)[subset]
  if (is.character(subset) && anyNA(index)) {
    refuse("{.arg subset} names rows that the data lack: {some(subset[is.na(index)])}.")
  }
  index[!is.na(index)]
}

drop_incomplete <- function(rows, incomplete, na_action) {
  action <- match.fun(na_action %||% "na.pass")
  if (identical(action, stats::na.omit) || identical(action, stats::na.exclude)) {
    labels <- row_labels(slice_rows(rows, incomplete))
    rows <- slice_rows(rows, seq_len(row_count(rows))[-incomplete])
    rows$omitted <- structure(
      incomplete,
      names = labels,
      class = if (identical(action, stats::na.omit)) "omit" else "exclude"
    )
    return(rows)
  }
  if (identical(action, stats::na.fail)) {
    check_finite(slice_rows(rows, incomplete[1]))
  }
  frame <- action(rows_frame(rows))
  kept <- match(row.names(frame), make.unique(row_labels(rows)))
  rows$inputs <- lapply(rows$inputs, function(x) take(take(x, rows$index), kept))
  replaced <- new_rows(as.list(frame)[seq_along(rows$values)], rows$inputs, nrow(frame), frame)
  names(replaced$values) <- names(rows$values)
  replaced$weights <- frame[["(weights)"]]
  replaced$omitted <- attr(frame, "na.action")
  replaced
}
