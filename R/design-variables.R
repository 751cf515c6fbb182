is_categorical <- function(x) {
  is.character(x) || is.logical(x) || is.object(x) && is.factor(x)
}

# Rows of a vector, matrix or data frame; NULL stands for all of them.
take <- function(x, rows) {
  if (is.null(rows)) {
    x
  } else if (length(dim(x)) < 2) {
    x[rows]
  } else {
    x[rows, , drop = FALSE]
  }
}

# A column whose storage can be read in place. tapply() and table() give vectors with one dimension,
# which rows cannot be taken from, and integer64 keeps its bits in a double.
plain_column <- function(x) {
  if (length(dim(x)) == 1) {
    x <- structure(x, dim = NULL, class = setdiff(oldClass(x), "table"))
  }
  if (inherits(x, "integer64")) {
    suppressWarnings(bit64::as.double.integer64(x))
  } else if (inherits(x, "POSIXlt")) {
    as.POSIXct(x)
  } else {
    x
  }
}

# The same for values that the core will read. A class means what its own methods say, as when
# haven's is.na() knows that 99 is missing.
plain_values <- function(x) {
  x <- plain_column(x)
  transparent <- c("AsIs", "factor", "ordered", "Date", "POSIXct", "POSIXt", "difftime", "ts")
  if (!is.atomic(x) || !is.null(dim(x)) || all(oldClass(x) %in% transparent) || is.factor(x)) {
    return(x)
  }
  stored <- as.vector(unclass(x))
  meant <- tryCatch(if (is.numeric(stored)) as.double(x) else stored, error = function(e) stored)
  meant <- replace(as.vector(unclass(meant)), which(is.na(x)), NA)
  if (identical(meant, as.vector(stored, typeof(meant)))) x else stats::setNames(meant, names(x))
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
    expression <- expressions[[i]]
    sorted <- name %in% text || sorts_its_levels(expression, design)
    out[[i]] <- describe_variable(values[[i]], expression, name, rows, sorted)
  }
  out
}

# Whether an expression makes a factor whose levels are its values in order.
sorts_its_levels <- function(expression, design) {
  if (!rlang::is_call(expression, c("factor", "as.factor", "ordered", "as.ordered"))) {
    return(FALSE)
  }
  given <- as.list(expression)[-1]
  given <- given[rlang::names2(given) != "ordered"]
  length(given) == 1 &&
    !(is.name(given[[1]]) && is.factor(design$prototypes[[all.vars(expression)]]))
}

# The frozen description of a predictor: its column labels, and for a factor its levels. `declared`
# and `sorted` place the levels that later data may bring.
describe_variable <- function(value, expression, name, rows, sorted) {
  if (!is_categorical(value)) {
    width <- NCOL(value)
    power <- if (rlang::is_call(expression, "I") && rlang::is_call(expression[[2]], "^")) {
      expression[[2]][[3]]
    }
    degree <- if (inherits(value, "poly")) {
      attr(value, "degree")
    } else if (rlang::is_call(expression, c("poly", "polym")) && !is.null(colnames(value))) {
      vapply(strsplit(colnames(value), ".", fixed = TRUE), function(x) sum(as.double(x)), 0)
    } else if (is_number(power) && power > 0) {
      power
    } else {
      1
    }
    variable <- list(
      labels = if (width == 1) "" else colnames(value) %||% seq_len(width),
      degree = rep_len(degree, width)
    )
    variable$shares_scale <- if (identical(attr(value, "name"), "basis_kernel")) TRUE
    return(variable)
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
    sorted = sorted,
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
  if (is.character(rule) && !exists(rule[1], asNamespace("stats"), inherits = FALSE)) {
    variable$rule <- variable$rule %||% copy_object(get0(rule[1], globalenv(), "function"))
  }
  variable$coding <- tryCatch(
    {
      if (!is.null(variable$rule)) {
        rule <- as.matrix(variable$rule(levels, contrasts = TRUE))
      }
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

# Whether a predictor is logical, and so has both its levels whatever the rows.
is_flag <- function(variable) {
  !is.null(variable$levels) && is.null(variable$declared)
}
