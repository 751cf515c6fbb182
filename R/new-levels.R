# The design with further factor levels, placed where a fit of all the rows together would put them.
# `declared` gives, for each factor, the levels in the order that the new data declare them.
extend_design <- function(design, unseen, declared, n) {
  for (name in names(unseen)) {
    variable <- design$variables[[name]]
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
