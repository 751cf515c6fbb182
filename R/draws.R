#' Draws from the joint posterior
#'
#' For an exact fit the draws are independent, and fresh at each call: first \eqn{\lambda} from its
#' marginal posterior, then \eqn{\sigma^2} given \eqn{\lambda}, then \eqn{\beta} given both. They
#' follow [set.seed()], whatever the number of threads. Where the scales were not integrated on a grid,
#' they are resampled from the integrator's points; see [mcmc_control()].
#'
#' For a sampled fit they are its chains in order, evenly thinned to `n` and never resampled. If `n`
#' is more than there are, all are returned, with a message.
#'
#' Draw \eqn{i} is one joint draw. After the same [set.seed()] and for the same `n`, the function in
#' any `newdata` belongs to the parameters in row \eqn{i}, and a Gaussian process gives the same
#' function wherever it is evaluated. Its draws have the exact distribution in each row. Their
#' correlations are exact near the data; the part of them that the data and a grid around them leave
#' open comes from random features, and is right to about 0.03. A [kernel_function()] has no such
#' features, so that part of its draws is exact, but belongs to one call.
#'
#' @param fit A fitted model.
#' @param newdata A data frame of rows at which to draw the regression function, or `NULL`.
#' @param n A whole number: how many draws.
#' @param re.form Which group effects to include, as for [predict.bayes_fit()].
#' @return A matrix with a row for each draw. Its columns are the coefficients, `sigma2`, and any
#'   other estimated scale, such as `lambda`. With `newdata`, and for a Gaussian process, the
#'   columns are instead joint draws of the regression function in each row.
#' @examples
#' fit <- bayes_lm(mpg ~ wt + hp, mtcars, prior_ridge())
#' head(draws(fit))
#' @export
draws <- function(fit, n = 4000, newdata = NULL, re.form = NULL) {
  fit <- with_groups_of(open_fit(fit), re.form)
  check_count(n, "n")
  n <- available_draws(fit, n)
  if (is.null(newdata) && is_linear(fit)) {
    return(parameter_draws(fit, n, new_seed(), listed = TRUE))
  }
  t(function_draws(fit, rows_to_predict(fit, newdata), n, new_seed(), listed = TRUE)$f)
}

available_draws <- function(fit, n) {
  total <- posterior_chains(fit)$draws %||% Inf
  if (n > total) {
    cli::cli_inform(
      "The fit has {total} draws, so all are returned. For more, fit again with
      {.code mcmc_control(draws = {format(n, scientific = FALSE)})}."
    )
  }
  min(n, total)
}

parameter_draws <- function(fit, n, seed, listed = FALSE) {
  names <- parameter_names(fit)
  check_memory(
    n * (length(names) + 8),
    sprintf("A matrix of %.0f draws", n),
    "Ask for fewer draws."
  )
  out <- with_core_errors(posterior_draws(fit, n, seed, listed))
  dimnames(out) <- list(NULL, names)
  out
}

# Joint draws for batches of rows: `f`, with a column for each draw and any offset added, and
# `sigma2`.
function_draws <- function(fit, batches, n, seed, listed = FALSE) {
  size <- sum(vapply(batches, row_count, 0))
  check_memory(
    3 * size * n,
    sprintf("%.0f draws for each of %.0f rows", n, size),
    "Ask for fewer draws or rows."
  )
  out <- with_core_errors(row_draws(fit, batches, n, seed, listed))
  offsets <- lapply(batches, row_offset, fit = fit)
  if (length(fit$design$offsets) > 0) {
    out$f <- out$f + unlist(offsets)
  }
  rownames(out$f) <- join_batches(lapply(batches, row_labels))
  out
}
