# What a summary does for large factors beyond what it does for groups.

# A fit or a data_summary(), with these absorbed factors as ordinary columns.
unabsorbed <- function(x, names = x$design$absorbed) {
  for (name in names) {
    design <- x$design
    k <- match(name, design$absorbed)
    keys <- x$summary$groupings[[k]]$keys[[1]]
    held <- length(x$summary$mean) - 1
    summary <- widened_summary(x$summary, k, matrix(1), name)
    x$design <- with_dense_positions(replace(design, "absorbed", list(design$absorbed[-k])))
    after <- dense_design(x$design)
    own <- which(after$assign == match(name, names(after$codings)))
    at <- held + match(utils::tail(design$variables[[name]]$levels, length(own)), keys)
    x$summary <- summary_of_columns(
      summary,
      append(seq_len(held), replace(at, is.na(at), held + 1), own[1] - 1)
    )
    # A level whose rows all have weight zero.
    empty <- own[is.na(at)]
    x$summary$mean[empty] <- x$summary$spread[empty] <- x$summary$factor[, empty] <- 0
    x$summary <- with_cross(x$summary, function(cross) `[<-`(cross, empty, TRUE, 0))
  }
  x
}

# What is left of a column within the levels is a difference of sums of squares, which can lose all its
# digits. If that may have happened, the fit is summarised again with the factor as dense columns.
with_accurate_absorption <- function(fit) {
  for (k in seq_along(fit$design$absorbed)) {
    summary <- fit$summary
    grouping <- summary$groupings[[k]]
    within <- 1 - c(grouping$cross^2 %*% (1 / c(grouping$own))) / summary$spread^2
    doubtful <- which(summary$spread > 0 & within < 1e-8)
    has_rows <- length(fit$rows) > 0 && is.null(fit$earlier) && is.null(fit$dropped)
    varies <- if (has_rows && length(doubtful) > 0) {
      varies_within(fit, k, doubtful)
    } else {
      within[doubtful] > 1e-13
    }
    if (any(varies)) {
      return(summarised_densely(fit, doubtful[varies][1], has_rows))
    }
  }
  fit
}

# For some columns of the summary, whether their rows differ within any level of absorbed factor k.
varies_within <- function(fit, k, columns) {
  batches <- lapply(stored_rows(fit), learning_rows)
  keys <- fit$summary$groupings[[k]]$keys
  level <- unlist(lapply(batches, function(rows) {
    match_keys(lapply(rows$values[names(keys)], take, rows$index), keys)
  }))
  picks <- outer(seq_along(fit$summary$mean), columns, `==`)[
    if (fit$design$intercept) -1 else TRUE,
    ,
    drop = FALSE
  ]
  x <- join_batches(lapply(batches, function(rows) {
    cpp_multiply(summary_columns(fit$design, rows), picks + 0, conjugate_runtime())
  }))
  apply(abs(x - x[match(level, level), , drop = FALSE]), 2, max) >
    1e-11 * fit$summary$spread[columns] / sqrt(fit$summary$weight) + 1e-14 * apply(abs(x), 2, max)
}

summarised_densely <- function(fit, column, has_rows) {
  design <- fit$design
  name <- c(summary_names(design), response_name(fit))[column]
  if (
    !has_rows ||
      40 * min(fit$summary$n, length(design$names)) * length(design$names) >
        1e9 * conjugate_runtime()$memory
  ) {
    refuse(c(
      "{.var {name}} varies so little within the levels of {.var {design$absorbed}}, beside its spread between them,
      that rounding would spoil the fit.",
      i = "Subtract from it any one value for each level, such as its first or its mean there. The
      slopes stay the same."
    ))
  }
  design$absorbed <- design$dense <- NULL
  read <- lapply(stored_rows(fit), function(rows) {
    if (row_count(learning_rows(rows)) > 0) {
      summarise_rows(design, rows)
    } else {
      list(rows = replace(rows, "checksum", rows_checksum(design, rows)))
    }
  })
  summaries <- Filter(Negate(is.null), lapply(read, `[[`, "summary"))
  fit[c("design", "rows", "summary")] <- list(
    design,
    lapply(read, `[[`, "rows"),
    Reduce(function(a, b) merge_summaries(a, b, design$intercept), summaries)
  )
  fit
}
