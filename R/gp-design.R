# A Gaussian process has one design for all its variables, so that their rows stay aligned, and
# `parts` of it for the inputs, the trend and each kernel_features() formula.

read_gp <- function(formula, data, kernel, trend, selection) {
  check_that(
    rlang::is_formula(trend, lhs = FALSE),
    trend,
    "trend",
    "a one-sided formula, such as ~1 or ~0"
  )
  design <- parse_formula(formula, data)
  check_ordinary_terms(design, "bayes_gp")
  if (length(design$codings) == 0) {
    refuse("The formula has no inputs for the kernel. Put them on its right, as in {.code y ~ x}.")
  }
  bases <- lapply(kernel$leaves, function(leaf) if (rlang::is_formula(leaf[["basis"]])) leaf$basis)
  others <- lapply(c(list(trend), bases), function(side) {
    if (!is.null(side)) {
      parse_formula(rlang::new_formula(design$expressions[[1]], side[[2]], design$env), data)
    }
  })
  lapply(others, check_ordinary_terms, "bayes_gp")
  parts <- c(list(design), others)
  expressions <- do.call(c, lapply(parts, `[[`, "expressions"))
  design$expressions <- expressions[!duplicated(names(expressions))]
  design$offsets <- unique(unlist(lapply(parts, `[[`, "offsets")))
  variables <- unique(unlist(lapply(parts, predictor_names)))
  design$codings <- lapply(stats::setNames(nm = variables), function(name) {
    stats::setNames(1L, name)
  })
  design$env <- with_objects_of(design$env, c(list(trend), bases))

  read <- read_design(design, data)
  rows <- apply_selection(read$rows, selection, data)
  design <- freeze_design(read$design, rows)
  # Each level of a factor is an input of its own, so that no level is special.
  parts[[1]]$codings <- lapply(parts[[1]]$codings, replace, TRUE, 2L)
  parts[[1]]$intercept <- FALSE
  design$parts <- lapply(parts, function(part) {
    if (!is.null(part)) freeze_part(design, part, row_count(rows))
  })
  design$spans <- vapply(
    Filter(is.numeric, input_frame(list(design = design), list(rows))),
    function(x) diff(range(x)),
    0
  )
  design <- with_selection(design, selection, data, rows)
  list(design = design, rows = rows)
}

# The other formulas may come from other environments, whose objects they must still see.
with_objects_of <- function(env, formulas) {
  for (formula in Filter(function(x) !is.null(x) && !identical(environment(x), env), formulas)) {
    env <- list2env(
      find_objects(all.names(formula[[2]]), NULL, environment(formula) %||% env),
      parent = env
    )
  }
  env
}

freeze_part <- function(design, part, n) {
  design$intercept <- part$intercept
  design$codings <- if (part$intercept) {
    part$codings
  } else {
    absorb_intercept(part$codings, factor_names(design))
  }
  design$names <- design$assign <- NULL
  if (design$intercept || length(design$codings) > 0) {
    design <- with_columns(design, n)
  }
  list(
    codings = design$codings,
    intercept = design$intercept,
    names = as.character(design$names),
    assign = design$assign
  )
}

part_matrix <- function(design, part, rows) {
  design[names(part)] <- part
  cpp_design_matrix(design_columns(design, rows))
}
