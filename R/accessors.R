#' The model behind a fit
#'
#' These work as they do for [lm()].
#'
#' @param object,x A fitted model.
#' @param formula For `update()`, a formula of changes, as for [update.formula()]. For
#'   `model.frame()`, a fitted model.
#' @param newdata A data frame to use in place of the fit's rows, or `NULL`.
#' @param evaluate `TRUE` to fit the updated model, or `FALSE` to return its call.
#' @param ... For `update()`, arguments to change. Otherwise unused, since other packages pass
#'   their own arguments to these generics.
#' @return The number of rows with positive weight; the formula; its terms; the model frame; the
#'   design matrix; the weights, or `NULL`; and a new fit.
#' @examples
#' fit <- bayes_lm(mpg ~ wt + factor(cyl), mtcars)
#' nobs(fit)
#' formula(fit)
#' head(model.matrix(fit))
#' update(fit, . ~ . + hp, prior = prior_ridge())
#' @name accessors
NULL

#' @rdname accessors
#' @export
nobs.bayes_fit <- function(object, ...) {
  n <- if (object$prior_only) 0 else object$summary$n
  if (n <= .Machine$integer.max) as.integer(n) else n
}

#' @rdname accessors
#' @export
formula.bayes_fit <- function(x, ...) {
  stats::formula(terms(x))
}

#' @rdname accessors
#' @export
terms.bayes_fit <- function(x, ...) {
  design <- x$design
  if (is.null(design$terms)) {
    refuse("A fit from {.fn bayes_lm_fit} has no formula. Use {.fn bayes_lm}.")
  }
  expressions <- design$expressions[names(design$expressions) != "(offset)"]
  structure(design$terms, predvars = as.call(c(quote(list), unname(expressions))))
}

#' @rdname accessors
#' @export
model.frame.bayes_fit <- function(formula, newdata = NULL, ...) {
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
model.matrix.bayes_lm <- function(object, newdata = NULL, ...) {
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
weights.bayes_fit <- function(object, ...) {
  batches <- stored_rows(object)
  weights <- batch_weights(batches)
  if (!is.null(weights)) stats::napredict(omitted_rows(batches), weights)
}

#' @rdname accessors
#' @export
update.bayes_fit <- function(object, formula, ..., evaluate = TRUE) {
  if (isTRUE(object$continued)) {
    refuse(
      "{.fn update} repeats the first call, which would lose the rows from {.fn add_data}. Fit all
      the rows afresh."
    )
  }
  call <- object$call
  changes <- match.call(expand.dots = FALSE)$...
  for (name in rlang::names2(changes)) {
    if (name == "") {
      refuse("Name each argument that {.fn update} should change.")
    }
    call[name] <- changes[name]
  }
  from_summary <- is.null(call$data) && !is.null(object$dropped) || inherits(object, "bayes_mean")
  if (from_summary && (!missing(formula) || "data" %in% names(changes))) {
    refuse("This fit was not made from a formula and data, so only its other arguments can change.")
  }
  if (!is.null(object$design$terms) && !from_summary) {
    # The fit keeps only the constants of its formula, so other variables come from the caller.
    call$formula <- if (missing(formula)) {
      stats::formula(object)
    } else {
      stats::update.formula(stats::formula(object), formula)
    }
    environment(call$formula) <- list2env(
      as.list(object$design$env, all.names = TRUE),
      parent = parent.frame()
    )
  }
  if (evaluate) eval(call, parent.frame()) else call
}
