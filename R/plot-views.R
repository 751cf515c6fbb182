# Other fits that plots compare a posterior with. Each is NULL where it does not exist.

unless_refused <- function(code) {
  tryCatch(suppressMessages(code), conjugate_error = function(e) NULL)
}

# The normalised likelihood: the posterior under the flat prior.
likelihood_view <- function(fit) {
  if (!fit$prior_only && length(fit$coefficients) <= fit$summary$n) {
    fit$prior <- prior_flat()
    if (!is.numeric(fit$sigma2)) {
      fit["sigma2"] <- list(NULL)
    }
    unless_refused(solve_fit(fit))
  }
}
