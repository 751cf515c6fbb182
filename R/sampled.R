# The engine for the lasso and the horseshoe, which are Gaussian given their local scales.

#' @export
fit_posterior.local_scale_prior <- function(prior, fit) {
  check_own_method(fit$control, "The lasso and the horseshoe have a sampler of their own.")
  summary <- observed_summary(fit)
  prior <- with_simplest_blocks(unclass(prior), fit$sigma2, summary$n)
  check_proper_prior(prior, fit)
  model <- list(prior = prior, key = new_cache_key(), scales = c("sigma2", estimated_names(prior)))
  facts <- checked_facts(linear_model(model, summary), prior, fit)
  run <- if (!is_improper(prior, fit$sigma2, facts)) run_chains(model, fit, fit$sigma2, facts)
  # A response that a few columns fit exactly shows itself only as the noise falls to nothing.
  if (is.null(run) || run$collapsed) {
    model$sigma2 <- substitute_noise_prior(fit$sigma2, summary)
    run <- run_chains(model, fit, model$sigma2, facts)
  }
  p <- length(fit$design$names)
  colnames(run$diagnostics) <- c("rhat", "ess_bulk", "ess_tail")
  run$diagnostics[is.na(run$diagnostics)] <- NA
  model$converged <- check_convergence(
    run,
    make.unique(c(fit$design$names, model$scales)),
    fit$control
  )
  structure(
    c(
      model,
      run[c("draws", "diagnostics", "sweeps", "thin")],
      list(
        chains = fit$control$chains,
        aliased = facts$aliased,
        coefficients = run$means,
        sigma = sqrt(stats::median(run$draws[, p + 1]))
      )
    ),
    class = c("sampled_posterior", "linear_posterior")
  )
}

run_chains <- function(model, fit, sigma2, facts) {
  df <- facts$df
  control <- unclass(fit$control)
  summary <- observed_summary(fit)
  control$each <- draws_per_chain(control, max(4000, 2.5 * control$ess))
  check_memory(
    control$each *
      control$chains *
      (length(fit$design$names) + 2) *
      if (is.null(control$draws)) 5 else 2,
    "Keeping the draws",
    "Ask for fewer with mcmc_control(draws = )."
  )
  if (!is.null(control$draws)) {
    control$max_sweeps <- 0
  }
  # With very many columns for each row the horseshoe always needs a long run, so it starts thinned
  # and is spared the early rounds of diagnostics, which would be costly and could only fail.
  long_run <- "horseshoe" %in%
    vapply(model$prior$blocks, `[[`, "", "family") &&
    df > 0 &&
    length(model$prior$mean) > max(5 * df, 500)
  if (long_run && is.null(control$draws)) {
    control$thin <- max(control$thin, 6)
  }
  control$min_variance <- if (can_collapse(sigma2, facts)) 1e-22 * response_variance(summary) else 0
  control$seed <- fit$seed
  description <- c(model$prior, list(df = df, variance = hyperparameter(sigma2, 1 / 2)))
  cpp_sample(
    linear_model(model, summary),
    description,
    control,
    local_progress("Sampling"),
    conjugate_runtime()
  )
}

check_convergence <- function(run, names, control) {
  found <- run$diagnostics
  poor <- which(
    found[, "rhat"] >= control$rhat | pmin(found[, "ess_bulk"], found[, "ess_tail"]) < control$ess
  )
  if (length(poor) > 0) {
    poor <- poor[order(found[poor, "ess_bulk"])]
    cli::cli_warn(
      c(
        "After {format_count(run$sweeps)} sweeps, the chains have not
        converged for {some(names[poor])}.",
        i = "The largest R-hat is {round(max(found[poor, 1]), 3)}, and the smallest effective
        sample size is {round(min(found[poor, -1], na.rm = TRUE))}.",
        i = "Raise {.arg {if (is.null(control$draws)) 'max_sweeps' else 'draws'}} in
        {.fn mcmc_control}."
      ),
      class = "conjugate_not_converged"
    )
  }
  length(poor) == 0
}
