# What a term takes from the data is written into it, so that it means the same in any rows.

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
  "mad"
)
column_bases <- c("scale", "poly", "ns", "bs", "basis_rbf", "basis_kernel")

# Rewrites a variable's expression with what it took from the data written in, so that it means the
# same on new rows: `poly(x, 2)` gains its coefficients, and `I(x - mean(x))` its mean.
freeze_expression <- function(expression, value, data, env) {
  if (!is.call(expression)) {
    return(expression)
  }
  if (any(c(column_summaries, column_bases) %in% all.names(expression)[-1])) {
    for (i in seq_along(expression)[-1]) {
      if (rlang::is_call(expression[[i]])) {
        expression[[i]] <- freeze_argument(expression[[i]], data, env)
      }
    }
  }
  if (rlang::is_call(expression, "scale")) {
    expression <- match.call(base::scale, expression)
    expression[[1]] <- quote(scale)
  }
  stats::makepredictcall(value, expression)
}

freeze_argument <- function(argument, data, env) {
  if (rlang::is_call(argument, c("function", "~", "with"))) {
    argument
  } else if (rlang::is_call(argument, column_summaries)) {
    eval(argument, data, env)
  } else {
    freeze_expression(
      argument,
      if (rlang::is_call(argument, column_bases)) eval(argument, data, env),
      data,
      env
    )
  }
}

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
  "offset",
  "factor",
  "as.factor"
)

# Whether a variable's value in a row depends on other rows, as with rank() or cut(x, 3). It is
# evaluated again on a few small sets of rows, which hold the extremes.
depends_on_other_rows <- function(expression, value, inputs, env) {
  used <- all.vars(expression)
  inputs <- inputs[names(inputs) %in% used]
  if (length(inputs) == 0) {
    return(TRUE)
  }
  if (
    length(expression) <= 3 && all(all.names(expression) %in% c(names(inputs), rowwise_functions))
  ) {
    return(FALSE)
  }
  n <- NROW(value)
  ranked <- if (is.null(dim(value)) && !is.character(value)) unclass(value)
  extremes <- c(which.max(ranked), which.min(ranked))
  spread <- unique(c(extremes, round(seq(n, 1, length.out = 7))))
  for (rows in list(spread, spread[c(1, 1)], c(n, n), rep(spread[min(2, length(spread))], 2))) {
    again <- tryCatch(
      suppressWarnings(eval(expression, lapply(inputs, take, rows), env)),
      error = function(e) NULL
    )
    if (!is.null(again) && !same_values(again, take(value, rows))) {
      return(TRUE)
    }
  }
  FALSE
}

same_values <- function(a, b) {
  if (is_categorical(a) || is_categorical(b)) {
    return(identical(as.character(a), as.character(b)))
  }
  a <- as.double(a)
  b <- as.double(b)
  known <- is.finite(b)
  length(a) == length(b) && isTRUE(all(abs(a - b)[known] <= 1e-6 * max(abs(b[known]), 0)))
}
