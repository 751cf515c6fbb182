# Builds a design and its summary from a source, in as few passes as the formula allows. Workers are
# sent the design, which holds its `subset` and `weights` as formulas.

# The design with its bases frozen, and its variables as they appear in a few rows.
stream_design <- function(formula, source, selection, offset) {
  names <- source$names()
  design <- parse_formula(
    formula,
    list2DF(stats::setNames(rep(list(numeric()), length(names)), names)),
    offset
  )
  code <- as.expression(design$expressions)
  used <- names_in(code)
  columns <- intersect(used, names)
  for (name in setdiff(symbol_names(design$expressions), names)) {
    refuse("{.var {name}} is not a column of the data, which has {some(names)}.")
  }
  design$env <- capture_environment(
    setdiff(used, columns),
    design$env,
    setdiff(all.names(code), used)
  )
  environment(design$terms) <- design$env
  for (name in intersect(c("relevel", "reorder", "droplevels"), all.names(code))) {
    refuse(
      "{.fn {name}} depends on the levels that a chunk happens to have. Write
      {.code factor(g, levels = c(...))}."
    )
  }
  design$na_action <- lasting_na_action(selection$na_action)
  sample <- source$sample(columns)
  if (nrow(sample) == 0) {
    refuse("There are no rows to fit. Check {.arg data}.")
  }
  inputs <- find_objects(columns, sample, emptyenv())
  design$inputs <- input_types(inputs)
  design$expressions <- freeze_over_source(design$expressions, design$env, source)

  values <- evaluate_new_variables(design, design$expressions, inputs, nrow(sample))
  check_variables(values, nrow(sample))
  check_response(values[[1]], names(values)[1])
  text <- names(Filter(is.character, values))
  values[text] <- lapply(values[text], factor)
  design$variables <- describe_variables(design, values[predictor_names(design)], NULL, text)
  with_stream_selection(design, selection, source)
}

with_stream_selection <- function(design, selection, source) {
  for (name in c("weights", "subset")) {
    quosure <- selection[[name]]
    if (is.null(quosure)) {
      next
    }
    if (!any(all.vars(quosure) %in% source$names())) {
      if (is.null(evaluate_in(quosure, NULL))) {
        next
      }
      refuse("With data that arrive in chunks, {.arg {name}} must be computed from their columns.")
    }
    expression <- rlang::quo_squash(quosure)
    env <- capture_environment(
      setdiff(all.vars(expression), source$names()),
      rlang::quo_get_env(quosure),
      setdiff(all.names(expression), all.vars(expression))
    )
    design[[name]] <- rlang::new_formula(
      NULL,
      freeze_over_source(list(expression), env, source)[[1]],
      env
    )
  }
  design
}

# With `known`, the design's levels and codings are an earlier summary's, and are only extended.
summarise_source <- function(design, source, contrasts = NULL, known = FALSE) {
  columns <- union(
    names(design$inputs),
    intersect(c(all.vars(design$weights), all.vars(design$subset)), source$names())
  )
  found <- list(n = 1e9)
  if (length(factor_names(design)) > 0) {
    found <- source$fold(columns, chunk_levels, merge_levels, design, "Finding levels")
    check_any_rows(found)
  }
  design <- if (known) {
    extend_design(
      design,
      Filter(length, Map(setdiff, found$levels, design_levels(design))),
      found$declared,
      found$n
    )
  } else {
    for (name in names(found$levels)) {
      design$variables[[name]] <- with_found_levels(design, name, found)
    }
    code_design(design, min(found$n, 1e9), contrasts)
  }
  total <- source$fold(columns, chunk_summary, merge_chunk_summaries, design, "Reading")
  if (!is.null(found$read) && found$read != total$read) {
    refuse(
      "The data had {found$read} rows on one pass and {total$read} on the next. They must not
      change while they are read."
    )
  }
  check_any_rows(total)
  new_summary(design, total$summary, total$dropped)
}

check_any_rows <- function(found) {
  if (!isTRUE(found$n > 0)) {
    refuse(
      "There are no rows to fit. Check {.arg data}, {.arg subset} and {.arg weights}, and for
      columns that are mostly missing."
    )
  }
}

chunk_rows <- function(data, design) {
  rows <- read_new_rows(design, data, response = TRUE, arg = "data")
  row_wise <- function(formula, name) {
    if (!is.null(formula)) {
      inputs <- find_objects(
        setdiff(all.vars(formula), names(environment(formula))),
        data,
        emptyenv()
      )
      value <- eval(formula[[2]], inputs, environment(formula))
      check_row_wise(formula[[2]], value, inputs, environment(formula), name)
      value
    }
  }
  for (name in names(Filter(is.call, design$expressions[names(rows$values)]))) {
    check_row_wise(design$expressions[[name]], rows$values[[name]], rows$inputs, design$env, name)
  }
  subset <- row_wise(design$subset, "subset")
  check_that(is.null(subset) || is.logical(subset), subset, "subset", "a condition on the columns")
  # A variable that was subtracted from the formula still drops the rows in which it is missing.
  unused <- setdiff(names(design$expressions), names(rows$values))
  rows$values[unused] <- lapply(
    evaluate_variables(design$expressions[unused], as.list(data), design$env),
    function(x) if (is.character(x)) factor(x) else x
  )
  select_rows(rows, subset, row_wise(design$weights, "weights"), design$na_action)
}

check_row_wise <- function(expression, value, inputs, env, name) {
  if (is.call(expression) && depends_on_other_rows(expression, value, inputs, env)) {
    refuse(c(
      "{.var {name}} cannot be computed a chunk at a time, since its value in a row depends on the
      other rows.",
      i = "Store it as a column of the data, or write its constants into the formula, as in
      {.code cut(x, c(0, 10, 20))}."
    ))
  }
}

chunk_summary <- function(data, design) {
  rows <- chunk_rows(data, design)
  check_levels_seen(design, rows)
  n <- as.double(row_count(learning_rows(rows)))
  list(
    read = nrow(data),
    n = n,
    dropped = length(rows$omitted),
    summary = if (n > 0) summarise_rows(design, rows)$summary
  )
}

merge_chunk_summaries <- function(a, b, design) {
  list(
    read = as.double(a$read) + b$read,
    n = a$n + b$n,
    dropped = as.double(a$dropped) + b$dropped,
    summary = if (a$n > 0 && b$n > 0) {
      merge_summaries(a$summary, b$summary, design$intercept)
    } else {
      a$summary %||% b$summary
    }
  )
}
