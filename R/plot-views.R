# Other fits that plots compare a posterior with. Each is NULL where it does not exist.

unless_refused <- function(code) {
  tryCatch(suppressMessages(code), conjugate_error = function(e) NULL)
}

# The fit's prior. Flat coefficients come back as aliased, and an improper prior for the noise is
# replaced by its estimate.
prior_view <- function(fit) {
  UseMethod("prior_view")
}

#' @export
prior_view.bayes_lm <- function(fit) {
  if (fit$prior_only || inherits(fit, "bayes_average")) {
    return(if (fit$prior_only) fit)
  }
  fit$sigma2 <- fit$posterior$sigma2 %||% fit$sigma2 %||% max(sigma(fit)^2, .Machine$double.xmin)
  fit$prior_only <- fit$flat_allowed <- TRUE
  unless_refused(solve_fit(fit))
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
