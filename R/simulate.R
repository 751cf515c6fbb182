#' Simulate responses from the posterior predictive distribution
#'
#' Each simulation takes a fresh draw of the parameters and adds noise, so it carries the
#' uncertainty of both. For a fit with `prior_only = TRUE` this is the prior predictive
#' distribution.
#'
#' @inheritParams predict.bayes_fit
#' @param nsim A whole number: how many responses to simulate for each row.
#' @param seed `NULL` to use the current random stream, or a number for [set.seed()], after which
#'   the stream is put back as it was.
#' @param re.form Which group effects to include, as for [predict.bayes_fit()].
#' @return A data frame with a column for each simulation, as from [simulate()] on an `lm()` fit. A
#'   row of weight zero has no finite variance, and is `NA`.
#' @examples
#' fit <- bayes_lm(dist ~ speed, cars)
#' head(simulate(fit, 3, seed = 1))
#' @export
simulate.bayes_fit <- function(
  object,
  nsim = 1,
  seed = NULL,
  newdata = NULL,
  weights = NULL,
  re.form = NULL,
  ...
) {
  object <- with_groups_of(opened(object), re.form)
  check_no_dots(...)
  check_count(nsim, "nsim")
  local_user_seed(seed)
  batches <- with_prediction_weights(object, rows_to_predict(object, newdata), newdata, weights)
  y <- stats::napredict(
    omitted_rows(batches),
    response_draws(
      posterior_noise(object),
      function_draws(object, batches, nsim, new_seed()),
      batches
    )
  )
  colnames(y) <- paste0("sim_", seq_len(ncol(y)))
  labels <- if (length(batches) == 1 && nrow(y) == row_count(batches[[1]])) {
    batch_names(batches)
  } else {
    make.unique(rownames(y) %||% character())
  }
  rownames(y) <- NULL
  structure(as.data.frame(y), row.names = labels, seed = seed)
}

local_user_seed <- function(seed, .envir = parent.frame()) {
  if (!is.null(seed)) {
    ok <- is_number(seed) && abs(seed) <= .Machine$integer.max
    check_that(ok, seed, "seed", "a whole number or NULL")
    withr::local_seed(seed, .local_envir = .envir)
  }
}
