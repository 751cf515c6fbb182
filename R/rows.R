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

# Vectors or matrices of each batch, end to end. One batch is left alone, so that R need not write out
# its row names.
join_batches <- function(parts) {
  if (length(parts) == 1) {
    parts[[1]]
  } else if (is.matrix(parts[[1]])) {
    do.call(rbind, parts)
  } else {
    unlist(parts)
  }
}

# Row names for a data frame of all the rows.
batch_names <- function(batches) {
  names <- join_batches(lapply(batches, function(rows) take(rows$row_names, rows$index)))
  if (anyDuplicated(names)) make.unique(as.character(names)) else names
}

slice_rows <- function(rows, at) {
  rows$index <- if (is.null(rows$index)) at else rows$index[at]
  if (!is.null(rows$weights)) {
    rows$weights <- rows$weights[at]
  }
  rows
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

check_data <- function(data, arg) {
  if (is.matrix(data)) {
    return(as.data.frame(data))
  }
  if (inherits(data, "data_summary")) {
    refuse(
      "A summary has its formula already. Pass it alone, as in {.code bayes_lm(summary, prior = )}."
    )
  }
  check_that(
    (is.list(data) || is.environment(data)) && !is_source(data),
    data,
    arg,
    "a data frame in memory"
  )
  data
}

# The objects that `names` refer to, in the data or else in the formula's environment.
find_objects <- function(names, data, env) {
  if (is.environment(data)) {
    env <- data
    data <- NULL
  }
  at <- match(names, names(data))
  objects <- .subset(data %||% list(), at)
  names(objects) <- names
  if (anyNA(at)) {
    objects[is.na(at)] <- lapply(names[is.na(at)], get0, env)
    objects <- objects[!vapply(objects, is.null, NA)]
  }
  if (anyDuplicated.default(names(data))) {
    for (name in intersect(names(data)[duplicated(names(data))], names)) {
      refuse("The data have more than one column named {.var {name}}. Rename or drop the copies.")
    }
  }
  for (i in seq_along(objects)) {
    if (is.object(objects[[i]])) objects[[i]] <- plain_numbers(objects[[i]])
  }
  objects
}

symbol_names <- function(expressions) {
  as.character(unlist(
    lapply(expressions, function(x) if (is.name(x)) as.character(x)),
    use.names = FALSE
  ))
}

evaluate_variables <- function(expressions, inputs, env) {
  bare <- vapply(expressions, is.name, NA)
  values <- expressions
  values[bare] <- inputs[symbol_names(expressions[bare])]
  for (i in seq_along(bare)[!bare]) {
    values[i] <- list(withCallingHandlers(
      plain_numbers(eval(expressions[[i]], inputs, env)),
      error = function(e) {
        used <- inputs[names(inputs) %in% all.vars(expressions[[i]])]
        for (name in names(Filter(is_categorical, used))) {
          check_not_numbers(used[[name]], name, 0)
        }
        refuse("{.var {names(expressions)[i]}} cannot be computed from the data.", parent = e)
      }
    ))
  }
  values
}

check_variables <- function(values, size) {
  for (i in seq_along(values)) {
    value <- values[[i]]
    name <- names(values)[i]
    if (is.null(value) || is.function(value)) {
      refuse("{.var {name}} is not a column of the data. Check its spelling.")
    }
    if (!is.atomic(value) && !is_sparse(value) || is.complex(value) || is.raw(value)) {
      refuse("{.var {name}} is {describe(value)}. Convert it to numbers or a factor.")
    }
    if ((dim(value) %||% length(value))[1] != size || length(dim(value)) > 2) {
      refuse(
        "{.var {name}} has {length(value)} value{?s}, but there are {size} rows. Give one for each
        row."
      )
    }
  }
}

check_response <- function(value, name) {
  if (is.character(value) || is.factor(value)) {
    check_not_numbers(as.character(value), name, 0)
    refuse(
      "The response {.var {name}} must be numeric, but it holds categories. Code it as numbers."
    )
  }
  if (NCOL(value) != 1) {
    refuse("The response {.var {name}} has {NCOL(value)} columns. Fit one at a time.")
  }
}

check_weights <- function(weights, size) {
  weights <- plain_numbers(weights)
  ok <- (is.numeric(weights) || is.logical(weights)) && length(weights) == size
  check_that(ok, weights, "weights", paste("one number for each of the", size, "rows"))
  # The sum makes a copy, which nothing can later change in place.
  as.double(weights) + 0
}

check_weight_values <- function(rows) {
  weights <- rows$weights
  if (length(weights) > 0 && !isTRUE(min(weights) >= 0 && max(weights) < Inf)) {
    at <- which(!is.finite(weights) | weights < 0)[1]
    refuse(
      "{.arg weights} must be finite and not negative, but row {row_labels(rows)[at]} has
      {weights[at]}."
    )
  }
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
