# Methods for the loo package; see ?ecosystem.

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
