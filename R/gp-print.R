#' The hyperparameters of a fit
#'
#' For a linear model, `hyperparameters()` gives the posterior medians of \eqn{\sigma^2} and of each
#' estimated scale.
#'
#' For a Gaussian process it gives the kernel's parameters and the noise variances, in the data's own
#' units. `print()` and `summary()` also say which were estimated, which sit at a bound of the
#' search, and how much jitter was needed. A length scale at its upper bound marks an input that
#' hardly matters, and one at its lower bound detail that is finer than the inputs' spacing. A noise
#' variance at its lower bound marks data that are exact to double
#' precision.
#'
#' @param fit A fitted model.
#' @param x,object A fit from [bayes_gp()], or for `print()` its summary.
#' @inheritParams summary.bayes_lm
#' @return A named numeric vector. `summary()` returns a list with the data frame `hyperparameters`,
#'   the matrix `coefficients` for the trend, and `jitter`.
#' @examples
#' fit <- bayes_gp(mpg ~ wt + hp, mtcars)
#' hyperparameters(fit)
#' summary(fit)
#' @export
hyperparameters <- function(fit) {
  typical_scales(open_fit(fit))
}

#' @rdname hyperparameters
#' @export
summary.bayes_gp <- function(object, level = 0.95, ...) {
  object <- opened(object)
  check_no_dots(...)
  model <- object$posterior
  gradients <- sum(model$sites$derivative)
  header <- header_lines(
    paste0("Gaussian-process regression", if (object$prior_only) ", prior only"),
    Formula = format_formula(object),
    Kernel = format(object$kernel),
    Noise = if (isTRUE(object$known_noise)) "known for each row; sigma2 is the mean",
    Data = paste0(format_rows(object), if (gradients > 0) sprintf(", and %d gradients", gradients)),
    method_lines(object)
  )
  structure(
    list(
      header = header,
      hyperparameters = model$hyperparameters,
      coefficients = coefficient_table(object, level),
      jitter = max(model$jitter, 0)
    ),
    class = "summary.bayes_gp"
  )
}

#' @rdname hyperparameters
#' @export
print.summary.bayes_gp <- function(x, digits = 4, ...) {
  check_print_dots(...)
  cat(x$header, "", "Hyperparameters:", sep = "\n")
  table <- x$hyperparameters
  values <- format(vapply(table$value, format, "", digits = digits), justify = "right")
  cat(paste(format(rownames(table)), values, table$status, sep = "  "), sep = "\n")
  if (length(x$coefficients) > 0) {
    cat("\nTrend:\n")
    print_table(x$coefficients, digits)
  }
  invisible(x)
}

#' @rdname hyperparameters
#' @export
print.bayes_gp <- function(x, digits = 4, ...) {
  check_print_dots(...)
  shown <- summary(x)
  shown$coefficients <- NULL
  print(shown, digits = digits)
  invisible(x)
}
