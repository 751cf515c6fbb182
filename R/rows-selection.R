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

# The selection of further rows. Its `weights` and `subset` are each a quosure, or one of the design's
# frozen expressions: where the user repeats it or, if it is `inherited`, gives none.
later_selection <- function(design, selection, columns, inherited = c("weights", "subset")) {
  for (name in c("weights", "subset")) {
    if (is.null(selection[[name]]) && is.null(design[[name]])) {
      next
    }
    selection[name] <- list(
      if (!is.null(selection[[name]])) {
        repeated_column(design[[name]], selection[[name]], columns) %||% selection[[name]]
      } else if (name %in% inherited) {
        design[[name]]
      }
    )
  }
  if (!isTRUE(selection$na_given) && length(inherited) > 0) {
    selection["na_action"] <- list(design$na_action)
  }
  selection
}

selected_value <- function(selection, name, data, arg = "data", required = TRUE) {
  given <- selection[[name]]
  if (is.null(given)) {
    return(NULL)
  }
  if (rlang::is_quosure(given)) {
    return(evaluate_in(given, data))
  }
  value <- frozen_value(given, data)
  if (is.null(value) && required) {
    refuse(c(
      "The fit has the {name} {.code {names(given$expressions)}}, which {.arg {arg}} does not
      provide.",
      i = if (name == "weights") {
        "Add their columns, or give {.arg weights}."
      } else {
        "Add its columns."
      }
    ))
  }
  value
}

# The design, with what it takes to select later rows in the same way.
with_selection <- function(design, selection, data, rows) {
  freeze <- function(given) {
    if (!rlang::is_quosure(given)) {
      return(given)
    }
    freeze_column(given, data, evaluate_in(given, data))
  }
  if (!is.null(rows$weights)) {
    design$weights <- freeze(selection$weights)
  }
  # A condition on the columns holds for later rows too. Row numbers do not.
  subset <- if (isTRUE(rows$by_condition)) freeze(selection$subset)
  design$subset <- if (any(names(subset$inputs) %in% names(data))) subset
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
    # A name in a string, as in .data[["w"]], is a column too.
    names <- intersect(c(all.vars(quosure), strings_in(rlang::quo_squash(quosure))), names(data))
    rlang::eval_tidy(quosure, if (length(names) > 0) find_objects(names, data, emptyenv()))
  }
}

# An `na.action` in a form that a fit can keep for later rows.
lasting_na_action <- function(action) {
  usual <- c("na.omit", "na.exclude", "na.fail", "na.pass")
  if (is.character(action)) {
    return(
      if (action[1] %in% usual) {
        action
      } else {
        copy_object(get0(action[1], globalenv(), "function")) %||% action
      }
    )
  }
  for (name in usual) {
    if (identical(action, getExportedValue("stats", name))) {
      return(name)
    }
  }
  copy_object(action)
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
