# A source gives its rows a chunk at a time, as often as it is asked:
#   names()            its columns
#   sample(columns)    a few rows, with a value in every column that has one
#   fold               of (columns, f, combine, job, label): f(chunk, job) of every chunk, joined
#                      by combine(a, b, job)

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
      "ArrowTabular"
    )
  )
}

# NULL for data in memory.
as_source <- function(data) {
  if (inherits(data, "conjugate_chunks")) {
    chunk_source(data$x, data$read)
  } else if (inherits(data, "tbl_spark")) {
    spark_source(data)
  } else if (inherits(data, "tbl_sql")) {
    database_source(dbplyr::remote_con(data), dbplyr::sql_render(data))
  } else if (inherits(data, "DBIResult")) {
    result_source(data)
  } else if (is_source(data)) {
    arrow_source(data)
  }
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
  first <- vapply(data, function(x) if (is.na(x[1])) which.max(!is.na(x)) %% NROW(x) else 1L, 0)
  rows <- unique(c(1, replace(first, first == 0, nrow(data))))
  as_frame(lapply(data, take, rows), length(rows))
}

# Asks for the samples of chunks in turn, until each column has shown its type.
gather_sample <- function(next_sample, columns) {
  sample <- list()
  blank <- function(x) is.null(x) || is.logical(x) && all(is.na(x))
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

# A source from open(columns), which returns the functions `fetch`, for the next data frame or NULL,
# and `close`.
sequential_source <- function(names, open) {
  with_reader <- function(columns, use) {
    reader <- in_chunk("the data", open(columns))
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
      with_reader(columns, function(advance) {
        gather_sample(
          function() {
            step <- advance(chunk_sample, NULL)
            if (!is.null(step)) step$result %||% data.frame()
          },
          columns
        )
      })
    },
    fold = function(columns, f, combine, job, label) {
      progress <- local_progress(paste0(label, ", rows"))
      with_reader(columns, function(advance) {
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

arrow_batches <- function(reader, close = function() reader$Close()) {
  list(
    fetch = function() if (!is.null(batch <- reader$read_next_batch())) as.data.frame(batch),
    close = close
  )
}

arrow_source <- function(data) {
  rlang::check_installed(c("arrow", "dplyr"), "to read an Arrow dataset.")
  sequential_source(names(data), function(columns) {
    arrow_batches(arrow::as_record_batch_reader(dplyr::select(data, dplyr::all_of(columns))))
  })
}

result_source <- function(result) {
  connection <- Find(function(x) inherits(x, "DBIConnection"), attributes(result))
  if (is.null(connection)) {
    refuse(
      "This result does not lead back to its connection. Pass
      {.code dplyr::tbl(con, dplyr::sql(query))}."
    )
  }
  statement <- DBI::dbGetStatement(result)
  DBI::dbClearResult(result)
  database_source(connection, statement)
}

database_source <- function(connection, statement) {
  select <- function(what) {
    paste0("SELECT ", what, " FROM (\n", sub("[; \n]+$", "", statement), "\n) conjugate_rows")
  }
  names <- names(in_chunk(
    "the query",
    DBI::dbGetQuery(connection, paste(select("*"), "WHERE 0 = 1"))
  ))
  sequential_source(names, function(columns) {
    query <- select(paste(DBI::dbQuoteIdentifier(connection, columns), collapse = ", "))
    # DuckDB streams a result only through Arrow; otherwise it would hold all the rows.
    if (inherits(connection, "duckdb_connection") && rlang::is_installed("arrow")) {
      result <- DBI::dbSendQuery(connection, query, arrow = TRUE)
      return(arrow_batches(duckdb::duckdb_fetch_record_batch(result, 1e5), function() {
        DBI::dbClearResult(result)
      }))
    }
    result <- DBI::dbSendQuery(connection, query)
    list(
      # A driver warns when it coerces a value to the column's type, as SQLite turns "n/a" into 0.
      fetch = function() {
        if (!DBI::dbHasCompleted(result)) {
          withCallingHandlers(DBI::dbFetch(result, 1e5), warning = function(w) {
            stop(conditionMessage(w), call. = FALSE)
          })
        }
      },
      close = function() DBI::dbClearResult(result)
    )
  })
}
