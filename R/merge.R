#' @rdname data_summary
#' @export
merge.data_summary <- function(x, y, ...) {
  check_no_dots(...)
  check_that(inherits(y, "data_summary"), y, "y", "a result of data_summary()")
  x <- opened(x)
  y <- opened(y)
  check_same_design(x$design, y$design)
  x <- unabsorbed(x, setdiff(x$design$absorbed, y$design$absorbed))
  y <- unabsorbed(y, setdiff(y$design$absorbed, x$design$absorbed))
  y$design <- with_labels_of(y$design, x$design)
  for (k in seq_along(y$design$absorbed)) {
    keys <- y$summary$groupings[[k]]$keys
    y$summary$groupings[[k]]$keys[[1]] <- as_own_labels(keys[[1]], names(keys), x$design)
  }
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

with_labels_of <- function(design, other) {
  for (name in labelled_names(design)) {
    for (field in c("levels", "declared")) {
      design$variables[[name]][[field]] <- as_own_labels(
        design$variables[[name]][[field]],
        name,
        other
      )
    }
  }
  design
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
  from_first <- "Make the second with the first as its formula: data_summary(first, data)."
  shapes <- lapply(list(a, b), model_shape)
  if (!identical(shapes[[1]], shapes[[2]])) {
    differ(sprintf(
      "their terms: one has %s, and the other %s",
      some(shapes[[1]]),
      some(shapes[[2]])
    ))
  }
  check_same_layers(a, b, function(what) differ(what, from_first))
  for (name in c("weights", "subset")) {
    label <- names(a[[name]]$expressions)
    if (
      !is.null(label) &&
        identical(label, names(b[[name]]$expressions)) &&
        !same_meaning(a[[name]], b[[name]], label)
    ) {
      differ(sprintf("what the %s `%s` took from their data", name, label), from_first)
    }
  }
  for (name in names(a$expressions)) {
    used <- predictor_inputs(a, name)
    kinds <- lapply(list(a, b), function(design) {
      variable <- design$variables[[name]]
      list(
        unname(design$inputs[used]),
        if (is.null(variable$levels)) variable$labels else variable$contrasts
      )
    })
    if (!identical(kinds[[1]], kinds[[2]])) {
      differ(sprintf("the type, columns or contrasts of `%s`", name))
    }
    if (!same_meaning(a, b, name)) {
      differ(sprintf("what `%s` took from their data", name), from_first)
    }
  }
}

# Whether a frozen expression gives the same in any row under both.
same_meaning <- function(a, b, name) {
  expression <- a$expressions[[name]]
  if (!is.call(expression)) {
    used <- as.character(expression)
    return(identical(attr(a$prototypes[[used]], "units"), attr(b$prototypes[[used]], "units")))
  }
  used <- predictor_inputs(a, name)
  named <- lapply(list(a, b), function(frozen) {
    mget(setdiff(all.names(expression), used), frozen$env, ifnotfound = list(NULL))
  })
  # A number within a longer label is written according to its storage.
  storage <- lapply(list(a, b), function(frozen) lapply(frozen$prototypes[used], is.double))
  labels <- c(a$variables[[name]]$levels, b$variables[[name]]$levels)
  !name %in% c(a$dependent, b$dependent) &&
    identical(expression, b$expressions[[name]]) &&
    isTRUE(all.equal(named[[1]], named[[2]], tolerance = 0)) &&
    all(vapply(used, function(x) same_representation(a$prototypes[[x]], b$prototypes[[x]]), NA)) &&
    (identical(unname(storage[[1]]), unname(storage[[2]])) ||
      !any(grepl("[0-9]e[+]", labels) & is.na(label_numbers(labels))))
}

check_same_layers <- function(a, b, differ) {
  columns <- lapply(list(a, b), function(design) lapply(design$groups, `[[`, "columns"))
  if (
    !identical(columns[[1]], columns[[2]]) ||
      !identical(intersect(a$absorbed, b$absorbed), intersect(b$absorbed, a$absorbed))
  ) {
    differ("the order or the columns of their groups")
  }
  if (!isTRUE(all.equal(a$smooths, b$smooths, tolerance = 0, check.environment = FALSE))) {
    differ("the bases that their smooths took from their data")
  }
}
