#' Data that are read a chunk at a time
#'
#' A source for [bayes_lm()] and [data_summary()], in which `read(x[[i]])` gives one data frame.
#' Only one chunk is in memory at a time in each process. A chunk may be read more than once, and
#' must give the same rows each time.
#'
#' The chunks are read on the workers of your `future::plan()`, if you have set one. Each worker is
#' sent its elements of `x` and the function `read`, with the objects that it names, and returns a
#' summary. This package must be installed there, and follows your `conjugate.*` options.
#'
#' @param x A vector or list of references to the chunks, such as file names.
#' @param read A function of one reference. If it has an argument `columns`, that is given the names
#'   of the columns needed, or `NULL` for all, so that it can skip the rest.
#' @return A data source.
#' @examples
#' files <- tempfile(c("a", "b"), fileext = ".csv")
#' write.csv(mtcars[1:20, ], files[1])
#' write.csv(mtcars[21:32, ], files[2])
#' bayes_lm(mpg ~ poly(wt, 2) + factor(cyl), chunks(files, read.csv), prior_ridge())
#' unlink(files)
#' @export
chunks <- function(x, read) {
  check_that(
    (is.atomic(x) || is.list(x)) && !is.data.frame(x) && length(x) > 0,
    x,
    "x",
    "a vector or list of references to chunks"
  )
  check_that(is.function(read), read, "read", "a function that returns a data frame")
  if (is.character(x) && anyDuplicated(x)) {
    refuse(
      "{.arg x} lists {.val {x[anyDuplicated(x)]}} more than once, which would count its rows
      twice."
    )
  }
  structure(list(x = x, read = read), class = "conjugate_chunks")
}

#' @export
print.conjugate_chunks <- function(x, ...) {
  check_print_dots(...)
  cat("Data in", length(x$x), "chunks\n")
  invisible(x)
}

chunk_source <- function(
  x,
  read,
  parallel = isNamespaceLoaded("future") && !inherits(future::plan(), "sequential")
) {
  if (parallel) {
    read <- copy_object(read)
  }
  # A batch is started at once, and its result is waited for by calling what this returns.
  start <- function(at, columns, f, combine = NULL, job = NULL, tick = NULL) {
    task <- list(
      x = x[at],
      at = at,
      read = read,
      columns = columns,
      f = f,
      combine = combine,
      job = job,
      options = worker_options()
    )
    if (!parallel) {
      result <- run_chunks(task, tick)
      return(function() result)
    }
    running <- future::future(
      quote(run(task)),
      substitute = FALSE,
      globals = list(run = run_chunks, task = task),
      seed = NULL
    )
    function() future::value(running)
  }
  samples <- list()
  sample_of <- function(i) {
    if (i > length(samples)) {
      samples[[i]] <<- start(i, NULL, chunk_sample)() %||% data.frame()
    }
    samples[[i]]
  }
  list(
    names = function() {
      for (i in seq_along(x)) {
        if (nrow(sample_of(i)) > 0) {
          return(names(sample_of(i)))
        }
      }
      refuse("There are no rows to fit: every chunk is empty.")
    },
    sample = function(columns) {
      i <- 0
      gather_sample(
        function() {
          if ((i <<- i + 1) <= length(x)) sample_of(i)[intersect(columns, names(sample_of(i)))]
        },
        columns
      )
    },
    fold = function(columns, f, combine, job, label, last = FALSE) {
      progress <- local_progress(label)
      size <- if (parallel) {
        ceiling(length(x) / min(8 * future::nbrOfWorkers(), 1000))
      } else {
        length(x)
      }
      batches <- split(seq_along(x), (seq_along(x) - 1) %/% size)
      results <- lapply(batches, function(at) {
        progress(at[1] - 1, length(x))
        start(at, columns, f, combine, job, function(done) progress(done, length(x)))
      })
      Reduce(function(total, wait) join_results(total, wait(), combine, job), results, NULL)
    }
  )
}

run_chunks <- function(task, tick = NULL) {
  withr::local_options(task$options)
  total <- NULL
  for (k in seq_along(task$at)) {
    reference <- task$x[[k]]
    shown <- if (is.atomic(reference) && length(reference) == 1) {
      sprintf(" (%s)", format(reference))
    } else {
      ""
    }
    result <- in_chunk(paste0("chunk ", task$at[k], shown), {
      data <- if ("columns" %in% names(formals(task$read))) {
        task$read(reference, columns = task$columns)
      } else {
        task$read(reference)
      }
      check_that(is.data.frame(data), data, "read", "a function that returns a data frame")
      absent <- setdiff(task$columns, names(data))
      if (nrow(data) > 0 && length(absent) > 0) {
        refuse("It lacks the {cli::qty(length(absent))}column{?s} {some(absent)}.")
      }
      if (nrow(data) > 0) task$f(data, task$job)
    })
    total <- join_results(total, result, task$combine, task$job)
    if (!is.null(tick)) tick(task$at[k])
  }
  total
}
