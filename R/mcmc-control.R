#' Settings for the integrator and the sampler
#'
#' Under Gaussian priors the coefficients are integrated out in closed form, which leaves a small
#' density in the logarithms of the scales. `method` says how that is integrated. The lasso and the
#' horseshoe have no such form, so they have a sampler of their own. Every method runs on threads and
#' follows [set.seed()], whatever their number.
#'
#' @section The integrator:
#' `"auto"` takes the first of `"grid"`, `"importance"` and `"hmc"` that suits the count of scales and
#' passes its check. Means and intervals are then at least as accurate as 1,000 independent draws would
#' make them. `print()` names the method, and a failed check is a warning.
#'
#' * `"grid"`: quadrature, which has no Monte Carlo error. It is the default for one or two scales, and
#'   serves up to four on request.
#' * `"importance"`: quasi-random points from the variational fit at each mode, with heavier tails,
#'   reweighted. Its check is the effective size, and Pareto \eqn{\hat k} below 0.7 unless every weight
#'   is under 6 times the mean. For up to eight scales with one mode, `"auto"` first tries a closer
#'   proposal, shaped by the density along each axis. Where it can, it interpolates the weights
#'   from a few dozen values, adding more until they show that little weight is misplaced.
#' * `"hmc"`: no-U-turn chains, which also jump between modes. Its check is R-hat, the effective size
#'   and divergences.
#' * `"variational"`: a normal approximation at each mode, with a full covariance. Its check is Pareto
#'   \eqn{\hat k} below 0.7.
#' * `"mode"`: the scales that maximise the evidence, times the density of their logarithms under any
#'   prior that you gave. It ignores their uncertainty.
#'
#' The last two are approximations, so they are used only on request and give no [log_evidence()].
#'
#' @section The sampler:
#' It picks its own moves from the shape and conditioning of the data. The chains start apart, some with
#' no shrinkage, and leap between the modes that collinear columns can give.
#'
#' By default it keeps 4,000 draws, then goes on until every parameter has a rank-normalised R-hat
#' below `rhat`, and bulk and tail effective sample sizes of at least `ess`. Longer runs are
#' thinned, so that fewer than 10,000 draws are kept. If the targets are still unmet at
#' `max_sweeps`, or after the `draws` that you asked for, a warning names the parameters.
#'
#' @param draws A whole number of draws to keep from all the chains together, rounded up to an even
#'   number for each; or `NULL` to run until convergence. For the integrator, its count of points.
#' @param chains A whole number of chains.
#' @param ... Must be empty, so the arguments after it need their full names.
#' @param warmup A whole number of sweeps to discard from each chain.
#' @param thin A whole number of sweeps between the draws that are kept, to begin with.
#' @param max_sweeps A whole number: the cap on each chain's sweeps when `draws` is `NULL`.
#' @param rhat,ess Numbers: the targets for convergence. Unless `draws` is given, the integrator aims
#'   for an effective size of at least 1,000.
#' @param method A string: `"auto"`, or one of the integrator's methods below.
#' @return A list of settings, to pass as `control`.
#' @references Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021). Rank-normalization, folding,
#'   and localization: an improved R-hat for assessing convergence of MCMC. *Bayesian Analysis* 16.
#' @examples
#' bayes_lm(mpg ~ ., mtcars, prior_lasso(), control = mcmc_control(draws = 10000))
#' bayes_lm(mpg ~ ., mtcars, prior_ridge(), control = mcmc_control(method = "mode"))
#' @export
mcmc_control <- function(
  draws = NULL,
  chains = 4,
  ...,
  warmup = 200,
  thin = 1,
  max_sweeps = 200000,
  rhat = 1.01,
  ess = 400,
  method = "auto"
) {
  settings <- list(
    draws = draws,
    chains = chains,
    warmup = warmup,
    thin = thin,
    max_sweeps = max_sweeps,
    rhat = rhat,
    ess = ess,
    method = method
  )
  if (nargs() > 0) {
    check_no_dots(...)
    methods <- c("auto", "grid", "mode", "variational", "importance", "hmc")
    settings$method <- check_choice(method, methods, "method")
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

check_own_method <- function(control, what) {
  if (control$method != "auto") {
    refuse(c(
      "{.code method = {deparse(control$method)}} is for the scales of Gaussian priors in {.fn bayes_lm}.",
      i = "{what} Leave {.arg method} out."
    ))
  }
}
