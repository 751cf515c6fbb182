# Methods for emmeans and marginaleffects; see ?ecosystem.

# The data columns that a fit read, with its response where that is a plain column.
fit_columns <- function(fit) {
  frame <- input_frame(fit)
  response <- fit$design$expressions[[1]]
  if (is.name(response)) {
    frame[[as.character(response)]] <- attr(frame, "y")
  }
  structure(frame, y = NULL, weights = NULL)
}

#' @exportS3Method emmeans::recover_data
recover_data.bayes_lm <- function(object, data = NULL, ...) {
  call <- as.call(list(quote(bayes_lm), formula(object)))
  emmeans::recover_data(
    call,
    stats::delete.response(terms(object)),
    NULL,
    data = data %||% fit_columns(object),
    params = names(object$design$env),
    pwts = if (is.null(data)) attr(input_frame(object), "weights")
  )
}

#' @exportS3Method emmeans::emm_basis
emm_basis.bayes_lm <- function(object, trms, xlev, grid, ...) {
  grid[setdiff(predictor_inputs(object$design, object$design$offsets), names(grid))] <- 1
  x <- model.matrix(object, grid)
  kept <- !is.na(object$coefficients)
  draws <- as.matrix(object)[, seq_len(sum(kept)), drop = FALSE]
  list(
    X = x,
    bhat = object$coefficients,
    V = vcov(object)[kept, kept, drop = FALSE],
    post.beta = draws,
    nbasis = if (all(kept)) {
      matrix(NA)
    } else {
      estimability::nonest.basis(rbind(object$summary$mean, object$summary$factor)[, seq_along(
        kept
      )])
    },
    dffun = function(k, dfargs) Inf,
    dfargs = list(),
    misc = list()
  )
}

#' @exportS3Method marginaleffects::get_predict
get_predict.bayes_fit <- function(model, newdata = NULL, type = "response", ...) {
  newdata <- if (!is.null(newdata)) as.data.frame(newdata)
  draws <- t((if (identical(type, "prediction")) {
    posterior_predict.bayes_fit
  } else {
    posterior_epred.bayes_fit
  })(model, newdata))
  out <- data.frame(
    rowid = newdata[["rowid"]] %||% seq_len(nrow(draws)),
    estimate = c(cpp_sample_quantiles(draws, 0.5, conjugate_runtime()))
  )
  structure(out, posterior_draws = unname(draws))
}

#' @exportS3Method marginaleffects::get_coef
get_coef.bayes_fit <- function(model, ...) {
  coef(model)
}

# Intervals come from the draws, so there is no covariance for the delta method.
#' @exportS3Method marginaleffects::get_vcov
get_vcov.bayes_fit <- function(model, ...) {
  NULL
}

#' @exportS3Method insight::get_data
get_data.bayes_fit <- function(x, ...) {
  if (length(x$rows) > 0) fit_columns(x)
}

# marginaleffects accepts the classes that this option lists.
register_marginaleffects <- function(...) {
  options(
    marginaleffects_model_classes = union(getOption("marginaleffects_model_classes"), "bayes_fit")
  )
}
