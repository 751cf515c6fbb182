# Gradients, as a Gaussian process observes and predicts them.

check_gradient_names <- function(fit, names, arg) {
  frame <- input_frame(fit, thin_rows(fit$rows[1], 1))
  allowed <- setdiff(
    intersect(names(fit$design$spans), plain_inputs(frame)),
    discrete_inputs(fit$design, frame)
  )
  check_that(
    is.character(names) && all(names %in% allowed),
    names,
    arg,
    paste0("for numeric variables of the formula (", some(allowed), ")")
  )
  check_differentiable(fit$kernel)
}

check_gradient_request <- function(fit, gradient, interval) {
  if (!inherits(fit, "bayes_gp")) {
    refuse("{.arg gradient} needs a fit from {.fn bayes_gp}.")
  }
  check_that(length(gradient) == 1, gradient, "gradient", "the name of one variable")
  check_gradient_names(fit, gradient, "gradient")
  if (interval == "prediction") {
    refuse('A gradient has a band for the function only. Use {.code interval = "credible"}.')
  }
}

# The derivative of f(rows) in one data column, by extrapolated central differences. This carries a
# gradient through terms such as I(1 / r), and is exact for the column itself.
differentiate <- function(fit, rows, name, f) {
  frame <- input_frame(fit, list(rows))
  x <- frame[[name]]
  span <- fit$design$spans[[name]]
  if (span == 0) {
    span <- max(abs(x), 1, na.rm = TRUE)
  }
  step <- pmax(2e-4 * pmin(span, pmax(abs(x), 1e-2 * span)), 1e-12 * abs(x))
  slope <- function(step) {
    at <- function(values) f(read_new_rows(fit$design, replace(frame, name, list(values))))
    (at(x + step) - at(x - step)) / ((x + step) - (x - step))
  }
  fine <- slope(step)
  fine + (fine - slope(2 * step)) / 3
}

# The observed gradients in the rows in use.
gradient_values <- function(fit, gradients, rows) {
  if (is.null(gradients)) {
    return(list())
  }
  if (is.matrix(gradients)) {
    gradients <- as.data.frame(gradients)
  }
  ok <- is.list(gradients) &&
    rlang::is_dictionaryish(gradients) &&
    all(lengths(gradients) == rows$size) &&
    all(vapply(gradients, function(x) is.numeric(x) || all(is.na(x)), NA))
  check_that(
    ok,
    gradients,
    "gradients",
    "a named list with a number for each row, such as list(x = -force_x)"
  )
  check_gradient_names(fit, names(gradients), "gradients")
  lapply(gradients, function(x) take(as.double(plain_values(x)), rows$index))
}

# For each variable, the frozen expression that gives all the gradients in new data.
gradient_columns <- function(quosure, values, data) {
  if (length(values) > 0) {
    values <- as.data.frame(values, optional = TRUE)
    column <- freeze_column(quosure, data, as.matrix(values))
    lapply(values, function(x) column)
  }
}

# Refuses derivatives of a process that has none.
check_differentiable <- function(kernel) {
  for (leaf in kernel$leaves) {
    if (inherits(leaf, "kernel_function") || identical(leaf[["nu"]], 0.5)) {
      refuse(
        "Gradients need a differentiable kernel, which {.code {format(leaf)}} is not known to be.
        Use {.fn kernel_se} or {.fn kernel_matern}."
      )
    }
  }
}
