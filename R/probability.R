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
  tails <- chosen_tails(x, parameter)
  upper <- tails(above, FALSE)
  if (below == Inf) {
    return(upper)
  }
  lower <- tails(below, TRUE)
  if (above == -Inf) {
    return(lower)
  }
  # The difference is taken in whichever tail is smaller, where it cannot cancel.
  pmax(ifelse(upper < lower, upper - tails(below, FALSE), lower - tails(above, TRUE)), 0)
}

# A function of `at` and `lower`: for each chosen quantity, by name, its mass below `at` or above.
chosen_tails <- function(x, parameter) {
  UseMethod("chosen_tails")
}

distribution_tails <- function(distributions) {
  function(at, lower) vapply(distributions, function(d) d$probability(at, lower), 0)
}

#' @export
chosen_tails.bayes_derived <- function(x, parameter) {
  distribution_tails(derived_distributions(x, parameter))
}

#' @export
chosen_tails.bayes_fit <- function(x, parameter) {
  x <- opened(x)
  if (is.numeric(parameter) && !is.null(names(parameter))) {
    open_fit(x, "x", "bayes_lm")
    check_numbers(parameter, "parameter")
    multipliers <- t(per_coefficient(parameter, x$design, "parameter", default = 0))
    combination <- combination_marginals(x, matrix_columns(multipliers))
    return(distribution_tails(list(combination = marginal_distribution(combination))))
  }
  chosen <- parameter_positions(
    x,
    parameter %||% seq_along(x$coefficients),
    "parameter",
    sigma = TRUE
  )
  is_scale <- chosen > length(x$coefficients)
  scales <- distribution_tails(parameter_distributions(x, chosen[is_scale]))
  function(at, lower) {
    out <- stats::setNames(numeric(length(chosen)), names_at(x, chosen))
    out[is_scale] <- scales(at, lower)
    out[!is_scale] <- over_coefficients(x, chosen[!is_scale], function(marginals) {
      cbind(marginal_probability(marginals, at, lower))
    })
    out
  }
}
