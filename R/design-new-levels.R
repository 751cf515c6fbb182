# The design with further factor levels, placed where a fit of all the rows together would put them.
# `declared` gives, for each factor, the levels in the order that the new data declare them.
extend_design <- function(design, unseen, declared, n) {
  for (name in names(unseen)) {
    variable <- design$variables[[name]]
    if (name %in% c(smooth_predictors(design$smooths), group_predictors(design$groups))) {
      refuse(c(
        "{.var {name}} has the new level {.val {unseen[[name]][1]}}, which would change a smooth or the
        effects of a group.",
        i = "Fit all the rows at once, as {.fn chunks} can."
      ))
    }
    if (is.matrix(variable$contrasts)) {
      refuse(c(
        "{.var {name}} has the new level {.val {unseen[[name]][1]}}, which its contrast matrix does
        not cover.",
        i = "Give the contrasts by name, such as {.val contr.sum}, or fit all the rows at once."
      ))
    }
    order <- union(variable$declared, declared[[name]])
    if (variable$sorted && is_sorted_labels(variable$declared)) {
      order <- sort_labels(order, numeric = !is.name(design$expressions[[name]]))
    }
    order <- interaction_order(order, design$expressions[[name]], design) %||% order
    variable$declared <- order
    variable$levels <- order[order %in% c(variable$levels, unseen[[name]])]
    design$variables[[name]] <- variable
  }
  with_columns(design, n)
}

sort_labels <- function(labels, numeric) {
  numbers <- suppressWarnings(as.numeric(labels))
  if (numeric && !anyNA(numbers)) labels[order(numbers)] else sort(labels, na.last = TRUE)
}

is_sorted_labels <- function(labels) {
  identical(labels, sort_labels(labels, TRUE)) || identical(labels, sort_labels(labels, FALSE))
}

# The labels of an interaction() in its own order, or NULL if they are not such or cannot be split.
interaction_order <- function(labels, expression, design) {
  if (!rlang::is_call(expression, "interaction")) {
    return(NULL)
  }
  given <- as.list(expression)[-1]
  factors <- given[!rlang::names2(given) %in% c("drop", "sep", "lex.order")]
  parts <- strsplit(labels, eval(given$sep %||% ".", design$env), fixed = TRUE)
  if (any(lengths(parts) != length(factors))) {
    return(NULL)
  }
  ranks <- lapply(seq_along(factors), function(k) {
    part <- vapply(parts, `[`, "", k)
    column <- deparse1(factors[[k]])
    sorted <- sort_labels(unique(part), !identical(unname(design$inputs[column]), "text"))
    match(part, union(levels(design$prototypes[[column]]), sorted))
  })
  labels[do.call(order, if (isTRUE(eval(given$lex.order, design$env))) ranks else rev(ranks))]
}
