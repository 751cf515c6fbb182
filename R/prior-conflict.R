# Warns if the data alone reject the posterior means, under a prior that states where the coefficients
# lie. Under a right prior the posterior means are closer to least squares than the truth is, so the F
# test's level bounds the chance of a false alarm.
check_prior_conflict <- function(fit, coefficients) {
  states_values <- FALSE
  for (part in prior_parts(fit$prior)) {
    states_values <- states_values || inherits(part, c("prior_normal", "prior_conjugate"))
  }
  summary <- fit$summary
  if (
    !states_values || fit$prior_only || has_layers(fit$design) || summary$n <= length(coefficients)
  ) {
    return(invisible())
  }
  model <- least_squares_model(summary)
  facts <- cpp_model_facts(model)
  errors <- c(coefficients, -1)
  squares <- sum(multiply(summary$factor, cbind(errors))^2) +
    summary$weight * sum(summary$mean * errors)^2
  known <- is.numeric(fit$sigma2)
  df <- if (known) Inf else summary$n - facts$flat
  variance <- if (known) fit$sigma2 else facts$residual / df
  statistic <- (squares - facts$residual) / (facts$flat * variance)
  if (variance == 0 || !isTRUE(stats::pf(statistic, facts$flat, df, lower.tail = FALSE) < 1e-8)) {
    return(invisible())
  }
  nodes <- list(lambda = 1, variance = variance, weight = 1, df = Inf)
  alone <- cpp_coefficient_components(model, seq_along(coefficients), nodes, conjugate_runtime())
  worst <- which.max(abs(alone$location - coefficients) / sqrt(alone$unscaled))
  cli::cli_warn(
    c(
      "The prior conflicts with the data. It puts {.var {fit$design$names[worst]}} at
      {signif(coefficients[worst], 3)}, where the data alone give {signif(alone$location[worst], 3)} with a
      standard error of {signif(sqrt(variance * alone$unscaled[worst]), 2)}.",
      i = "Check the prior's units. A prior given alone covers the intercept too; {.fn prior_terms} gives
      it to only the terms that you name."
    ),
    class = "conjugate_prior_conflict"
  )
}
