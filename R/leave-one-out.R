#' Leave-one-out cross-validation
#'
#' The predictive distribution of each response given all the others, without refitting. Under Gaussian
#' priors it is exact given the scales, which are integrated out again for each row by reweighting the
#' fit's own points. For Gaussian processes it is exact at their hyperparameters. The basis, the scaling
#' of the columns and the prior of \eqn{g}
#' stay those of the full data. An observed gradient stays in when its row's value is left out.
#'
#' For sampled and averaged fits it uses the loo package's Pareto-smoothed importance sampling, and
#' passes on its diagnostics and warnings.
#'
#' @param fit A fitted model.
#' @param newdata A data frame of rows that the fit has learnt from, for a fit that does not hold
#'   them.
#' @param by A string: a grouping factor of the fit, whose levels are each left out whole. The result then has a
#'   row for each level, with its count of `rows` and their joint `log_density`.
#' @return A data frame with a row for each observation: the predictive `mean`, the `log_density` of
#'   the response and, if they were estimated, `pareto_k`. A row that alone determines a flat
#'   coefficient has no such distribution, and is `NA`, as are rows dropped under [na.exclude()].
#' @seealso [compare_models()]
#' @examples
#' scores <- leave_one_out(bayes_lm(mpg ~ ., mtcars, prior_ridge()))
#' head(scores)
#' sum(scores$log_density)
#' @export
leave_one_out <- function(fit, newdata = NULL, by = NULL) {
  fit <- open_fit(fit)
  if (!is.null(by)) {
    return(held_out_groups(fit, newdata, by))
  }
  scores <- held_out_scores(fit, newdata)
  if (!identical(fit$design$na_action, "na.exclude")) {
    return(scores)
  }
  padded <- residuals(fit, newdata = newdata)
  structure(
    scores[match(make.unique(names(padded)), rownames(scores)), ],
    row.names = make.unique(names(padded))
  )
}

check_has_learnt <- function(fit) {
  if (fit$prior_only) {
    refuse("A fit with {.code prior_only = TRUE} has no rows to leave out.")
  }
}

held_out_groups <- function(fit, newdata, by) {
  check_has_learnt(fit)
  names <- names(open_grouped_fit(fit)$design$groups)
  check_that(rlang::is_string(by, names), by, "by", paste("one of", some(names)))
  batches <- lapply(observed_rows(fit, newdata), learning_rows)
  rows <- if (length(batches) == 1) batches[[1]] else bind_batches(batches, fit$design)
  levels <- ordered_levels(fit, by)
  level <- match(row_levels(fit, by, own_values(rows, fit$design$groups[[by]]$keys)), levels)
  if (anyNA(level)) {
    refuse(
      "{.arg newdata} has levels of {.var {by}} that the fit never saw. Give the rows that it learnt from."
    )
  }
  counts <- tabulate(level, length(levels))
  labels <- make.unique(names(levels))[counts > 0]
  out <- with_core_errors(held_out_sets(
    fit,
    slice_rows(rows, order(level)),
    cumsum(counts[counts > 0])
  ))
  warn_improper_without(labels[!is.finite(out[, 1])])
  warn_beyond_reach(labels[out[, 2] %in% 1])
  data.frame(
    rows = counts[counts > 0],
    log_density = replace(out[, 1], !is.finite(out[, 1]), NA),
    row.names = labels
  )
}

warn_improper_without <- function(labels) {
  if (length(labels) > 0) {
    cli::cli_warn(
      "Without {some(labels)}, the posterior is improper or has no noise, so these rows are NA."
    )
  }
}

warn_beyond_reach <- function(labels) {
  if (length(labels) > 0) {
    cli::cli_warn(c(
      "Leaving out {some(labels)} moves the scales beyond the fit's points, so the scores of these rows are too high.",
      i = "Fit again without each, and predict it."
    ))
  }
}

held_out_scores <- function(fit, newdata) {
  check_has_learnt(fit)
  if (!is.null(newdata)) {
    open_fit(fit, class = "bayes_lm")
  }
  batches <- lapply(observed_rows(fit, newdata), learning_rows)
  out <- held_out(fit, batches)
  out[!is.finite(out[, 1] + out[, 2]), 1:2] <- NA
  colnames(out) <- c("mean", "log_density", "pareto_k")[seq_len(ncol(out))]
  labels <- batch_names(batches)
  warn_improper_without(labels[is.na(out[, 1])])
  structure(as.data.frame(out), row.names = labels)
}

importance_sampling <- function(fit, batches) {
  draws <- shared_function_draws(fit, batches)
  log_lik <- pointwise_log_likelihood(posterior_noise(fit), draws, batches)
  chains <- posterior_chains(fit)$count
  efficiency <- if (is.null(chains)) {
    rep(1, ncol(log_lik))
  } else {
    loo::relative_eff(
      exp(sweep(log_lik, 2, apply(log_lik, 2, max))),
      rep(seq_len(chains), each = nrow(log_lik) / chains)
    )
  }
  list(f = draws$f, loo = loo::loo(log_lik, r_eff = efficiency, save_psis = TRUE))
}
