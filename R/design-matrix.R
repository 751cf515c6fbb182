# The design of a plain matrix: one variable, `x`, whose columns name the coefficients.
matrix_design <- function(x, intercept) {
  labels <- colnames(x)
  names <- labels %||% character(ncol(x))
  blank <- which(is.na(names) | !nzchar(names))
  names[blank] <- sprintf("x%d", blank)
  list(
    terms = NULL,
    expressions = list(y = quote(y), x = quote(x)),
    offsets = character(),
    codings = list(x = c(x = 1L)),
    intercept = intercept,
    env = baseenv(),
    inputs = c(y = "numeric", x = "numeric"),
    named = !is.null(labels),
    variables = list(x = list(labels = names, degree = rep(1, ncol(x)))),
    assign = c(if (intercept) 0L, seq_len(ncol(x))),
    names = unique_names(
      c(if (intercept) "(Intercept)", names),
      c(if (intercept) TRUE, !seq_along(names) %in% blank)
    )
  )
}

is_sparse <- function(x) {
  isS4(x) && inherits(x, "sparseMatrix")
}

# Beyond an eighth full, a matrix is quicker to work with as a dense one, and little larger.
is_mostly_zero <- function(x) {
  is_sparse(x) && length(x@x) <= prod(dim(x)) / 8
}

# Predictors for a matrix fit, which may stay sparse.
as_predictors <- function(x, arg) {
  if (!is_sparse(x)) {
    return(as_numeric_matrix(x, arg))
  }
  x <- Reduce(methods::as, c("CsparseMatrix", "generalMatrix", "dMatrix"), x)
  methods::validObject(x)
  x
}

as_numeric_matrix <- function(x, arg) {
  if (isS4(x) && inherits(x, "Matrix")) {
    x <- as.matrix(x)
  }
  if (is.data.frame(x)) {
    for (name in names(x)[
      !vapply(x, function(column) is.numeric(column) || is.logical(column), NA)
    ]) {
      refuse(
        "Column {.var {name}} of {.arg {arg}} is not numeric. Convert it, or use {.fn bayes_lm} and
        a formula."
      )
    }
    x <- as.matrix(list2DF(lapply(x, plain_values)))
  }
  check_that((is.numeric(x) || is.logical(x)) && length(dim(x)) <= 2, x, arg, "a numeric matrix")
  if (is.matrix(x)) x else as.matrix(plain_values(x))
}
