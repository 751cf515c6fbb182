#' A normal prior in the coefficients' own units
#'
#' \deqn{\beta \sim N(\mu_0, \Sigma_p)}
#' on every column, the intercept too, whatever the noise variance. This is the weight-space prior
#' of Kofke's lecture. The posterior is in closed form when `sigma2` is known; otherwise
#' \eqn{\sigma^2} is integrated out on a grid.
#'
#' @inheritParams prior_conjugate
#' @param sd A positive number or numeric vector of standard deviations, with `Inf` for a flat
#'   prior. If `sigma2` is known, it can be a [hyper] prior for one common standard deviation.
#' @param cov A positive semi-definite matrix, \eqn{\Sigma_p}. Give one of `sd` and `cov`.
#' @inherit prior_flat return
#' @family priors
#' @examples
#' bayes_lm(mpg ~ wt, mtcars, prior_normal(mean = c(30, 0), sd = c(10, 5)))
#' bayes_lm(mpg ~ wt, mtcars, prior_normal(cov = diag(100, 2)), sigma2 = 9)
#' @export
prior_normal <- function(mean = 0, sd = NULL, cov = NULL) {
  check_numbers(mean, "mean")
  if (is.null(sd) == is.null(cov)) {
    refuse("Give exactly one of {.arg sd} and {.arg cov}.")
  }
  if (is.null(sd)) {
    check_numbers(cov, "cov")
    check_that(
      is.matrix(cov) && nrow(cov) == ncol(cov) || length(cov) == 1 && cov > 0,
      cov,
      "cov",
      "a square matrix"
    )
  } else if (!is_hyper(sd)) {
    ok <- is.numeric(sd) && length(sd) > 0 && NCOL(sd) == 1 && all(sd > 1 / largest_value)
    check_that(ok, sd, "sd", "a vector of positive numbers")
  }
  new_prior("prior_normal", mean = mean, sd = sd, cov = cov)
}

#' @export
resolve_prior.prior_normal <- function(prior, design, summary) {
  if (is_hyper(prior$sd)) {
    form <- list(penalty = rep(1, length(design$names)))
  } else if (length(prior$cov) <= 1) {
    form <- list(
      penalty = 1 /
        per_coefficient(prior$cov %||% prior$sd^2, design, if (is.null(prior$sd)) "cov" else "sd")
    )
    check_numbers(form$penalty, "cov", least = 0)
  } else {
    parts <- scaled_eigen(per_coefficient(prior$cov, design, "cov"), design, "cov")
    varying <- parts$values > 0
    root <- matrix(0, length(design$names), sum(varying))
    root[parts$used, ] <- parts$scale * parts$vectors[, varying]
    form <- list(penalty = 1 / parts$values[varying], transform = dense_transform(root))
  }
  scale <- block_scale(if (is_hyper(prior$sd)) prior$sd else 1, "sd", 1, noise_power = 0)
  resolved_prior(design, form, scale, prior_mean(prior$mean, design))
}
