# A formula as the package reads it:
#   expressions  a named list with the expression of each variable, the response first
#   offsets      the names of the offset variables
#   codings      for each term, its variables' codes as in terms(): 1 for contrasts, 2 for
#   indicators
parse_formula <- function(formula, data, offset = NULL) {
  if (is.character(formula) && length(formula) == 1 && grepl("~", formula, fixed = TRUE)) {
    formula <- stats::as.formula(formula, env = globalenv())
  }
  ok <- inherits(formula, "formula") && length(formula) == 3
  check_that(ok, formula, "formula", "a formula with a response, such as y ~ x")
  design <- if (length(data) > 300 && is.list(data)) parse_wide_formula(formula, names(data))
  if (is.null(design)) {
    design <- parse_terms(stats::terms(formula, data = data))
  }
  if (!is.null(offset)) {
    design$expressions[["(offset)"]] <- offset
    design$offsets <- c(design$offsets, "(offset)")
  }
  design$env <- environment(formula) %||% globalenv()
  design
}

parse_terms <- function(terms) {
  expressions <- as.vector(attr(terms, "variables"), "list")[-1]
  factors <- attr(terms, "factors")
  labels <- dimnames(factors)
  names(expressions) <- labels[[1]] %||% vapply(expressions, deparse1, "", backtick = TRUE)
  codings <- vector("list", length(labels[[2]]))
  for (j in seq_along(codings)) {
    codes <- factors[, j]
    if (codes[1] > 0) {
      refuse(
        "The response {.var {names(expressions)[1]}} is on both sides of the formula. Remove it
        from the right."
      )
    }
    codings[[j]] <- codes[codes > 0]
  }
  names(codings) <- labels[[2]]
  list(
    terms = terms,
    expressions = expressions,
    offsets = names(expressions)[attr(terms, "offset")],
    codings = codings,
    intercept = attr(terms, "intercept") == 1
  )
}

# terms() makes a table of variables by terms, which for thousands of columns would outweigh the
# data. So a dot that stands alone, less any columns, is expanded here. Any other formula gives
# NULL.
parse_wide_formula <- function(formula, columns) {
  design <- parse_terms(stats::terms(formula, allowDotAsName = TRUE))
  if (
    !identical(names(design$codings), ".") || length(design$offsets) > 0 || anyDuplicated(columns)
  ) {
    return(NULL)
  }
  design$expressions[["."]] <- NULL
  removed <- symbol_names(design$expressions[-1])
  columns <- setdiff(columns, c(all.vars(formula[[2]]), removed))
  symbols <- lapply(columns, as.name)
  odd <- columns != make.names(columns)
  names(symbols) <- replace(columns, odd, vapply(symbols[odd], deparse1, "", backtick = TRUE))
  design$expressions <- c(design$expressions, symbols)
  design$codings <- lapply(stats::setNames(nm = names(symbols)), function(name) `names<-`(1L, name))
  design
}

# An environment with only the constants and functions that `names` refer to, so that a fit neither
# drags its caller's objects along nor changes when they do.
capture_environment <- function(names, env, functions = character(), seen = character()) {
  kept <- new.env(hash = FALSE, parent = topenv(env))
  for (name in names) {
    if (exists(name, env)) kept[[name]] <- get(name, env)
  }
  for (name in setdiff(functions, seen)) {
    found <- get0(name, env, mode = "function")
    ours <- !is.null(found) && identical(environment(found), environment(capture_environment))
    if (!is.null(found) && !ours && !identical(found, get0(name, asNamespace("stats")))) {
      kept[[name]] <- detach_function(found, c(seen, name))
    }
  }
  kept
}

detach_function <- function(f, seen) {
  home <- environment(f)
  if (is.null(home) || isNamespace(home)) {
    return(f)
  }
  code <- as.call(c(quote(list), formals(f), body(f)))
  free <- setdiff(all.vars(code), c(names(formals(f)), assigned_names(code), "..."))
  environment(f) <- capture_environment(free, home, setdiff(all.names(code), all.vars(code)), seen)
  environment(f)[[seen[length(seen)]]] <- f
  utils::removeSource(f)
}

assigned_names <- function(code) {
  if (!is.call(code)) {
    return(character())
  }
  own <- if (
    rlang::is_call(code, c("<-", "=")) &&
      is.name(code[[2]]) &&
      !as.character(code[[2]]) %in% all.vars(code[[3]])
  ) {
    as.character(code[[2]])
  }
  c(own, unlist(lapply(as.list(code)[-1], assigned_names)))
}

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
