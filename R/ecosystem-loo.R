# Methods for the loo package; see ?ecosystem.

#' @exportS3Method loo::loo
loo.bayes_fit <- function(x, newdata = NULL, save_psis = FALSE, ...) {
  check_no_dots(..., .harmless = "cores")
  check_flag(save_psis, "save_psis")
  name <- if (is.name(substitute(x))) as.character(substitute(x))
  x <- opened(x)
  batches <- lapply(observed_rows(x, newdata), learning_rows)
  out <- if (is_held_out_exact(x)) {
    if (save_psis) {
      refuse("This fit's leave-one-out is exact, so it has no importance weights to save.")
    }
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
  structure(out, yhash = hash, model_name = name)
}

exact_loo <- function(fit, batches, newdata) {
  score <- held_out_scores(fit, newdata)$log_density
  within <- unlist(lapply(batches, function(rows) {
    in_batches(fit, row_count(rows), function(at) {
      if (!is.null(at)) {
        rows <- slice_rows(rows, at)
      }
      x <- row_marginals(fit, rows, row_weights(rows))
      error <- (row_response(rows) - (row_offset(fit, rows) %||% 0) - x$location) / x$scale
      terms <- stats::dt(error, x$df, log = TRUE) -
        log(x$scale) +
        rep(log(x$weight), each = nrow(error))
      top <- terms[cbind(seq_len(nrow(terms)), max.col(terms, "first"))]
      cbind(top + log(rowSums(exp(terms - top))))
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
  check_print_dots(...)
  cat("\nExact leave-one-out for", nrow(x$pointwise), "observations.\n\n")
  print(format(round(x$estimates, digits), nsmall = digits), quote = FALSE, right = TRUE)
  invisible(x)
}
