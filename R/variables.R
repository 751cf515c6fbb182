is_categorical <- function(x) {
  is.character(x) || is.logical(x) || is.object(x) && is.factor(x)
}

# Rows of a vector, matrix or data frame; NULL stands for all of them.
take <- function(x, rows) {
  if (is.null(rows)) {
    x
  } else if (is.null(dim(x))) {
    x[rows]
  } else {
    x[rows, , drop = FALSE]
  }
}

# integer64 keeps its bits in a double, which arithmetic on the plain vector would misread.
# tapply() and table() give vectors with one dimension, which rows cannot be taken from.
plain_numbers <- function(x) {
  if (length(dim(x)) == 1) {
    x <- structure(x, dim = NULL, class = setdiff(oldClass(x), "table"))
  }
  if (inherits(x, "integer64")) suppressWarnings(bit64::as.double.integer64(x)) else x
}

# What must agree between a column at the fit and in new data.
input_type <- function(x) {
  if (is.logical(x)) {
    "logical"
  } else if (is_categorical(x)) {
    "text"
  } else if (inherits(x, c("Date", "POSIXt"))) {
    if (inherits(x, "Date")) "date" else "date-time"
  } else if (inherits(x, "difftime")) {
    units(x)
  } else {
    if (is.numeric(x) || is_sparse(x)) "numeric" else "other"
  }
}

input_types <- function(inputs) {
  types <- rep("numeric", length(inputs))
  names(types) <- names(inputs)
  for (i in seq_along(inputs)[!cpp_is_plain(inputs)]) {
    types[i] <- input_type(inputs[[i]])
  }
  types
}

# Makes a new column mean what the fitted one did. Labels are matched later, as text.
conform_input <- function(x, type, name, as_labels) {
  found <- input_type(x)
  if (found == type || as_labels) {
    x
  } else if (is.logical(x) && all(is.na(x))) {
    if (type == "text") as.character(x) else as.double(x)
  } else if (inherits(x, "difftime") && type %in% c("secs", "mins", "hours", "days", "weeks")) {
    `units<-`(x, type)
  } else {
    text <- as.character(x)
    example <- c(text[!is.na(text) & is.na(suppressWarnings(as.numeric(text)))], text)[1]
    refuse(c(
      "Column {.var {name}} was {type} in the fit, but is {found} here, with the value
      {.val {example}}.",
      i = "Convert it, or read the file again with the right {.arg dec}, {.arg na.strings} or
      {.arg colClasses}."
    ))
  }
}

# The levels that occur in the rows in use.
levels_in_use <- function(x, rows) {
  if (is.logical(x)) c("FALSE", "TRUE") else levels(x)[tabulate(take(x, rows), nlevels(x)) > 0]
}

describe_variables <- function(design, values, rows, text = design$text) {
  expressions <- design$expressions[names(values)]
  out <- values
  out[] <- list(list(labels = "", degree = 1))
  for (i in seq_along(values)[!cpp_is_plain(values) | lengths(expressions) > 1]) {
    name <- names(values)[i]
    out[[i]] <- describe_variable(values[[i]], expressions[[i]], name, rows, name %in% text)
  }
  out
}

# The frozen description of a predictor: its column labels, and for a factor its levels. `declared`
# and `sorted` place the levels that later data may bring.
describe_variable <- function(value, expression, name, rows, was_text) {
  if (!is_categorical(value)) {
    width <- NCOL(value)
    power <- if (rlang::is_call(expression, "I") && rlang::is_call(expression[[2]], "^")) {
      expression[[2]][[3]]
    }
    degree <- if (inherits(value, "poly")) {
      attr(value, "degree")
    } else if (is_number(power) && power > 0) {
      power
    } else {
      1
    }
    return(list(
      labels = if (width == 1) "" else colnames(value) %||% seq_len(width),
      degree = rep_len(degree, width)
    ))
  }
  if (!is.null(dim(value))) {
    refuse(
      "{.var {name}} is a matrix that is not numeric. Convert it, or give its columns one by one."
    )
  }
  list(
    levels = levels_in_use(value, rows),
    declared = levels(value),
    ordered = is.ordered(value),
    sorted = was_text || rlang::is_call(expression, c("factor", "as.factor"), n = 1),
    contrasts = attr(value, "contrasts")
  )
}

# Adds the contrast matrix, by the rules of model.matrix(). Treatment contrasts need none.
with_coding <- function(variable, name) {
  variable$coding <- NULL
  levels <- variable$levels
  variable$contrasts <- variable$contrasts %||% getOption("contrasts")[[1 + variable$ordered]]
  # A lone level has no contrasts. A summary may hold one until a merge brings more.
  if (length(levels) < 2) {
    variable[c("coding", "labels")] <- list(matrix(0, length(levels), 0), character())
    return(variable)
  }
  if (identical(variable$contrasts, "contr.treatment")) {
    variable$labels <- levels[-1]
    return(variable)
  }
  template <- structure(seq_along(levels), levels = levels, class = "factor")
  rule <- variable$contrasts
  variable$coding <- tryCatch(
    {
      stats::contrasts(template, if (is.matrix(rule)) ncol(rule)) <- rule
      stats::contrasts(template) + 0
    },
    error = function(e) {
      refuse(
        "The contrasts of {.var {name}} could not be made for its {length(levels)} levels,
        {some(levels)}.",
        parent = e
      )
    }
  )
  variable$labels <- colnames(variable$coding) %||% seq_len(ncol(variable$coding))
  variable
}

# A factor's coding, with a row for each of the levels that `value` declares; or for indicators,
# just the column in which each level is 1, with 0 for none.
coding_table <- function(variable, value, code) {
  at <- match(levels(value), variable$levels)
  if (code == 1 && !is.null(variable$coding)) {
    return(variable$coding[at, , drop = FALSE])
  }
  dropped <- as.double(code == 1)
  `attr<-`(at - dropped, "width", length(variable$levels) - dropped)
}

as_factor <- function(x) {
  if (is.logical(x)) {
    structure(
      as.integer(x) + 1L,
      levels = c("FALSE", "TRUE"),
      class = "factor",
      contrasts = attr(x, "contrasts")
    )
  } else if (is.factor(x)) {
    x
  } else {
    factor(x)
  }
}

check_levels_vary <- function(design) {
  for (i in seq_along(design$variables)) {
    if (length(design$variables[[i]]$levels) != 1) {
      next
    }
    name <- names(design$variables)[i]
    refuse(
      "{.var {name}} has only the level {.val {design$variables[[name]]$levels}} in these rows.
      Remove it from the formula."
    )
  }
}
