#' Estimates along a range of shrinkage
#'
#' The ridge estimates, which minimise \eqn{RSS + \lambda \beta' P \beta}, or the lasso estimates,
#' which minimise \eqn{RSS/2 + \lambda \|\beta\|_1}, for 100 values of \eqn{\lambda}. They are the
#' posterior modes at each value, and need no sampling. The prior's `penalty` and
#' `standardize` apply, but not its own `lambda`.
#'
#' @param x A numeric matrix of predictors, a formula, a [data_summary()], or a fit from
#'   [bayes_lm()]. For the methods, a path.
#' @param y A numeric vector of responses for a matrix, or a data frame for a formula.
#' @param prior A prior with a `lambda`. The default is the fit's prior, or else [prior_ridge()].
#' @param lambda A numeric vector of positive values, or `NULL` to span the whole range over which
#'   the estimates move. As ever, values that you write refer to the columns as given,
#'   unless the prior is a fit's, or is like `prior_ridge(1, standardize = TRUE)`.
#' @param data A data frame for a formula: another name for `y`.
#' @param ... For `shrinkage_path()`, further arguments for [bayes_lm()] or [bayes_lm_fit()], such
#'   as `weights`. For `plot()`, arguments for [plot.default()].
#' @param object A path.
#' @return A list: `lambda`, in decreasing order; `coefficients`, with a row for each value, in the
#'   columns' own units; and `df`, the effective number of coefficients. The plot shows the slopes
#'   on the scale to which the penalty applies.
#' @examples
#' path <- shrinkage_path(mpg ~ ., mtcars)
#' path
#' plot(path)
#' plot(shrinkage_path(mpg ~ ., mtcars, prior_lasso()))
#' @export
shrinkage_path <- function(x, y = NULL, prior = NULL, lambda = NULL, data = y, ...) {
  if (inherits(x, "bayes_lm")) {
    if (inherits(y, "conjugate_prior")) {
      prior <- y
    } else if (!is.null(data)) {
      refuse("A fit has its data already. For other data, give {.fn shrinkage_path} the formula.")
    }
    check_no_dots(...)
    fit <- opened(x)
  } else {
    fit <- if (inherits(x, c("formula", "data_summary"))) {
      bayes_lm(x, data, no_prior(), ...)
    } else {
      bayes_lm_fit(x, y, no_prior(), ...)
    }
    fit$prior <- prior_ridge()
  }
  check_ordinary_terms(fit$design, "shrinkage_path")
  fit <- unabsorbed(fit)
  prior <- prior %||% fit$prior
  check_that(
    inherits(prior, "conjugate_prior") && "lambda" %in% names(prior),
    prior,
    "prior",
    "a prior with a lambda, such as prior_ridge()"
  )
  if (!is.null(lambda)) {
    check_that(
      is.numeric(lambda) && length(lambda) > 0 && all(lambda > 0 & lambda < Inf),
      lambda,
      "lambda",
      "positive numbers"
    )
    lambda <- sort(as.double(lambda), decreasing = TRUE)
    if (
      !inherits(x, "bayes_lm") &&
        identical(`attr<-`(prior$lambda, "is_default", NULL), hyper_half_cauchy(1))
    ) {
      prior$standardize <- FALSE
    }
  }
  resolved <- resolve_prior(prior, fit$design, fit$summary)
  path <- with_core_errors(solve_path(resolved, fit$summary, lambda))
  colnames(path$coefficients) <- fit$design$names
  structure(
    c(path, list(prior = prior, slopes = fit$design$assign > 0, norms = resolved$norms)),
    class = "shrinkage_path"
  )
}

# Stands in for a prior where only the data's summary is wanted.
no_prior <- function() {
  new_prior("no_prior")
}

solve_path <- function(prior, summary, lambda) {
  UseMethod("solve_path")
}

#' @export
solve_path.gaussian_prior <- function(prior, summary, lambda) {
  model <- cpp_ridge_model(summary, prior, NULL, conjugate_runtime())
  facts <- cpp_model_facts(model)
  bounds <- stats::setNames(cpp_eigenvalue_bounds(model), c("least", "greatest", "sum"))
  if (bounds[["greatest"]] == 0) {
    refuse("The prior shrinks no column that varies, so there is no path.")
  }
  shrunk_df <- function(lambda) cpp_ridge_df(model, lambda, conjugate_runtime())
  if (is.null(lambda)) {
    trial <- exp(seq(log(bounds[["least"]] / 200), log(100 * bounds[["sum"]]), by = 0.25))
    lambda <- log_sequence(
      100 * bounds[["sum"]],
      max(trial[1], trial[shrunk_df(trial) > 0.998 * facts$rank])
    )
  }
  coefficients <- cpp_ridge_path(model, lambda, conjugate_runtime())
  coefficients[, facts$aliased] <- NA
  list(
    lambda = lambda,
    coefficients = coefficients,
    df = shrunk_df(lambda) + sum(prior$penalty == 0) - length(facts$aliased)
  )
}

log_sequence <- function(from, to) {
  exp(seq(log(from), log(to), length.out = 100))
}

#' @rdname shrinkage_path
#' @export
coef.shrinkage_path <- function(object, ...) {
  check_no_dots(...)
  object$coefficients
}

#' @export
print.shrinkage_path <- function(x, digits = 3, ...) {
  check_print_dots(...)
  cat("Path of ", class(x$prior)[1], "() over ", length(x$lambda), " values of lambda", sep = "")
  cat(if (!is.null(x$norms)) ", on standardised columns", "\n\n", sep = "")
  rows <- unique(round(seq(1, length(x$lambda), length.out = 6)))
  shown <- seq_len(min(ncol(x$coefficients), 4))
  table <- cbind(lambda = x$lambda, df = x$df, x$coefficients[, shown, drop = FALSE])[
    rows,
    ,
    drop = FALSE
  ]
  rownames(table) <- rows
  print_table(table, digits)
  cat("\ncoef() gives all", ncol(x$coefficients), "coefficients at every value.\n")
  invisible(x)
}

#' @rdname shrinkage_path
#' @export
plot.shrinkage_path <- function(x, ...) {
  draw_path(x, NULL, list(...))
}
