# The engine for the lasso and the horseshoe, which are Gaussian given their local scales.

check_penalty_factors <- function(penalty) {
  if (!is.null(penalty)) {
    check_numbers(penalty, "penalty", least = 0)
    check_that(NCOL(penalty) == 1, penalty, "penalty", "a vector")
  }
}

# Slope j has the scale sigma^noise_power * theta^theta_power / penalty[j], where theta is the
# prior's argument `name`.
local_scale_prior <- function(family, prior, design, summary, name, theta_power, noise_power) {
  form <- shrinkage_form(
    if (!is.null(prior$penalty)) prior$penalty^2,
    prior$standardize,
    design,
    summary
  )
  structure(
    c(
      unclass(gaussian_prior(design, form)),
      list(
        family = family,
        name = name,
        theta = hyperparameter(prior[[name]], theta_power),
        theta_power = theta_power,
        noise_power = noise_power
      )
    ),
    class = "local_scale_prior"
  )
}

# A fixed value, or a law and its mode. NULL is uniform in the logarithm.
hyperparameter <- function(x, sd_power) {
  if (is.numeric(x)) {
    return(list(value = x, law = NULL))
  }
  law <- if (!is.null(x)) hyper_law(x, sd_power)
  list(value = exp(law_mode(law) %||% 0), law = law %||% list(shape = 0, power = 0, location = 0))
}

#' @export
fit_posterior.local_scale_prior <- function(prior, fit) {
  summary <- observed_summary(fit)
  check_proper_prior(prior, fit)
  model <- list(
    prior = prior,
    key = new_cache_key(),
    scales = c("sigma2", if (!is.null(prior$theta$law)) prior$name)
  )
  curve <- cpp_solver_curve(exact_solver(model, summary))
  df <- summary$n - curve$flat
  if (is.null(fit$sigma2) && df == 0) {
    refuse_saturated(summary$n, fit$design)
  }
  can_collapse <- !is.numeric(fit$sigma2) &&
    !inherits(fit$sigma2, "hyper_inv_chisq") &&
    curve$residual == 0 &&
    df > 0
  run <- if (!(can_collapse && is_known_improper(prior, fit$sigma2, curve, df))) {
    run_chains(model, fit, fit$sigma2, df, can_collapse)
  }
  # A response that a few columns fit exactly shows itself only as the noise falls to nothing.
  if (is.null(run) || run$collapsed) {
    model$sigma2 <- substitute_noise_prior(fit$sigma2, summary)
    run <- run_chains(model, fit, model$sigma2, df, FALSE)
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
        aliased = curve$aliased,
        coefficients = run$means,
        sigma = sqrt(stats::median(run$draws[, p + 1]))
      )
    ),
    class = "sampled_posterior"
  )
}

# With an exact fit, the likelihood grows as sigma falls by one power for each unused row. The
# priors' tails must outweigh that, with the coefficients' scale held.
is_known_improper <- function(prior, sigma2, curve, df) {
  noise_decay <- if (is.null(sigma2)) 0 else 2 * law_decay(hyper_law(sigma2, 1 / 2), -1)
  theta_decay <- if (is.null(prior$theta$law)) {
    Inf
  } else {
    law_decay(prior$theta$law, prior$theta_power)
  }
  if (all(curve$response == 0)) {
    noise_decay <= df
  } else {
    noise_decay + prior$noise_power * theta_decay <= df - length(curve$diagonal)
  }
}

run_chains <- function(model, fit, sigma2, df, can_collapse) {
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
  long_run <- model$prior$family == "horseshoe" &&
    df > 0 &&
    length(model$prior$mean) > max(5 * df, 500)
  if (long_run && is.null(control$draws)) {
    control$thin <- max(control$thin, 6)
  }
  control$min_variance <- if (can_collapse) 1e-22 * response_variance(summary) else 0
  control$seed <- fit$seed
  description <- c(unclass(model$prior), list(df = df, variance = hyperparameter(sigma2, 1 / 2)))
  cpp_sample(
    exact_solver(model, summary),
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
        "After {format(run$sweeps, big.mark = ',', scientific = FALSE)} sweeps, the chains have not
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
