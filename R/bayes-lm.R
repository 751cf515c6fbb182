#' Bayesian linear regression
#'
#' Fits \eqn{y \sim N(X\beta, \sigma^2 / w)} with the interface of [lm()]. Under Gaussian priors
#' the coefficients are integrated out in closed form. One or two scale parameters are then integrated
#' on a grid, with no Monte Carlo error, and more by a method that checks itself; see [mcmc_control()].
#' Under [prior_lasso()] and [prior_horseshoe()] the posterior is sampled, by default until the chains
#' have converged. [prior_terms()] gives each term a prior of its own. The formula may have [groups], such as
#' `(x | site)`, and [smooths], such as `s(age)`.
#'
#' @section The noise variance:
#' `sigma2 = NULL` is \eqn{p(\sigma^2) \propto 1/\sigma^2}. Where the columns can fit the response
#' exactly, that may leave no proper posterior. The fit then uses
#' `hyper_inv_chisq(1, var(y) / 100)` and says so. An exact fit under [prior_flat()] returns its
#' coefficients with \eqn{\sigma = 0}.
#'
#' @section The data:
#' The fit refers to large columns without copying them, except those of a data.table. If they are
#' later changed in place, verbs that need the rows stop with an error; the posterior is unaffected.
#' The fit keeps its own copy of each constant and function of yours that the formula uses, so it is
#' the same in another process, and after you redefine them.
#'
#' @section Later rows:
#' [predict()], [add_data()], [as_prior()], [merge()][data_summary] and every chunk of a large source
#' read rows as the first were read: with their types, their levels in their order, their time zones
#' and their units. What a term, weight or offset takes from the data, such as the knots of a spline
#' or a `mean(x)`, is frozen at the fit. A term like `rank(x)` that cannot be frozen is fitted, but
#' refused for new rows.
#'
#' A column of another type is converted where that takes no guess, as from 0 and 1 to logical.
#' Otherwise it is refused by name. For instance, `read.csv()` turns the label `"01"` into the number
#' 1, which could as well have been `"1"`.
#'
#' @section Sparse matrices:
#' With more rows than columns, a sparse `x` is read as it is into the usual small summary. With
#' more columns than rows it is kept, and the ridge and normal priors, the lasso path and their
#' verbs need only a few matrices of rows by rows. These jobs work on a dense copy of a wide `x`:
#' sampling, whose draws are about as large; several lambdas; a prior given by a matrix, or flat for many or
#' collinear columns; and a fit whose columns differ so much in scale that accuracy demands it,
#' which standardising avoids.
#'
#' @param formula A formula, as for [lm()] and with any [groups] and [smooths], or a [data_summary()].
#' @param data A data frame, list or environment, or one of the large sources listed under
#'   [data_summary()]. By default, variables come from the formula's
#'   environment.
#' @param prior A prior for the coefficients, such as [prior_flat()] or [prior_ridge()].
#' @param sigma2 The noise variance: a positive number if it is known, a [hyper] prior, or `NULL`.
#' @param weights A numeric vector of precision weights, as in [lm()]. They are never normalised.
#' @param subset A logical, numeric or character vector that picks the rows to use.
#' @param na.action A function, or its name, that handles missing values, such as [na.exclude()].
#' @param offset A numeric vector that is added to the linear predictor.
#' @param contrasts A named list of contrasts for factors, as in [model.matrix()].
#' @param prior_only `TRUE` or `FALSE`: whether to ignore the response, so that every verb describes
#'   the prior. The prior must be proper.
#' @param control Settings from [mcmc_control()], for the integrator or the sampler.
#' @return A fit of class `bayes_lm`: plain data, which [saveRDS()] keeps whole.
#' @seealso [summary.bayes_lm()], [coef.bayes_fit()], [predict.bayes_fit()], [draws()],
#'   [lambda_posterior()], [log_evidence()], [add_data()] and [plot.bayes_fit()].
#' @examples
#' fit <- bayes_lm(mpg ~ wt + hp, mtcars, prior_ridge())
#' summary(fit)
#' predict(fit, data.frame(wt = 3, hp = 150), interval = "prediction")
#'
#' x <- as.matrix(mtcars[c("wt", "hp")])
#' coef(bayes_lm_fit(x, mtcars$mpg, prior_ridge()))
#' @export
bayes_lm <- function(
  formula,
  data,
  prior = prior_flat(),
  sigma2 = NULL,
  weights,
  subset,
  na.action,
  offset,
  contrasts = NULL,
  prior_only = FALSE,
  control = mcmc_control()
) {
  check_model(prior, sigma2, sys.call())
  check_flag(prior_only, "prior_only")
  selection <- new_selection(
    if (!missing(weights)) rlang::enquo(weights),
    if (!missing(subset)) rlang::enquo(subset),
    if (!missing(na.action)) list(na.action)
  )
  data <- if (!missing(data)) data
  offset <- if (!missing(offset)) substitute(offset)
  call <- match.call()
  if (inherits(formula, "data_summary") && inherits(data, "conjugate_prior")) {
    prior <- data
    data <- NULL
    names(call)[names(call) == "data"] <- "prior"
  }
  fit <- new_fit(call, prior, sigma2, prior_only, control)
  if (inherits(formula, "data_summary")) {
    unused <- list(data, selection$weights, selection$subset, offset, contrasts)
    if (!all(vapply(unused, is.null, NA)) || selection$na_given) {
      refuse(
        "A summary has its rows, weights and columns already. Give those arguments to
        {.fn data_summary}."
      )
    }
    return(learn_summary(fit, formula))
  }
  if (is_source(data)) {
    return(learn_summary(fit, summarise_for(fit, formula, data, selection, offset, contrasts)))
  }
  if (!is.null(data)) {
    data <- check_data(data, "data")
  }
  design <- parse_formula(formula, data, offset)
  if (is.null(fit$design)) {
    read <- read_design(design, data)
    rows <- apply_selection(read$rows, selection, data)
    fit$design <- freeze_design(read$design, rows, contrasts)
  } else {
    check_same_model(fit$design, design, contrasts)
    data <- with_outside_inputs(data, names(fit$design$inputs), design$env)
    selection <- later_selection(fit$design, selection, names(data), NULL)
    rows <- read_further_rows(fit$design, data, selection, "data")
  }
  fit$design <- with_selection(fit$design, selection, data, rows)
  learn(fit, rows)
}

# As in any call of bayes_lm(), what the data lack comes from the formula's environment.
with_outside_inputs <- function(data, names, env) {
  absent <- setdiff(names, names(data))
  outside <- Filter(Negate(is.function), find_objects(absent, if (is.environment(data)) data, env))
  if (length(outside) == 0) data else c(as.list(data), outside)
}

# A fit that continues from as_prior() reads a source on the earlier basis.
summarise_for <- function(fit, formula, data, selection, offset, contrasts) {
  if (is.null(fit$design)) {
    return(summarise_data(formula, data, selection, offset, contrasts))
  }
  columns <- if ("." %in% all.vars(formula)) as.list(fit$design$inputs)
  check_same_model(fit$design, parse_formula(formula, columns, offset), contrasts)
  summarise_like(fit$design, data, selection, NULL)
}

#' @rdname bayes_lm
#' @param x A numeric matrix of predictors, without a column for the intercept. A sparse matrix of
#'   the Matrix package stays sparse; see the section below.
#' @param y A numeric vector: the response.
#' @param intercept `TRUE` or `FALSE`: whether to add an intercept.
#' @export
bayes_lm_fit <- function(
  x,
  y,
  prior = prior_flat(),
  sigma2 = NULL,
  weights = NULL,
  intercept = TRUE,
  control = mcmc_control()
) {
  check_model(prior, sigma2, sys.call())
  check_flag(intercept, "intercept")
  read <- read_matrix(x, y, weights, intercept)
  fit <- new_fit(match.call(), prior, sigma2, FALSE, control)
  if (!is.null(fit$design)) {
    check_same_model(fit$design, read$design, NULL)
  }
  fit$design <- read$design
  learn(fit, read$rows)
}

read_matrix <- function(x, y, weights, intercept) {
  x <- as_predictors(x, "x")
  if (intercept && "(Intercept)" %in% colnames(x)) {
    refuse(
      "{.arg x} has a column for the intercept already. Drop it, or give {.code intercept = FALSE}."
    )
  }
  if (inherits(y, "Matrix")) {
    y <- as.matrix(y)
  }
  ok <- (is.numeric(y) || is.logical(y)) && length(y) == nrow(x) && NCOL(y) == 1
  check_that(ok, y, "y", paste("one number for each of the", nrow(x), "rows of `x`"))
  if (nrow(x) == 0 || ncol(x) + intercept == 0) {
    refuse("{.arg x} is empty, so there is nothing to fit.")
  }
  rows <- new_rows(own_copy(list(y = plain_values(y), x = x), NULL), list(), nrow(x), NULL)
  rows$row_names <- rownames(x) %||% rows$row_names
  design <- matrix_design(x, intercept)
  if (!is.null(weights)) {
    rows$weights <- check_weights(weights, nrow(x))
    check_weight_values(rows)
    design$weights <- named_column("weights")
  }
  list(design = design, rows = rows)
}

check_model <- function(prior, sigma2, call) {
  check_not_sigma(call)
  if (inherits(prior, "bayes_lm")) {
    refuse("{.arg prior} is a fit. To continue from it, write {.code as_prior(fit)}.")
  }
  check_that(inherits(prior, "conjugate_prior"), prior, "prior", "a prior such as prior_ridge()")
  check_hyperparameter(sigma2, "sigma2")
}

#' @export
refit_rules.bayes_lm <- function(fit) {
  list(from_summary = bayes_lm)
}
