# Runs the core's integrator over an exact posterior's scales, and reports on it.

# Beyond this many, the proposal's covariance and the components would outgrow the model itself.
max_scales <- 60

# The `nodes`, the `log_evidence` and any `integral`; or NULL if the method fails.
integrate_scales <- function(model, posterior, fit) {
  control <- unclass(fit$control)
  if (length(posterior$prior$blocks) > max_scales) {
    refuse(c(
      "The prior has {length(posterior$prior$blocks)} scales, over the limit of {max_scales}.",
      i = "Let terms share one through {.arg .others}, or use {.fn prior_horseshoe}."
    ))
  }
  if (is.null(control$draws)) {
    control$draws <- 0
    control$ess <- max(control$ess, 1000)
  }
  control$seed <- fit$seed
  if (control$method == "mode") {
    posterior$prior$blocks <- lapply(posterior$prior$blocks, without_default_law)
  }
  cpp_integrate_scales(model, posterior, control, conjugate_runtime())
}

without_default_law <- function(block) {
  if (isTRUE(block$theta$is_default)) {
    block$theta$law <- hyperparameter(NULL)$law
  }
  block
}

has_collapsed <- function(found, fit, facts) {
  if (!can_collapse(fit$sigma2, facts) || !is.null(found) && is.null(found$integral$points)) {
    return(FALSE)
  }
  is.null(found) ||
    sum(found$nodes$weight[found$nodes$variance < 1e-11 * response_variance(fit$summary)]) > 0.5
}

checked_integral <- function(found, posterior, control) {
  if (is.null(found)) {
    names <- integrated_names(posterior)
    refuse(
      if (control$method == "grid" && length(names) > 1) {
        c(
          "A grid over {.arg {names}} would need too many points.",
          i = "Leave {.arg method} out, for importance sampling."
        )
      } else {
        "The posterior of {.arg {names}} has a tail too heavy to integrate. Give it a less vague prior."
      }
    )
  }
  if (isFALSE(found$integral$passed)) {
    cli::cli_warn(
      c(
        "The integral over the scales has failed its check: {format_integral(found$integral)}.",
        i = if (control$method %in% c("auto", "hmc") || !is.null(control$draws)) {
          "Ask for more {.arg draws} in {.fn mcmc_control}."
        } else {
          "Leave {.arg method} out, so that one is chosen that passes."
        }
      ),
      class = "conjugate_not_converged"
    )
  }
  found
}

format_integral <- function(integral) {
  size <- format_count(length(integral$weight))
  paste0(
    switch(
      integral$method,
      grid = "on a grid, with no Monte Carlo error",
      mode = "fixed at their mode, which ignores their uncertainty",
      variational = sprintf("variational approximation (Pareto k %.2f)", integral$pareto_k),
      importance = sprintf(
        "importance sampling at %s points%s (ESS %s, Pareto k %.2f)",
        size,
        if (is.null(integral$anchors)) "" else paste(", interpolated from", integral$anchors),
        format_count(round(integral$ess)),
        integral$pareto_k
      ),
      hmc = sprintf(
        "%s Hamiltonian draws (R-hat %.3f, ESS %s, %s divergent)",
        size,
        integral$rhat,
        format_count(round(integral$ess)),
        format_count(integral$divergences)
      )
    ),
    if (isTRUE(integral$modes > 1)) sprintf("; %d modes", as.integer(integral$modes))
  )
}

#' @export
method_lines.exact_posterior <- function(fit) {
  integral <- fit$posterior$integral
  if (!is.null(integral)) {
    c(Scales = paste0(format_integral(integral), if (isFALSE(integral$passed)) ", CHECK FAILED"))
  }
}
