#' Zellner's g prior
#'
#' \deqn{\beta \mid \sigma^2 \sim N(0, g \sigma^2 (X'X)^{-1})}
#' on the slopes, with \eqn{X} centred and the intercept flat. Each slope is its least-squares value
#' times \eqn{g/(1 + g)}. As under [prior_flat()], collinear columns are reported as aliased.
#'
#' Within [prior_terms()], \eqn{X} is the term's columns less their regression on the intercept and the
#' flat ones.
#'
#' @param g A positive number, a [hyper] prior, `"n"` for the number of rows, or `NULL` for Zellner and
#'   Siow's prior, \eqn{g \sim \mathrm{Inv-}\chi^2(1, n)}. That gives the slopes Cauchy tails, so a strong
#'   signal is hardly shrunk. A fixed \eqn{g} counts part of any signal as noise.
#' @inherit prior_flat return
#' @family priors
#' @examples
#' bayes_lm(mpg ~ wt + hp, mtcars, prior_g())
#'
#' # The unit-information prior
#' bayes_lm(mpg ~ wt + hp, mtcars, prior_g("n"))
#' @export
prior_g <- function(g = NULL) {
  if (!identical(g, "n")) {
    check_hyperparameter(g, "g")
  }
  new_prior("prior_g", g = g)
}

#' @export
resolve_prior.prior_g <- function(prior, design, summary) {
  slopes <- covered_slopes(design)
  flat <- design$scope$flat %||% !slopes
  centring <- design$assign == 0 & !flat & !slopes
  at <- c(which(flat | centring), which(slopes))
  if (length(at) > summary$n) {
    refuse(c(
      "{.fn prior_g} needs at least as many rows as coefficients, but there are {summary$n} and
      {length(at)}.",
      i = "Use {.fn prior_ridge} for wide data."
    ))
  }
  model <- least_squares_model(summary_of_columns(summary, at))
  transform <- diag(length(slopes))
  transform[at, at] <- cpp_whitening_transform(model, conjugate_runtime())
  transform[centring, ] <- 0
  form <- list(
    penalty = replace(slopes, at[cpp_model_facts(model)$aliased], FALSE),
    transform = partial_transform(transform, slopes)
  )
  resolved_prior(design, form, block_scale(given_g(prior$g, summary$n), "g", 1 / 2))
}

given_g <- function(g, n) {
  if (identical(g, "n")) n else g %||% default_hyper(hyper_inv_chisq(1, n))
}
