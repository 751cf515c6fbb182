#' Plot a fit
#'
#' Each plot is in base graphics, and returns the numbers that it drew, invisibly.
#'
#' @section Types:
#' The arguments that each type takes follow its name.
#'
#' * `"fit"` (`along`, `by`, `level`, `range`, `at`): the posterior mean along a predictor, with a
#'   band for the regression function \eqn{f} and a wider one for a new \eqn{y} of median weight.
#'   `by` draws a curve for each group. Other predictors are held at their means or commonest
#'   levels, or at the values in the list `at`, and the points are adjusted to match.
#' * `"curves"` (`along`, `n`, `range`, `at`): `n` random functions from the prior and from the
#'   posterior. A flat intercept is drawn at its estimate, and a flat prior has no curves.
#' * `"map"` (`along`, `at`): the posterior mean and standard deviation of \eqn{f} over the two
#'   predictors in `along`.
#' * `"marginals"` (`parameters`, `level`): posterior densities, with intervals and priors. By
#'   default, nine panels: the first coefficients, and the scale parameters.
#' * `"coefficients"` (`parameters`, `level`): the means and intervals of the slopes. Beyond 40,
#'   only the clearest are named.
#' * `"groups"` (`group`, `level`): the effects of a grouping factor's levels, ranked.
#' * `"smooths"` (`terms`, `level`): each smooth with its band, or the contours of a surface.
#' * `"lambda"` (`level`): the posterior of the shrinkage parameter against its prior.
#' * `"path"` (`level`): the [shrinkage_path()], with the fit's \eqn{\lambda} marked.
#' * `"contour"` (`parameters`): the prior, likelihood and posterior of two coefficients, with the
#'   others integrated out, as regions of 50% and 95% probability.
#' * `"trace"` (`parameters`): the chains of a sampled fit. By default, the scale parameters and the
#'   coefficients that mixed worst.
#' * `"inclusion"`: for [bayes_average()], and its default, each term's probability beside the terms
#'   of the best models.
#' * `"residuals"`: standardised residuals against fitted values and against normal quantiles.
#' * `"predictive"` (`n`): the density of the response among those of `n` simulated data sets.
#'
#' A Gaussian process has `"fit"`, `"curves"`, `"map"` (its default for several inputs),
#' `"residuals"` and `"predictive"`. Where \eqn{\sigma^2} has its default prior, which is improper,
#' a prior is drawn given its estimate. Types that show data take `newdata`, to show other rows, and
#' draw at most 5,000 points.
#'
#' @param x A fitted model.
#' @param type A string from the list below. The default is `"fit"`, or `"coefficients"` if there is
#'   no plain predictor, or the predictors are a sparse matrix. A fit with smooths shows those.
#' @param ... The arguments of that type, then any that [plot.default()] has for the frame and
#'   axes, such as `main` or `ylim`.
#' @return The plotted numbers, invisibly: a data frame, or a list of them for several panels.
#' @examples
#' fit <- bayes_lm(dist ~ poly(speed, 4), cars, prior_polynomial())
#' plot(fit)
#' plot(fit, "curves")
#' plot(fit, "marginals")
#' plot(fit, "lambda")
#' plot(bayes_lm(mpg ~ wt + factor(cyl), mtcars), by = "cyl")
#' plot(bayes_lm(mpg ~ wt, mtcars, prior_normal(c(30, 0), c(4, 2))), "contour")
#' @export
plot.bayes_fit <- function(x, type = NULL, ...) {
  x <- opened(x)
  types <- plot_types(x)
  invisible(types[[check_choice(type %||% names(types)[1], names(types), "type")]](x, ...))
}

# The plots that a fit has, its default first.
plot_types <- function(fit) {
  UseMethod("plot_types")
}

#' @export
plot_types.bayes_lm <- function(fit) {
  types <- list(
    fit = function(fit, ...) plot_fit(with_groups_of(fit, NA), ...),
    curves = function(fit, ...) plot_curves(with_groups_of(fit, NA), ...),
    map = function(fit, ...) plot_map(with_groups_of(fit, NA), ...),
    marginals = plot_marginals,
    coefficients = plot_coefficients,
    lambda = plot_lambda,
    path = plot_path,
    contour = plot_contour,
    residuals = plot_residuals,
    predictive = plot_predictive
  )
  matrices <- vapply(
    fit$design$variables,
    function(x) is.null(x$levels) && length(x$labels) > 1,
    NA
  ) &
    vapply(fit$design$expressions[names(fit$design$variables)], is.name, NA)
  if (!is.null(posterior_chains(fit))) {
    types$trace <- plot_trace
  }
  types$groups <- if (length(fit$design$groups) > 0) plot_groups
  types$smooths <- if (length(fit$design$smooths) > 0) plot_smooths
  if (
    length(fit$design$smooths) > 0 ||
      length(fit$design$groups) > 0 && length(fit$design$codings) == 0
  ) {
    return(types[union(if (length(fit$design$smooths) > 0) "smooths" else "groups", names(types))])
  }
  plain <- length(fit$rows) > 0 &&
    if (is.null(fit$design$terms)) !is_sparse(fit$rows[[1]]$values$x) else !all(matrices)
  if (plain) types else types[union("coefficients", names(types))]
}

#' @export
plot_types.bayes_gp <- function(fit) {
  types <- list(
    fit = plot_fit,
    curves = plot_curves,
    map = plot_map,
    residuals = plot_residuals,
    predictive = plot_predictive
  )
  if (length(map_inputs(fit, input_frame(fit, most = 1))) > 1) {
    types[union("map", names(types))]
  } else {
    types
  }
}
