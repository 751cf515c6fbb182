#' Where a fitted curve peaks or bottoms out
#'
#' The posterior of the point at which the regression function is greatest, or least, along one
#' predictor. Each posterior draw of the curve is searched over `range`, whatever its basis.
#'
#' If the curve is a quadratic and no `range` is given, the result is its turning point,
#' \eqn{-\beta_1 / (2\beta_2)}, wherever that lies. This is a maximum only where \eqn{\beta_2 < 0},
#' so the probability of that is reported too. A ratio like this has no mean. For an exact fit, its
#' density and quantiles come from the change of variables, with no Monte Carlo error.
#'
#' @param fit A fitted model.
#' @param along A string: the predictor. By default, the first numeric one.
#' @param type A string: `"max"` or `"min"`.
#' @param range A numeric vector with the two ends of the search. By default, the range of the data.
#' @param at A named list of values for other predictors. By default, they are at their means or
#'   commonest levels.
#' @param n A whole number: how many draws.
#' @param newdata A data frame to take the range and typical values from, in place of the fit's
#'   rows. A fit that holds no rows needs either this, or `range` and every other predictor in `at`.
#' @return A result as from [derived()], with `quantile()`, `summary()`, `plot()` and
#'   [probability()]. Its elements include `draws` of the point, the curve's `height` there, and
#'   `at_edge`, the share of draws at an end of the range. A quadratic adds `probability_maximum`
#'   and the function `density`.
#' @examples
#' fit <- bayes_lm(Ozone ~ Temp + I(Temp^2), airquality)
#' trough <- extremum(fit, "Temp", "min")
#' trough
#' plot(trough)
#'
#' summer <- transform(airquality, day = seq_along(Temp))
#' extremum(bayes_lm(Temp ~ splines::ns(day, 4), summer), "day")
#' @export
extremum <- function(
  fit,
  along = NULL,
  type = c("max", "min"),
  range = NULL,
  at = NULL,
  n = 4000,
  newdata = NULL
) {
  fit <- with_groups_of(open_fit(fit), NA)
  check_count(n, "n")
  type <- check_choice(type, c("max", "min"), "type")
  slice <- new_slice(fit, along, NULL, range, at, newdata, points = 401)
  check_that(!slice$discrete, slice$along, "along", "a numeric predictor")
  x <- as.double(slice$grid[[slice$along]])
  batches <- rows_to_predict(fit, slice$grid)
  curves <- function_draws(fit, batches, n, new_seed(), listed = TRUE)$f
  if (anyNA(curves)) {
    refuse("The curve is undefined in part of the range. Narrow {.arg range}.")
  }
  quadratic <- quadratic_terms(fit, batches[[1]])
  out <- if (!is.null(quadratic) && is.null(range)) {
    turning_point(fit, x, curves, quadratic)
  } else {
    search_curves(x, curves, if (type == "max") 1 else -1)
  }
  if (!is.null(quadratic)) {
    out$probability_maximum <- marginal_probability(
      combination_marginals(fit, matrix_columns(quadratic[2, , drop = FALSE])),
      0,
      TRUE
    )
  }
  out$draws <- matrix(out$draws, dimnames = list(NULL, slice$along))
  structure(
    c(out, list(type = type, range = x[c(1, length(x))], note = held_note(slice))),
    class = c("bayes_extremum", "bayes_derived")
  )
}

# The best grid point of each curve, refined by the parabola through it and its neighbours.
search_curves <- function(x, curves, sign) {
  best <- max.col(sign * t(curves), ties.method = "first")
  middle <- pmin(pmax(best, 2), length(x) - 1)
  near <- function(step) curves[cbind(middle + step, seq_along(best))]
  slope <- (near(1) - near(-1)) / 2
  bend <- near(1) - 2 * near(0) + near(-1)
  shift <- ifelse(sign * bend < 0, pmin(pmax(-slope / bend, -1), 1), best - middle)
  list(
    draws = x[middle] + shift * (x[2] - x[1]),
    height = near(0) + shift * (slope + shift * bend / 2),
    at_edge = mean((middle + shift) %in% c(1, length(x)))
  )
}

# With u running from -1 to 1 along the slice, the combinations of coefficients that multiply u and
# u^2; or NULL if the curve is not a quadratic.
quadratic_terms <- function(fit, rows) {
  if (
    !is_linear(fit) ||
      length(fit$design$smooths) > 0 ||
      length(unique(total_offset(fit$design, rows))) > 1
  ) {
    return(NULL)
  }
  design <- cpp_design_matrix(design_columns(fit$design, rows))
  u <- seq(-1, 1, length.out = nrow(design))
  terms <- three_point_quadratic(design)
  reach <- rep(apply(abs(design), 2, max), each = nrow(design))
  if (
    all(abs(cbind(1, u, u^2) %*% terms - design) <= 1e-11 * reach) &&
      any(abs(u^2 %o% terms[3, ]) > 1e-11 * reach)
  ) {
    terms[2:3, , drop = FALSE]
  }
}

# The constant, linear and quadratic terms in u of each column, from its ends and its middle.
three_point_quadratic <- function(values) {
  matrix(c(0, -0.5, 0.5, 1, 0, -1, 0, 0.5, 0.5), 3) %*%
    values[c(1, (nrow(values) + 1) / 2, nrow(values)), , drop = FALSE]
}

turning_point <- function(fit, x, curves, quadratic) {
  terms <- three_point_quadratic(curves)
  u <- -terms[2, ] / (2 * terms[3, ])
  axis <- list(centre = mean(range(x)), half = diff(range(x)) / 2)
  out <- list(draws = axis$centre + axis$half * u, height = terms[1, ] + u * terms[2, ] / 2)
  pair <- pair_components(fit, quadratic * c(-1, 2))
  if (!is.null(pair$scale) && all(pair$scale > 0)) {
    out$ratio <- c(pair, axis)
    out$density <- ratio_density(out$ratio)
  }
  out
}

#' @export
summary.bayes_extremum <- function(object, level = 0.95, ...) {
  check_no_dots(...)
  cbind(quantile_table(object, level), "P(maximum)" = object$probability_maximum)
}

#' @export
print.bayes_extremum <- function(x, digits = 4, ...) {
  check_print_dots(...)
  kind <- paste0(x$type, "imum")
  ends <- format(x$range, digits = digits, trim = TRUE)
  cat(
    if (is.null(x$at_edge)) {
      "Turning point of the quadratic"
    } else {
      paste("The", kind, "between", ends[1], "and", ends[2])
    }
  )
  cat(if (!is.null(x$note)) paste0(", ", x$note), ":\n", sep = "")
  print_table(quantile_table(x, 0.95), digits)
  if (is.null(x$at_edge)) {
    chance <- if (x$type == "max") x$probability_maximum else 1 - x$probability_maximum
    cat("\nIt is a ", kind, " with probability ", format(chance, digits = digits), ".\n", sep = "")
  } else if (x$at_edge > 0) {
    cat(
      "\nIt lies at an end of the range with probability ",
      format(x$at_edge, digits = digits),
      ".\n",
      sep = ""
    )
  }
  invisible(x)
}
