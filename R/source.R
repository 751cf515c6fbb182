# A source gives its rows a chunk at a time, as often as it is asked:
#   names()            its columns
#   sample(columns)    a few rows, with a value in every column that has one
#   fold               of (columns, f, combine, job, label, last): f(chunk, job) of every chunk,
#                      joined by combine(a, b, job). `last` says that no other pass will follow.

is_source <- function(data) {
  inherits(
    data,
    c(
      "conjugate_chunks",
      "tbl_spark",
      "tbl_sql",
      "DBIResult",
      "Dataset",
      "arrow_dplyr_query",
      "ArrowTabular",
      "RecordBatchReader"
    )
  )
}

# A source that lasts until the calling function returns. It will be asked only for columns that are
# in `used`, unless that has a dot.
local_source <- function(data, used, .envir = parent.frame()) {
  if (inherits(data, "conjugate_chunks")) {
    chunk_source(data$x, data$read)
  } else if (inherits(data, "tbl_spark")) {
    spark_source(data)
  } else if (inherits(data, "tbl_sql")) {
    table_source(data)
  } else if (inherits(data, "DBIResult")) {
    result_source(data, used, .envir)
  } else {
    arrow_source(data, used, .envir)
  }
}

# The options that another process must share to read a chunk as this one would.
worker_options <- function() {
  options("conjugate.build", "conjugate.threads", "conjugate.memory", "scipen", "OutDec")
}

# Runs `code`, naming the chunk in any error or warning.
in_chunk <- function(label, code) {
  withCallingHandlers(
    code,
    error = function(e) refuse("Could not use {label}.", parent = e),
    warning = function(w) {
      cli::cli_warn("In {label}: {conditionMessage(w)}")
      invokeRestart("muffleWarning")
    }
  )
}

# An empty chunk gives NULL.
join_results <- function(a, b, combine, job) {
  if (is.null(a) || is.null(b)) a %||% b else combine(a, b, job)
}

# The first row, and the first with a value in each column.
chunk_sample <- function(data, job = NULL) {
  first <- vapply(
    data,
    function(x) if (is.atomic(x) && is.na(x[1])) which.max(!is.na(x)) %% NROW(x) else 1L,
    0
  )
  rows <- unique(c(1, replace(first, first == 0, nrow(data))))
  as_frame(lapply(data, take, rows), length(rows))
}

# Asks for the samples of chunks in turn, until each column has shown its type.
gather_sample <- function(next_sample, columns) {
  sample <- list()
  blank <- function(x) all(is.na(x))
  while (any(vapply(sample[columns], blank, NA))) {
    found <- next_sample()
    if (is.null(found)) {
      break
    }
    wanted <- if (nrow(found) > 0) columns[vapply(sample[columns], blank, NA)]
    sample[wanted] <- found[wanted]
  }
  size <- max(vapply(sample, NROW, 0), 0)
  as_frame(lapply(sample, function(x) take(x, rep_len(seq_len(NROW(x)), size))), size)
}

# A source from open(columns, last), which returns the functions `fetch`, for the next data frame or NULL,
# and `close`.
sequential_source <- function(names, open) {
  with_reader <- function(columns, last, use) {
    reader <- in_chunk("the data", open(columns, last))
    on.exit(reader$close())
    count <- done <- 0
    use(function(f, job) {
      count <<- count + 1
      label <- sprintf("batch %.0f of the data, which starts at row %.0f", count, done + 1)
      data <- in_chunk(label, reader$fetch())
      done <<- done + NROW(data)
      if (!is.null(data)) {
        list(result = if (nrow(data) > 0) in_chunk(label, f(data, job)), done = done)
      }
    })
  }
  list(
    names = function() names,
    sample = function(columns) {
      with_reader(columns, FALSE, function(advance) {
        gather_sample(
          function() {
            step <- advance(chunk_sample, NULL)
            if (!is.null(step)) step$result %||% data.frame()
          },
          columns
        )
      })
    },
    fold = function(columns, f, combine, job, label, last = FALSE) {
      progress <- local_progress(paste0(label, ", rows"))
      with_reader(columns, last, function(advance) {
        total <- NULL
        while (!is.null(step <- advance(f, job))) {
          total <- join_results(total, step$result, combine, job)
          progress(step$done)
        }
        total
      })
    }
  )
}

# A source from a `fetch` that gives its rows only once. Unless it is the last, a pass leaves the
# columns in `used` in temporary files for the next.
replayed_source <- function(names, fetch, used, .envir) {
  folder <- withr::local_tempdir(.local_envir = .envir)
  kept <- 0
  finished <- FALSE
  sequential_source(names, function(columns, last) {
    at <- 0
    list(
      fetch = function() {
        at <<- at + 1
        path <- file.path(folder, format(at, scientific = FALSE))
        if (at <= kept) {
          return(readRDS(path))
        }
        data <- if (!finished) fetch()
        finished <<- is.null(data)
        if (!finished && !last) {
          saveRDS(
            as_frame(.subset(data, names(data) %in% used | "." %in% used), nrow(data)),
            path,
            compress = FALSE
          )
          kept <<- at
        }
        data
      },
      close = function() NULL
    )
  })
}
