#' Methods for other packages
#'
#' Fits work with these packages, none of which needs to be installed.
#'
#' | Package | Functions |
#' |---|---|
#' | posterior | `as_draws()` and its relatives, and `summarise_draws()` |
#' | bayesplot | `mcmc_*()` and `pp_check()` |
#' | rstantools | `posterior_predict()`, `posterior_epred()`, `posterior_linpred()`, `log_lik()` |
#' | | `posterior_interval()`, `predictive_interval()`, `prior_summary()` |
#' | loo | `loo()`, which is exact where [leave_one_out()] is, and `loo_compare()` |
#' | broom | `tidy()`, `glance()` and `augment()` |
#' | emmeans, marginaleffects | Means, contrasts and slopes, with posterior intervals |
#' | parsnip | `set_engine(linear_reg(), "conjugate", prior = prior_ridge())` |
#'
#' All of these use the same draws of the parameters from call to call: a sampled fit's chains, or
#' 4,000 draws from the seed that an exact fit stored. `as.matrix()` and `as.array()` return those
#' draws. A Gaussian process has no parameters to draw, so it has only the methods that concern its
#' rows, and its draws repeat only for the same `newdata`.
#'
#' @param x A fit from [bayes_lm()].
#' @param ... Unused.
#' @return `as.matrix()` returns draws by parameters, and `as.array()` iterations by chains by
#'   parameters.
#' @examples
#' fit <- bayes_lm(mpg ~ wt + hp, mtcars, prior_ridge())
#' dim(as.array(fit))
#' if (requireNamespace("posterior", quietly = TRUE)) posterior::summarise_draws(fit)
#' @name ecosystem
NULL

shared_count <- function(fit) {
  if (is.null(fit$posterior$chains)) 4000 else component_count(fit)
}

shared_function_draws <- function(fit, batches) {
  function_draws(fit, batches, shared_count(fit), fit$seed)
}

#' @rdname ecosystem
#' @export
as.matrix.bayes_lm <- function(x, ...) {
  draws <- parameter_draws(x, shared_count(x), x$seed)
  draws[, !seq_len(ncol(draws)) %in% x$posterior$aliased, drop = FALSE]
}

#' @rdname ecosystem
#' @export
as.array.bayes_lm <- function(x, ...) {
  draws <- as.matrix(x)
  chains <- x$posterior$chains %||% 4
  array(
    draws,
    c(nrow(draws) / chains, chains, ncol(draws)),
    list(iteration = NULL, chain = paste0("chain:", seq_len(chains)), parameter = colnames(draws))
  )
}

#' @exportS3Method posterior::as_draws
as_draws.bayes_lm <- function(x, ...) {
  posterior::as_draws_array(as.array(x))
}

# The arguments by which rstanarm, brms and tidybayes ask for fewer draws.
some_draws <- function(x, ndraws = NULL, draws = ndraws, ...) {
  if (is.null(draws)) {
    return(x)
  }
  check_count(draws, "ndraws")
  check_that(draws <= nrow(x), draws, "ndraws", paste("at most", nrow(x)))
  x[ceiling(seq_len(draws) * nrow(x) / draws), , drop = FALSE]
}

#' @exportS3Method rstantools::posterior_epred
posterior_epred.bayes_fit <- function(object, newdata = NULL, ...) {
  some_draws(t(shared_function_draws(object, rows_to_predict(object, newdata))$f), ...)
}

#' @exportS3Method rstantools::posterior_linpred
posterior_linpred.bayes_fit <- function(object, transform = FALSE, newdata = NULL, ...) {
  posterior_epred.bayes_fit(object, newdata, ...)
}

#' @exportS3Method rstantools::posterior_predict
posterior_predict.bayes_fit <- function(object, newdata = NULL, ...) {
  batches <- with_prediction_weights(object, rows_to_predict(object, newdata), newdata, NULL)
  some_draws(t(response_draws(shared_function_draws(object, batches), batches)), ...)
}

#' @exportS3Method rstantools::log_lik
log_lik.bayes_fit <- function(object, newdata = NULL, ...) {
  batches <- lapply(observed_rows(object, newdata), learning_rows)
  some_draws(pointwise_log_likelihood(shared_function_draws(object, batches), batches), ...)
}

as_percentiles <- function(ends, prob) {
  colnames(ends) <- sub(" ", "", interval_labels(prob))
  ends
}

#' @exportS3Method rstantools::posterior_interval
posterior_interval.bayes_fit <- function(object, prob = 0.9, pars = parameter_names(object), ...) {
  as_percentiles(confint(object, pars, prob), prob)
}

#' @exportS3Method rstantools::predictive_interval
predictive_interval.bayes_fit <- function(object, prob = 0.9, newdata = NULL, ...) {
  as_percentiles(predict(object, newdata, "prediction", prob)[, -1, drop = FALSE], prob)
}

#' @exportS3Method rstantools::prior_summary
prior_summary.bayes_fit <- function(object, ...) {
  Filter(
    Negate(is.null),
    list(
      prior = object[["prior"]],
      kernel = object$kernel,
      sigma2 = object$posterior[["sigma2"]] %||% object$sigma2
    )
  )
}

#' @exportS3Method bayesplot::pp_check
pp_check.bayes_fit <- function(object, type = "dens_overlay", ndraws = NULL, newdata = NULL, ...) {
  batches <- lapply(observed_rows(object, newdata), learning_rows)
  ndraws <- ndraws %||%
    if (grepl("overlay", type)) {
      50
    } else if (grepl("^(hist|dens|freqpoly|boxplot|scatter)$", type)) {
      8
    }
  replicates <- some_draws(
    t(response_draws(shared_function_draws(object, batches), batches)),
    ndraws
  )
  getExportedValue("bayesplot", paste0("ppc_", type))(
    unlist(lapply(batches, row_response)),
    replicates,
    ...
  )
}
