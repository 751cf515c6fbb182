#' A normal prior in the coefficients' own units
#'
#' \deqn{\beta \sim N(\mu_0, \Sigma_p)}
#' on every column, the intercept too, whatever the noise variance. This is the weight-space prior
#' of Kofke's lecture. The posterior is in closed form when `sigma2` is known; otherwise
#' \eqn{\sigma^2} is integrated out on a grid.
#'
#' To give only some terms this prior, and leave the intercept flat, use [prior_terms()]. If the data
#' reject the posterior means that this prior or [prior_conjugate()] gives, the fit warns.
#'
#' @inheritParams prior_conjugate
#' @param sd A positive number or numeric vector of standard deviations, with `Inf` for a flat
#'   prior. It can also be a [hyper] prior for one common standard deviation.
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
    form <- list(penalty = covered(design))
  } else if (length(prior$cov) <= 1) {
    variance <- per_coefficient(
      prior$cov %||% prior$sd^2,
      design,
      if (is.null(prior$sd)) "cov" else "sd"
    )
    form <- list(penalty = ifelse(covered(design), 1 / variance, 0))
    check_numbers(form$penalty, "cov", least = 0)
  } else {
    form <- covariance_form(per_coefficient(prior$cov, design, "cov"), design)
  }
  scale <- block_scale(if (is_hyper(prior$sd)) prior$sd else 1, "sd", 1, noise_power = 0)
  resolved_prior(design, form, scale, prior_mean(prior$mean, design))
}

# A direction with no variance gets a coordinate that moves no coefficient.
covariance_form <- function(cov, design) {
  parts <- scaled_eigen(cov, design, "cov")
  varying <- parts$values > 0
  at <- which(parts$used)[varying]
  root <- diag(0, nrow(cov))
  root[parts$used, at] <- parts$scale * parts$vectors[, varying]
  list(
    penalty = replace(as.double(covered(design)), at, 1 / parts$values[varying]),
    transform = partial_transform(root, covered(design))
  )
}
