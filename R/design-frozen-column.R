# The expression of a fit's weights, subset or gradients, frozen as a design's are so that it can be
# evaluated in later rows. It is named as it was written.

# `value` is its value in `data`.
freeze_column <- function(quosure, data, value) {
  expression <- rlang::quo_squash(quosure)
  if (!is.language(expression)) {
    return(named_column("weights"))
  }
  env <- if (is.environment(data)) data else rlang::quo_get_env(quosure)
  frozen <- list(expressions = stats::setNames(list(expression), deparse1(expression)))
  objects <- find_objects(all.vars(expression), data, env)
  frozen <- freeze_expressions(
    frozen,
    stats::setNames(list(value), names(frozen$expressions)),
    objects,
    data,
    env
  )
  # With no input it belongs to the rows that were fitted, as does whatever it names.
  if (length(column_inputs(frozen)) == 0) {
    frozen$env <- baseenv()
  }
  frozen
}

named_column <- function(name) {
  list(
    expressions = stats::setNames(list(as.name(name)), name),
    env = baseenv(),
    inputs = stats::setNames(NA_character_, name)
  )
}

column_inputs <- function(frozen) {
  predictor_inputs(frozen, 1)
}

has_columns <- function(frozen, columns) {
  needed <- column_inputs(frozen)
  length(needed) > 0 && all(needed %in% columns)
}

# NULL if there is no such expression, or `data` lacks its columns.
frozen_value <- function(frozen, data) {
  if (!is.null(frozen) && has_columns(frozen, names(data))) {
    check_not_dependent(frozen, names(frozen$expressions))
    inputs <- conformed_inputs(frozen, data, column_inputs(frozen))
    # The pronouns of tidy evaluation.
    inputs[c(".data", ".env")] <- list(inputs, frozen$env)
    evaluate_term(frozen$expressions[[1]], inputs, frozen$env)
  }
}

# The frozen expression if the user has written it again, so that `w / sum(w)` keeps its first sum.
repeated_column <- function(frozen, quosure, columns) {
  if (
    !is.null(frozen) &&
      names(frozen$expressions) == deparse1(rlang::quo_squash(quosure)) &&
      has_columns(frozen, columns)
  ) {
    frozen$env <- capture_environment(
      frozen$expressions,
      rlang::quo_get_env(quosure),
      column_inputs(frozen)
    )
    frozen
  }
}
