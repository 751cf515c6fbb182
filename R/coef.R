#' Posterior summaries of the parameters
#'
#' `coef()` is the posterior mean, `vcov()` the posterior covariance, and `confint()` gives credible
#' intervals. Under a Gaussian prior they are exact, with any estimated \eqn{\lambda} integrated
#' out. Under the flat prior `vcov()` is that of [lm()] times \eqn{\nu/(\nu - 2)}, the variance of a
#' Student t. A variance that does not exist is `Inf`.
#'
#' `sigma()` is the scale \eqn{\sigma_n} of the posterior of \eqn{\sigma^2}, which is `lm()`'s value
#' under the flat prior. Over a grid it is the geometric mean of that scale, and for a sampled fit
#' the median of \eqn{\sigma}.
#'
#' @param object A fitted model. The coefficients of a Gaussian process are those of its trend.
#' @param parm A character or numeric vector of parameters: by default, all the coefficients. It can
#'   also name `"sigma2"` and an estimated `"lambda"`. Every parameter has one name, the same in
#'   every verb. Where two would share it, a column of the data keeps it and the other gains a
#'   suffix: beside a predictor called `lambda`, the shrinkage is `lambda.1`.
#' @param level A number between 0 and 1: the probability in the interval.
#' @param type A string: `"equal"` for equal tails, or `"hpd"` for the shortest interval.
#' @param ... Must be empty.
#' @return A named vector, a matrix, a two-column matrix, and a number.
#' @examples
#' fit <- bayes_lm(mpg ~ wt + hp, mtcars, prior_ridge())
#' coef(fit)
#' vcov(fit)
#' confint(fit, level = 0.9)
#' confint(fit, c("sigma2", "lambda"), type = "hpd")
#' sigma(fit)
#' @export
coef.bayes_fit <- function(object, ...) {
  object <- opened(object)
  check_no_dots(...)
  object$coefficients
}

#' @rdname coef.bayes_fit
#' @export
vcov.bayes_fit <- function(object, ...) {
  object <- opened(object)
  check_no_dots(...)
  names <- names(object$coefficients)
  check_memory(
    length(names)^2,
    sprintf("The covariance of %d coefficients", length(names)),
    "summary() gives their standard deviations."
  )
  covariance <- with_core_errors(posterior_covariance(object))
  dimnames(covariance) <- list(names, names)
  covariance
}

#' @rdname coef.bayes_fit
#' @export
confint.bayes_fit <- function(object, parm, level = 0.95, type = c("equal", "hpd"), ...) {
  object <- opened(object)
  check_no_dots(...)
  check_level(level)
  type <- check_choice(type, c("equal", "hpd"), "type")
  p <- length(object$coefficients)
  at <- if (missing(parm)) seq_len(p) else parameter_positions(object, parm, "parm", sigma = TRUE)
  out <- matrix(
    NA_real_,
    length(at),
    2,
    dimnames = list(
      names_at(object, at),
      interval_labels(level, type)
    )
  )
  out[at <= p, ] <- over_coefficients(object, at[at <= p], function(x) {
    marginal_interval(x, level, type)
  })
  if (any(at > p)) {
    out[at > p, ] <- t(vapply(
      scales_with_sigma(object)[at[at > p] - p],
      credible_interval,
      numeric(2),
      level,
      type
    ))
  }
  out
}

#' @rdname coef.bayes_fit
#' @export
sigma.bayes_fit <- function(object, ...) {
  object <- opened(object)
  check_no_dots(...)
  posterior_noise(object)$sigma
}

interval_labels <- function(level, type = "equal") {
  if (type == "hpd") {
    return(c("lower", "upper"))
  }
  paste(format(50 * (1 + c(-level, level)), trim = TRUE, scientific = FALSE, digits = 3), "%")
}

# The coefficients' names, then the scale parameters'. A scale gains a suffix if a coefficient has its
# name.
parameter_names <- function(fit) {
  c(names(fit$coefficients), scale_names(fit))
}

# Those at some positions, of which the one after the last is sigma.
names_at <- function(fit, at) {
  p <- length(fit$coefficients)
  replace(
    names(fit$coefficients)[at],
    at > p,
    if (any(at > p)) c(scale_names(fit), "sigma")[at[at > p] - p] else character()
  )
}

scale_names <- function(fit, scales = scale_labels(fit)) {
  taken <- names(fit$coefficients)
  if (any(taken %in% scales)) make.unique(c(taken, scales))[-seq_along(taken)] else scales
}

parameter_positions <- function(fit, which, arg, sigma = FALSE) {
  check_that(
    (is.character(which) || is.numeric(which)) && length(which) > 0,
    which,
    arg,
    "names or positions of parameters"
  )
  names <- parameter_names(fit)
  at <- if (is.character(which)) match(which, names) else seq_along(fit$coefficients)[which]
  if (anyNA(at)) {
    at[is.na(at)] <- match(paste0("`", which[is.na(at)], "`"), names)
    at[is.na(at) & which %in% "sigma" & sigma & "sigma2" %in% scale_labels(fit)] <- length(names) +
      1L
  }
  if (anyNA(at)) {
    refuse(c(
      "{.arg {arg}} has {.val {which[is.na(at)][1]}}, which is not a parameter.",
      i = "The parameters are {some(names, 30)}."
    ))
  }
  at
}

# Applies `f` to the marginals of batches of `size` items, and stacks its rows. Batches keep the
# memory flat however many components each marginal has.
in_batches <- function(fit, size, f) {
  step <- max(2^20 %/% component_count(fit), 1)
  if (size <= step) {
    return(with_core_errors(f(NULL)))
  }
  do.call(
    rbind,
    lapply(seq(1, size, by = step), function(first) {
      with_core_errors(f(first:min(first + step - 1, size)))
    })
  )
}

over_coefficients <- function(fit, which, f) {
  out <- in_batches(fit, length(which), function(at) f(coefficient_marginals(fit, take(which, at))))
  out[is.na(out)] <- NA
  out
}

# A data frame of `keys`, then of a matrix whose columns keep their names whatever the keys' are.
keyed_frame <- function(keys, columns) {
  out <- data.frame(keys, columns, check.names = FALSE)
  stats::setNames(out, unique_names(names(out), seq_along(out) > length(keys)))
}
