#' Learn from more data
#'
#' Today's posterior is tomorrow's prior. `add_data()` continues a fit with further rows, and
#' `as_prior()` turns a fit into a prior for [bayes_lm()] with the same formula. Both give the
#' posterior of one fit to all the rows, without reading the earlier ones again.
#'
#' Bases such as `poly()` and splines stay those of the first fit, and `add_data()` applies its
#' `subset` if that was a condition on the columns. Default scaling and the default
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
  check_fit(fit)
  UseMethod("add_data")
}

#' @export
add_data.bayes_lm <- function(fit, newdata, weights = NULL) {
  weights <- if (!missing(weights)) rlang::enquo(weights)
  if (fit$prior_only) {
    fit[c("summary", "rows", "prior_only")] <- list(NULL, list(), FALSE)
    fit$call$prior_only <- NULL
  }
  fit$continued <- TRUE
  if (inherits(newdata, "data_summary")) {
    return(learn_summary(fit, newdata))
  }
  if (is_source(newdata)) {
    return(learn_summary(
      fit,
      summarise_like(fit$design, newdata, new_selection(weights, NULL, NULL))
    ))
  }
  rows <- read_further_rows(fit$design, newdata, weights, adding = TRUE)
  if (is.null(fit$summary)) {
    check_levels_seen(fit$design, rows)
  }
  learn(fit, rows)
}

read_further_rows <- function(design, newdata, weights, adding = FALSE) {
  rows <- read_new_rows(design, newdata, response = TRUE)
  weights <- evaluate_in(weights, if (is.data.frame(newdata)) newdata) %||%
    new_weights(design, newdata)
  if (is.null(design$terms)) {
    weights <- weights %||% newdata[["weights"]]
  }
  if (is.null(weights) && !is.null(design$weights)) {
    refuse(c(
      "The fit has the weights {.code {deparse1(design$weights[[2]])}}, which {.arg newdata}
      does not provide.",
      i = "Add their columns to {.arg newdata}, or give {.arg weights}."
    ))
  }
  subset <- if (!is.null(design$subset)) evaluate_columns(design$subset, newdata)
  if (adding && is.null(subset) && !is.null(design$subset)) {
    refuse(
      "The fit has the subset {.code {deparse1(design$subset[[2]])}}, so {.arg newdata} must
      have its columns."
    )
  }
  select_rows(
    rows,
    subset,
    weights,
    if (is.null(design$terms)) "na.fail" else design$na_action
  )
}

#' @rdname add_data
#' @export
as_prior <- function(fit) {
  check_fit(fit, class = "bayes_lm")
  new_prior(
    "prior_fit",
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
