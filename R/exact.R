# The engine for Gaussian priors. Given lambda the posterior is conjugate; at most one scale, lambda
# or sigma^2, is integrated out on a grid. The posterior holds:
#   prior, curve   the resolved prior, and the core's ridge curve
#   noise          `known`, or the `df` and `squares` of an Inv-chi^2 prior; empty if on the grid
#   grid           the name, law and panels of the parameter on the grid, if any
#   nodes          lambda, the scale of sigma^2, and the weight of each component

#' @export
fit_posterior.gaussian_prior <- function(prior, fit) {
  prior <- unclass(prior)
  summary <- observed_summary(fit)
  grid <- if (is.list(prior$lambda)) prior$lambda
  model <- c(list(prior = prior), noise_model(fit$sigma2, prior, grid))
  model$prior <- fold_lambda(model, summary)
  check_proper_prior(model$prior, fit)
  if (sum(is_flat(model$prior)) >= max(summary$n, 1000) && is.null(fit$sigma2)) {
    refuse_saturated(summary$n, fit$design)
  }
  model$key <- new_cache_key()
  if (is.null(model$grid)) {
    model$only_lambda <- model$prior$lambda *
      if (model$prior$absolute) model$noise$known %||% 1 else 1
  }
  solver <- exact_solver(model, summary)
  model$curve <- cpp_solver_curve(solver)
  model$df <- summary$n - model$curve$flat
  model$log_weight <- summary$log_weight
  model$aliased <- aliased_coefficients(model)
  model <- with_nodes(with_proper_noise(model, fit, summary))
  model$coefficients <- cpp_solver_mean(solver, model$nodes, conjugate_runtime())
  model$sigma <- exp(sum(model$nodes$weight * log(model$nodes$variance)) / 2)
  model$scales <- c("sigma2", if (!is.null(model$noise$df %||% model$noise$known)) model$grid$name)
  class(model) <- "exact_posterior"
  model
}

exact_solver <- function(posterior, summary) {
  solve <- function() {
    cpp_solver(summary, posterior$prior, posterior$only_lambda, conjugate_runtime())
  }
  # A small solver is quicker to rebuild than to keep.
  if (length(summary$mean) < 16) solve() else cached(posterior$key, solve())
}

# sigma^2 is conjugate only if its prior is inverse chi-squared and the coefficients' prior scales
# with it.
noise_model <- function(sigma2, prior, grid) {
  if (is.numeric(sigma2)) {
    return(list(noise = list(known = sigma2), grid = grid))
  }
  if (
    (is.null(sigma2) || inherits(sigma2, "hyper_inv_chisq")) &&
      !(prior$absolute && any(prior$penalty > 0))
  ) {
    df <- sigma2$df %||% 0
    return(list(noise = list(df = df, squares = df * (sigma2$scale %||% 0)), grid = grid))
  }
  if (!is.null(grid)) {
    refuse(c(
      "Estimating both {.arg {grid$name}} and {.arg sigma2} needs a two-dimensional grid under
      {.code {format(sigma2 %||% 'prior_normal()')}}.",
      i = if (prior$absolute) {
        "Fix one of them, or use {.fn prior_ridge}, which scales with the noise."
      },
      i = if (!prior$absolute) {
        "Fix one of them, or give {.arg sigma2} a {.fn hyper_inv_chisq} prior."
      }
    ))
  }
  list(
    noise = list(),
    grid = list(name = "sigma2", law = if (!is.null(sigma2)) hyper_law(sigma2, 1 / 2))
  )
}

# On tall data, a lambda that is the same at every node becomes a fixed precision, which one QR
# decomposition solves. Wide data keep the kernel form.
fold_lambda <- function(model, summary) {
  prior <- model$prior
  if (is.list(prior$lambda) || prior$absolute && is.null(model$noise$known)) {
    return(prior)
  }
  if (prior$lambda == 0 || length(prior$penalty) <= summary$n) {
    prior$precision <- prior$precision +
      prior$penalty * prior$lambda * if (prior$absolute) model$noise$known else 1
    prior$penalty[] <- 0
    prior$lambda <- 1
  }
  prior
}

aliased_coefficients <- function(model) {
  aliased <- model$curve$aliased
  if (any(model$prior$mixed[aliased])) {
    refuse(c(
      "The prior's matrix leaves a combination of coefficients flat that the data cannot
      determine.",
      i = "Drop a redundant column, such as the intercept beside a basis that sums to one, or
      penalise that combination."
    ))
  }
  aliased
}

# log p(y | t) and the conditional posterior of sigma^2, where t is the log of the grid's parameter.
conditional_terms <- function(model, t = 0) {
  bounded <- function(x) exp(pmin.int(pmax.int(x, -460), 460))
  on_noise <- identical(model$grid$name, "sigma2")
  variance <- if (on_noise) bounded(t) else model$noise$known
  log_lambda <- if (is.list(model$prior$lambda)) {
    model$grid$lambda_power * t
  } else {
    log(model$prior$lambda)
  }
  lambda <- rep_len(
    bounded(log_lambda + if (model$prior$absolute) log(variance %||% 1) else 0),
    length(t)
  )
  terms <- model$curve$terms %||% cpp_curve_terms(model$curve, lambda)
  base <- model$log_weight / 2 + model$curve$log_determinant - terms$log_determinant / 2
  if (!is.null(variance)) {
    log_evidence <- base - model$df / 2 * log(2 * pi * variance) - terms$squares / (2 * variance)
    return(list(
      lambda = lambda,
      variance = rep_len(variance, length(t)),
      df = Inf,
      log_evidence = log_evidence
    ))
  }
  prior <- model$noise
  df <- prior$df + model$df
  squares <- prior$squares + terms$squares
  constant <- lgamma(df / 2) -
    model$df / 2 * log(pi) +
    if (prior$df > 0) prior$df / 2 * log(prior$squares) - lgamma(prior$df / 2) else 0
  list(
    lambda = lambda,
    variance = squares / df,
    df = df,
    log_evidence = base + constant - df / 2 * log(squares)
  )
}
