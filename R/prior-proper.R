# Finds the cases in which a linear model has no posterior, and mends or refuses them.

check_proper_prior <- function(prior, fit) {
  if (is.null(fit$sigma2) && sum(is_flat(prior)) >= max(fit$summary$n, 1000) && !fit$prior_only) {
    refuse_saturated(fit$summary$n, fit$design)
  }
  if (!fit$prior_only || !is.null(fit$flat_allowed)) {
    return(invisible())
  }
  flat <- is_flat(prior)
  if (any(flat)) {
    refuse(c(
      "{.code prior_only = TRUE} needs a proper prior, but this one is flat for
      {some(unique(fit$design$names[flat]))}.",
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

# The core's facts about a model, with `df`: its rows less its flat coefficients.
checked_facts <- function(model, prior, fit) {
  facts <- cpp_model_facts(model)
  if (any(prior$mixed[facts$aliased], na.rm = TRUE)) {
    refuse(c(
      "The prior's matrix leaves a combination of coefficients flat that the data cannot
      determine.",
      i = "Drop a redundant column, such as the intercept beside a basis that sums to one, or
      penalise that combination."
    ))
  }
  facts$df <- (if (fit$prior_only) 0 else fit$summary$n) - facts$flat
  if (is.null(fit$sigma2) && facts$df == 0) {
    refuse_saturated(fit$summary$n, fit$design)
  }
  facts
}

# Whether the columns fit y exactly, and the prior lets sigma fall to nothing.
can_collapse <- function(sigma2, facts) {
  facts$residual == 0 && facts$df > 0 && !is.numeric(sigma2) && !inherits(sigma2, "hyper_inv_chisq")
}

# As sigma falls with a block's scale held, the likelihood of an exact fit grows by one power of
# 1 / sigma for each row that the columns do not need. The priors' tails must outweigh that.
is_improper <- function(prior, sigma2, facts) {
  if (!can_collapse(sigma2, facts)) {
    return(FALSE)
  }
  noise_decay <- if (is.null(sigma2)) 0 else 2 * law_decay(hyper_law(sigma2, 1 / 2), -1)
  if (facts$explained == 0) {
    return(noise_decay <= facts$df)
  }
  block_decay <- function(block) {
    if (block$noise_power == 0) {
      0
    } else if (is_estimated(block)) {
      block$noise_power * law_decay(block$theta$law, block$theta_power) / abs(block$theta_power)
    } else {
      Inf
    }
  }
  noise_decay + min(vapply(prior$blocks, block_decay, 0)) <= facts$df - facts$rank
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
