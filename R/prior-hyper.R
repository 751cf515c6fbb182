#' Priors for variances and shrinkage parameters
#'
#' One rule covers every hyperparameter in the package: a number fixes it, a `hyper_*()` gives it a
#' prior, and `NULL` takes a default that is free of units.
#'
#' * `hyper_inv_chisq()` is the scaled inverse \eqn{\chi^2}, the conjugate prior for
#'   \eqn{\sigma^2} and Villani's prior for \eqn{\lambda}.
#' * `hyper_gamma()` says that the parameter raised to `power` has a gamma distribution.
#' * `hyper_half_cauchy()` is a prior on the standard deviation that the parameter sets:
#'   \eqn{\sigma} for \eqn{\sigma^2}, and \eqn{1/\sqrt\lambda} for a ridge penalty.
#'
#' @param df A positive number: the degrees of freedom \eqn{\nu}.
#' @param scale A positive number: \eqn{s^2} for the inverse \eqn{\chi^2}, and the median for the
#'   half-Cauchy.
#' @param shape,rate Positive numbers, as in [stats::dgamma()].
#' @param power A number other than zero.
#' @return A hyperprior, to pass as `sigma2` or as a prior's `lambda`.
#' @examples
#' bayes_lm(mpg ~ wt + hp, mtcars,
#'   prior = prior_ridge(lambda = hyper_gamma(1, 0.1)),
#'   sigma2 = hyper_inv_chisq(df = 4, scale = 9)
#' )
#' bayes_lm(mpg ~ wt, mtcars, sigma2 = hyper_half_cauchy(5))
#' @name hyper
NULL

#' @rdname hyper
#' @export
hyper_inv_chisq <- function(df, scale) {
  check_positive(df, "df")
  check_positive(scale, "scale")
  new_specification("hyper_inv_chisq", "conjugate_hyper", df = df, scale = scale)
}

#' @rdname hyper
#' @export
hyper_gamma <- function(shape, rate, power = 1) {
  check_positive(shape, "shape")
  check_positive(rate, "rate")
  check_that(
    is_number(power) && is.finite(power) && power != 0,
    power,
    "power",
    "a number other than zero"
  )
  new_specification("hyper_gamma", "conjugate_hyper", shape = shape, rate = rate, power = power)
}

#' @rdname hyper
#' @export
hyper_half_cauchy <- function(scale) {
  check_positive(scale, "scale")
  new_specification("hyper_half_cauchy", "conjugate_hyper", scale = scale)
}

# What NULL stands for. It is marked, since method = "mode" uses only the priors that the user gave.
default_hyper <- function(hyper = hyper_half_cauchy(1)) {
  structure(hyper, is_default = TRUE)
}

is_default_hyper <- function(x) {
  isTRUE(attr(x, "is_default"))
}

is_hyper <- function(x) {
  inherits(x, "conjugate_hyper")
}

# Every hyperprior says that u = power * log(parameter) - location is the log of a standard gamma
# or, where `shape` is zero, of a standard half-Cauchy. The parameter raised to `sd_power` is the
# standard deviation that it sets.
hyper_law <- function(hyper, sd_power) {
  switch(
    class(hyper)[1],
    hyper_inv_chisq = list(
      shape = hyper$df / 2,
      power = -1,
      location = -log(hyper$df * hyper$scale / 2)
    ),
    hyper_gamma = list(shape = hyper$shape, power = hyper$power, location = -log(hyper$rate)),
    hyper_half_cauchy = list(shape = 0, power = sd_power, location = log(hyper$scale))
  )
}

# The density of t = log(parameter). No law stands for the uniform one.
law_log_density <- function(law, t) {
  if (is.null(law)) 0 else cpp_law_log_density(law, t)
}

law_mode <- function(law) {
  if (!is.null(law)) (law$location + if (law$shape > 0) log(law$shape) else 0) / law$power
}

# How fast the log density falls as t goes to `direction` times infinity. A correlation cannot make
# a variance grow, so it counts as infinitely fast.
law_decay <- function(law, direction) {
  if (is.null(law)) {
    0
  } else if (law$shape == 0) {
    abs(law$power)
  } else if (law$shape < 0 || law$power * direction > 0) {
    Inf
  } else {
    law$shape * abs(law$power)
  }
}

# A fixed value, or a law and its mode. NULL is uniform in the logarithm.
hyperparameter <- function(x, sd_power) {
  if (is.numeric(x)) {
    return(list(value = x, law = NULL))
  }
  if (is.null(x)) {
    return(list(value = 1, law = list(shape = 0, power = 0, location = 0)))
  }
  law <- hyper_law(x, sd_power)
  list(value = exp(law_mode(law)), law = law, is_default = is_default_hyper(x))
}
