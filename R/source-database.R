# A result is read as the user sent it, with any parameters that they bound.
result_source <- function(result, used, .envir) {
  if (!DBI::dbIsValid(result)) {
    refuse("This result has been read and cleared already. Send the query again.")
  }
  withr::defer(DBI::dbClearResult(result), .envir)
  if (DBI::dbGetRowCount(result) > 0) {
    refuse("Some rows of this result have been fetched already. Send the query again.")
  }
  names <- in_chunk("the query", DBI::dbColumnInfo(result)$name)
  replayed_source(names, result_batches(result), used, .envir)
}

# A driver warns when it coerces a value to the column's type, as SQLite turns "n/a" into 0.
result_batches <- function(result) {
  function() {
    if (!DBI::dbHasCompleted(result)) {
      withCallingHandlers(DBI::dbFetch(result, 1e5), warning = function(w) {
        stop(conditionMessage(w), call. = FALSE)
      })
    }
  }
}

table_source <- function(table) {
  connection <- dbplyr::remote_con(table)
  table <- dplyr::ungroup(table)
  sequential_source(colnames(table), function(columns, last) {
    selected <- dplyr::select(table, dplyr::all_of(columns))
    query <- as.character(dbplyr::sql_render(selected))
    if (streams_through_arrow(connection)) {
      template <- DBI::dbGetQuery(connection, dbplyr::sql_render(utils::head(selected, 0)))
      if (arrives_unchanged(template, connection)) {
        return(stream_batches(dbi_arrow("dbSendQueryArrow")(connection, query), template))
      }
    }
    result <- DBI::dbSendQuery(connection, query)
    list(fetch = result_batches(result), close = function() DBI::dbClearResult(result))
  })
}

# DuckDB's results hold all their rows, except those of DBI's Arrow calls in versions that have them.
streams_through_arrow <- function(connection) {
  inherits(connection, "duckdb_connection") &&
    !is.null(methods::getClassDef("duckdb_result_arrow", package = "duckdb")) &&
    rlang::is_installed("nanoarrow")
}

# Whether Arrow can deliver these columns just as the driver itself would.
arrives_unchanged <- function(template, connection) {
  kinds <- c("numeric", "integer", "logical", "character", "factor", "Date", "POSIXct")
  all(vapply(template, inherits, NA, kinds)) &&
    !identical(attr(connection, "tz_out_convert"), "force")
}

# DBI has these only from version 1.2, which any driver with Arrow results needs.
dbi_arrow <- function(name) {
  getExportedValue("DBI", name)
}

stream_batches <- function(result, template) {
  list(
    fetch = function() {
      batch <- dbi_arrow("dbFetchArrowChunk")(result)
      if (batch$length > 0) nanoarrow::convert_array(batch, template)
    },
    close = function() DBI::dbClearResult(result)
  )
}
