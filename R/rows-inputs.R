# The data columns that the formula reads, or those in `names`, in at most `most` evenly spaced
# rows. The response and weights are in the attributes "y" and "weights".
input_frame <- function(fit, batches = stored_rows(fit), most = Inf, names = NULL) {
  design <- fit$design
  batches <- thin_rows(batches, most)
  frames <- lapply(batches, function(rows) {
    columns <- if (is.null(design$terms)) {
      at <- stats::setNames(seq_along(design$variables$x$labels), design$variables$x$labels)
      at <- take(at, names)
      check_memory(
        4 * length(rows$index) * length(at),
        "A slice through every column",
        'Try plot(fit, "coefficients").'
      )
      x <- unname(as.matrix(rows$values$x[rows$index, at, drop = FALSE]))
      lapply(stats::setNames(seq_along(at), names(at)), function(j) x[, j])
    } else {
      bare <- Filter(is.name, design$expressions[c(needed_variables(design), design$offsets)])
      known <- c(
        stats::setNames(rows$values[names(bare)], symbol_names(bare)),
        rows$inputs
      )
      lapply(known[names %||% predictor_inputs(design)], take, rows$index)
    }
    as_frame(columns, length(rows$index))
  })
  structure(
    join_batches(frames),
    y = unlist(lapply(batches, row_response)),
    weights = unlist(lapply(batches, row_weights))
  )
}

response_name <- function(fit) {
  gsub("`", "", names(fit$design$expressions)[1])
}

# The names of the data columns behind some of the formula's variables.
predictor_inputs <- function(design, variables = c(needed_variables(design), design$offsets)) {
  names <- names_in(design$expressions[variables])
  names[match(names, names(design$inputs), 0) > 0]
}
