# A fit holds its rows as a list of batches, one for each time that it was given some.

# The fit's batches of rows, checked against changes made in place since they were read.
stored_rows <- function(fit, required = TRUE) {
  if (required && length(fit$rows) == 0) {
    refuse(
      "This fit holds a summary of its data, not the rows. Pass the rows that you want as
      {.arg newdata}."
    )
  }
  for (rows in fit$rows) {
    if (rows_checksum(fit$design, rows) != rows$checksum) {
      refuse(c(
        "The data have been changed in place since the fit, as {.fn data.table::set} does.",
        i = "The posterior is unaffected. Pass the rows that you want as {.arg newdata}, or fit
        again."
      ))
    }
  }
  fit$rows
}

# The positions, among all the rows given, of those dropped for missing values.
omitted_rows <- function(batches) {
  omitted <- lapply(batches, `[[`, "omitted")
  starts <- cumsum(c(0, vapply(batches, row_count, 0) + lengths(omitted)))
  if (any(lengths(omitted) > 0)) {
    structure(
      unlist(Map(`+`, lapply(omitted, unclass), starts[seq_along(omitted)])),
      class = class(Find(length, omitted))
    )
  }
}

# The complete rows of `newdata`, response and weights included; by default, the fit's own.
observed_rows <- function(fit, newdata) {
  if (is.null(newdata)) {
    return(stored_rows(fit))
  }
  rows <- read_further_rows(
    fit$design,
    newdata,
    later_selection(fit$design, list()),
    adding = FALSE
  )
  check_levels_seen(fit$design, rows)
  list(rows)
}

# Vectors, matrices or data frames of each batch, end to end. One batch is left alone, so that R
# need not write out its row names.
join_batches <- function(parts) {
  if (length(parts) == 1) {
    parts[[1]]
  } else if (length(dim(parts[[1]])) == 2) {
    do.call(rbind, parts)
  } else {
    unlist(parts)
  }
}

# NULL if no batch has weights.
batch_weights <- function(batches) {
  if (any(lengths(lapply(batches, `[[`, "weights")) > 0)) unlist(lapply(batches, row_weights))
}

# Row names for a data frame of all the rows.
batch_names <- function(batches) {
  names <- join_batches(lapply(batches, function(rows) take(rows$row_names, rows$index)))
  if (anyDuplicated(names)) make.unique(as.character(names)) else names
}

# About `most` evenly spaced rows from a list of batches.
thin_rows <- function(batches, most) {
  share <- min(most / sum(vapply(batches, row_count, 0)), 1)
  lapply(batches, function(rows) {
    slice_rows(
      rows,
      as.integer(round(seq(1, row_count(rows), length.out = ceiling(share * row_count(rows)))))
    )
  })
}

# Small batches with columns of the same types are bound together now and then, so that adding rows
# one at a time slows down neither the next addition nor the verbs.
append_batch <- function(batches, rows, design) {
  batches <- c(batches, list(rows))
  recent <- length(batches) - 31:0
  if (recent[1] < 2 || batches[[recent[1]]]$size >= 1000) {
    return(batches)
  }
  kinds <- lapply(batches[recent], function(rows) {
    columns <- unname(c(rows$values, rows$inputs))
    list(
      rows$size < 1000,
      lapply(columns, oldClass),
      lengths(lapply(columns, dim)),
      input_types(unname(rows$inputs))
    )
  })
  if (length(unique(kinds)) > 1) {
    batches
  } else {
    c(batches[-recent], list(bind_batches(batches[recent], design)))
  }
}

bind_batches <- function(batches, design) {
  bind <- function(field) {
    parts <- lapply(batches, function(rows) lapply(rows[[field]], take, rows$index))
    join <- function(...) if (is.null(dim(..1))) c(...) else rbind(...)
    if (length(parts[[1]]) > 0) do.call(Map, c(list(join), parts)) else list()
  }
  rows <- new_rows(bind("values"), bind("inputs"), sum(vapply(batches, row_count, 0)), NULL)
  rows$row_names <- unlist(lapply(batches, function(rows) take(rows$row_names, rows$index)))
  rows$weights <- batch_weights(batches)
  rows$omitted <- omitted_rows(batches)
  rows$checksum <- rows_checksum(design, rows)
  rows
}
