check_weights <- function(weights, size) {
  weights <- plain_values(weights)
  ok <- (is.numeric(weights) || is.logical(weights)) && length(weights) == size
  check_that(ok, weights, "weights", paste("one number for each of the", size, "rows"))
  # The sum makes a copy, which nothing can later change in place.
  as.double(weights) + 0
}

check_weight_values <- function(rows) {
  weights <- rows$weights
  if (length(weights) > 0 && !isTRUE(min(weights) >= 0 && max(weights) < Inf)) {
    at <- which(!is.finite(weights) | weights < 0)[1]
    refuse(
      "{.arg weights} must be finite and not negative, but row {row_labels(rows)[at]} has
      {weights[at]}."
    )
  }
}
