# Finds the cases in which an exact model has no posterior, and mends or refuses them.

check_proper_prior <- function(prior, fit) {
  if (!fit$prior_only || !is.null(fit$flat_allowed)) {
    return(invisible())
  }
  flat <- is_flat(prior)
  if (any(flat)) {
    refuse(c(
      "{.code prior_only = TRUE} needs a proper prior, but this one is flat for
      {some(fit$design$names[flat])}.",
      i = "Use {.fn prior_normal} or {.fn prior_conjugate}, or give these a positive
      {.arg penalty}."
    ))
  }
  if (is.null(fit$sigma2)) {
    refuse(c(
      "{.code prior_only = TRUE} needs a proper prior for the noise variance.",
      i = "Give {.arg sigma2} a number or a prior such as {.fn hyper_inv_chisq}."
    ))
  }
}

refuse_saturated <- function(n, design) {
  widths <- tabulate(design$assign)
  refuse(c(
    "With {n} row{?s} and as many unshrunk coefficients or more, nothing is left to estimate the
    noise.",
    i = if (max(widths, 0) > n / 2 && length(factor_names(design)) > 0) {
      "{.var {names(design$codings)[which.max(widths)]}} alone gives {max(widths)} columns."
    },
    i = "Use a proper prior such as {.fn prior_ridge}, drop columns, or give {.arg sigma2}."
  ))
}

# Where the columns fit y exactly, the likelihood need not vanish as the noise does. It then grows
# like (lambda or sigma^2)^(-unused / 2), which the prior's tail must outweigh.
is_improper <- function(model) {
  curve <- model$curve
  if (curve$residual > 0 || !is.null(model$noise$known) || isTRUE(model$noise$df > 0)) {
    return(FALSE)
  }
  grid <- model$grid
  unused <- model$df - length(curve$diagonal)
  all_explained <- all(curve$response == 0)
  if (identical(grid$name, "sigma2")) {
    (model$prior$absolute || all_explained) &&
      law_decay(grid$law, -1) <= (if (model$prior$absolute) unused else model$df) / 2
  } else {
    all_explained ||
      !is.null(grid) &&
        law_decay(grid$law, -sign(grid$lambda_power)) <= abs(grid$lambda_power) * unused / 2
  }
}

with_proper_noise <- function(model, fit, summary) {
  if (is.null(fit$sigma2) && model$df == 0) {
    refuse_saturated(summary$n, fit$design)
  }
  if (!is_improper(model) || all(is_flat(model$prior)) && is.null(model$grid)) {
    return(model)
  }
  substitute <- substitute_noise_prior(fit$sigma2, summary)
  model[c("noise", "grid")] <- noise_model(
    substitute,
    model$prior,
    if (is.list(model$prior$lambda)) model$grid
  )
  model$sigma2 <- substitute
  model
}

# The weak proper prior that replaces 1 / sigma^2 when that gives no posterior.
substitute_noise_prior <- function(sigma2, summary) {
  if (!is.null(sigma2)) {
    refuse(c(
      "The columns fit the response exactly, so {.code sigma2 = {format(sigma2)}} gives no proper
      posterior.",
      i = "Give {.arg sigma2} a number or a {.fn hyper_inv_chisq} prior."
    ))
  }
  if (response_variance(summary) == 0) {
    refuse(c(
      "The response is constant, so the data say nothing about the noise and there is no proper
      posterior.",
      i = "Give {.arg sigma2} a number or a {.fn hyper_inv_chisq} prior."
    ))
  }
  substitute <- hyper_inv_chisq(1, response_variance(summary) / 100)
  cli::cli_inform(
    c(
      i = "The columns can fit the response exactly, which leaves the default prior for
      {.arg sigma2} with no proper posterior.",
      " " = "Using {.code sigma2 = hyper_inv_chisq(1, var(y) / 100)} instead."
    ),
    class = "conjugate_noise_prior"
  )
  substitute
}
