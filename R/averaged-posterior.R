# The engine and the posterior interface for model averaging.

#' @export
fit_posterior.model_space <- function(prior, fit) {
  check_own_method(fit$control, "An average integrates each model's g on a grid.")
  summary <- fit$summary
  control <- list()
  if (length(prior$log_prior) > 31 || length(prior$terms) > 63) {
    control <- c(unclass(fit$control), list(seed = fit$seed))
    control$each <- draws_per_chain(control, 10000)
  }
  model <- c(
    cpp_average(prior, summary, control, conjugate_runtime()),
    list(space = prior, key = new_cache_key(), scales = c("sigma2", if (!is.null(prior$g$law)) "g"))
  )
  model$sampled <- length(control) > 0
  colnames(model$diagnostics) <- c("rhat", "ess_bulk", "ess_tail")
  if (model$sampled) {
    control$draws <- control$each
    run <- list(
      diagnostics = model$diagnostics[, c(1, 2, 2)],
      sweeps = control$warmup + control$each * control$thin
    )
    colnames(run$diagnostics) <- colnames(model$diagnostics)
    check_convergence(run, c("the models' probability", "the models' size"), control)
  }
  model$diagnostics <- NULL

  p <- length(fit$design$names)
  slopes <- model$slopes * summary$spread[p + 1] / column_norms(summary, TRUE)[-1]
  model$slopes <- NULL
  model$coefficients <- c(summary$mean[p + 1] - sum(summary$mean[2:p] * slopes), slopes)
  model$nodes <- c(averaged_models(model, summary)[c("variance", "weight")], df = summary$n - 1)
  model$sigma <- exp(sum(model$nodes$weight * log(model$nodes$variance)) / 2)
  structure(model, class = c("averaged_posterior", "linear_posterior"))
}

averaged_models <- function(model, summary) {
  cached(model$key, cpp_averaged(model$space, summary, model$sample, conjugate_runtime()))
}

averaged_of <- function(fit) {
  averaged_models(fit$posterior, fit$summary)$pointer
}

#' @export
combination_marginals.averaged_posterior <- function(fit, columns, weights = NULL) {
  components <- cpp_averaged_components(averaged_of(fit), columns, conjugate_runtime())
  out <- node_marginals(components, fit$posterior$nodes, weights)
  c(out, list(mean = c(cpp_multiply(columns, fit$posterior$coefficients, conjugate_runtime()))))
}

#' @export
coefficient_marginals.averaged_posterior <- function(fit, which) {
  combination_marginals(fit, matrix_columns(outer(which, seq_along(fit$coefficients), `==`) + 0))
}

#' @export
component_count.averaged_posterior <- function(fit) {
  length(fit$posterior$nodes$weight)
}

#' @export
posterior_covariance.averaged_posterior <- function(fit) {
  nodes <- fit$posterior$nodes
  gaps <- coefficient_marginals(fit, seq_along(fit$coefficients))$location - fit$coefficients
  within <- cpp_averaged_within(averaged_of(fit), conjugate_runtime())
  ifelse(within == 0, 0, within * t_variance(nodes$df)) + multiply(gaps, nodes$weight * t(gaps))
}

#' @export
posterior_draws.averaged_posterior <- function(fit, n, seed, listed) {
  which <- weighted_picks(fit$posterior$sample$weight, cpp_uniforms(n, seed))
  cpp_averaged_draws(
    averaged_of(fit),
    which,
    length(parameter_names(fit)),
    seed,
    conjugate_runtime()
  )
}

#' @export
scale_distributions.averaged_posterior <- function(fit) {
  c(
    list(sigma2 = inv_chisq_mixture(fit$posterior$nodes)),
    if ("g" %in% scale_labels(fit)) list(g = do.call(grid_distribution, g_grid(fit)))
  )
}

#' @export
scale_density.averaged_posterior <- function(fit, name) {
  do.call(grid_density, c(g_grid(fit), name = name))
}

g_grid <- function(fit) {
  averaged <- averaged_of(fit)
  list(
    panels = cpp_averaged_g_panels(averaged, conjugate_runtime()),
    log_density = function(t) cpp_averaged_g_density(averaged, t, conjugate_runtime())
  )
}

#' @export
posterior_evidence.averaged_posterior <- function(fit) {
  if (fit$posterior$sampled) {
    refuse(
      "The evidence of an average needs every model, but these were sampled. Use at most 30 free
      terms."
    )
  }
  empty <- null_evidence(fit$summary)
  linear_evidence(fit, empty + fit$posterior$log_bayes_factor, 1)
}

#' @export
conditional_mode.averaged_posterior <- function(fit, scales) {
  refuse("An average over models has no single mode. See {.fn best_models}.")
}

# Of the model with the intercept alone.
null_evidence <- function(summary) {
  design <- list(names = "(Intercept)")
  fit <- list(
    summary = summary_of_columns(summary, 1),
    design = design,
    prior_only = FALSE,
    control = mcmc_control()
  )
  fit$seed <- c(0, 0)
  fit_posterior(resolve_prior(prior_flat(), design, summary), fit)$log_evidence
}

#' @export
prior_view.averaged_posterior <- function(fit) {
  NULL
}

#' @export
method_lines.averaged_posterior <- function(fit) {
  count <- format_count(fit$posterior$count)
  c(Models = paste(count, if (fit$posterior$sampled) "visited by sampling" else "enumerated"))
}

# Each term's probability, and the `terms` and `weight` of the likeliest models.
model_probabilities <- function(fit) {
  fit$posterior[c("inclusion", "best")]
}
