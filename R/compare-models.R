#' Compare fits of the same data
#'
#' Sets models side by side by their evidence, and by how well they predict each row from the
#' others.
#'
#' The posterior probabilities take the models as equally likely beforehand. An improper prior puts
#' an arbitrary constant in the evidence, which cancels only between models that share it. So
#' evidence is shown for the largest group of models that have the same flat columns and agree on
#' whether \eqn{\sigma^2} has its default prior, and is `NA` for the rest. A Gaussian process's
#' evidence is that at its hyperparameters.
#'
#' @param ... Two or more fitted models, optionally named, or one list of them.
#' @param newdata A data frame with the rows that the models were fitted to, if they do not hold
#'   them.
#' @return A data frame with a row for each model, in the order given: `log_evidence`;
#'   `probability`; `elpd_loo`, the sum of the [leave_one_out()] log densities, with its standard
#'   error `se`; and `elpd_diff`, its difference from the best, with `se_diff`.
#' @examples
#' compare_models(
#'   weight = bayes_lm(mpg ~ wt, mtcars, prior_g()),
#'   power = bayes_lm(mpg ~ wt + hp, mtcars, prior_g()),
#'   all = bayes_lm(mpg ~ ., mtcars, prior_ridge())
#' )
#' @export
compare_models <- function(..., newdata = NULL) {
  fits <- list(...)
  labels <- names(rlang::exprs_auto_name(as.list(substitute(list(...)))[-1]))
  if (length(fits) == 1 && rlang::is_bare_list(fits[[1]])) {
    fits <- fits[[1]]
    labels <- ifelse(rlang::have_name(fits), names(fits), seq_along(fits))
  }
  names(fits) <- make.unique(as.character(labels))
  check_that(length(fits) > 1, fits, "...", "two or more fits")
  for (name in names(fits)) {
    fits[[name]] <- open_fit(fits[[name]], name)
  }
  own <- lapply(fits, function(fit) if (length(fit$rows) == 0) newdata)
  check_same_rows(fits, own)

  scores <- do.call(
    cbind,
    Map(function(fit, data) held_out_scores(fit, data)$log_density, fits, own)
  )
  gaps <- scores - scores[, c(which.max(colSums(scores)), 1)[1]]
  error <- function(x) sqrt(nrow(x) * apply(x, 2, stats::var))
  evidence <- comparable_evidence(fits)
  odds <- exp(evidence - max(evidence, -Inf, na.rm = TRUE))
  structure(
    data.frame(
      log_evidence = evidence,
      probability = odds / sum(odds, na.rm = TRUE),
      elpd_loo = colSums(scores),
      se = error(scores),
      elpd_diff = colSums(gaps),
      se_diff = error(gaps),
      row.names = names(fits)
    ),
    class = c("model_comparison", "data.frame")
  )
}

check_same_rows <- function(fits, newdata) {
  responses <- Map(
    function(fit, data) {
      unlist(lapply(lapply(observed_rows(fit, data), learning_rows), row_response))
    },
    fits,
    newdata
  )
  for (i in seq_along(fits)[-1]) {
    counts <- c(nobs(fits[[1]]), nobs(fits[[i]]))
    if (counts[1] != counts[2] || length(responses[[i]]) != length(responses[[1]])) {
      refuse(c(
        "{.var {names(fits)[1]}} and {.var {names(fits)[i]}} were fitted to different rows:
        {counts[1]} and {counts[2]} of them.",
        i = "Fit both to the same rows, dropping first any that are missing in either model."
      ))
    }
    if (!identical(responses[[i]], responses[[1]])) {
      refuse(c(
        "{.var {names(fits)[1]}} and {.var {names(fits)[i]}} have different responses, so their
        densities cannot be compared.",
        i = "Fit both to the same response, on the same scale, in the same order of rows."
      ))
    }
  }
}

comparable_evidence <- function(fits) {
  found <- lapply(fits, function(fit) unless_refused(posterior_evidence(fit)))
  evidence <- vapply(found, function(x) x$value %||% NA_real_, 0)
  kinds <- vapply(found, function(x) x$improper %||% NA_character_, "")
  counts <- table(factor(kinds, unique(stats::na.omit(kinds))))
  replace(evidence, !kinds %in% names(counts)[counts == max(counts, 2)][1] | is.na(kinds), NA)
}

#' @export
print.model_comparison <- function(x, ...) {
  check_no_dots(..., .harmless = c(names(formals(print.data.frame)), names(formals(print.default))))
  shown <- as.data.frame(x)
  shown[] <- Map(round, shown, ifelse(names(shown) == "probability", 3, 2))
  print(shown, ...)
  if (anyNA(x$log_evidence)) {
    cat(
      "\nEvidence is NA where it has no closed form, or where an improper prior makes it arbitrary.\n"
    )
  }
  invisible(x)
}

# anova(), AIC(), BIC() and step() need a maximised likelihood, so they point to what does their
# job.
refuse_maximum_likelihood <- function() {
  refuse(c(
    "A Bayesian fit has no maximised likelihood to test or score.",
    i = "Use {.fn compare_models} to compare fits, or {.fn bayes_average} to choose among terms."
  ))
}

#' @export
anova.bayes_fit <- function(object, ...) {
  refuse_maximum_likelihood()
}

#' @export
logLik.bayes_fit <- function(object, ...) {
  refuse_maximum_likelihood()
}

#' @export
extractAIC.bayes_fit <- function(fit, scale, k = 2, ...) {
  refuse_maximum_likelihood()
}
