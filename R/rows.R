# Rows are the user's data as the design reads them, held by reference:
#   values     each variable of the formula, evaluated on all `size` rows
#   inputs     the columns from which variables other than bare names were computed
#   index      the rows in use, after `subset` and missing values; NULL for all
#   weights    one for each row in use, or NULL
#   row_names, omitted (as na.omit() marks it), checksum

row_count <- function(rows) {
  if (is.null(rows$index)) rows$size else length(rows$index)
}

row_labels <- function(rows) {
  as.character(take(rows$row_names, rows$index))
}

slice_rows <- function(rows, at) {
  rows$index <- if (is.null(rows$index)) at else rows$index[at]
  if (!is.null(rows$weights)) {
    rows$weights <- rows$weights[at]
  }
  rows
}

new_rows <- function(values, inputs, size, data) {
  row_names <- if (is.data.frame(data)) {
    attr(data, "row.names")
  } else if (length(values) > 0) {
    names(values[[1]])
  }
  if (length(row_names) != size) {
    row_names <- seq_len(size)
  }
  list(
    values = values,
    inputs = inputs,
    size = size,
    index = NULL,
    weights = NULL,
    row_names = row_names
  )
}

# Columns of `size` rows, matrices among them, without the checks that make data.frame() slow.
as_frame <- function(columns, size) {
  structure(columns, class = "data.frame", row.names = .set_row_names(size))
}

rows_frame <- function(rows) {
  columns <- lapply(rows$values, take, rows$index)
  names(columns) <- sub("^`(.*)`$", "\\1", names(columns))
  columns[["(weights)"]] <- rows$weights
  structure(columns, class = "data.frame", row.names = make.unique(row_labels(rows)))
}

# Names the first value that is infinite or, unless `missing_ok`, missing.
check_finite <- function(rows, missing_ok = FALSE) {
  for (name in names(rows$values)) {
    value <- take(rows$values[[name]], rows$index)
    is_wrong <- function(x) is.infinite(x) | !missing_ok & is.na(x)
    at <- which(is_wrong(if (is_sparse(value)) value@x else value))[1] - 1
    if (is_sparse(value)) {
      at <- value@i[at + 1] + as.double(nrow(value)) * (findInterval(at, value@p) - 1)
    }
    if (is.na(at)) {
      next
    }
    label <- if (length(dim(value)) == 2) {
      column <- at %/% nrow(value) + 1
      paste0(
        name,
        "[, ",
        if (is.null(colnames(value))) column else dQuote(colnames(value)[column], FALSE),
        "]"
      )
    } else {
      name
    }
    refuse(c(
      "{.var {label}} is {format(value[at + 1])} in row {row_labels(rows)[at %% NROW(value) + 1]}.",
      i = "Correct that value, or leave the row out."
    ))
  }
}

# data.table changes columns in place, so its columns are copied, as are any that are cheap to copy.
# A checksum guards the rest.
own_copy <- function(objects, data) {
  if (inherits(data, "data.table") || sum(lengths(objects)) <= 1e5) {
    rlang::duplicate(objects)
  } else {
    objects
  }
}

row_response <- function(rows) {
  as.double(take(rows$values[[1]], rows$index))
}

row_weights <- function(rows) {
  rows$weights %||% rep(1, row_count(rows))
}
