# The columns of an additive fit's inner model, for some rows, and the effects of levels that it never saw.

inner_columns <- function(fit, data, rows) {
  design <- fit$design
  rows <- own_values(rows, needed_variables(design))
  terms <- c(design_columns(dense_design(data$design), rows)$terms, smooth_terms(design, rows))
  absorbed <- lapply(seq_along(data$design$absorbed), function(k) {
    keys <- data$summary$groupings[[k]]$keys
    list(level_variable(
      match_keys(rows$values[names(keys)], keys),
      rows$values[names(keys)],
      length(keys[[1]]),
      NA
    ))
  })
  groups <- lapply(names(design$groups), group_term, fit, rows)
  is_dense <- vapply(fit$posterior$groups, `[[`, NA, "is_dense")
  as_columns(rows, c(terms, groups[is_dense], absorbed, groups[!is_dense]))
}

# The rows in use alone, so that work on a slice does not grow with the whole.
own_values <- function(rows, names) {
  list(values = lapply(rows$values[names], take, rows$index), size = row_count(rows), index = NULL)
}

grouping_of <- function(fit, name) {
  fit$summary$groupings[[length(fit$design$absorbed) + match(name, names(fit$design$groups))]]
}

# The position of each row's level among the summary's or, if it has one, a known covariance's.
row_levels <- function(fit, name, rows) {
  values <- rows$values[fit$design$groups[[name]]$keys]
  root <- fit$posterior$groups[[name]]$root
  if (is.null(root)) {
    match_keys(values, grouping_of(fit, name)$keys)
  } else {
    match(key_labels(values), rownames(root))
  }
}

# Indicators of `count` levels. A level that is not among them gives the value `unknown`, and a missing one NA.
level_variable <- function(level, values, count, unknown = 0) {
  if (anyNA(level)) {
    level[is.na(level) & !Reduce(`|`, lapply(values, is.na))] <- count + 1L
  }
  list(level, structure(c(seq_len(count), as.double(unknown)), width = count))
}

group_term <- function(name, fit, rows) {
  group <- fit$design$groups[[name]]
  resolved <- fit$posterior$groups[[name]]
  count <- nrow(resolved$root) %||% ncol(grouping_of(fit, name)$own)
  if (identical(group$omitted, TRUE)) {
    covariates <- matrix(0, rows$size, ncol(resolved$map))
    levels <- level_variable(rep(count + 1L, rows$size), NULL, count)
  } else {
    covariates <- effect_covariates(fit, name, rows)
    levels <- level_variable(row_levels(fit, name, rows), rows$values[group$keys], count)
    unknown <- if (!is.null(resolved$root)) which(levels[[1]] > count)
    if (length(unknown) > 0) {
      refuse(c(
        "{.var {name}} has the level {.val {key_labels(rows$values[group$keys])[unknown[1]]}}, which its
        {.arg cov} lacks.",
        i = "Fit with a {.arg cov} that includes it, or predict with {.code re.form = NA}."
      ))
    }
  }
  if (!is.null(resolved$root)) {
    levels[[2]] <- rbind(resolved$root, 0)
  }
  list(list(covariates, NULL), levels)
}

# The covariates of the inner model's effects.
effect_covariates <- function(fit, name, rows) {
  group <- fit$design$groups[[name]]
  effects <- fit$posterior$groups[[name]]$effects
  effects[group$omitted, ] <- 0
  cpp_multiply(group_covariates(group, fit$design, rows), effects, conjugate_runtime())
}

# For each group in which some rows have a new level: those `rows`, the `covariates` of their effects, and a
# `label` that is the same just for the same level.
new_levels <- function(fit, rows) {
  groups <- kept_groups(fit$design)
  rows <- own_values(rows, if (length(groups) > 0) needed_variables(fit$design))
  found <- lapply(stats::setNames(nm = names(groups)), function(name) {
    values <- rows$values[groups[[name]]$keys]
    new <- which(is.na(row_levels(fit, name, rows)) & !Reduce(`|`, lapply(values, is.na)))
    if (length(new) > 0) {
      parts <- lapply(values, function(x) {
        encodeString(enc2utf8(key_labels(list(x[new]))), quote = '"')
      })
      list(
        rows = new,
        covariates = effect_covariates(fit, name, slice_rows(rows, new)),
        label = do.call(paste, c(name, unname(parts)))
      )
    }
  })
  Filter(Negate(is.null), found)
}

# For each row of `lambda`, the entries of `left` times the root of a group's covariance over sigma^2.
group_roots <- function(fit, name, lambda, left = diag(ncol(fit$posterior$groups[[name]]$map))) {
  group <- fit$posterior$groups[[name]]
  cpp_group_roots(group, left, lambda[, vapply(group$scales, `[[`, "", "name"), drop = FALSE])
}

# Draws of the new levels' effects on `size` rows, given the block_values() of each draw.
new_level_draws <- function(fit, new, size, scales, seed) {
  out <- matrix(0, size, length(scales$variance))
  for (name in names(new)) {
    found <- new[[name]]
    r <- ncol(found$covariates)
    roots <- sqrt(scales$variance) * group_roots(fit, name, scales$lambda)
    labels <- unique(found$label)
    normals <- cpp_labelled_normals(labels, r * ncol(out), seed)
    for (k in seq_len(r)) {
      own <- t(normals[k + r * (seq_len(ncol(out)) - 1), match(found$label, labels), drop = FALSE])
      loading <- tcrossprod(found$covariates, roots[, (k - 1) * r + seq_len(r), drop = FALSE])
      out[found$rows, ] <- out[found$rows, , drop = FALSE] + loading * own
    }
  }
  out
}

# Their variances, given the block_values() of each component.
new_level_variances <- function(fit, new, size, scales) {
  out <- matrix(0, size, length(scales$variance))
  for (name in names(new)) {
    found <- new[[name]]
    r <- ncol(found$covariates)
    roots <- sqrt(scales$variance) * group_roots(fit, name, scales$lambda)
    for (k in seq_len(r)) {
      loading <- tcrossprod(found$covariates, roots[, (k - 1) * r + seq_len(r), drop = FALSE])
      out[found$rows, ] <- out[found$rows, , drop = FALSE] + loading^2
    }
  }
  out
}
