# The expression of a fit's weights, or the like, as a formula to evaluate in new data. It keeps the
# single numbers that the expression uses; anything longer belongs to the rows that were fitted.
column_formula <- function(quosure, data) {
  expression <- rlang::quo_get_expr(quosure)
  if (!is.language(expression)) {
    return(rlang::new_formula(NULL, quote(weights), baseenv()))
  }
  env <- rlang::quo_get_env(quosure)
  outside <- find_objects(setdiff(all.vars(expression), names(data)), NULL, env)
  constants <- names(outside)[vapply(outside, function(x) is.atomic(x) && length(x) == 1, NA)]
  frozen <- if (is.call(expression)) {
    freeze_argument(expression, if (is.list(data)) data, env)
  } else {
    expression
  }
  rlang::new_formula(
    NULL,
    frozen,
    capture_environment(constants, env, setdiff(all.names(expression), all.vars(expression)))
  )
}

# The weights of new rows, or NULL if the fit had none or `data` lacks their columns.
new_weights <- function(design, data) {
  if (!is.null(design$weights)) evaluate_columns(design$weights, data)
}

evaluate_columns <- function(formula, data) {
  needed <- setdiff(all.vars(formula), names(environment(formula)))
  if (length(needed) > 0 && all(needed %in% names(data))) {
    eval(formula[[2]], find_objects(needed, data, emptyenv()), environment(formula))
  }
}

check_weights <- function(weights, size) {
  weights <- plain_numbers(weights)
  ok <- (is.numeric(weights) || is.logical(weights)) && length(weights) == size
  check_that(ok, weights, "weights", paste("one number for each of the", size, "rows"))
  # The sum makes a copy, which nothing can later change in place.
  as.double(weights) + 0
}

check_weight_values <- function(rows) {
  weights <- rows$weights
  if (length(weights) > 0 && !isTRUE(min(weights) >= 0 && max(weights) < Inf)) {
    at <- which(!is.finite(weights) | weights < 0)[1]
    refuse(
      "{.arg weights} must be finite and not negative, but row {row_labels(rows)[at]} has
      {weights[at]}."
    )
  }
}
