# Finds a formula's variables in the data, and computes and checks them.

check_data <- function(data, arg) {
  if (is.matrix(data)) {
    return(as.data.frame(data))
  }
  if (inherits(data, "data_summary")) {
    refuse(
      "A summary has its formula already. Pass it alone, as in {.code bayes_lm(summary, prior = )}."
    )
  }
  if (inherits(data, "conjugate_specification")) {
    refuse(
      "{.arg {arg}} is {.code {format(data)}}, not data. Pass that by name, as in {.code prior = }."
    )
  }
  if (is.character(data)) {
    refuse(
      "{.arg {arg}} is text, not data. Read a file first, or pass {.code chunks(files, read.csv)}."
    )
  }
  check_that(
    (is.list(data) || is.environment(data)) && !is_source(data),
    data,
    arg,
    "a data frame in memory"
  )
  data
}

# The objects that `names` refer to, in the data or else in the formula's environment.
find_objects <- function(names, data, env) {
  if (is.environment(data)) {
    env <- data
    data <- NULL
  }
  at <- match(names, names(data))
  objects <- .subset(data %||% list(), at)
  names(objects) <- names
  if (anyNA(at)) {
    objects[is.na(at)] <- lapply(names[is.na(at)], get0, env)
    objects <- objects[!vapply(objects, is.null, NA)]
  }
  if (anyDuplicated.default(names(data))) {
    for (name in intersect(names(data)[duplicated(names(data))], names)) {
      refuse("The data have more than one column named {.var {name}}. Rename or drop the copies.")
    }
  }
  for (i in seq_along(objects)[!cpp_is_plain(objects)]) {
    objects[[i]] <- plain_column(objects[[i]])
  }
  objects
}

# As all.vars(), for a list of expressions, and in time that is linear in their number.
names_in <- function(expressions) {
  unique.default(all.vars(as.expression(expressions), unique = FALSE))
}

symbol_names <- function(expressions) {
  all.vars(as.expression(expressions[vapply(expressions, is.name, NA)]), unique = FALSE)
}

evaluate_variables <- function(expressions, inputs, env) {
  bare <- vapply(expressions, is.name, NA)
  values <- expressions
  values[bare] <- inputs[all.vars(as.expression(expressions[bare]), unique = FALSE)]
  for (i in seq_along(bare)[bare & !cpp_is_plain(values)]) {
    values[i] <- list(plain_values(values[[i]]))
  }
  for (i in seq_along(bare)[!bare]) {
    values[i] <- list(withCallingHandlers(
      plain_values(evaluate_term(expressions[[i]], inputs, env)),
      error = function(e) {
        used <- inputs[names(inputs) %in% all.vars(expressions[[i]])]
        for (name in names(Filter(is_categorical, used))) {
          check_not_numbers(used[[name]], name, 0)
        }
        refuse("{.var {names(expressions)[i]}} cannot be computed from the data.", parent = e)
      }
    ))
  }
  values
}

# Whether a column is stored as integers is an accident of its reader, so a term that overflows them
# is computed again in doubles. factor() of a factor keeps the order of the levels that it declares.
evaluate_term <- function(expression, inputs, env) {
  if (is_relabelling(expression)) {
    x <- inputs[[as.character(expression[[2]])]]
    if (is.factor(x) && !anyNA(levels(x)) && is.null(attr(x, "contrasts"))) {
      return(x)
    }
  }
  overflowed <- FALSE
  value <- withCallingHandlers(eval(expression, inputs, env), warning = function(w) {
    if (conditionMessage(w) == gettext("NAs produced by integer overflow", domain = "R")) {
      overflowed <<- TRUE
      invokeRestart("muffleWarning")
    }
  })
  if (overflowed) {
    value <- eval(
      expression,
      lapply(inputs, function(x) if (is.integer(x) && !is.factor(x)) x + 0 else x),
      env
    )
  }
  value
}

check_variables <- function(values, size) {
  for (i in seq_along(values)[!cpp_is_plain(values) | lengths(values) != size]) {
    value <- values[[i]]
    name <- names(values)[i]
    if (is.null(value) || is.function(value)) {
      refuse("{.var {name}} is not a column of the data. Check its spelling.")
    }
    if (!is.atomic(value) && !is_sparse(value) || is.complex(value) || is.raw(value)) {
      refuse("{.var {name}} is {describe(value)}. Convert it to numbers or a factor.")
    }
    if ((dim(value) %||% length(value))[1] != size || length(dim(value)) > 2) {
      refuse(
        "{.var {name}} has {length(value)} value{?s}, but there are {size} rows. Give one for each
        row."
      )
    }
  }
}

check_response <- function(value, expression, name) {
  if (is.character(value) || is.factor(value)) {
    if (!rlang::is_call(expression, c("factor", "as.factor", "ordered"))) {
      check_not_numbers(as.character(value), name, 0, as_response = TRUE)
    }
    refuse(c(
      "The response {.var {name}} holds categories, but the likelihood is normal, so it must be
      numeric.",
      i = "For a yes-or-no outcome, use a binomial likelihood, as {.fn glm} and rstanarm do."
    ))
  }
  if (NCOL(value) != 1) {
    refuse("The response {.var {name}} has {NCOL(value)} columns. Fit one at a time.")
  }
}
