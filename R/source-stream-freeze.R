# Freezes what terms take from whole columns, when those arrive in chunks. Each pass resolves the
# innermost such calls. All that they need of a column is its range and a Gauss rule: a few weighted
# points with the same moments as the column, which merge without loss.

# Returns the expressions of `schema`, frozen.
freeze_over_source <- function(schema, source) {
  env <- schema$env
  columns <- names(schema$inputs)
  expressions <- lapply(schema$expressions, freeze_clock, columns, env)
  repeat {
    calls <- unique(unlist(lapply(expressions, innermost_open_calls, columns, env)))
    if (length(calls) == 0) {
      return(expressions)
    }
    plans <- lapply(calls, freezing_plan, columns, env)
    arguments <- unlist(lapply(plans, `[[`, "arguments"), recursive = FALSE)
    counts <- lengths(lapply(plans, `[[`, "arguments"))
    job <- list(
      arguments = arguments,
      points = rep(vapply(plans, `[[`, 0, "points"), counts),
      schema = schema
    )
    job$columns <- intersect(unlist(lapply(arguments, all.vars)), columns)
    rules <- source$fold(job$columns, chunk_rules, merge_rules, job, "Finding bases")
    frozen <- Map(
      function(plan, found) plan$freeze(found),
      plans,
      split(rules, rep(seq_along(plans), counts))
    )
    expressions <- lapply(expressions, replace_calls, calls, frozen)
  }
}

freeze_clock <- function(expression, columns, env) {
  if (!any(clock_readers %in% all.names(expression))) {
    return(expression)
  }
  evaluate <- function(call) if (!any(all.vars(call) %in% columns)) eval(call, env)
  freeze_call(expression, NULL, evaluate, NULL, 0)
}

innermost_open_calls <- function(expression, columns, env) {
  if (!is.call(expression) || !any(all.vars(expression) %in% columns)) {
    return(list())
  }
  inner <- unlist(lapply(as.list(expression)[-1], innermost_open_calls, columns, env))
  if (length(inner) > 0) {
    inner
  } else if (is_open_call(expression, columns, env)) {
    list(expression)
  }
}

replace_calls <- function(expression, calls, frozen) {
  at <- Position(function(call) identical(call, expression), calls)
  if (!is.na(at)) {
    return(frozen[[at]])
  }
  for (i in seq_along(expression)[-1]) {
    if (is.call(expression) && rlang::is_call(expression[[i]])) {
      expression[[i]] <- replace_calls(expression[[i]], calls, frozen)
    }
  }
  expression
}

# Whether a call still takes something from the whole of a column.
is_open_call <- function(call, columns, env) {
  if (!rlang::is_call(call, c(column_summaries, column_bases))) {
    return(FALSE)
  }
  name <- rlang::call_name(call)
  if (name %in% column_summaries) {
    return(TRUE)
  }
  given <- call_settings(call, columns, env)
  switch(
    name,
    poly = is.null(given$coefs) && !isTRUE(given$raw),
    scale = isTRUE(given$center %||% TRUE) || isTRUE(given$scale %||% TRUE),
    ns = ,
    bs = is.null(given$Boundary.knots) || is.null(given$knots),
    is.null(given$centres)
  )
}

matched_call <- function(call, env) {
  match.call(eval(call[[1]], env), call)
}

# The values of the arguments that do not involve the data.
call_settings <- function(call, columns, env) {
  arguments <- as.list(matched_call(with_home(call), env))[-1]
  lapply(Filter(function(x) !any(all.vars(x) %in% columns), arguments), eval, env)
}

with_home <- function(call) {
  if (rlang::is_call(call, c("basis_rbf", "basis_kernel"))) {
    call[[1]] <- call("::", quote(conjugate), as.name(rlang::call_name(call)))
  }
  call
}

# The `arguments` to summarise, with how many `points`, and a function that freezes the call given
# their rules.
freezing_plan <- function(call, columns, env) {
  name <- rlang::call_name(call)
  if (!name %in% column_summaries) {
    call <- matched_call(with_home(call), env)
  }
  is_data <- vapply(as.list(call)[-1], function(x) any(all.vars(x) %in% columns), NA)
  given <- lapply(as.list(call)[-1][!is_data], eval, env)
  inexact <- function(advice) {
    refuse(c(
      "{.code {deparse1(call)}} cannot be made exact when the data arrive in chunks.",
      i = "{advice}"
    ))
  }
  plan <- list(arguments = unname(as.list(call)[-1][is_data]), points = 2)
  if (name == "poly") {
    degree <- c(unname(given[rlang::names2(given) == ""]), given["degree"], 1)
    plan$points <- Find(Negate(is.null), degree) + 1
    plan$freeze <- function(rules) freeze_poly(call, rules, plan$points - 1)
    return(plan)
  }
  if (sum(is_data) > 1) {
    inexact(
      if (name %in% column_summaries) {
        "Write its value as a number."
      } else {
        "Give its `centres`, or its other arguments as numbers."
      }
    )
  }
  plan$freeze <- if (name %in% column_summaries) {
    if (
      !name %in% c("mean", "sd", "var", "min", "max", "range", "sum", "length") ||
        any(rlang::names2(given) != "na.rm")
    ) {
      inexact("Write its value as a number.")
    }
    function(rules) column_statistic(name, rules[[1]], isTRUE(given$na.rm))
  } else if (name == "scale") {
    function(rules) freeze_scale(call, rules[[1]], given)
  } else {
    knots <- (given$df %||% 0) -
      (if (name == "bs") given$degree %||% 3 else 1) -
      isTRUE(given$intercept)
    if (name %in% c("ns", "bs") && is.null(given$knots) && knots > 0) {
      inexact(sprintf(
        "Its knots would be quantiles. Give them, as in %s(x, knots = c(1, 2, 3)).",
        name
      ))
    }
    # These bases need only the range, so they freeze themselves on its two ends.
    function(rules) {
      on_ends <- call
      on_ends[[1 + which(is_data)]] <- rules[[1]]$range
      stats::makepredictcall(eval(on_ends, env), call)
    }
  }
  plan
}

column_statistic <- function(name, rule, na_rm) {
  n <- sum(rule$weight)
  if (name == "length") {
    return(round(n) + rule$missing)
  }
  mean <- sum(rule$weight * rule$node) / n
  variance <- sum(rule$weight * (rule$node - mean)^2) / (n - 1)
  value <- switch(
    name,
    mean = rule$origin + mean,
    sum = n * (rule$origin + mean),
    var = variance,
    sd = sqrt(variance),
    min = rule$range[1],
    max = rule$range[2],
    range = rule$range
  )
  if (rule$missing > 0 && !na_rm) value * NA else value
}

freeze_scale <- function(call, rule, given) {
  centre <- given$center %||% TRUE
  call$center <- if (isTRUE(centre)) column_statistic("mean", rule, TRUE) else centre
  if (isTRUE(given$scale %||% TRUE)) {
    call$scale <- sqrt(
      sum(rule$weight * (rule$origin - call$center + rule$node)^2) / max(sum(rule$weight) - 1, 1)
    )
  }
  call
}

freeze_poly <- function(call, rules, degree) {
  coefs <- lapply(rules, function(rule) {
    found <- cpp_recurrence(rule$node, rule$weight, degree + 1)
    if (rule$missing > 0 || length(found$centre) <= degree) {
      refuse(
        "{.code {deparse1(call)}} needs no missing values, and more distinct values than its
        degree."
      )
    }
    list(
      alpha = rule$origin + found$centre[seq_len(degree)],
      norm2 = c(1, cumprod(c(sum(rule$weight), found$link^2)))
    )
  })
  call$coefs <- if (length(coefs) == 1) coefs[[1]] else unname(coefs)
  call
}

# Nodes are measured from an `origin` among the data, so that a large shift costs no digits.
gauss_rule <- function(x, weight, origin, points) {
  c(cpp_gauss_rule(x, weight, points), list(origin = origin))
}

chunk_rules <- function(data, job) {
  inputs <- conformed_inputs(job$schema, data, job$columns)
  Map(
    function(argument, points) {
      x <- plain_values(evaluate_term(argument, inputs, job$schema$env))
      name <- deparse1(argument)
      if (is.character(x) || is.factor(x)) {
        check_not_numbers(x, name, 0)
      }
      check_that(
        (is.numeric(unclass(x)) && !is.factor(x) || is.logical(x)) &&
          NCOL(x) == 1 &&
          !any(is.infinite(x)),
        x,
        name,
        "one column of finite numbers"
      )
      known <- as.double(x[!is.na(x)])
      origin <- if (length(known) > 0) mean(known) else 0
      c(
        gauss_rule(known - origin, rep(1, length(known)), origin, points),
        list(range = c(min(known, Inf), max(known, -Inf)), missing = as.double(sum(is.na(x))))
      )
    },
    job$arguments,
    job$points
  )
}

merge_rules <- function(a, b, job) {
  Map(
    function(x, y, points) {
      origin <- if (length(x$node) > 0) x$origin else y$origin
      c(
        gauss_rule(c(x$node, y$origin - origin + y$node), c(x$weight, y$weight), origin, points),
        list(
          range = c(min(x$range[1], y$range[1]), max(x$range[2], y$range[2])),
          missing = x$missing + y$missing
        )
      )
    },
    a,
    b,
    job$points
  )
}
