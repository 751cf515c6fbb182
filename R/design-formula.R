# A formula as the package reads it:
#   expressions  a named list with the expression of each variable, the response first
#   offsets      the names of the offset variables
#   codings      for each term, its variables' codes from terms(): 1 contrasts, 2 indicators
parse_formula <- function(formula, data, offset = NULL) {
  if (is.character(formula) && length(formula) == 1 && grepl("~", formula, fixed = TRUE)) {
    formula <- structure(
      stats::as.formula(c(formula), env = globalenv()),
      own_codings = attr(formula, "own_codings")
    )
  }
  ok <- inherits(formula, "formula") && length(formula) == 3
  check_that(ok, formula, "formula", "a formula with a response, such as y ~ x")
  design <- (if (any(all.names(formula[[3]]) %in% special_names)) {
    parse_special_formula(formula, data)
  }) %||%
    (if (length(data) > 300 && is.list(data)) parse_wide_formula(formula, names(data))) %||%
    parse_terms(stats::terms(formula, data = data))
  if (!is.null(offset)) {
    design$expressions[["(offset)"]] <- offset
    design$offsets <- c(design$offsets, "(offset)")
  }
  # bayes_average() marks its formula so.
  if (isTRUE(attr(formula, "own_codings"))) {
    design <- with_own_codings(design)
    attr(design$terms, "own_codings") <- NULL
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

# Labels that are equal for terms that differ only in the order of their variables.
term_keys <- function(labels) {
  vapply(strsplit(labels, ":", fixed = TRUE), function(x) paste(sort(x), collapse = ":"), "")
}
