#' The posterior of any function of the parameters
#'
#' Evaluates each expression once for each posterior draw. An expression can use:
#'
#' * any parameter by name, in backticks if need be, such as `` `I(x^2)` `` or `sigma2`;
#' * `Intercept`, `sigma`, and `beta`, the named vector of all the coefficients, unless a parameter
#'   has that name;
#' * with `newdata`, the vectors `f` and `y`: the regression function and a new response in its
#'   rows;
#' * the expressions before it.
#'
#' An expression may give a vector, such as the loss of each of several actions. The action to
#' choose is then the one with the least `mean` in the summary.
#'
#' @param fit A fitted model.
#' @param ... For `derived()`, named expressions. For `plot()`, arguments for [plot.default()].
#'   Otherwise it must be empty.
#' @param newdata A data frame of rows to predict, or `NULL`.
#' @param n A whole number: how many draws.
#' @param x,object A result of `derived()` or [extremum()].
#' @param probs A numeric vector of probabilities.
#' @param level A number between 0 and 1: the probability in the equal-tailed intervals.
#' @param digits A whole number: the significant digits to show.
#' @param re.form Which group effects to include, as for [predict.bayes_fit()].
#' @return An object whose element `draws` has a column for each quantity. `summary()` gives a
#'   matrix of means, standard deviations and quantiles, and `quantile()` a vector, or a matrix for
#'   several quantities.
#' @examples
#' fit <- bayes_lm(mpg ~ wt + hp, mtcars)
#' derived(fit, hp_per_ton = wt / hp)
#'
#' cars <- data.frame(wt = c(2.5, 3.5), hp = 120)
#' saving <- derived(fit, gallons = 1000 / f[2] - 1000 / f[1], newdata = cars)
#' quantile(saving, c(0.05, 0.95))
#' plot(saving)
#'
#' # Which mileage should we promise, if falling short costs four times as much as modesty?
#' promise <- c(low = 19, middle = 21, high = 23)
#' derived(fit, loss = 4 * pmax(promise - y, 0) + pmax(y - promise, 0), newdata = cars[1, ])
#' @export
derived <- function(fit, ..., newdata = NULL, n = 4000, re.form = NULL) {
  fit <- with_groups_of(open_fit(fit), re.form)
  check_count(n, "n")
  quosures <- rlang::enquos(..., .named = TRUE)
  if (length(quosures) == 0) {
    refuse("Give at least one expression, such as {.code ratio = wt / hp}.")
  }
  if (anyDuplicated(names(quosures))) {
    refuse(
      "Two expressions are named {.var {names(quosures)[anyDuplicated(names(quosures))]}}. Rename one."
    )
  }
  known <- draws_by_name(fit, newdata, n, unique(unlist(lapply(quosures, all.vars))))
  columns <- list()
  for (i in seq_along(quosures)) {
    name <- names(quosures)[i]
    known[[name]] <- values <- evaluate_draws(quosures[[i]], name, known)
    rownames(values) <- if (nrow(values) == 1) {
      name
    } else {
      paste0(name, "[", rownames(values) %||% seq_len(nrow(values)), "]")
    }
    columns[[i]] <- t(values)
  }
  structure(list(draws = do.call(cbind, columns)), class = "bayes_derived")
}

# What expressions may refer to, each as a matrix with a column for each draw.
draws_by_name <- function(fit, newdata, n, wanted) {
  seed <- new_seed()
  known <- list()
  if (is_linear(fit)) {
    draws <- parameter_draws(fit, n, seed, listed = TRUE)
    row <- function(j) t(draws[, j])
    known <- list(sigma = sqrt(row(length(fit$coefficients) + 1)))
    if ("beta" %in% wanted) {
      known$beta <- t(draws[, seq_along(fit$coefficients), drop = FALSE])
    }
    if (fit$design$intercept) {
      known$Intercept <- row(1)
    }
    symbols <- make.unique(sub("^`([^`]*)`$", "\\1", colnames(draws)))
    known[symbols[symbols %in% wanted]] <- lapply(which(symbols %in% wanted), row)
    for (name in intersect(if (!is.null(newdata)) c("f", "y"), intersect(symbols, wanted))) {
      refuse(
        "{.var {name}} is a coefficient, and with {.arg newdata} also a prediction. Rename the
        column, or write {.code beta[\"{name}\"]} for the coefficient."
      )
    }
  }
  if (!is.null(newdata)) {
    batches <- rows_to_predict(fit, newdata)
    draws <- function_draws(fit, batches, n, seed, listed = TRUE)
    known$f <- unname(draws$f)
    if ("y" %in% wanted) {
      known$y <- unname(response_draws(
        posterior_noise(fit),
        draws,
        with_prediction_weights(fit, batches, newdata, NULL)
      ))
    }
  }
  if (length(known) == 0) {
    refuse(
      "A Gaussian process is drawn through its function. Give {.arg newdata}, and write the expressions in {.var f} or
      {.var y}."
    )
  }
  known
}

# One draw at a time, so that max(), sum() and `if` mean what they say.
evaluate_draws <- function(quosure, name, known) {
  count <- ncol(known[[1]])
  known <- known[intersect(names(known), all.vars(quosure))]
  expression <- rlang::quo_squash(quosure)
  mask <- new.env(parent = rlang::quo_get_env(quosure))
  at <- function(i) {
    for (symbol in names(known)) {
      assign(symbol, known[[symbol]][, i], mask)
    }
    eval(expression, mask)
  }
  withCallingHandlers(
    {
      first <- at(1)
      values <- vapply(seq_len(count), function(i) c(at(i)) + 0, numeric(length(first)))
    },
    error = function(e) {
      refuse(
        "{.var {name}} could not be computed, as a fixed count of numbers, from the draws.",
        parent = e
      )
    }
  )
  check_that(length(first) > 0, first, name, "at least one number")
  matrix(values, ncol = count, dimnames = list(if (length(first) > 1) names(first), NULL))
}

derived_distributions <- function(x, parameter = NULL) {
  names <- colnames(x$draws)
  parameter <- parameter %||% names
  check_that(
    is.character(parameter) && all(parameter %in% names),
    parameter,
    "parameter",
    paste("among", some(names))
  )
  lapply(stats::setNames(nm = parameter), function(name) {
    if (is.null(x$ratio)) {
      sample_distribution(x$draws[, name])
    } else {
      ratio_distribution(x$ratio, x$draws)
    }
  })
}

#' @rdname derived
#' @export
quantile.bayes_derived <- function(x, probs = c(0.025, 0.5, 0.975), ...) {
  check_no_dots(...)
  check_that(
    is.numeric(probs) && length(probs) > 0 && all(probs >= 0 & probs <= 1),
    probs,
    "probs",
    "probabilities"
  )
  out <- do.call(rbind, lapply(derived_distributions(x), function(d) d$quantile(probs)))
  colnames(out) <- names(stats::quantile(0, probs))
  if (nrow(out) == 1) stats::setNames(c(out), colnames(out)) else out
}

#' @rdname derived
#' @export
summary.bayes_derived <- function(object, level = 0.95, ...) {
  check_no_dots(...)
  cbind(
    mean = colMeans(object$draws),
    sd = apply(object$draws, 2, stats::sd),
    quantile_table(object, level)
  )
}

quantile_table <- function(x, level) {
  check_level(level)
  matrix(
    quantile(x, (1 + c(0, -level, level)) / 2),
    ncol = 3,
    dimnames = list(colnames(x$draws), c("median", interval_labels(level)))
  )
}

#' @rdname derived
#' @export
print.bayes_derived <- function(x, digits = 4, ...) {
  check_print_dots(...)
  cat("From", format(nrow(x$draws), big.mark = ","), "posterior draws:\n")
  print_table(summary(x), digits)
  undefined <- colSums(is.na(x$draws))
  for (name in names(which(undefined > 0))) {
    cat(name, "is undefined in", undefined[[name]], "draws, which its quantiles leave out.\n")
  }
  invisible(x)
}

#' @rdname derived
#' @export
as.matrix.bayes_derived <- function(x, ...) {
  check_no_dots(...)
  x$draws
}

#' @rdname derived
#' @export
plot.bayes_derived <- function(x, level = 0.95, ...) {
  check_level(level)
  distributions <- utils::head(derived_distributions(x), 12)
  local_panels(length(distributions))
  invisible(Map(
    function(distribution, name) {
      draw_histogram(
        x$draws[, name],
        name,
        credible_interval(distribution, level),
        level,
        if (!is.null(x$ratio)) distribution$density,
        list(...)
      )
    },
    distributions,
    names(distributions)
  ))
}
