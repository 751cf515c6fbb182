# Methods for emmeans and marginaleffects; see ?ecosystem.

# The data columns that a fit read, with its response and weights where those are plain columns.
fit_columns <- function(fit) {
  frame <- input_frame(fit)
  response <- fit$design$expressions[[1]]
  if (is.name(response)) {
    frame[[as.character(response)]] <- attr(frame, "y")
  }
  for (name in setdiff(symbol_names(fit$design$weights$expressions), names(frame))) {
    frame[[name]] <- attr(frame, "weights")
  }
  structure(frame, y = NULL, weights = NULL)
}

# emmeans evaluates an offset in the workspace, so each becomes a call that brings its own function.
with_frozen_offsets <- function(terms, design) {
  for (i in attr(terms, "offset")) {
    inputs <- predictor_inputs(design, i)
    arguments <- stats::setNames(rep(list(NULL), length(inputs)), inputs)
    frozen <- rlang::new_function(arguments, design$expressions[[i]], design$env)
    attr(terms, "variables")[[i + 1]] <- as.call(c(frozen, lapply(inputs, as.name)))
  }
  terms
}

#' @exportS3Method emmeans::recover_data
recover_data.bayes_lm <- function(object, data = NULL, ...) {
  object <- with_groups_of(opened(object), NA)
  terms <- stats::delete.response(with_frozen_offsets(terms(object), object$design))
  call <- as.call(list(quote(bayes_lm), formula(terms(object))))
  call$offset <- object$design$expressions[["(offset)"]]
  arguments <- list(
    call,
    terms,
    NULL,
    data = data,
    params = setdiff(all.vars(terms), names(object$design$inputs))
  )
  if (is.null(data)) {
    frame <- fit_columns(object)
    frame[["(offset)"]] <- unlist(lapply(object$rows, function(rows) {
      take(rows$values[["(offset)"]], rows$index)
    }))
    arguments[c("data", "frame", "pwts")] <- list(
      frame,
      frame,
      attr(input_frame(object), "weights")
    )
  }
  do.call(emmeans::recover_data, arguments, quote = TRUE)
}

refuse_covariance <- function() {
  refuse(
    "Intervals come from the posterior, so no other covariance can be used. Leave {.arg vcov} out."
  )
}

# emmeans pools several fits through their means and covariances, but keeps the first one's draws.
without_stale_draws <- function(grid, ...) {
  if (length(grid@dfargs) > 0) {
    grid@post.beta <- matrix(NA)
  }
  grid
}

#' @exportS3Method emmeans::emm_basis
emm_basis.bayes_lm <- function(object, trms, xlev, grid, ...) {
  if (any(c("vcov.", "vcov") %in% ...names())) {
    refuse_covariance()
  }
  object <- with_groups_of(opened(object), NA)
  # emmeans adds the offset itself, so any value will do for the columns that only that uses.
  for (name in setdiff(predictor_inputs(object$design, object$design$offsets), names(grid))) {
    grid[[name]] <- if (length(object$rows) > 0) input_frame(object, most = 1)[[name]][1] else 1
  }
  basis <- if (length(object$design$smooths) + length(object$design$absorbed) > 0) {
    grid_basis(object, grid)
  } else {
    coefficient_basis(object, grid)
  }
  c(
    basis,
    list(
      dffun = function(k, dfargs) Inf,
      dfargs = list(),
      misc = list(postGridHook = without_stale_draws)
    )
  )
}

coefficient_basis <- function(fit, grid) {
  kept <- !is.na(fit$coefficients)
  list(
    X = model.matrix(fit, grid),
    bhat = fit$coefficients,
    V = vcov(fit)[kept, kept, drop = FALSE],
    post.beta = as.matrix(fit)[, seq_len(sum(kept)), drop = FALSE],
    nbasis = if (all(kept)) {
      matrix(NA)
    } else {
      estimability::nonest.basis(rbind(fit$summary$mean, fit$summary$factor)[, seq_along(kept)])
    }
  )
}

# Where coefficients are hidden or very many, the grid's own predictions stand in for them.
grid_basis <- function(fit, grid) {
  batches <- rows_to_predict(fit, grid)
  draws <- suppressWarnings(t(row_draws(fit, batches, shared_count(fit), fit$seed, FALSE)$f))
  kept <- !is.na(draws[1, ])
  identity <- diag(nrow(grid))
  list(
    X = identity,
    bhat = replace(c(row_means(fit, batches[[1]])), !kept, NA),
    V = stats::cov(draws[, kept, drop = FALSE]),
    post.beta = draws[, kept, drop = FALSE],
    nbasis = if (all(kept)) matrix(NA) else identity[, !kept, drop = FALSE]
  )
}

#' @exportS3Method marginaleffects::get_predict
get_predict.bayes_fit <- function(model, newdata = NULL, type = "response", ndraws = NULL, ...) {
  model <- with_asked_groups(model, ...)
  if (has_function_leaf(model$kernel)) {
    refuse(c(
      "marginaleffects evaluates a draw in several calls, which {.fn kernel_function} cannot give.",
      i = "Use {.fn derived}, with all the rows in one {.arg newdata}."
    ))
  }
  check_that(
    type %in% c("response", "link", "prediction"),
    type,
    "type",
    '"response" or "prediction"'
  )
  newdata <- if (!is.null(newdata)) as.data.frame(newdata)
  draws <- t((if (identical(type, "prediction")) {
    posterior_predict.bayes_fit
  } else {
    posterior_epred.bayes_fit
  })(model, newdata, ndraws = ndraws))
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
get_vcov.bayes_fit <- function(model, vcov = NULL, ...) {
  if (!is.null(vcov) && !is.logical(vcov)) {
    refuse_covariance()
  }
  NULL
}

#' @exportS3Method insight::get_data
get_data.bayes_fit <- function(x, ...) {
  x <- opened(x)
  if (length(x$rows) > 0) fit_columns(x)
}

# marginaleffects accepts the classes that this option lists.
register_marginaleffects <- function(...) {
  options(
    marginaleffects_model_classes = union(getOption("marginaleffects_model_classes"), "bayes_fit")
  )
}
