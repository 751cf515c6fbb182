#' Fitted values and residuals
#'
#' `fitted()` is the posterior mean of the regression function in each row, and `residuals()` the
#' response less that. They are computed on request, and padded with `NA` under [na.exclude()].
#' `fit$fitted.values` and `fit$residuals` give the same.
#'
#' @inheritParams predict.bayes_fit
#' @param type A string: `"response"` for plain residuals, or `"pearson"` to multiply each by the
#'   square root of its weight.
#' @return A named numeric vector.
#' @examples
#' fit <- bayes_lm(mpg ~ wt, mtcars)
#' head(fitted(fit))
#' head(residuals(fit))
#' @export
fitted.bayes_fit <- function(object, newdata = NULL, ...) {
  check_no_dots(...)
  predict(object, newdata)
}

#' @rdname fitted.bayes_fit
#' @export
residuals.bayes_fit <- function(object, type = c("response", "pearson"), newdata = NULL, ...) {
  object <- opened(object)
  check_no_dots(...)
  type <- check_choice(type, c("response", "pearson"), "type")
  batches <- rows_to_predict(object, newdata, response = TRUE)
  if (type == "pearson") {
    batches <- with_prediction_weights(object, batches, newdata, NULL)
  }
  residuals <- lapply(batches, function(rows) {
    fitted <- predict_rows(rows, object, "none", NULL, FALSE)
    scale <- if (type == "pearson") sqrt(rows$weights %||% 1) else 1
    stats::setNames((row_response(rows) - c(fitted)) * scale, rownames(fitted))
  })
  stats::naresid(omitted_rows(batches), join_batches(residuals))
}

# An lm() user may ask for these by name, and NULL would silently sum to zero.
#' @export
`$.bayes_fit` <- function(x, name) {
  switch(
    name,
    residuals = ,
    resid = residuals(x),
    fitted.values = ,
    fitted = fitted(x),
    .subset2(x, name)
  )
}
