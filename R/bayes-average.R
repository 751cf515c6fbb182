#' Select and average over the terms of a model
#'
#' Gives every subset of the formula's terms its posterior probability under [prior_g()], and
#' averages over them. A factor enters or leaves whole, an interaction enters only with the terms
#' that it contains, and the intercept is always in. Each subset is the model that its own formula
#' gives, so an interaction whose margin is not in the formula has a column for every level.
#'
#' Up to 30 free terms, every model is visited, so the inclusion probabilities, `coef()`, the
#' predicted means and [log_evidence()] are exact. Intervals, variances and draws come from a
#' weighted sample of 4,096 models that holds all the likely ones; up to 12 terms that is all of them.
#' Beyond 30 terms the models are sampled. Models with more than \eqn{n - 2} columns are left out.
#'
#' @inheritParams bayes_lm
#' @param prior A [prior_g()]. A prior on `g` is integrated out in each model.
#' @param model_prior A string: `"beta-binomial"` makes each number of terms equally likely, and
#'   `"uniform"` each model.
#' @param force A one-sided formula or character vector of terms that every model has.
#' @param control Settings from [mcmc_control()] for more than 30 terms, where `draws` is 10,000 by
#'   default.
#' @param ... Further arguments for [bayes_lm()]: `weights`, `subset`, `na.action`, `offset` and
#'   `contrasts`.
#' @param fit A fit from `bayes_average()`.
#' @param n A whole number of models, up to 100.
#' @return `bayes_average()` returns a fit with the verbs of [bayes_lm()], in which a coefficient is
#'   zero when its term is out. `inclusion()` returns each term's posterior probability of being in
#'   the model, in the formula's order. `best_models()` returns a data frame of the likeliest
#'   models: their `probability`, and a logical column for each term.
#' @examples
#' fit <- bayes_average(mpg ~ wt * factor(cyl) + hp + qsec + am, mtcars, force = ~wt)
#' fit
#' inclusion(fit)
#' best_models(fit, 3)
#' predict(fit, mtcars[1:2, ], interval = "prediction")
#' plot(fit)
#' @export
bayes_average <- function(
  formula,
  data,
  prior = prior_g(),
  model_prior = c("beta-binomial", "uniform"),
  force = NULL,
  control = mcmc_control(),
  ...
) {
  check_that(inherits(prior, "prior_g"), prior, "prior", "a prior_g()")
  model_prior <- check_choice(model_prior, c("beta-binomial", "uniform"), "model_prior")
  if (rlang::is_formula(force, lhs = FALSE)) {
    force <- labels(stats::terms(force))
  }
  check_that(
    is.null(force) || is.character(force),
    force,
    "force",
    "a one-sided formula or the names of terms"
  )
  for (name in setdiff(
    rlang::names2(substitute(list(...)))[-1],
    c("weights", "subset", "na.action", "offset", "contrasts")
  )) {
    refuse("{.fn bayes_average} has no argument {.arg {name}}. Name only those of its help page.")
  }
  if (inherits(formula, "data_summary")) {
    formula <- unabsorbed(opened(formula))
    design <- with_columns(with_own_codings(formula$design), formula$summary$n)
    if (!identical(design$names, formula$design$names)) {
      formula[c("design", "summary")] <- list(
        design,
        recode_summary(formula$summary, formula$design, design)
      )
    }
  } else if (rlang::is_formula(formula) || is.character(formula)) {
    attr(formula, "own_codings") <- TRUE
  }
  fit <- bayes_lm(formula, if (!missing(data)) data, no_prior(), control = control, ...)
  check_ordinary_terms(fit$design, "bayes_average")
  fit <- unabsorbed(fit)
  fit$call <- tidy_call(match.call(), "bayes_average")
  fit$prior <- new_prior("prior_average", g = prior$g, model_prior = model_prior, force = force)
  class(fit) <- c("bayes_average", class(fit))
  solve_fit(fit)
}

# R codes a factor by contrasts if any earlier term contains the rest of its term, as `x:g` does for
# `x:h`. But a subset need not have that term. It is sure only of those that its own terms contain.
with_own_codings <- function(design) {
  key <- function(names) paste(match(names, names(design$expressions)), collapse = " ")
  interactions <- which(lengths(design$codings) > 1)
  present <- if (length(interactions) > 0) vapply(lapply(design$codings, names), key, "")
  for (i in interactions) {
    names <- names(design$codings[[i]])
    design$codings[[i]][] <- 2L -
      (vapply(seq_along(names), function(j) key(names[-j]), "") %in% present)
  }
  design
}

#' @rdname bayes_average
#' @export
inclusion <- function(fit) {
  fit <- open_fit(fit, class = "bayes_average")
  stats::setNames(model_probabilities(fit)$inclusion, names(fit$design$codings))
}

#' @rdname bayes_average
#' @export
best_models <- function(fit, n = 5) {
  fit <- open_fit(fit, class = "bayes_average")
  check_count(n, "n")
  best <- lapply(model_probabilities(fit)$best, utils::head, n)
  terms <- names(fit$design$codings)
  held <- matrix(
    unlist(lapply(best$terms, function(model) seq_along(terms) %in% model)),
    ncol = length(terms),
    byrow = TRUE,
    dimnames = list(NULL, terms)
  )
  keyed_frame(list(probability = best$weight), held)
}

#' @export
format.prior_average <- function(x, ...) {
  paste0(
    format(prior_g(x$g)),
    ", ",
    x$model_prior,
    " over models",
    if (length(x$force) > 0) paste(", always with", some(x$force))
  )
}

# The space of models, as the core reads it.
#' @export
resolve_prior.prior_average <- function(prior, design, summary) {
  if (!design$intercept || length(design$codings) == 0) {
    refuse("Averaging needs an intercept and at least one term in the formula.")
  }
  if (response_variance(summary) == 0) {
    refuse("The response is constant, so no term can explain it.")
  }
  variables <- lapply(design$codings, names)
  asked <- match(term_keys(prior$force %||% character()), term_keys(names(variables)))
  if (anyNA(asked)) {
    refuse(
      "{.arg force} has {.val {prior$force[is.na(asked)]}}, but the terms are
      {some(names(variables))}."
    )
  }
  needs <- lapply(seq_along(variables), function(i) {
    if (length(variables[[i]]) > 1) {
      which(vapply(variables[seq_len(i - 1)], function(other) all(other %in% variables[[i]]), NA))
    } else {
      integer()
    }
  })
  forced <- seq_along(variables) %in% c(asked, unlist(needs[asked]))
  widths <- tabulate(design$assign, length(variables))
  if (sum(widths[forced]) > summary$n - 2) {
    refuse("{summary$n} rows are too few for the intercept and the forced terms. Force fewer.")
  }
  check_memory(
    3 * sum(widths)^2,
    sprintf("Averaging over %d columns", sum(widths)),
    "Try prior_horseshoe() in bayes_lm()."
  )
  free <- sum(!forced)
  terms <- Map(
    list,
    first = cumsum(widths) - widths + 1,
    width = widths,
    forced = forced,
    needs = needs
  )
  log_counts <- if (prior$model_prior == "uniform") {
    numeric(free + 1)
  } else if (all(forced[unlist(needs)])) {
    lchoose(free, 0:free)
  } else {
    cpp_log_model_counts(terms, conjugate_runtime())
  }
  structure(
    list(
      terms = terms,
      n = summary$n,
      g = hyperparameter(given_g(prior$g, summary$n), 1 / 2),
      log_prior = -log_counts
    ),
    class = "model_space"
  )
}

#' @export
print.bayes_average <- function(x, digits = 4, max_rows = 50, ...) {
  check_print_dots(...)
  x <- opened(x)
  cat(fit_header(x), "", "Inclusion probabilities:", sep = "\n")
  print(round(utils::head(inclusion(x), max_rows), 3), print.gap = 2)
  cat_more(length(inclusion(x)) - max_rows)
  best <- best_models(x)
  models <- apply(as.matrix(best[-1]), 1, function(held) {
    if (any(held)) paste(names(inclusion(x))[held], collapse = " + ") else "1"
  })
  cat(
    "\nBest models:",
    sprintf("%.3f  %s", best[[1]], cli::ansi_strtrim(models, getOption("width") - 8)),
    sep = "\n"
  )
  invisible(x)
}

#' @export
summary.bayes_average <- function(object, ...) {
  object <- opened(object)
  out <- NextMethod()
  out$coefficients <- cbind(
    out$coefficients,
    inclusion = c(1, inclusion(object))[object$design$assign + 1]
  )
  out
}

#' @export
refit_rules.bayes_average <- function(fit) {
  prior <- fit$prior
  arguments <- list(prior = prior_g(prior$g), model_prior = prior$model_prior, force = prior$force)
  list(from_summary = bayes_average, arguments = arguments)
}
