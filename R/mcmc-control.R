#' Settings for the sampler
#'
#' The lasso and the horseshoe have no closed form, so their posteriors are sampled. The sampler
#' picks its own moves from the shape and conditioning of the data, and runs its chains on threads.
#' The chains start apart, some with no shrinkage, and leap between the modes that collinear columns
#' can give. The draws follow [set.seed()], whatever the number of threads.
#'
#' By default it keeps 4,000 draws, then goes on until every parameter has a rank-normalised R-hat
#' below `rhat`, and bulk and tail effective sample sizes of at least `ess`. Longer runs are
#' thinned, so that fewer than 10,000 draws are kept. If the targets are still unmet at
#' `max_sweeps`, or after the `draws` that you asked for, a warning names the parameters.
#'
#' @param draws A whole number of draws to keep from all the chains together, rounded up to an even
#'   number for each; or `NULL` to run until convergence.
#' @param chains A whole number of chains.
#' @param ... Must be empty, so the arguments after it need their full names.
#' @param warmup A whole number of sweeps to discard from each chain.
#' @param thin A whole number of sweeps between the draws that are kept, to begin with.
#' @param max_sweeps A whole number: the cap on each chain's sweeps when `draws` is `NULL`.
#' @param rhat,ess Numbers: the targets for convergence.
#' @return A list of settings, to pass as `control`.
#' @references Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021). Rank-normalization, folding,
#'   and localization: an improved R-hat for assessing convergence of MCMC. *Bayesian Analysis* 16.
#' @examples
#' bayes_lm(mpg ~ ., mtcars, prior_lasso(), control = mcmc_control(draws = 10000))
#' @export
mcmc_control <- function(
  draws = NULL,
  chains = 4,
  ...,
  warmup = 200,
  thin = 1,
  max_sweeps = 200000,
  rhat = 1.01,
  ess = 400
) {
  settings <- list(
    draws = draws,
    chains = chains,
    warmup = warmup,
    thin = thin,
    max_sweeps = max_sweeps,
    rhat = rhat,
    ess = ess
  )
  if (nargs() > 0) {
    check_no_dots(...)
    check_count(chains, "chains")
    check_that(chains <= 100, chains, "chains", "at most 100")
    if (!is.null(draws)) {
      check_count(draws, "draws", least = 12 * chains)
    }
    check_count(warmup, "warmup", least = 0)
    check_count(thin, "thin")
    check_count(max_sweeps, "max_sweeps")
    check_that(is_number(rhat) && rhat > 1, rhat, "rhat", "a number above 1")
    check_that(is_number(ess) && ess >= 0 && ess < Inf, ess, "ess", "a number of at least 0")
  }
  class(settings) <- c("mcmc_control", "conjugate_specification")
  settings
}

# An even number, since the diagnostics split each chain in two.
draws_per_chain <- function(control, default) {
  2 * ceiling((control$draws %||% default) / (2 * control$chains))
}
