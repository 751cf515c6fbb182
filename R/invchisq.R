#' The scaled inverse chi-squared distribution
#'
#' The distribution of \eqn{\nu s^2 / Z}, where \eqn{Z} is \eqn{\chi^2} with \eqn{\nu} degrees of
#' freedom. It is the inverse gamma with shape \eqn{\nu/2} and scale \eqn{\nu s^2/2}, and the
#' conjugate prior for a normal variance. Arguments are recycled, and invalid parameters give `NaN`
#' with a warning, as in base R.
#'
#' @param x,q Numeric vectors of quantiles.
#' @param p A numeric vector of probabilities.
#' @param n A whole number of draws, or a vector whose length is that number.
#' @param df A numeric vector of degrees of freedom, \eqn{\nu}: positive and finite.
#' @param scale A numeric vector of scales, \eqn{s^2}: positive and finite.
#' @param log,log.p `TRUE` or `FALSE`: whether densities or probabilities are logarithms.
#' @param lower.tail `TRUE` for \eqn{P(X \le x)}, or `FALSE` for \eqn{P(X > x)}.
#' @return A numeric vector: the density, distribution function, quantiles or draws.
#' @examples
#' dinvchisq(1:3, df = 4, scale = 2)
#' qinvchisq(c(0.025, 0.975), df = 4, scale = 2)
#' pinvchisq(2, df = 4, scale = 2)
#' rinvchisq(3, df = 4, scale = 2)
#' @name invchisq
NULL

#' @rdname invchisq
#' @export
dinvchisq <- function(x, df, scale, log = FALSE) {
  check_that(is.numeric(x) || is.logical(x), x, "x", "numbers")
  check_flag(log, "log")
  # The Jacobian of z = df * scale / x is absorbed into a chi-squared with 4 more degrees of
  # freedom.
  squares <- inv_chisq_squares(df, scale)
  size <- if (length(x) == 0) 0 else max(length(x), length(squares))
  factor <- rep_len(log(df * (df + 2) / squares), size)
  density <- stats::dchisq(rep_len(squares, size) / pmax(x, 0), rep_len(df + 4, size), log = TRUE) +
    factor
  if (log) density else exp(density)
}

#' @rdname invchisq
#' @export
pinvchisq <- function(q, df, scale, lower.tail = TRUE, log.p = FALSE) {
  check_that(is.numeric(q) || is.logical(q), q, "q", "numbers")
  check_flag(lower.tail, "lower.tail")
  check_flag(log.p, "log.p")
  stats::pchisq(
    inv_chisq_squares(df, scale) / pmax(q, 0),
    df,
    lower.tail = !lower.tail,
    log.p = log.p
  )
}

#' @rdname invchisq
#' @export
qinvchisq <- function(p, df, scale, lower.tail = TRUE, log.p = FALSE) {
  check_that(is.numeric(p) || is.logical(p), p, "p", "numbers")
  check_flag(lower.tail, "lower.tail")
  check_flag(log.p, "log.p")
  squares <- inv_chisq_squares(df, scale)
  size <- if (length(p) == 0) 0 else max(length(p), length(squares))
  rep_len(squares, size) /
    stats::qchisq(
      p,
      rep_len(ifelse(is.nan(squares), 1, df), size),
      lower.tail = !lower.tail,
      log.p = log.p
    )
}

#' @rdname invchisq
#' @export
rinvchisq <- function(n, df, scale) {
  if (length(n) > 1) {
    n <- length(n)
  }
  check_count(n, "n", least = 0)
  check_memory(3 * n, "A vector of `n` draws")
  squares <- inv_chisq_squares(df, scale)
  rep_len(squares, n) / stats::rchisq(n, ifelse(is.na(squares), 1, df))
}

inv_chisq_squares <- function(df, scale) {
  check_that(is.numeric(df) || is.logical(df), df, "df", "numbers")
  check_that(is.numeric(scale) || is.logical(scale), scale, "scale", "numbers")
  squares <- df * scale
  invalid <- which(df <= 0 | scale <= 0 | is.infinite(squares))
  if (length(invalid) > 0) {
    warning("NaNs produced: `df` and `scale` must be positive and finite.", call. = FALSE)
  }
  replace(squares, invalid, NaN)
}
