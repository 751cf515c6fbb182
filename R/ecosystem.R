#' Methods for other packages
#'
#' Fits work with these packages, none of which needs to be installed.
#'
#' | Package | Functions |
#' |---|---|
#' | posterior | `as_draws()` and its relatives, and `summarise_draws()` |
#' | bayesplot | `mcmc_*()` and `pp_check()` |
#' | rstantools | `posterior_predict()`, `posterior_epred()`, `posterior_linpred()`, `log_lik()` |
#' | | `posterior_interval()`, `predictive_interval()`, `prior_summary()` |
#' | loo | `loo()`, which is exact where [leave_one_out()] is, and `loo_compare()` |
#' | broom | `tidy()`, `glance()` and `augment()` |
#' | emmeans, marginaleffects | Means, contrasts and slopes, with posterior intervals |
#' | parsnip | `set_engine(linear_reg(), "conjugate", prior = prior_ridge())` |
#'
#' All of these use the same draws from call to call: a sampled fit's chains, or 4,000 [draws()] from
#' the seed that any other fit stored. `as.matrix()` and `as.array()` return those of the parameters.
#' A Gaussian process has only the methods that concern its rows.
#'
#' An argument is honoured or refused, never ignored. The rstantools methods take `newdata` and
#' `ndraws` (or `draws`), `re.form` (or `re_formula`), and `posterior_predict()` also `seed`, `weights`
#' and `fun`. An offset comes from `newdata`. `tidy()` takes `exponentiate`. Intervals come from the
#' posterior, so no other covariance can be given to emmeans or marginaleffects. emmeans pools the fits
#' of mice's `with()` by Rubin's rules. As for lme4, emmeans leaves group effects out, and
#' marginaleffects does under `re.form = NA`.
#'
#' @param x A fit from [bayes_lm()].
#' @param pars,regex_pars Character vectors: the names of parameters to keep, and patterns that match
#'   others. By default, all are kept.
#' @param ... Must be empty.
#' @return `as.matrix()` returns draws by parameters, and `as.array()` iterations by chains by
#'   parameters.
#' @examples
#' fit <- bayes_lm(mpg ~ wt + hp, mtcars, prior_ridge())
#' dim(as.array(fit))
#' if (requireNamespace("posterior", quietly = TRUE)) posterior::summarise_draws(fit)
#' @name ecosystem
NULL

shared_count <- function(fit) {
  posterior_chains(fit)$draws %||% 4000
}

shared_function_draws <- function(fit, batches) {
  function_draws(fit, batches, shared_count(fit), fit$seed)
}

#' @rdname ecosystem
#' @export
as.matrix.bayes_lm <- function(x, pars = NULL, regex_pars = NULL, ...) {
  check_no_dots(...)
  x <- opened(x)
  at <- setdiff(chosen_parameters(x, pars, regex_pars), aliased_positions(x))
  parameter_draws(x, shared_count(x), x$seed)[, at, drop = FALSE]
}

chosen_parameters <- function(fit, pars, regex_pars) {
  names <- parameter_names(fit)
  if (is.null(pars) && is.null(regex_pars)) {
    return(seq_along(names))
  }
  matches <- lapply(regex_pars, function(pattern) {
    ok <- rlang::is_string(pattern) && any(grepl(pattern, names))
    check_that(ok, pattern, "regex_pars", paste("a pattern that matches one of", some(names)))
    grep(pattern, names)
  })
  unique(c(if (!is.null(pars)) parameter_positions(fit, pars, "pars"), unlist(matches)))
}

#' @rdname ecosystem
#' @export
as.array.bayes_lm <- function(x, pars = NULL, regex_pars = NULL, ...) {
  draws <- as.matrix(x, pars, regex_pars, ...)
  chains <- posterior_chains(opened(x))$count %||% 4
  array(
    draws,
    c(nrow(draws) / chains, chains, ncol(draws)),
    list(iteration = NULL, chain = paste0("chain:", seq_len(chains)), parameter = colnames(draws))
  )
}

#' @exportS3Method posterior::as_draws
as_draws.bayes_lm <- function(x, variable = NULL, ...) {
  posterior::as_draws_array(as.array(x, variable, ...))
}

# rstanarm, brms and tidybayes leave out group effects by one of these two names.
with_asked_groups <- function(fit, ..., re_formula = NULL, re.form = re_formula) {
  with_groups_of(opened(fit), re.form)
}

# They ask for fewer draws by one of these two.
some_draws <- function(x, ndraws = NULL, draws = ndraws, offset = NULL, ...) {
  check_no_dots(..., .harmless = c("re.form", "re_formula"))
  if (!is.null(offset)) {
    refuse("The offset is computed from the rows. Put its columns in {.arg newdata}.")
  }
  if (is.null(draws)) {
    return(x)
  }
  check_count(draws, "ndraws")
  check_that(draws <= nrow(x), draws, "ndraws", paste("at most", nrow(x)))
  x[evenly_spaced(draws, nrow(x)), , drop = FALSE]
}

#' @exportS3Method rstantools::posterior_epred
posterior_epred.bayes_fit <- function(object, newdata = NULL, ...) {
  object <- with_asked_groups(object, ...)
  some_draws(t(shared_function_draws(object, rows_to_predict(object, newdata))$f), ...)
}

# The link is the identity, so there is nothing to transform.
#' @exportS3Method rstantools::posterior_linpred
posterior_linpred.bayes_fit <- function(object, transform = FALSE, newdata = NULL, ...) {
  check_flag(transform, "transform")
  posterior_epred.bayes_fit(object, newdata, ...)
}

#' @exportS3Method rstantools::posterior_predict
posterior_predict.bayes_fit <- function(
  object,
  newdata = NULL,
  ...,
  weights = NULL,
  seed = NULL,
  fun = NULL
) {
  object <- with_asked_groups(object, ...)
  local_user_seed(seed)
  batches <- with_prediction_weights(object, rows_to_predict(object, newdata), newdata, weights)
  y <- some_draws(
    t(response_draws(posterior_noise(object), shared_function_draws(object, batches), batches)),
    ...
  )
  match.fun(fun %||% identity)(y)
}

#' @exportS3Method rstantools::log_lik
log_lik.bayes_fit <- function(object, newdata = NULL, ...) {
  object <- with_asked_groups(object, ...)
  batches <- lapply(observed_rows(object, newdata), learning_rows)
  some_draws(
    pointwise_log_likelihood(
      posterior_noise(object),
      shared_function_draws(object, batches),
      batches
    ),
    ...
  )
}

as_percentiles <- function(ends, prob) {
  colnames(ends) <- sub(" ", "", interval_labels(prob))
  ends
}

#' @exportS3Method rstantools::posterior_interval
posterior_interval.bayes_fit <- function(
  object,
  prob = 0.9,
  pars = NULL,
  regex_pars = NULL,
  type = "central",
  ...
) {
  check_no_dots(...)
  check_choice(type, "central", "type")
  object <- opened(object)
  as_percentiles(
    confint(object, parameter_names(object)[chosen_parameters(object, pars, regex_pars)], prob),
    prob
  )
}

#' @exportS3Method rstantools::predictive_interval
predictive_interval.bayes_fit <- function(object, prob = 0.9, newdata = NULL, weights = NULL, ...) {
  check_no_dots(..., .harmless = c("seed", "re.form"))
  as_percentiles(
    predict(with_asked_groups(object, ...), newdata, "prediction", prob, weights = weights)[,
      -1,
      drop = FALSE
    ],
    prob
  )
}

#' @exportS3Method rstantools::prior_summary
prior_summary.bayes_fit <- function(object, ...) {
  check_no_dots(...)
  object <- opened(object)
  Filter(
    Negate(is.null),
    list(
      prior = object[["prior"]],
      kernel = object$kernel,
      sigma2 = posterior_noise(object)$prior
    )
  )
}

#' @exportS3Method bayesplot::pp_check
pp_check.bayes_fit <- function(
  object,
  type = "dens_overlay",
  ndraws = NULL,
  newdata = NULL,
  ...,
  seed = NULL
) {
  object <- opened(object)
  local_user_seed(seed)
  plotter <- getExportedValue("bayesplot", paste0("ppc_", type))
  check_no_dots(..., .harmless = names(formals(plotter)))
  batches <- lapply(observed_rows(object, newdata), learning_rows)
  ndraws <- ndraws %||%
    if (grepl("overlay", type)) {
      50
    } else if (grepl("^(hist|dens|freqpoly|boxplot|scatter)$", type)) {
      8
    }
  replicates <- some_draws(
    t(response_draws(posterior_noise(object), shared_function_draws(object, batches), batches)),
    ndraws
  )
  plotter(unlist(lapply(batches, row_response)), replicates, ...)
}
