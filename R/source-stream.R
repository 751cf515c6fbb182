# Builds a design and its summary from a source, in as few passes as the formula allows. Workers are
# sent the design, which holds its `subset` and `weights`.

# The design with its bases frozen, and its variables as they appear in a few rows.
stream_design <- function(formula, source, selection, offset) {
  names <- source$names()
  empty <- stats::setNames(rep(list(numeric()), length(names)), names)
  # Whether a bar marks a group can depend on the types beside it.
  if (rlang::is_formula(formula) && any(c("|", "||") %in% all.names(formula))) {
    sample <- source$sample(intersect(all.vars(formula), names))
    empty[names(sample)] <- lapply(sample, function(x) if (is.logical(x)) logical() else numeric())
  }
  design <- parse_formula(formula, list2DF(empty), offset)
  for (name in setdiff(symbol_names(design$expressions), names)) {
    refuse("{.var {name}} is not a column of the data, which has {some(names)}.")
  }
  for (name in intersect(
    c("relevel", "reorder", "droplevels"),
    all.names(as.expression(design$expressions))
  )) {
    refuse(
      "{.fn {name}} depends on the levels that a chunk happens to have. Write
      {.code factor(g, levels = c(...))}."
    )
  }
  for (name in names(Filter(labels_by_position, design$expressions))) {
    refuse("{.var {name}} labels the values that a chunk happens to have. Give {.arg levels} too.")
  }
  columns <- intersect(names_in(design$expressions), names)
  sample <- source$sample(columns)
  design <- freeze_from_source(design, sample, source)
  environment(design$terms) <- design$env
  values <- sample_values(sample, design)
  # A term that is missing shows nothing of its type.
  if (any(vapply(values, function(x) all(is.na(x)), NA))) {
    values <- source$fold(
      columns,
      complete_values,
      function(a, b, job) a,
      design,
      "Finding types"
    ) %||%
      values
  }
  check_response(values[[1]], design$expressions[[1]], names(values)[1])
  text <- names(Filter(is.character, values))
  design$key_levels <- key_levels(design, values)
  values[text] <- lapply(values[text], factor)
  design$group_labels <- key_levels(design, values)
  design$variables <- describe_variables(design, values[predictor_names(design)], NULL, text)
  with_stream_selection(design, selection, source)
}

# As freeze_expressions() does for data in memory.
freeze_from_source <- function(frozen, sample, source) {
  if (nrow(sample) == 0) {
    refuse("There are no rows to fit. Check {.arg data}.")
  }
  inputs <- find_objects(names(sample), sample, emptyenv())
  frozen$env <- capture_environment(Filter(is.call, frozen$expressions), frozen$env, names(inputs))
  written <- frozen$expressions
  frozen$expressions <- freeze_over_source(with_schema(frozen, inputs), source)
  frozen$took <- names(written)[!as.logical(Map(identical, written, frozen$expressions))]
  with_schema(frozen, inputs)
}

sample_values <- function(data, design) {
  inputs <- conformed_inputs(design, data, names(design$inputs))
  values <- evaluate_new_variables(design, design$expressions, inputs, nrow(data))
  check_variables(values, nrow(data))
  values
}

complete_values <- function(data, design) {
  values <- sample_values(data, design)
  at <- utils::head(which(do.call(stats::complete.cases, unname(values))), 2)
  if (length(at) > 0) lapply(values, take, at)
}

with_stream_selection <- function(design, selection, source) {
  for (name in c("weights", "subset")) {
    given <- selection[[name]]
    if (rlang::is_quosure(given)) {
      columns <- intersect(all.vars(given), source$names())
      if (length(columns) == 0 && !is.null(evaluate_in(given, NULL))) {
        refuse(
          "With data that arrive in chunks, {.arg {name}} must be computed from their columns."
        )
      }
      expression <- rlang::quo_squash(given)
      frozen <- list(
        expressions = stats::setNames(list(expression), deparse1(expression)),
        env = rlang::quo_get_env(given)
      )
      given <- if (length(columns) > 0) freeze_from_source(frozen, source$sample(columns), source)
    }
    design[[name]] <- given
  }
  design$na_action <- lasting_na_action(selection$na_action)
  design
}

# With `known`, the design's levels and codings are an earlier summary's, and are only extended.
summarise_source <- function(design, source, contrasts = NULL, known = FALSE) {
  columns <- union(
    predictor_inputs(
      design,
      c(names(design$expressions)[1], needed_variables(design), design$offsets)
    ),
    intersect(design_inputs(design), source$names())
  )
  found <- list(n = 1e9)
  if (length(labelled_names(design)) > 0) {
    found <- source$fold(
      columns,
      chunk_levels,
      merge_levels,
      list(design = design, known = known),
      "Finding levels"
    )
    check_any_rows(found)
  }
  design <- if (known) {
    extend_design(
      design,
      Filter(length, Map(setdiff, found$levels, design_levels(design)[names(found$levels)])),
      found$declared,
      found$n
    )
  } else {
    for (name in names(found$levels)) {
      design$variables[[name]] <- with_found_levels(design, name, found)
    }
    if (!is.null(design$smooths)) {
      samples <- source$fold(
        columns,
        chunk_smooth_samples,
        merge_smooth_samples,
        list(design = design, known = FALSE),
        "Placing knots"
      )
      check_any_rows(list(n = length(samples)))
      design <- with_smooth_bases(design, samples)
    }
    code_design(design, min(found$n, 1e9), contrasts)
  }
  total <- source$fold(
    columns,
    chunk_summary,
    merge_chunk_summaries,
    list(design = design, known = known),
    "Reading",
    last = TRUE
  )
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

# `job` has the `design`, and whether that is `known` from earlier data.
chunk_rows <- function(data, job) {
  design <- job$design
  if (!job$known) {
    design$took <- NULL
  }
  rows <- read_further_rows(design, data, later_selection(design, list()), "data")
  check_that(
    is.null(design$subset) || rows$by_condition,
    rows$index,
    "subset",
    "a condition on the columns"
  )
  check_row_wise(design, data, if (rows$size == nrow(data)) rows$values)
  check_row_wise(design$weights, data)
  check_row_wise(design$subset, data)
  rows
}

# The probe needs the values in the whole chunk, as `values` has them for the design's variables.
check_row_wise <- function(frozen, data, values = NULL) {
  for (name in names(Filter(is.call, frozen$expressions))) {
    expression <- frozen$expressions[[name]]
    used <- predictor_inputs(frozen, name)
    if (!all(used %in% names(data)) || is_row_wise(expression, used)) {
      next
    }
    inputs <- conformed_inputs(frozen, data, used)
    value <- if (is.numeric(values[[name]])) {
      values[[name]]
    } else {
      try_term(expression, inputs, frozen$env)
    }
    if (
      summarises_inputs(expression, inputs, frozen$env) ||
        !is.null(value) && depends_on_other_rows(expression, value, inputs, frozen$env)
    ) {
      refuse(c(
        "{.var {name}} cannot be computed a chunk at a time, since its value in a row depends on the
        other rows.",
        i = "Store it as a column of the data, or write its constants into the formula, as in
        {.code cut(x, c(0, 10, 20))}."
      ))
    }
  }
}

# Whether an expression still has a part that data in memory would freeze.
summarises_inputs <- function(expression, inputs, env) {
  uses <- function(x) sum(all.vars(x, unique = FALSE) %in% names(inputs))
  evaluate <- function(part) try_term(part, inputs, env)
  length(inputs) > 0 &&
    uses(freeze_call(expression, NULL, evaluate, names(inputs), NROW(inputs[[1]]))) <
      uses(expression)
}

chunk_smooth_samples <- function(data, job) {
  rows <- chunk_rows(data, job)
  if (row_count(rows) > 0) smooth_samples(job$design, rows)
}

chunk_summary <- function(data, job) {
  design <- job$design
  rows <- chunk_rows(data, job)
  check_levels_seen(design, rows)
  n <- as.double(row_count(learning_rows(rows)))
  list(
    read = nrow(data),
    n = n,
    dropped = length(rows$omitted),
    summary = if (n > 0) summarise_rows(design, rows)$summary
  )
}

merge_chunk_summaries <- function(a, b, job) {
  list(
    read = as.double(a$read) + b$read,
    n = a$n + b$n,
    dropped = as.double(a$dropped) + b$dropped,
    summary = if (a$n > 0 && b$n > 0) {
      merge_summaries(a$summary, b$summary, job$design$intercept)
    } else {
      a$summary %||% b$summary
    }
  )
}
