#' The posterior probability of a range
#'
#' For an exact fit, and for the turning point of a quadratic, the probability is computed and not
#' simulated, so it stays accurate far into the tails. Otherwise it is a share of the draws.
#'
#' @param x A fitted model, or a result of [derived()] or [extremum()].
#' @param parameter A character vector of parameters, or a named numeric vector of multipliers for a
#'   linear combination of coefficients. By default, every coefficient or derived quantity.
#' @param above,below Numbers: the ends of the range. Give either or both.
#' @return A named numeric vector of probabilities.
#' @examples
#' fit <- bayes_lm(mpg ~ wt + hp, mtcars, prior_ridge())
#' probability(fit, "wt", below = -3)
#' probability(fit, "sigma2", above = 4, below = 9)
#' probability(fit, c(wt = 1, hp = -100), below = 0)
#' @export
probability <- function(x, parameter = NULL, above = -Inf, below = Inf) {
  check_that(
    inherits(x, c("bayes_fit", "bayes_derived")),
    x,
    "x",
    "a fitted model, or a result of derived()"
  )
  if (missing(above) && missing(below)) {
    refuse("Give {.arg above}, {.arg below} or both.")
  }
  check_that(is_number(above), above, "above", "a number")
  check_that(is_number(below) && below >= above, below, "below", "a number no less than `above`")
  vapply(
    chosen_distributions(x, parameter),
    function(d) {
      # The difference is taken in whichever tail is smaller, where it cannot cancel.
      upper <- d$probability(above, FALSE)
      lower <- d$probability(below, TRUE)
      if (is.na(upper) || above == -Inf || below == Inf) {
        return(if (below == Inf) upper else lower)
      }
      max(
        if (upper < lower) {
          upper - d$probability(below, FALSE)
        } else {
          lower - d$probability(above, TRUE)
        },
        0
      )
    },
    0
  )
}

chosen_distributions <- function(x, parameter) {
  UseMethod("chosen_distributions")
}

#' @export
chosen_distributions.bayes_fit <- function(x, parameter) {
  if (!is.numeric(parameter) || is.null(names(parameter))) {
    return(parameter_distributions(
      x,
      parameter_positions(x, parameter %||% seq_along(x$coefficients), "parameter")
    ))
  }
  check_fit(x, "x", "bayes_lm")
  check_numbers(parameter, "parameter")
  multipliers <- t(per_coefficient(parameter, x$design, "parameter", default = 0))
  list(combination = marginal_distribution(combination_marginals(x, matrix_columns(multipliers))))
}
