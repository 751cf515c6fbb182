#' Posterior predictions
#'
#' The posterior of the regression function \eqn{f}, or of a new response \eqn{y}, in the shapes
#' that [predict.lm()] returns. There is one output row for each input row: `NA` where a predictor
#' is missing or, with a warning, where aliased columns leave the prediction unidentified.
#'
#' @param object A fitted model.
#' @param newdata A data frame, or a matrix for a fit from [bayes_lm_fit()]. By default, the rows of
#'   the fit. Any offset is evaluated in it.
#' @param interval A string: `"credible"` (also spelt `"confidence"`) for \eqn{f}, `"prediction"`
#'   for \eqn{y}, or `"none"`.
#' @param level A number between 0 and 1: the probability in the equal-tailed interval.
#' @param se.fit `TRUE` or `FALSE`: whether to return the posterior standard deviation of \eqn{f}.
#' @param weights A numeric vector or one-sided formula: the precision weights of the new responses,
#'   for prediction intervals. By default, the fit's `weights` expression is evaluated in `newdata`.
#' @param gradient A string, for a fit from [bayes_gp()]: the variable in which to differentiate.
#'   The result is then for the derivative of \eqn{f}, which is minus the force if \eqn{f} is an
#'   energy.
#' @param type A string, which can only be `"response"`, for code written for other models.
#' @param re.form `NULL` to include every group effect, `NA` for none, or a formula of some of the fit's terms,
#'   such as `~ (1 | g)`. A level that the fit never saw gets an effect from its population; see [groups].
#' @param ... Must be empty.
#' @return A vector of posterior means, or a matrix with columns `fit`, `lwr` and `upr`. With
#'   `se.fit`, a list of that `fit`, `se.fit`, `df` and `residual.scale`.
#' @examples
#' fit <- bayes_lm(dist ~ speed, cars, prior_ridge())
#' new <- data.frame(speed = c(10, 20))
#' predict(fit, new, interval = "credible")
#' predict(fit, new, interval = "prediction", level = 0.8)
#' @export
predict.bayes_fit <- function(
  object,
  newdata = NULL,
  interval = c("none", "credible", "prediction"),
  level = 0.95,
  se.fit = FALSE,
  weights = NULL,
  gradient = NULL,
  type = "response",
  re.form = NULL,
  ...
) {
  object <- with_groups_of(opened(object), re.form)
  check_no_dots(...)
  check_choice(type, "response", "type")
  interval <- if (missing(interval)) {
    "none"
  } else {
    check_choice(interval, c("none", "credible", "prediction", "confidence"), "interval")
  }
  check_level(level)
  check_flag(se.fit, "se.fit")
  batches <- rows_to_predict(object, newdata)
  if (interval == "prediction") {
    batches <- with_prediction_weights(object, batches, newdata, weights)
  }
  if (!is.null(gradient)) {
    check_gradient_request(object, gradient, interval)
    batches <- lapply(batches, c, list(gradient = gradient))
  }
  out <- join_batches(lapply(batches, predict_rows, object, interval, level, se.fit))
  out <- stats::napredict(omitted_rows(batches), out)
  column <- function(name) stats::setNames(out[, name], rownames(out))
  fit <- if (interval == "none") {
    column("fit")
  } else if (se.fit) {
    out[, 1:3, drop = FALSE]
  } else {
    out
  }
  if (!se.fit) {
    return(fit)
  }
  list(
    fit = fit,
    se.fit = column("sd"),
    df = posterior_noise(object)$df,
    residual.scale = sigma(object)
  )
}

rows_to_predict <- function(fit, newdata, response = FALSE) {
  if (is.null(newdata)) {
    return(stored_rows(fit))
  }
  rows <- read_new_rows(fit$design, newdata, response)
  check_levels_seen(fit$design, rows)
  list(rows)
}

# Gives each batch the weights of its future responses.
with_prediction_weights <- function(fit, batches, newdata, weights) {
  if (inherits(weights, "formula")) {
    weights <- eval(weights[[length(weights)]], newdata %||% input_frame(fit), environment(weights))
  }
  if (is.null(weights) && is.null(newdata)) {
    return(batches)
  }
  weights <- weights %||% frozen_value(fit$design$weights, newdata)
  if (is.null(weights)) {
    if (!is.null(fit$design$weights)) {
      cli::cli_warn(
        "The fit is weighted, so the new responses are taken to have weight 1. Give {.arg weights}
        to change that."
      )
    }
    return(batches)
  }
  sizes <- vapply(batches, row_count, 0)
  weights <- check_weights(
    if (is.numeric(weights) && length(weights) == 1) rep(weights, sum(sizes)) else weights,
    sum(sizes)
  )
  Map(
    function(rows, end, size) {
      rows$weights <- weights[end - size + seq_len(size)]
      check_weight_values(slice_rows(rows, which(!is.na(rows$weights))))
      rows
    },
    batches,
    cumsum(sizes),
    sizes
  )
}

# The columns `fit`, then any `lwr` and `upr`, then any `sd`.
predict_rows <- function(rows, fit, interval, level, with_sd) {
  names <- c("fit", if (interval != "none") c("lwr", "upr"), if (with_sd) "sd")
  out <- if (length(names) == 1 && length(aliased_positions(fit)) == 0) {
    row_means(fit, rows)
  } else {
    in_batches(fit, row_count(rows), function(at) {
      summarise_marginals(
        fit,
        if (is.null(at)) rows else slice_rows(rows, at),
        interval,
        level,
        with_sd
      )
    })
  }
  offset <- row_offset(fit, rows)
  if (!is.null(offset)) {
    out[, names != "sd"] <- out[, names != "sd"] + offset
  }
  if (!is.finite(sum(out))) {
    check_finite(slice_rows(rows, which(!is.finite(out[, 1]))), missing_ok = TRUE)
    out[is.na(out)] <- NA
  }
  dimnames(out) <- list(row_labels(rows), names)
  out
}

summarise_marginals <- function(fit, rows, interval, level, with_sd) {
  noisy <- interval == "prediction"
  x <- row_marginals(fit, rows, if (noisy) rows$weights %||% 1)
  if (any(x$unidentified)) {
    cli::cli_warn(c(
      "The aliased {cli::qty(length(aliased_positions(fit)))}coefficient{?s}
      {some(fit$design$names[aliased_positions(fit)])} leave{?s/} some predictions unidentified.",
      i = "These rows are NA: {some(row_labels(rows)[x$unidentified])}. A proper prior such as
      {.fn prior_ridge} predicts every row."
    ))
  }
  out <- cbind(marginal_mean(x))
  if (interval != "none") {
    out <- cbind(out, marginal_interval(x, level))
  }
  if (with_sd) cbind(out, marginal_sd(if (noisy) row_marginals(fit, rows) else x)) else out
}

row_offset <- function(fit, rows) {
  if (length(fit$design$offsets) > 0) {
    offset <- function(rows) take(total_offset(fit$design, rows), rows$index)
    if (is.null(rows$gradient)) offset(rows) else differentiate(fit, rows, rows$gradient, offset)
  }
}
