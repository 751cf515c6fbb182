# A scan gives its batches in order, and can be repeated. Anything else is read once: a reader is
# used up, and a join or a head() need not give the same rows twice.
arrow_source <- function(data, used, .envir) {
  rlang::check_installed("arrow", "to read Arrow data.")
  origin <- if (inherits(data, "arrow_dplyr_query")) data$.data else data
  if (inherits(origin, c("Dataset", "ArrowTabular"))) {
    return(sequential_source(names(data), function(columns, last) {
      reader <- arrow::Scanner$create(data, projection = columns)$ToRecordBatchReader()
      list(fetch = arrow_batches(reader), close = function() close_reader(reader))
    }))
  }
  reader <- arrow::as_record_batch_reader(data)
  withr::defer(close_reader(reader), .envir)
  replayed_source(names(data), arrow_batches(reader), used, .envir)
}

arrow_batches <- function(reader) {
  function() if (!is.null(batch <- reader$read_next_batch())) as.data.frame(batch)
}

# Closing repeats any error from the batches read ahead, which the pass that reaches them reports.
close_reader <- function(reader) {
  try(reader$Close(), silent = TRUE)
}
