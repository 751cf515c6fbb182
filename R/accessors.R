#' The model behind a fit
#'
#' These work as they do for [lm()].
#'
#' @param object,x A fitted model.
#' @param formula A fitted model.
#' @param newdata,data A data frame to use in place of the fit's rows, or `NULL`.
#' @param type A string: `"prior"` or `"working"`, which are the same under a normal likelihood.
#' @param ... Must be empty.
#' @return The number of rows with positive weight; the formula; its terms; the model frame; the
#'   design matrix; and the weights, or `NULL`.
#' @examples
#' fit <- bayes_lm(mpg ~ wt + factor(cyl), mtcars)
#' nobs(fit)
#' formula(fit)
#' head(model.matrix(fit))
#' @name accessors
NULL

#' @rdname accessors
#' @export
nobs.bayes_fit <- function(object, ...) {
  check_no_dots(..., .harmless = "use.fallback")
  object <- opened(object)
  n <- if (object$prior_only) 0 else object$summary$n
  if (n <= .Machine$integer.max) as.integer(n) else n
}

#' @rdname accessors
#' @export
formula.bayes_fit <- function(x, ...) {
  check_no_dots(...)
  design <- opened(x)$design
  if (has_special_terms(design)) {
    stats::as.formula(design$formula, design$env)
  } else {
    stats::formula(terms(x))
  }
}

#' @rdname accessors
#' @export
terms.bayes_fit <- function(x, ...) {
  check_no_dots(...)
  x <- opened(x)
  design <- x$design
  if (is.null(design$terms)) {
    refuse("A fit from {.fn bayes_lm_fit} has no formula. Use {.fn bayes_lm}.")
  }
  expressions <- design$expressions[names(design$expressions) != "(offset)"]
  if (has_special_terms(design)) {
    expressions <- expressions[seq_along(attr(design$terms, "variables")[-1])]
  }
  structure(design$terms, predvars = as.call(c(quote(list), unname(expressions))))
}

#' @rdname accessors
#' @export
model.frame.bayes_fit <- function(formula, newdata = data, data = NULL, ...) {
  check_no_dots(...)
  formula <- opened(formula)
  batches <- observed_rows(formula, newdata)
  frames <- lapply(batches, rows_frame)
  frame <- do.call(rbind, lapply(frames, `[`, Reduce(intersect, lapply(frames, names))))
  structure(
    droplevels(frame),
    terms = if (!is.null(formula$design$terms)) terms(formula),
    na.action = omitted_rows(batches)
  )
}

#' @rdname accessors
#' @export
model.matrix.bayes_lm <- function(object, newdata = data, data = NULL, ...) {
  check_no_dots(...)
  object <- with_groups_of(opened(object), NA)
  batches <- rows_to_predict(object, newdata)
  design <- object$design
  check_memory(2 * sum(vapply(batches, row_count, 0)) * length(design$names), "The design matrix")
  x <- join_batches(lapply(batches, function(rows) cpp_design_matrix(design_columns(design, rows))))
  dimnames(x) <- list(join_batches(lapply(batches, row_labels)), design$names)
  contrasts <- lapply(design$variables[factor_names(design)], `[[`, "contrasts")
  structure(x, assign = design$assign, contrasts = if (length(contrasts) > 0) contrasts)
}

#' @rdname accessors
#' @export
weights.bayes_fit <- function(object, type = "prior", ...) {
  check_choice(type, c("prior", "working"), "type")
  check_no_dots(...)
  object <- opened(object)
  batches <- stored_rows(object)
  weights <- batch_weights(batches)
  if (!is.null(weights)) stats::napredict(omitted_rows(batches), weights)
}
