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
plain_numbers <- function(x) {
  if (inherits(x, "integer64")) suppressWarnings(bit64::as.double.integer64(x)) else x
}

# What must agree between a column at the fit and in new data.
input_type <- function(x) {
  if (is.double(x) && !is.object(x)) {
    "numeric"
  } else if (is.logical(x)) {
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
      i = "Convert it, or read the file again with the right {.arg dec} and {.arg na.strings}."
    ))
  }
}

missing_words <- c(
  "",
  ".",
  "-",
  "--",
  "?",
  "na",
  "n/a",
  "n.a.",
  "#n/a",
  "nan",
  "null",
  "none",
  "missing",
  "#value!",
  "#div/0!"
)

# Refuses a text column that looks like numbers which the reader could not convert.
check_not_numbers <- function(x, name, n) {
  labels <- utils::head(levels(x) %||% unique(x), 500)
  text <- trimws(labels[!is.na(labels)], whitespace = "[\\h\\v]")
  numeric <- grepl(
    "^[-+\u2212<>$\u20ac\u00a3]? ?[.,]?[0-9][0-9.,' \u00a0]*([eE][-+]?[0-9]+)? ?%?$",
    text
  )
  blank <- tolower(text) %in% missing_words
  if (sum(numeric) < 2 || sum(numeric) < 2 * sum(!numeric & !blank)) {
    return(invisible())
  }
  unreadable <- text[is.na(suppressWarnings(as.numeric(text)))]
  whole <- all(grepl("^[0-9]+$", text[numeric]))
  many <- sum(numeric) > min(n / 2, if (whole && length(unreadable) == 0) 499 else 20)
  marked <- any(blank) || any(grepl(",", text[numeric], fixed = TRUE))
  if (if (is.factor(x)) many && length(unreadable) > 0 else many || marked) {
    refuse_numbers_as_text(name, c(unreadable, text)[1], length(unreadable) == 0)
  }
}

refuse_numbers_as_text <- function(name, example, readable) {
  remedy <- if (readable) {
    "Convert it with {.fn as.numeric}."
  } else if (grepl("[0-9],[0-9]", example)) {
    "Its numbers hold commas. If these are decimal commas, read the file with {.code dec = \",\"}."
  } else {
    "Mend such values, or list them in {.arg na.strings} when reading the file."
  }
  refuse(c(
    "Column {.var {name}} holds numbers stored as text, such as {.val {example}}.",
    i = remedy,
    i = "If they are categories, wrap the column in {.fn factor} in the formula."
  ))
}

# The levels that occur in the rows in use.
levels_in_use <- function(x, rows) {
  if (is.logical(x)) c("FALSE", "TRUE") else levels(x)[tabulate(take(x, rows), nlevels(x)) > 0]
}

# The frozen description of a predictor: its column labels, and for a factor its levels. `declared`
# and `sorted` place the levels that later data may bring.
describe_variable <- function(value, expression, name, rows, was_text) {
  if (is.name(expression) && is.double(value) && is.null(attributes(value))) {
    return(list(labels = "", degree = 1))
  }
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

# Adds the contrast matrix, by the rules of model.matrix().
with_coding <- function(variable, name) {
  levels <- variable$levels
  variable$contrasts <- variable$contrasts %||% getOption("contrasts")[[1 + variable$ordered]]
  # A lone level has no contrasts. A summary may hold one until a merge brings more.
  if (length(levels) < 2) {
    variable[c("coding", "labels")] <- list(matrix(0, length(levels), 0), character())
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
 refuse("The contrasts of {.var {name}} could not be made for its {length(levels)} levels, {some(levels)}.", parent = e)
    }
  )
  variable$labels <- colnames(variable$coding) %||% seq_len(ncol(variable$coding))
  variable
}

# A factor's coding, with a row for each of the levels that `value` declares.
coding_table <- function(variable, value, code) {
  coding <- if (code == 1) variable$coding else diag(length(variable$levels))
  coding[match(levels(value), variable$levels), , drop = FALSE]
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
