# A summary stands in for the rows in every engine. Its columns are those of dense_design(), then
# any smooths', then the response less any offset:
#   n, weight, log_weight   the count of rows with positive weight, and the sums of w and log(w)
#   mean, lowest, highest   each column's weighted mean and range
#   nonzero                 its count of values that are not zero
#                           (NA, as is the range, for a factor's columns once recoded)
#   factor, spread          F, with F'F the centred cross-product, and its column norms
#   sparse                  for a wide sparse matrix, its weighted rows in place of F
#   groupings, crossings    see summary-groups.R

# Squares of numbers beyond this, or below its reciprocal, leave the range of a double.
largest_value <- 1e100

learning_rows <- function(rows) {
  if (!is.null(rows$weights) && min(rows$weights, 1) == 0) {
    slice_rows(rows, which(rows$weights > 0))
  } else {
    rows
  }
}

summary_names <- function(design) {
  if (!has_layers(design)) {
    return(design$names)
  }
  c(
    dense_design(design)$names,
    rep(as.character(names(design$smooths)), vapply(design$smooths, smooth_size, 0))
  )
}

summary_columns <- function(design, rows) {
  response <- rows$values[[1]]
  offset <- total_offset(design, rows)
  columns <- design_columns(dense_design(design), rows, intercept = FALSE)
  columns$terms <- c(
    columns$terms,
    if (!is.null(design$smooths)) smooth_terms(design, rows),
    list(if (is.null(offset)) response else as.double(response) - offset)
  )
  columns
}

# Returns the summary, and the rows with their checksum.
summarise_rows <- function(design, rows) {
  used <- learning_rows(rows)
  n <- as.double(row_count(used))
  names <- summary_names(design)
  p <- length(names)
  if (n == 0) {
    refuse("Every row has weight zero, so there is nothing to fit. Check {.arg weights}.")
  }
  sparse <- n <= p && is.null(design$terms) && is_mostly_zero(rows$values$x)
  check_memory(
    min(n, p) * (4 * min(n, p) + if (sparse) 0 else p),
    sprintf("A fit of %d coefficients to %.0f rows", p, n),
    "Use fewer columns."
  )
  columns <- summary_columns(design, used)
  summary <- with_core_errors(cpp_summarise(
    columns,
    used$weights,
    design$intercept,
    sparse,
    conjugate_runtime()
  ))
  reach <- pmax.int(abs(summary$lowest), abs(summary$highest))
  extreme <- !is.finite(summary$mean) |
    reach > largest_value |
    reach > 0 & reach < 1 / largest_value
  if (any(extreme)) {
    check_finite(used)
    name <- c(names, names(rows$values)[1])[which.max(
      extreme + (reach > largest_value)
    )]
    refuse(
      "The values of {.var {name}} are too large or too small to square. Rescale them to lie within
      1e-100 to 1e100."
    )
  }
  rows$checksum <- (if (!has_layers(design)) summary$checksum) %||% rows_checksum(design, rows)
  summary$checksum <- NULL
  summary$n <- n
  summary$log_weight <- sum(log(used$weights %||% 1))
  list(
    summary = if (has_layers(design)) with_groupings(summary, design, used, columns) else summary,
    rows = rows
  )
}

rows_checksum <- function(design, rows) {
  rows <- learning_rows(rows)
  # A basis could differ in its last bits from one machine to another.
  columns <- if (has_layers(design)) {
    as_columns(
      rows,
      rows$values[c(
        names(design$expressions)[1],
        names(design$variables),
        key_names(design$groups),
        design$offsets
      )]
    )
  } else {
    summary_columns(design, rows)
  }
  cpp_checksum(columns, conjugate_runtime())
}

empty_summary <- function(p) {
  list(
    weight = 0,
    mean = numeric(p + 1),
    spread = numeric(p + 1),
    lowest = rep(Inf, p + 1),
    highest = rep(-Inf, p + 1),
    nonzero = numeric(p + 1),
    factor = matrix(0, 0, p + 1),
    n = 0,
    log_weight = 0
  )
}

merge_summaries <- function(a, b, intercept) {
  weight <- a$weight + b$weight
  merged <- cpp_merge(a, b, intercept, conjugate_runtime())
  summary <- list(
    weight = weight,
    mean = a$mean + (b$mean - a$mean) * (b$weight / weight),
    spread = merged$spread,
    lowest = pmin.int(a$lowest, b$lowest),
    highest = pmax.int(a$highest, b$highest),
    nonzero = a$nonzero + b$nonzero,
    factor = merged$factor,
    sparse = merged$sparse,
    n = a$n + b$n,
    log_weight = a$log_weight + b$log_weight
  )
  with_merged_groupings(summary, a, b)
}

# The variance of the response, on the scale of a row of weight 1.
response_variance <- function(summary) {
  summary$spread[length(summary$spread)]^2 / max(summary$n - 1, 1)
}

# The summary of the design's columns at some positions, and of the response.
summary_of_columns <- function(summary, at, response = length(summary$mean), groups = TRUE) {
  at <- c(at, response)
  if (!groups) {
    summary$groupings <- summary$crossings <- NULL
  }
  if (identical(at, seq_along(summary$mean))) {
    return(summary)
  }
  fields <- c("mean", "spread", "lowest", "highest", "nonzero")
  summary[fields] <- lapply(summary[fields], `[`, at)
  summary$factor <- summary$factor[, at, drop = FALSE]
  summary <- with_cross(summary, function(cross) cross[at, , drop = FALSE])
  if (!is.null(summary$sparse)) {
    counts <- diff(summary$sparse$start)[at]
    entries <- sequence(counts, summary$sparse$start[at] + 1)
    summary$sparse[c("start", "row", "value")] <- list(
      c(0, cumsum(counts)),
      summary$sparse$row[entries],
      summary$sparse$value[entries]
    )
  }
  summary
}
