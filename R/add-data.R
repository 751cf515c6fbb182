#' Learn from more data
#'
#' Today's posterior is tomorrow's prior. `add_data()` continues a fit with further rows, and
#' `as_prior()` turns a fit into a prior for [bayes_lm()] with the same formula. Both give the
#' posterior of one fit to all the rows, without reading the earlier ones again.
#'
#' The new rows are read as the first were; see *Later rows* in [bayes_lm()]. `add_data()` applies the
#' fit's `subset` if that was a condition on the columns. Default scaling and the default
#' \eqn{g} are recomputed from all the rows. New factor levels are accepted, unless the prior gives
#' a value for each coefficient. A fit made from `as_prior()` counts all the rows in [nobs()] and
#' [log_evidence()], but holds only its own for [fitted()] and [residuals()].
#'
#' @param fit A fitted model.
#' @param newdata A data frame with the response and the predictors, and the columns of any weights
#'   or offset. For a fit from [bayes_lm_fit()], a list with `x`, `y` and any `weights`. A linear
#'   model also takes a [data_summary()], or any of its sources.
#' @param weights A numeric vector of weights for the new rows. By default, the fit's `weights`
#'   expression is evaluated in `newdata`.
#' @return `add_data()` returns a fit, and `as_prior()` a prior.
#' @examples
#' first <- bayes_lm(mpg ~ wt, mtcars[1:16, ], prior_ridge())
#' coef(add_data(first, mtcars[17:32, ]))
#' coef(bayes_lm(mpg ~ wt, mtcars[17:32, ], as_prior(first)))
#' coef(bayes_lm(mpg ~ wt, mtcars, prior_ridge()))
#' @export
add_data <- function(fit, newdata, weights = NULL) {
  open_fit(fit)
  UseMethod("add_data")
}

#' @export
add_data.bayes_lm <- function(fit, newdata, weights = NULL) {
  fit <- opened(fit)
  selection <- new_selection(if (!missing(weights)) rlang::enquo(weights), NULL, NULL)
  if (fit$prior_only) {
    fit[c("summary", "rows", "prior_only")] <- list(NULL, list(), FALSE)
    fit$call$prior_only <- NULL
  }
  fit$continued <- TRUE
  if (inherits(newdata, "data_summary")) {
    if (!is.null(selection$weights)) {
      refuse("A summary has its weights already. Give {.arg weights} to {.fn data_summary}.")
    }
    return(learn_summary(fit, newdata))
  }
  if (is_source(newdata)) {
    return(learn_summary(fit, summarise_like(fit$design, newdata, selection)))
  }
  rows <- read_further_rows(
    fit$design,
    newdata,
    later_selection(fit$design, selection, names(newdata))
  )
  if (is.null(fit$summary)) {
    check_levels_seen(fit$design, rows)
  }
  learn(fit, rows)
}

#' @rdname add_data
#' @export
as_prior <- function(fit) {
  fit <- open_fit(fit, class = "bayes_lm")
  new_prior(
    "prior_fit",
    format = saved_format,
    prior = fit$prior,
    sigma2 = fit$sigma2,
    design = fit$design,
    summary = if (!fit$prior_only) fit$summary,
    dropped = if (!fit$prior_only) dropped_count(fit)
  )
}

#' @export
format.prior_fit <- function(x, ...) {
  sprintf("%s, updated by %s rows", format(x$prior), format(x$summary$n %||% 0, big.mark = ","))
}

# What two models must share for their rows to be learnt together.
model_shape <- function(design) {
  if (is.null(design$terms)) {
    return(design$names)
  }
  c(
    names(design$expressions)[1],
    if (design$intercept) "(Intercept)",
    sort(names(design$codings)),
    sort(special_labels(design)),
    sort(design$offsets)
  )
}

check_same_model <- function(before, now, contrasts) {
  if (!identical(model_shape(before), model_shape(now))) {
    refuse(c(
      "The prior comes from a fit with other terms.",
      i = "It had {some(model_shape(before))}; this model has {some(model_shape(now))}. Use the
      same in both."
    ))
  }
  for (name in names(contrasts)) {
    if (!identical(contrasts[[name]], before$variables[[name]]$contrasts)) {
      refuse("A prior from {.fn as_prior} brings its own contrasts. Leave {.arg contrasts} out.")
    }
  }
}
