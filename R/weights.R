# The expression of a fit's weights, as a formula to evaluate in new data. It keeps the constants
# that the expression uses, but nothing with a value for each row.
weights_formula <- function(quosure, data, size) {
  expression <- rlang::quo_get_expr(quosure)
  if (!is.language(expression)) {
    return(rlang::new_formula(NULL, quote(weights), baseenv()))
  }
  env <- rlang::quo_get_env(quosure)
  outside <- find_objects(setdiff(all.vars(expression), names(data)), NULL, env)
  constants <- names(outside)[vapply(outside, NROW, 0) != size]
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
