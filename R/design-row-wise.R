# Finds out what an expression depends on, by evaluating it on a few altered rows.

# Functions whose value in one row depends on that row alone, once frozen.
rowwise_functions <- c(
  "(",
  "I",
  "+",
  "-",
  "*",
  "/",
  "^",
  "%%",
  "%/%",
  "<",
  ">",
  "<=",
  ">=",
  "==",
  "!=",
  "&",
  "|",
  "!",
  "abs",
  "sqrt",
  "exp",
  "log",
  "log2",
  "log10",
  "log1p",
  "sin",
  "cos",
  "offset"
)

# Whether an expression only turns one column into labels.
is_relabelling <- function(expression) {
  rlang::is_call(expression, c("factor", "as.factor"), n = 1) && is.name(expression[[2]])
}

# Whether an expression is seen at a glance to depend on no other row.
is_row_wise <- function(expression, inputs) {
  length(inputs) > 0 &&
    (is_relabelling(expression) || all(all.names(expression) %in% c(inputs, rowwise_functions)))
}

# NULL if the expression fails.
try_term <- function(expression, inputs, env) {
  tryCatch(suppressWarnings(evaluate_term(expression, inputs, env)), error = function(e) NULL)
}

# Whether a variable's value in a row depends on other rows, as with rank() or cut(x, 3). It is
# evaluated again on a few small sets of rows, which hold the extremes, and between made-up rows.
depends_on_other_rows <- function(expression, value, inputs, env) {
  inputs <- inputs[names(inputs) %in% all.vars(expression)]
  if (length(inputs) == 0) {
    return(TRUE)
  }
  if (is_row_wise(expression, names(inputs))) {
    return(FALSE)
  }
  n <- NROW(value)
  spread <- telling_rows(value, inputs)
  differs <- function(rows, moved = character(), step = 0) {
    trial <- lapply(inputs, take, if (step == 0) rows else c(rows[1], rows, rows[length(rows)]))
    trial[moved] <- lapply(trial[moved], move_ends, step)
    again <- try_term(expression, trial, env)
    if (is.list(again)) {
      again <- do.call(cbind, again)
    }
    !is.null(again) &&
      (NROW(again) != length(rows) + 2 * abs(step) ||
        !same_values(take(again, seq_along(rows) + abs(step)), take(value, rows)))
  }
  alone <- lapply(unique(c(utils::head(spread, 2), n, missing_rows(inputs))), rep, 2)
  for (rows in c(list(spread), alone)) {
    if (differs(rows)) {
      return(TRUE)
    }
  }
  for (moved in unique(c(list(names(inputs)), as.list(utils::head(names(inputs), 5))))) {
    if (differs(spread, moved, 1) || differs(spread, moved, -1)) {
      return(TRUE)
    }
  }
  FALSE
}

# The rows of a variable's extremes and of its missing inputs, and a few from end to end.
telling_rows <- function(value, inputs) {
  ranked <- if (is.atomic(value) && is.null(dim(value)) && !is.character(value)) unclass(value)
  evenly <- round(seq(NROW(value), 1, length.out = 7))
  unique(c(which.max(ranked), which.min(ranked), evenly, missing_rows(inputs)))
}

# The first row in which each input is missing.
missing_rows <- function(inputs) {
  gappy <- Filter(function(x) is.atomic(x) && is.null(dim(x)) && anyNA(x), inputs)
  vapply(gappy, function(x) which.max(is.na(x)), 0, USE.NAMES = FALSE)
}

# Gives the first and last rows of a column a value above all its others, or below them.
move_ends <- function(x, step) {
  if (!is.atomic(x) || !is.null(dim(x)) || all(is.na(x))) {
    return(x)
  }
  ends <- c(1, length(x))
  if (is.factor(x)) {
    replace(x, ends, levels(x)[if (step > 0) nlevels(x) else 1])
  } else if (is.character(x) || is.logical(x)) {
    replace(
      x,
      ends,
      if (is.logical(x)) {
        step > 0
      } else if (step > 0) {
        "zzzz"
      } else {
        "!"
      }
    )
  } else {
    edge <- step * max(step * as.double(unclass(x)), na.rm = TRUE)
    beyond <- if (step < 0 && edge > 0) edge / 2 else edge + step * (abs(edge) + 1)
    beyond <- suppressWarnings(as.vector(beyond, typeof(x)))
    `attributes<-`(replace(unclass(x), ends, beyond), attributes(x))
  }
}

# Whether any expression uses the order of a factor's levels, as as.numeric() and `<` do.
uses_level_order <- function(name, expressions, inputs, env) {
  expressions <- Filter(function(x) name %in% all.vars(x) && !is_relabelling(x), expressions)
  x <- inputs[[name]]
  if (length(expressions) == 0 || nlevels(x) == 0) {
    return(FALSE)
  }
  inputs <- inputs[names(inputs) %in% names_in(expressions)]
  complete <- which(do.call(stats::complete.cases, unname(Filter(is.atomic, inputs))))
  codes <- rep_len(seq_len(nlevels(x)), max(nlevels(x), 24))
  inputs <- lapply(inputs, take, rep_len(c(complete, 1), length(codes)))
  recoded <- function(codes, levels) {
    replace(inputs, name, list(structure(codes, levels = levels, class = class(x))))
  }
  straight <- recoded(codes, levels(x))
  reversed <- recoded(nlevels(x) + 3L - codes, c("(new 1)", "(new 2)", rev(levels(x))))
  any(vapply(
    expressions,
    function(expression) {
      value <- try_term(expression, straight, env)
      !is.null(value) && !same_values(try_term(expression, reversed, env), value)
    },
    NA
  ))
}

same_values <- function(a, b) {
  if (is_categorical(a) || is_categorical(b)) {
    return(identical(as.character(a), as.character(b)))
  }
  a <- as.double(unclass(a))
  b <- as.double(unclass(b))
  known <- is.finite(b)
  length(a) == length(b) && isTRUE(all(abs(a - b)[known] <= 1e-6 * max(abs(b[known]), 0)))
}
