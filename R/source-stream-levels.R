# The pass that finds the levels of a source's factors.

# Levels that are in order in every chunk stay in order, whatever the order of the chunks.
with_found_levels <- function(design, name, found) {
  variable <- design$variables[[name]]
  declared <- found$declared[[name]]
  if (!found$same[[name]] && (variable$sorted || found$in_order[[name]])) {
    declared <- sort_labels(
      declared,
      numeric = !(variable$sorted && is.name(design$expressions[[name]])) &&
        found$as_numbers[[name]]
    )
  }
  declared <- interaction_order(declared, design$expressions[[name]], design) %||% declared
  variable$declared <- declared
  variable$levels <- declared[declared %in% found$levels[[name]]]
  variable
}

# The factors whose levels depend on the data.
labelled_names <- function(design) {
  names(Filter(Negate(is_flag), design$variables[factor_names(design)]))
}

chunk_levels <- function(data, job) {
  design <- job$design
  rows <- chunk_rows(data, job)
  factors <- rows$values[labelled_names(design)]
  for (name in names(Filter(is.name, design$expressions[names(factors)]))) {
    column <- data[[as.character(design$expressions[[name]])]]
    if (is.character(column) || is.factor(column)) {
      check_not_numbers(column, name, max(nrow(data), 1000))
    }
  }
  declared <- lapply(factors, levels)
  list(
    read = nrow(data),
    n = as.double(row_count(rows)),
    levels = lapply(factors, levels_in_use, rows$index),
    declared = declared,
    same = lapply(declared, function(x) TRUE),
    in_order = lapply(declared, is_sorted_labels),
    as_numbers = lapply(declared, function(x) identical(x, sort_labels(x, TRUE)))
  )
}

merge_levels <- function(a, b, job) {
  levels <- Map(union, a$levels, b$levels)
  for (name in Filter(function(name) !can_absorb(name, job$design), names(levels))) {
    check_memory(
      2 * length(levels[[name]])^2,
      sprintf("Coding the levels of `%s`", name),
      "If it identifies rows, leave it out."
    )
  }
  list(
    read = as.double(a$read) + b$read,
    n = a$n + b$n,
    levels = levels,
    declared = Map(
      function(x, y) if (all(x %in% y) && length(y) > length(x)) y else union(x, y),
      a$declared,
      b$declared
    ),
    same = Map(
      function(x, y, u, v) x && y && identical(u, v),
      a$same,
      b$same,
      a$declared,
      b$declared
    ),
    in_order = Map(`&&`, a$in_order, b$in_order),
    as_numbers = Map(`&&`, a$as_numbers, b$as_numbers)
  )
}
