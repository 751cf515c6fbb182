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

#' @exportS3Method loo::loo
loo.bayes_fit <- function(x, newdata = NULL, ...) {
  batches <- lapply(observed_rows(x, newdata), learning_rows)
  out <- if (inherits(x$posterior, c("exact_posterior", "gp_posterior"))) {
    exact_loo(x, batches, newdata)
  } else {
    importance_sampling(x, batches)$loo
  }
  # rstanarm marks its results with this hash of the response, and loo_compare() checks it.
  hash <- if (rlang::is_installed("digest")) {
    digest::sha1(unlist(lapply(batches, function(rows) {
      as.vector(take(rows$values[[1]], rows$index))
    })))
  }
  structure(out, yhash = hash, model_name = if (is.name(substitute(x))) as.character(substitute(x)))
}

exact_loo <- function(fit, batches, newdata) {
  score <- held_out_scores(fit, newdata)$log_density
  within <- unlist(lapply(batches, function(rows) {
    in_batches(fit, row_count(rows), function(at) {
      if (!is.null(at)) {
        rows <- slice_rows(rows, at)
      }
      x <- row_marginals(fit, rows, row_weights(rows))
      log(
        (stats::dt(
          (row_response(rows) - (row_offset(fit, rows) %||% 0) - x$location) / x$scale,
          x$df
        ) /
          x$scale) %*%
          x$weight
      )
    })
  }))
  pointwise <- cbind(elpd_loo = score, p_loo = within - score, looic = -2 * score)
  estimates <- cbind(
    Estimate = colSums(pointwise),
    SE = sqrt(nrow(pointwise) * apply(pointwise, 2, stats::var))
  )
  structure(list(estimates = estimates, pointwise = pointwise), class = c("exact_loo", "loo"))
}

#' @export
print.exact_loo <- function(x, digits = 1, ...) {
  cat("\nExact leave-one-out for", nrow(x$pointwise), "observations.\n\n")
  print(format(round(x$estimates, digits), nsmall = digits), quote = FALSE, right = TRUE)
  invisible(x)
}
