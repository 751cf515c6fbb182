#' Plot a fit
#'
#' Draws the posterior mean along one predictor, with a band for the regression function \eqn{f} and
#' a wider one for a new response \eqn{y} of median weight. Other predictors are held at their means
#' or commonest levels, and the points are adjusted to match.
#'
#' @param x A fitted model.
#' @param along A string: the predictor on the horizontal axis. By default, the first numeric one.
#' @param by A string: a predictor with a few values, to draw one curve for each.
#' @param level A number between 0 and 1: the probability in the bands.
#' @param ... Arguments for [plot.default()], such as `main` or `ylim`.
#' @return The plotted numbers, invisibly, as a data frame.
#' @examples
#' plot(bayes_lm(dist ~ poly(speed, 4), cars, prior_polynomial()))
#' plot(bayes_lm(mpg ~ wt + factor(cyl), mtcars), by = "cyl")
#' @export
plot.bayes_fit <- function(x, along = NULL, by = NULL, level = 0.95, ...) {
  check_level(level)
  plot_fit(x, along, by, level, ...)
}
