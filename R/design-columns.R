# The columns of a design, for some rows, as the core reads them.

as_columns <- function(rows, terms) {
  list(terms = terms, size = rows$size, rows = rows$index)
}

matrix_columns <- function(x) {
  list(terms = list(x), size = nrow(x), rows = NULL)
}

# The product of two large matrices, which R's own BLAS may be slow at.
multiply <- function(a, b) {
  cpp_multiply(matrix_columns(a), b, conjugate_runtime())
}

# The design matrix as the core reads it: for each term, its variables' values and codings, or
# just the numbers.
design_columns <- function(design, rows, intercept = design$intercept) {
  terms <- rows$values[names(design$codings)]
  plain <- cpp_is_plain(terms)
  if (!all(plain)) {
    at <- term_variables(design)
    values <- rows$values[at$name]
    terms[!plain] <- list(list())
    for (k in which(!plain[at$term])) {
      variable <- design$variables[[at$variable[k]]]
      part <- list(values[[k]], NULL)
      if (!is.null(variable$levels)) {
        value <- as_factor(values[[k]])
        part <- list(value, coding_table(variable, value, at$code[k]))
      }
      terms[[at$term[k]]] <- c(terms[[at$term[k]]], list(part))
    }
  }
  as_columns(rows, c(if (intercept) list(list()), terms))
}

# The sum of the offsets in all `size` rows, or NULL.
total_offset <- function(design, rows) {
  if (length(design$offsets) > 0) {
    Reduce(
      `+`,
      lapply(design$offsets, function(name) {
        value <- rows$values[[name]]
        check_that(is.numeric(value) && NCOL(value) == 1, value, name, "one number for each row")
        as.double(value)
      })
    )
  }
}
