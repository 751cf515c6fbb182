# The engine for Gaussian priors. Given its scales the posterior is conjugate, and the core integrates
# them out. Beside the fields of a linear posterior, it holds:
#   prior, noise     the resolved prior, and the noise_prior()
#   df, log_weight   the count of rows less flat coefficients, and the sum of the rows' log weights
#   integral         the integrator's `method` and what it found, if any scale needs one
#   nodes            the lambdas, the scale of sigma^2, and the weight of each component
#   log_evidence, key

#' @export
fit_posterior.gaussian_prior <- function(prior, fit) {
  summary <- observed_summary(fit)
  prior <- with_simplest_blocks(unclass(prior), fit$sigma2, summary$n)
  check_proper_prior(prior, fit)
  posterior <- list(prior = prior, noise = noise_prior(fit$sigma2, prior), key = new_cache_key())
  model <- linear_model(posterior, summary)
  facts <- checked_facts(model, prior, fit)
  # Least squares has an answer even for an exact fit, with sigma = 0.
  if (
    is_improper(prior, fit$sigma2, facts) &&
      !(all(is_flat(prior)) && length(integrated_names(posterior)) == 0)
  ) {
    posterior$sigma2 <- substitute_noise_prior(fit$sigma2, summary)
    posterior$noise <- noise_prior(posterior$sigma2, prior)
  }
  posterior[c("df", "log_weight", "aliased")] <- list(facts$df, summary$log_weight, facts$aliased)
  found <- integrate_scales(model, posterior, fit)
  # A response that one block fits exactly shows itself only as the noise falls to nothing.
  if (is.null(posterior$sigma2) && has_collapsed(found, fit, facts)) {
    posterior$sigma2 <- substitute_noise_prior(fit$sigma2, summary)
    posterior$noise <- noise_prior(posterior$sigma2, prior)
    found <- integrate_scales(model, posterior, fit)
  }
  posterior <- c(posterior, checked_integral(found, posterior, fit$control))
  posterior$coefficients <- cpp_model_mean(model, posterior$nodes, conjugate_runtime())
  posterior$sigma <- exp(sum(posterior$nodes$weight * log(posterior$nodes$variance)) / 2)
  posterior$scales <- c("sigma2", estimated_names(prior))
  class(posterior) <- c(
    if (!is.null(prior$groupings)) "grouped_posterior",
    "exact_posterior",
    "linear_posterior"
  )
  posterior
}

# The scales whose logarithms the integrator moves, in its order.
integrated_names <- function(posterior) {
  noise <- posterior$noise
  c(estimated_names(posterior$prior), if (!is.null(noise$law) && is.null(noise$df)) "sigma2")
}

# The core's model of a posterior's `prior`. The sampler needs only the pooled one.
linear_model <- function(posterior, summary) {
  solve <- function() {
    prior <- posterior$prior
    only_lambda <- if (identical(prior$blocks, list(unit_scale))) 1
    if (!is.null(prior$groupings)) {
      cpp_group_model(summary, prior, conjugate_runtime())
    } else if (
      length(prior$blocks) > 1 && all(vapply(prior$blocks, `[[`, "", "family") == "normal")
    ) {
      cpp_block_model(summary, prior, conjugate_runtime())
    } else {
      cpp_ridge_model(summary, prior, only_lambda, conjugate_runtime())
    }
  }
  # A small one is quicker to rebuild than to keep.
  if (length(summary$mean) < 16 && is.null(posterior$prior$groupings)) {
    solve()
  } else {
    cached(posterior$key, solve())
  }
}

model_of <- function(fit) {
  linear_model(fit$posterior, observed_summary(fit))
}
