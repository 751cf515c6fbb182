#' @rdname data_summary
#' @export
merge.data_summary <- function(x, y, ...) {
  check_no_dots(...)
  check_that(inherits(y, "data_summary"), y, "y", "a result of data_summary()")
  check_same_design(x$design, y$design)
  design <- joint_design(x$design, y$design, x$summary$n + y$summary$n)
  parts <- lapply(list(x, y), function(part) {
    same <- identical(part$design$names, design$names) &&
      identical(design_levels(part$design), design_levels(design))
    if (same) part$summary else recode_summary(part$summary, part$design, design)
  })
  new_summary(
    design,
    merge_summaries(parts[[1]], parts[[2]], design$intercept),
    x$dropped + y$dropped
  )
}

design_levels <- function(design) {
  lapply(design$variables[factor_names(design)], `[[`, "levels")
}

joint_design <- function(a, b, n) {
  unseen <- Filter(length, Map(setdiff, design_levels(b), design_levels(a)[factor_names(b)]))
  a$weights <- a$weights %||% b$weights
  if (length(unseen) == 0) a else extend_design(a, unseen, lapply(b$variables, `[[`, "declared"), n)
}

check_same_design <- function(a, b) {
  differ <- function(what, advice = "Summarise both with the same formula and types of column.") {
    refuse(c("The summaries cannot be merged, because they differ in {what}.", i = "{advice}"))
  }
  shapes <- lapply(list(a, b), model_shape)
  if (!identical(shapes[[1]], shapes[[2]])) {
    differ(sprintf(
      "their terms: one has %s, and the other %s",
      some(shapes[[1]]),
      some(shapes[[2]])
    ))
  }
  for (name in names(a$expressions)) {
    used <- all.vars(a$expressions[[name]])
    types <- lapply(list(a, b), function(design) {
      design$inputs[names(a$inputs)[names(a$inputs) %in% used]]
    })
    parts <- lapply(list(a, b), function(design) {
      list(design$expressions[[name]], mget(intersect(used, names(design$env)), design$env))
    })
    if (name %in% c(a$dependent, b$dependent) || !identical(parts[[1]], parts[[2]])) {
      differ(
        sprintf("what `%s` took from their data", name),
        "Make the second with the first as its formula: data_summary(first, data)."
      )
    }
    kinds <- lapply(list(a, b), function(design) {
      variable <- design$variables[[name]]
      if (is.null(variable$levels)) list(variable$labels) else variable$contrasts
    })
    if (!identical(unname(types[[1]]), unname(types[[2]])) || !identical(kinds[[1]], kinds[[2]])) {
      differ(sprintf("the type, columns or contrasts of `%s`", name))
    }
  }
}
