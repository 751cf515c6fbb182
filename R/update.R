#' Fit again with some arguments changed
#'
#' Whatever you do not change stays the fit's own: its rows, its prior, and the constants and
#' functions of its formula. Objects of the same name in your workspace have no say.
#'
#' A change to the prior or the noise needs only the fit's summary, so it reads no data, and works
#' after [add_data()] too. A fit holds only the columns that it used. For any other, `update()` looks
#' for the data of the first call, and uses them if they still hold the fit's rows. If they do not,
#' it asks for `data`.
#'
#' @param object A fitted model.
#' @param formula A formula of changes, as for [update.formula()].
#' @param ... Named arguments to change.
#' @param evaluate `TRUE` to fit the updated model, or `FALSE` to return its call.
#' @return A new fit.
#' @examples
#' fit <- bayes_lm(mpg ~ wt + factor(cyl), mtcars)
#' update(fit, . ~ . + hp, prior = prior_ridge())
#' @export
update.bayes_fit <- function(object, formula, ..., evaluate = TRUE) {
  fit <- opened(object)
  check_flag(evaluate, "evaluate")
  env <- parent.frame()
  changes <- as.list(match.call(expand.dots = FALSE)$...)
  if (!all(rlang::have_name(changes))) {
    refuse("Name each argument that {.fn update} should change.")
  }
  rules <- refit_rules(fit)
  call <- fit$call
  call[names(changes)] <- changes
  from_formula <- !is.null(fit$design$terms) &&
    is.null(rules$rows) &&
    (!is.null(fit$call$data) || is.null(fit$dropped))
  if (from_formula) {
    call$formula <- stats::formula(fit)
    if (!missing(formula)) {
      call$formula <- stats::update.formula(call$formula, formula)
    }
    environment(call$formula) <- in_front_of(env, fit$design)
  } else if (!missing(formula) || "data" %in% names(changes)) {
    refuse("This fit was not made from a formula and data, so only its other arguments can change.")
  }
  if (!evaluate) {
    return(call)
  }
  changed <- c(names(changes), if (!missing(formula)) "formula")
  own <- own_arguments(fit, call)
  # A prior from as_prior() brings the noise's with it.
  given <- c(names(fit$call), if (!is.null(fit$earlier) && !"prior" %in% changed) "sigma2")
  given <- c(given, if (length(own$contrasts) > 0 && !is.null(rules$from_summary)) "contrasts")
  own <- own[setdiff(intersect(names(own), given), changed)]
  new <- if (needs_only_summary(fit, changed, eval(changes[["prior"]], env))) {
    solve_again(fit, c(own, lapply(changes, eval, env)))
  } else {
    fit_again(fit, call, own, changed, env)
  }
  new$call <- tidy_call(call)
  new
}

# How a kind of fit is made again. Each element may be absent:
#   from_summary, finish   its function of a data_summary(), and what must follow that
#   arguments              those that the fit stores in another form
#   rows                   a function that gives its data as arguments, if it has no formula
refit_rules <- function(fit) {
  UseMethod("refit_rules")
}

#' @export
refit_rules.bayes_fit <- function(fit) {
  list()
}

# The constants of frozen expressions, with the caller's objects behind them for anything new.
in_front_of <- function(env, frozen) {
  constants <- if (!identical(frozen$env, baseenv())) as.list(frozen$env, all.names = TRUE)
  list2env(as.list(constants), parent = env)
}

# The values of the arguments that do not concern the rows.
own_arguments <- function(fit, call) {
  own <- unclass(fit)[names(fit) %in% c(model_arguments, "kernel", "gradient_sigma2")]
  own[c("intercept", "na.action")] <- list(fit$design$intercept, fit$design$na_action)
  own$trend <- fit$given$trend
  if (isTRUE(fit$known_noise)) {
    own$sigma2 <- NULL
  }
  given <- refit_rules(fit)$arguments
  own[names(given)] <- given
  if (!is.null(fit$design$variables) && rlang::is_formula(call$formula)) {
    own$contrasts <- own_contrasts(fit, call)
  }
  own
}

# Those that the call's formula needs, and that today's default would not give.
own_contrasts <- function(fit, call) {
  kept <- rownames(attr(stats::terms(call$formula, allowDotAsName = TRUE), "factors"))
  variables <- fit$design$variables[factor_names(fit$design)]
  variables <- Filter(
    function(x) {
      !is.null(x$rule) || !identical(x$contrasts, getOption("contrasts")[[1 + x$ordered]])
    },
    variables[names(variables) %in% kept | "." %in% kept]
  )
  lapply(variables, function(x) x$rule %||% x$contrasts)
}

model_arguments <- c("prior", "sigma2", "control", "prior_only", "model_prior", "force")

# The rows behind an as_prior() are in the summary, but belong to that prior.
needs_only_summary <- function(fit, changed, prior) {
  !is.null(refit_rules(fit)$from_summary) &&
    all(changed %in% model_arguments) &&
    !("prior" %in% changed && (!is.null(fit$earlier) || inherits(prior, "prior_fit")))
}

solve_again <- function(fit, arguments) {
  summary <- new_summary(fit$design, fit$summary, dropped_count(fit))
  rules <- refit_rules(fit)
  new <- do.call(
    rules$from_summary,
    c(list(summary), arguments[names(arguments) %in% model_arguments])
  )
  for (field in c("rows", "dropped", "earlier", "continued")) {
    new[[field]] <- fit[[field]]
  }
  class(new) <- class(fit)
  (rules$finish %||% identity)(new)
}

fit_again <- function(fit, call, own, changed, env) {
  if (isTRUE(fit$continued)) {
    refuse(
      "This change repeats the first call, which would lose the rows from {.fn add_data}. Fit all
      the rows afresh."
    )
  }
  if (!is.null(fit$earlier) && !"prior" %in% changed) {
    own$prior <- if (inherits(fit$earlier, "prior_fit")) fit$earlier
  }
  for (name in setdiff(intersect(c("weights", "subset"), names(call)), changed)) {
    if (is.language(call[[name]]) && !rlang::is_quosure(call[[name]])) {
      own[[name]] <- rlang::new_quosure(call[[name]], in_front_of(env, fit$design[[name]]))
    }
  }
  rows <- if (!"data" %in% changed) own_rows(fit, call, own, changed, env)
  rows <- rows[!names(rows) %in% changed]
  own[names(rows)] <- rows
  call[names(own)] <- own
  new <- eval(call, env)
  # What was passed by value keeps its expression, for later rows.
  for (name in intersect(
    c("weights", "subset"),
    c(names(rows), if ("sigma2" %in% names(rows)) "weights")
  )) {
    new$design[[name]] <- fit$design[[name]]
  }
  if ("gradients" %in% names(rows)) {
    new$gradients <- fit$gradients
  }
  new
}

# The arguments that give the fit's own rows.
own_rows <- function(fit, call, own, changed, env) {
  if (!is.null(refit_rules(fit)$rows)) {
    return(refit_rules(fit)$rows(fit))
  }
  if (is.null(fit$design$terms)) {
    rows <- stored_rows(fit)[[1]]
    return(c(rows$values, list(weights = rows$weights)))
  }
  if (length(fit$rows) == 0) {
    return(own_source(fit, call, env))
  }
  rows <- stored_rows(fit)[[1]]
  bare <- Filter(is.name, fit$design$expressions[names(rows$values)])
  columns <- c(rows$inputs, stats::setNames(rows$values[names(bare)], symbol_names(bare)))
  columns <- columns[!duplicated(names(columns))]
  given <- fit$given[setdiff(names(fit$given), "trend")]
  data <- tryCatch(eval(call$data, env), error = function(e) NULL)
  if (holds_rows(data, columns, rows, own, fit, env)) {
    return(c(given, list(data = data)))
  }
  wanted <- names_in(as.list(call)[intersect(
    changed,
    c("formula", "weights", "subset", "offset", "gradients", "trend")
  )])
  for (name in setdiff(wanted, c(names(columns), ".", names(fit$design$env)))) {
    found <- find_objects(name, NULL, env)[[name]]
    # A value for each row might have been a column of those data.
    per_row <- !is.null(call$data) && NROW(found) == rows$size
    if (name %in% names(data) || is.null(found) || per_row) {
      refuse_other_data(sprintf(
        "The fit does not hold `%s`, and its first data are not at hand.",
        name
      ))
    }
  }
  given$data <- structure(columns, class = "data.frame", row.names = rows$row_names)
  given$subset <- if (!is.null(call$subset)) rows$index %||% TRUE
  if (!is.null(call$weights) && !is.null(rows$weights)) {
    given$weights <- replace(rep(NA_real_, rows$size), rows$index %||% TRUE, rows$weights)
  }
  given
}

holds_rows <- function(data, columns, rows, own, fit, env) {
  if (
    !is.null(data) &&
      (is_source(data) || !is.list(data) && !is.matrix(data) && !is.environment(data))
  ) {
    return(FALSE)
  }
  data <- if (!is.null(data)) check_data(data, "data")
  contents <- function(x) lapply(x, function(column) as.vector(plain_values(column)))
  if (
    !isTRUE(all.equal(
      contents(find_objects(names(columns), data, env)),
      contents(columns),
      tolerance = 0
    ))
  ) {
    return(FALSE)
  }
  selection <- list(weights = own$weights, subset = own$subset, na_action = fit$design$na_action)
  if (is.null(selection$weights) && is.null(selection$subset)) {
    return(TRUE)
  }
  unselected <- new_rows(rows$values, rows$inputs, rows$size, data)
  again <- tryCatch(apply_selection(unselected, selection, data), error = function(e) NULL)
  !is.null(again) &&
    (is.null(own$subset) || identical(again$index, rows$index)) &&
    (is.null(own$weights) ||
      isTRUE(all.equal(
        again$weights[match(
          rows$index %||% seq_len(rows$size),
          again$index %||% seq_len(rows$size)
        )],
        rows$weights
      )))
}

# A source is the fit's own if it gives the fit's summary.
own_source <- function(fit, call, env) {
  if (is.null(call$data)) {
    return(list(formula = new_summary(fit$design, fit$summary, dropped_count(fit))))
  }
  data <- tryCatch(eval(call$data, env), error = function(e) NULL)
  found <- if (!is.null(data)) unless_refused(data_summary(fit, data))
  if (!is.null(found) && !is.null(fit$earlier$summary)) {
    found <- merge(new_summary(fit$earlier$design, fit$earlier$summary, 0), found)
  }
  fields <- c("n", "mean", "spread")
  if (!isTRUE(all.equal(found$summary[fields], fit$summary[fields]))) {
    refuse_other_data("The fit holds no rows, and its first data are not at hand.")
  }
  list(data = data)
}

refuse_other_data <- function(cause) {
  refuse(c("{cause}", i = "Give {.fn update} the {.arg data}."))
}
