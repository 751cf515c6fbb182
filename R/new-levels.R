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

# The matrix M for which X M, with X the columns of `from`, gives the columns of `to` in any row
# that `from` can code. It is solved for on made-up rows that cover each term's combinations of
# levels.
recoding_map <- function(from, to) {
  rows <- covering_rows(from)
  old <- cpp_design_matrix(design_columns(from, rows))
  new <- cpp_design_matrix(design_columns(to, rows))
  # Most columns are as they were. The rest are solved for, sparsest first so that zeros stay zeros.
  same <- match(to$names, from$names)
  map <- matrix(0, ncol(old), ncol(new))
  map[cbind(same, seq_along(same))[!is.na(same), , drop = FALSE]] <- 1
  new[, !is.na(same)] <- new[, !is.na(same)] - old[, same[!is.na(same)]]
  changed <- which(colSums(new != 0) > 0)
  if (length(changed) == 0) {
    return(map)
  }
  order <- order(colSums(old != 0))
  old <- old[, order, drop = FALSE]
  change <- cpp_least_squares(old, new[, changed, drop = FALSE], conjugate_runtime())
  map[order, changed] <- map[order, changed] + change
  if (max(abs(multiply(old, change) - new[, changed])) > 1e-8) {
    refuse(
      "The new factor levels cannot be expressed in the columns fitted so far. Fit all the rows at
      once."
    )
  }
  whole <- abs(map - round(map)) < 1e-10
  map[whole] <- round(map[whole])
  map
}

covering_rows <- function(design) {
  widths <- vapply(design$variables, function(x) length(x$levels %||% x$labels), 0L)
  factors <- factor_names(design)
  sizes <- vapply(design$codings, function(term) 2 * prod(widths[names(term)]), 0)
  size <- sum(sizes)
  scatter <- function(count, stream) (sin(seq_len(count) * (stream + 0.5)^1.5) * 43758.5453) %% 1
  values <- Map(
    function(variable, width, stream) {
      if (is.null(variable$levels)) {
        matrix(2 * scatter(size * width, stream) - 1, size)
      } else {
        as.integer(ceiling(scatter(size, stream) * width))
      }
    },
    design$variables,
    widths,
    seq_along(widths)
  )
  for (i in seq_along(sizes)) {
    at <- sum(sizes[seq_len(i - 1)]) + seq_len(sizes[i])
    grid <- expand.grid(lapply(widths[intersect(names(design$codings[[i]]), factors)], seq_len))
    for (name in names(grid)) {
      values[[name]][at] <- rep_len(grid[[name]], sizes[i])
    }
  }
  # From their codes, since factor() would drop a level that is NA.
  values[factors] <- Map(
    structure,
    values[factors],
    levels = design_levels(design),
    class = "factor"
  )
  list(values = values, size = size)
}
