# A Gaussian process's posterior holds its bound `kernel`, the `noise` variances, the `centre` taken out
# of y, the `sites` observed and the `jitter` of each. The Cholesky `factor` of their covariance, and the
# core's conditioned `state`, follow from those and are cached.

# Conditions on further sites, extending the factor.
observe <- function(fit, sites) {
  model <- if (is.null(fit$posterior$sites)) fit$posterior else process_of(fit)
  before <- max(model$jitter, 0)
  known <- length(model$sites$derivative)
  model$sites <- if (is.null(model$sites)) sites else join_sites(model$sites, sites)
  model$jitter <- c(model$jitter, numeric(length(sites$derivative)))
  solved <- solve_process(model, fit$design, model$factor)
  # An old factor that only just succeeded can defeat any small jitter on the new sites alone.
  if (max(solved$jitter - model$jitter, 0) > 1e-12 && known > 0) {
    model$jitter[] <- 0
    solved <- solve_process(model, fit$design)
  }
  if (is.null(solved$state)) {
    refuse_indefinite()
  }
  if (max(solved$jitter, 0) > before) {
    cli::cli_inform(
      c(
        i = "The covariance could not be factored as it was, so jitter of
        {signif(max(solved$jitter), 2)} times the signal's variance was added."
      ),
      class = "conjugate_jitter"
    )
  }
  model[c("factor", "state")] <- NULL
  model[c("jitter", "key", "sigma")] <- list(solved$jitter, new_cache_key(), sqrt(model$noise[1]))
  cached(model$key, solved)
  fit$coefficients <- stats::setNames(solved$state$trend_mean, fit$design$parts[[2]]$names)
  fit$posterior <- structure(model, class = "gp_posterior")
  fit
}

# `known` is the factor for the leading sites. There is no `state` if no small jitter will do.
solve_process <- function(model, design, known = NULL) {
  known <- known %||% matrix(0, 0, 0)
  sites <- model$sites
  new <- which(seq_along(model$jitter) > nrow(known))
  solved <- with_core_errors(cpp_gp_factor(
    with_tables(model$kernel, sites, take_sites(sites, new)),
    sites,
    observation_noise(model),
    known,
    model$jitter[new],
    conjugate_runtime()
  ))
  solved$jitter <- replace(model$jitter, new, model$jitter[new] + solved$jitter)
  if (all(is.finite(solved$jitter))) {
    y <- sites$y - model$centre * !sites$derivative
    solved$state <- cpp_gp_condition(solved$factor, sites$trend, y, conjugate_runtime())
    if (design$parts[[2]]$intercept) {
      solved$state$trend_mean[1] <- solved$state$trend_mean[1] + model$centre
    }
  }
  solved
}

# The posterior with its factor and state. A prior_view() and a fit of format 2 hold their own.
process_of <- function(fit) {
  model <- fit$posterior
  if (is.null(model$state)) {
    solved <- cached(model$key, solve_process(model, fit$design))
    model[c("factor", "state")] <- solved[c("factor", "state")]
  }
  model
}

observation_noise <- function(model) {
  as.double(model$noise[model$sites$group] * model$sites$share)
}
