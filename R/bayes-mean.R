#' The mean of normal data
#'
#' The model \eqn{x_i \sim N(\theta, \sigma^2)}: a regression with only an intercept, so every verb
#' for [bayes_lm()] applies, and \eqn{\theta} is its `(Intercept)`. Under a normal prior with mean
#' \eqn{\mu_0}, the posterior mean is \eqn{w \bar x + (1 - w) \mu_0}. The weight \eqn{w} on the data
#' is their share of the precision, averaged over \eqn{\sigma^2} if that is unknown.
#'
#' `plot()` shows the prior, the normalised likelihood and the posterior.
#' `plot(fit, "sequence", n = c(1, 2, 3, 5))` shows them after the first `n` observations.
#'
#' @param x A numeric vector. Missing values are dropped and counted.
#' @param prior A prior: [prior_flat()], [prior_normal()] or [prior_conjugate()].
#' @inheritParams bayes_lm
#' @return A fit of class `bayes_mean` and `bayes_lm`, with \eqn{w} in its element `weight`.
#'   [add_data()] takes a vector of further observations.
#' @examples
#' speed <- c(22.42, 34.01, 35.04, 38.74, 25.15)
#' fit <- bayes_mean(speed, prior_normal(mean = 50, sd = 5), sigma2 = 25)
#' fit
#' probability(fit, above = 50)
#' plot(fit)
#' plot(fit, "sequence", n = c(1, 2, 3, 5))
#' @export
bayes_mean <- function(x, prior = prior_flat(), sigma2 = NULL) {
  check_that(is.numeric(x) && NCOL(x) == 1 && length(x) > 0, x, "x", "a numeric vector")
  check_not_sigma(sys.call())
  known <- inherits(prior, c("prior_flat", "prior_normal", "prior_conjugate", "prior_fit"))
  check_that(known, prior, "prior", "prior_flat(), prior_normal() or prior_conjugate()")
  name <- if (is.name(substitute(x))) as.character(substitute(x)) else "x"
  if (inherits(prior, "prior_fit")) {
    name <- as.character(prior$design$expressions[[1]])[1]
  }
  formula <- rlang::new_formula(as.name(name), 1, baseenv())
  fit <- bayes_lm(formula, stats::setNames(list(x), name), prior, sigma2, na.action = "na.omit")
  fit$call <- match.call()
  class(fit) <- c("bayes_mean", class(fit))
  with_data_weight(fit)
}

with_data_weight <- function(fit) {
  fit$weight <- data_weight(fit)
  fit
}

#' @export
add_data.bayes_mean <- function(fit, newdata, weights = NULL) {
  fit <- opened(fit)
  if (is.numeric(newdata)) {
    newdata <- stats::setNames(list(newdata), names(fit$design$inputs))
  }
  with_data_weight(add_data.bayes_lm(fit, newdata, {{ weights }}))
}

#' @export
print.bayes_mean <- function(x, digits = 4, ...) {
  check_print_dots(...)
  x <- opened(x)
  table <- coef(summary(x))[, 1:4, drop = FALSE]
  rownames(table) <- ""
  cat(
    header_lines(
      paste("The mean of", response_name(x)),
      Prior = format(x$prior),
      Noise = format_noise(x),
      Data = paste0(format_rows(x), ", with mean ", format(x$summary$mean[2], digits = digits))
    ),
    "",
    sep = "\n"
  )
  print_table(table, digits)
  cat("\nWeight on the data: w = ", format(x$weight, digits = digits), "\n", sep = "")
  invisible(x)
}

#' @export
refit_rules.bayes_mean <- function(fit) {
  rows <- function(fit) list(x = stored_rows(fit)[[1]]$values[[1]])
  list(from_summary = bayes_lm, finish = with_data_weight, rows = rows)
}
