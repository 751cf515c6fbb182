# What an expression takes from the data is written into it, so that it means the same in any rows.
# A design, and the expression of its weights or its subset, are each a list with:
#   expressions   a named list of them
#   env           the constants and functions that they use
#   inputs, prototypes   the schema of the data columns that they read; see design-schema.R
#   took          the names of those that took something from the data
#   dependent     the names of those whose value in a row still depends on other rows

# Functions that summarise a whole column, or take parameters from it.
column_summaries <- c(
  "mean",
  "median",
  "sd",
  "var",
  "min",
  "max",
  "range",
  "quantile",
  "IQR",
  "mad",
  "sum",
  "length"
)
column_bases <- c("scale", "poly", "ns", "bs", "basis_rbf", "basis_kernel")

# Functions that read the clock or its time zone.
clock_readers <- c("Sys.Date", "Sys.time", "as.POSIXct", "ISOdatetime", "today", "now")

# `values` are those of the expressions in the first data, and `objects` all that they name.
freeze_expressions <- function(frozen, values, objects, data, env) {
  size <- NROW(values[[1]])
  # An input has a value for each row. Anything else that an expression uses is a constant.
  is_input <- match(names(objects), if (is.list(data)) names(data), 0) > 0
  if (!all(is_input)) {
    bare <- symbol_names(frozen$expressions)
    is_input <- is_input | names(objects) %in% bare | size > 1 & vapply(objects, NROW, 0) == size
  }
  inputs <- objects[is_input]
  computed <- which(vapply(frozen$expressions, is.call, NA))
  evaluate <- function(expression) try_term(expression, objects, env)
  for (i in computed) {
    original <- frozen$expressions[[i]]
    expression <- freeze_call(original, values[[i]], evaluate, names(inputs), size)
    frozen$expressions[[i]] <- expression
    frozen$took <- c(frozen$took, if (!identical(expression, original)) names(values)[i])
    if (NROW(values[[i]]) > 0 && depends_on_other_rows(expression, values[[i]], inputs, env)) {
      frozen$dependent <- c(frozen$dependent, names(values)[i])
    }
  }
  frozen$env <- capture_environment(frozen$expressions[computed], env, names(inputs))
  with_schema(frozen, inputs)
}

# For a call that gives a value for each row: `poly(x, 2)` gains its coefficients, and
# `I(x - mean(x))` its mean. A variable's factor() keeps its own levels, since rows match by label.
freeze_call <- function(call, value, evaluate, inputs, size, is_variable = TRUE) {
  if (labels_by_position(call)) {
    call <- match.call(base::factor, call)
    call$levels <- sort(unique(evaluate(call$x)))
  }
  arguments <- seq_along(call)[-1]
  if (is_variable && rlang::is_call(call, c("factor", "ordered")) && is.null(call$labels)) {
    arguments <- arguments[1]
  }
  if (!rlang::is_call(call, c("function", "~", "with", "quote", "{", "$", "@", "::"))) {
    for (i in arguments) {
      if (rlang::is_call(call[[i]])) {
        call[i] <- list(freeze_argument(call[[i]], evaluate, inputs, size))
      }
    }
  }
  if (rlang::is_call(call, "scale")) {
    call <- match.call(base::scale, call)
    call[[1]] <- quote(scale)
  }
  stats::makepredictcall(value, call)
}

# factor(x, labels = ) names whichever values its rows happen to hold.
labels_by_position <- function(call) {
  rlang::is_call(call, c("factor", "ordered")) &&
    !is.null(call$labels) &&
    is.null(match.call(base::factor, call)$levels)
}

# A part that reads the data but has no value for each row is a summary of them.
freeze_argument <- function(call, evaluate, inputs, size) {
  if (rlang::is_call(call, c("function", "~", "quote"))) {
    return(call)
  }
  reads_data <- any(all.vars(call) %in% inputs)
  value <- if (
    reads_data && !rlang::is_call(call, rowwise_functions) || rlang::is_call(call, clock_readers)
  ) {
    evaluate(call)
  }
  is_summary <- rlang::is_call(call, column_summaries) ||
    NROW(value) != size && !rlang::is_call(call, c("list", "c", "data.frame"))
  if (!is.null(value) && !is.language(value) && is_summary) {
    value
  } else {
    freeze_call(call, value, evaluate, inputs, size, FALSE)
  }
}

# A frozen term is meant for the range of its first data, as cut(x, quantile(x)) is. Beyond that it
# can be missing, which must not pass for missing data.
check_still_defined <- function(design, rows) {
  for (name in intersect(design$took, names(rows$values))) {
    if (anyNA(rows$values[[name]])) {
      inputs <- Filter(is.atomic, rows$inputs[predictor_inputs(design, name)])
      lost <- !stats::complete.cases(rows$values[[name]]) &
        do.call(stats::complete.cases, unname(inputs))
      lost <- which(take(lost, rows$index))
      if (length(lost) > 0) {
        refuse(c(
          "{.var {name}} is undefined in row {row_labels(rows)[lost[1]]}, given what it took from
          the first data.",
          i = "Write its constants into the formula so that they cover every row, or fit all the
          rows at once."
        ))
      }
    }
  }
}
