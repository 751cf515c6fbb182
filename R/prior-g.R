#' Zellner's g prior
#'
#' \deqn{\beta \mid \sigma^2 \sim N(0, g \sigma^2 (X'X)^{-1})}
#' on the slopes, with \eqn{X} centred and the intercept flat. Each slope is its least-squares value
#' times \eqn{g/(1 + g)}. As under [prior_flat()], collinear columns are reported as aliased.
#'
#' @param g A positive number, a [hyper] prior, or `NULL` for the number of rows.
#' @inherit prior_flat return
#' @family priors
#' @examples
#' bayes_lm(mpg ~ wt + hp, mtcars, prior_g())
#'
#' # Zellner and Siow's prior on g
#' bayes_lm(mpg ~ wt + hp, mtcars, prior_g(hyper_inv_chisq(1, 32)))
#' @export
prior_g <- function(g = NULL) {
  check_hyperparameter(g, "g")
  new_prior("prior_g", g = g)
}

#' @export
resolve_prior.prior_g <- function(prior, design, summary) {
  p <- length(design$names)
  if (p > summary$n) {
    refuse(c(
      "{.fn prior_g} needs at least as many rows as coefficients, but there are {summary$n} and
      {p}.",
      i = "Use {.fn prior_ridge} for wide data."
    ))
  }
  flat <- cpp_ridge_model(
    summary,
    resolve_prior(prior_flat(), design, summary),
    NULL,
    conjugate_runtime()
  )
  form <- list(
    penalty = replace(design$assign > 0, cpp_model_facts(flat)$aliased, FALSE),
    transform = dense_transform(cpp_whitening_transform(
      flat,
      design$intercept,
      conjugate_runtime()
    ))
  )
  resolved_prior(design, form, block_scale(prior$g %||% summary$n, "g", 1 / 2))
}
