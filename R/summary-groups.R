# The part of a summary that stays sparse; see src/core/data/group_summary.h.
#   groupings   for each of all_groupings(): `shift`, `own` and `cross`, and `keys`, a list with the
#               value of each key at each level
#   crossings   the products between each two of them

# The level of each row in use, numbered from 1, and the `keys` of those levels.
group_levels <- function(values, index) {
  each <- lapply(values, function(x) {
    x <- take(x, index)
    if (!is.factor(x)) {
      keys <- unique(x)
      return(list(level = match(x, keys), keys = keys))
    }
    used <- tabulate(x, nlevels(x)) > 0
    if (all(used)) {
      list(level = x, keys = levels(x))
    } else {
      list(level = cumsum(used)[x], keys = levels(x)[used])
    }
  })
  if (length(each) == 1) {
    return(list(level = each[[1]]$level, keys = lapply(each, `[[`, "keys")))
  }
  level <- joint_codes(lapply(each, `[[`, "level"))
  first <- !duplicated(level)
  list(level = level, keys = lapply(each, function(x) x$keys[as.integer(x$level[first])]))
}

# Numbers the distinct combinations of some codes in the order that they appear.
joint_codes <- function(codes) {
  Reduce(
    function(a, b) {
      pair <- as.integer(a) + max(as.integer(a), 0, na.rm = TRUE) * (as.double(b) - 1)
      match(pair, unique(pair))
    },
    codes
  )
}

# The position among `keys` of each combination of `values`, or NA.
match_keys <- function(values, keys) {
  find <- function(x, known) {
    if (!is.factor(x)) {
      match(x, known)
    } else if (identical(levels(x), known)) {
      as.integer(x)
    } else {
      match(levels(x), known)[x]
    }
  }
  if (length(keys) == 1) {
    return(find(values[[1]], keys[[1]]))
  }
  joint <- joint_codes(Map(function(x, known) c(match(known, known), find(x, known)), values, keys))
  own <- seq_along(keys[[1]])
  match(joint[-own], joint[own])
}

key_labels <- function(keys) {
  labels <- lapply(unname(keys), function(x) {
    if (is.double(x) && !is.object(x)) sprintf("%.15g", x) else as.character(x)
  })
  if (length(labels) == 1) labels[[1]] else do.call(paste, c(labels, sep = ":"))
}

with_groupings <- function(summary, design, rows, columns) {
  groups <- lapply(all_groupings(design), function(group) {
    values <- rows$values[group$keys]
    for (name in names(Filter(Negate(is.null), lapply(values, dim)))) {
      refuse("The group {.var {name}} is a matrix. Give one value for each row.")
    }
    found <- group_levels(values, rows$index)
    if (
      anyNA(unclass(found$level)) ||
        anyNA(Filter(Negate(is.character), found$keys), recursive = TRUE)
    ) {
      check_finite(rows)
    }
    covariates <- group_covariates(group, design, rows, intercept = FALSE)
    c(found, list(count = length(found$keys[[1]]), covariates = covariates))
  })
  if (length(groups) == 0) {
    return(summary)
  }
  widths <- vapply(all_groupings(design), function(group) max(length(group$columns), 1), 0)
  check_memory(
    3 * length(summary$mean) * sum(widths * vapply(groups, `[[`, 0, "count")),
    "A summary of every column in every group",
    "Use fewer columns."
  )
  columns$terms <- c(if (design$intercept) list(list()), columns$terms)
  found <- with_core_errors(cpp_summarise_groups(
    columns,
    rows$weights,
    summary,
    groups,
    conjugate_runtime()
  ))
  if (!all(is.finite(unlist(lapply(found$groupings, `[[`, "shift"))))) {
    check_finite(rows)
  }
  with_keys(summary, found, lapply(groups, `[[`, "keys"))
}

with_keys <- function(summary, found, keys) {
  summary$groupings <- Map(
    function(grouping, keys) c(grouping, list(keys = keys)),
    found$groupings,
    keys
  )
  summary$crossings <- found$crossings
  summary
}

with_merged_groupings <- function(summary, a, b) {
  if (length(a$groupings) == 0) {
    return(summary)
  }
  places <- Map(function(x, y) match_keys(y$keys, x$keys), a$groupings, b$groupings)
  keys <- Map(
    function(x, y, place) Map(function(old, new) c(old, new[is.na(place)]), x$keys, y$keys),
    a$groupings,
    b$groupings,
    places
  )
  places <- Map(
    function(x, place) replace(place, is.na(place), ncol(x$own) + seq_len(sum(is.na(place)))),
    a$groupings,
    places
  )
  with_keys(summary, with_core_errors(cpp_merge_groups(a, b, summary$mean, places)), keys)
}

# Applies a function of the matrix of rows for the summary's columns to each grouping's.
with_cross <- function(summary, f) {
  for (k in seq_along(summary$groupings)) {
    summary$groupings[[k]]$cross <- f(summary$groupings[[k]]$cross)
  }
  summary
}

# The design, knowing the labels of its groups, by which later rows are conformed.
with_group_labels <- function(design, summary) {
  for (grouping in if (!is.null(design$groups)) summary$groupings) {
    for (name in names(Filter(is.character, grouping$keys))) {
      design$group_labels[[name]] <- if (length(grouping$keys) > 1) {
        unique(grouping$keys[[name]])
      } else {
        grouping$keys[[name]]
      }
    }
  }
  design
}

# The summary with grouping k as dense columns before the response: for each level, the combinations of
# its covariates in `map`.
widened_summary <- function(summary, k, map, name) {
  p <- length(summary$mean)
  added <- ncol(summary$groupings[[k]]$own) * ncol(map)
  check_memory(
    3 * (added + p) * (added + min(p, summary$n)),
    sprintf(
      "This prior needs the %s effects of `%s` as dense columns, which",
      format_count(added),
      name
    ),
    "Keep the prior of a large factor flat, or make it a group under a normal prior."
  )
  found <- with_core_errors(cpp_widen(summary, k, map, conjugate_runtime()))
  summary <- with_keys(summary, found, lapply(summary$groupings[-k], `[[`, "keys"))
  summary[c("mean", "factor")] <- list(found$mean, utils::head(found$factor, summary$n - 1))
  summary$spread <- c(summary$spread, sqrt(colSums(summary$factor[, -seq_len(p), drop = FALSE]^2)))
  fields <- c("lowest", "highest", "nonzero")
  summary[fields] <- lapply(summary[fields], c, rep(NA, added))
  summary_of_columns(summary, c(seq_len(p - 1), p + seq_len(added)), response = p)
}
