# Spark runs a function on each partition, and returns its result serialised as one string. Columns
# travel under plain names, since Spark rewrites those with dots or spaces.
spark_source <- function(table) {
  rlang::check_installed(c("sparklyr", "dplyr"), "to read a Spark table.")
  select <- function(columns) {
    dplyr::select(
      table,
      dplyr::all_of(stats::setNames(columns, paste0("column", seq_along(columns))))
    )
  }
  list(
    names = function() colnames(table),
    sample = function(columns) {
      stats::setNames(as.data.frame(dplyr::collect(utils::head(select(columns), 100))), columns)
    },
    fold = function(columns, f, combine, job, label, last = FALSE) {
      selected <- select(columns)
      types <- vapply(sparklyr::sdf_schema(selected), `[[`, "", "type")
      # sparklyr's workers cannot receive timestamps, so they travel as seconds.
      for (name in names(which(types == "TimestampType"))) {
        seconds <- stats::setNames(list(call("as.double", as.name(name))), name)
        selected <- dplyr::mutate(selected, !!!seconds)
      }
      task <- list(f = f, job = job, columns = columns, options = worker_options(), types = types)
      on_partition <- function(data, context) {
        .libPaths(c(.libPaths(), context$libraries))
        asNamespace("conjugate")$run_partition(data, unserialize(context$task))
      }
      environment(on_partition) <- baseenv()
      cli::cli_progress_step("{label} on Spark")
      returned <- dplyr::collect(sparklyr::spark_apply(
        selected,
        on_partition,
        columns = list(result = "character"),
        packages = FALSE,
        memory = FALSE,
        context = list(task = serialize(task, NULL), libraries = .libPaths())
      ))
      results <- lapply(returned$result, function(text) {
        starts <- seq(1, nchar(text), by = 2)
        unserialize(as.raw(strtoi(substring(text, starts, starts + 1), 16)))
      })
      for (i in seq_along(results)) {
        if (!is.null(results[[i]]$error)) {
          refuse("Could not use partition {i} of the table: {results[[i]]$error}")
        }
      }
      read <- sum(vapply(results, `[[`, 0, "rows"))
      if (read != sparklyr::sdf_nrow(selected)) {
        refuse(
          "Spark's workers read {read} rows, which is not the table's count. Check their logs."
        )
      }
      Reduce(function(total, found) join_results(total, found$result, combine, job), results, NULL)
    }
  )
}

run_partition <- function(data, task) {
  withr::local_options(task$options)
  found <- tryCatch(
    {
      data <- stats::setNames(
        as.data.frame(Map(restore_spark_type, data, task$types)),
        task$columns
      )
      list(rows = nrow(data), result = if (nrow(data) > 0) task$f(data, task$job))
    },
    error = function(e) list(error = conditionMessage(e))
  )
  data.frame(result = paste(serialize(found, NULL), collapse = ""))
}

# Workers receive dates and times as plain numbers.
restore_spark_type <- function(x, type) {
  if (is.numeric(x) && type == "DateType") {
    .Date(x)
  } else if (is.numeric(x) && type == "TimestampType") {
    .POSIXct(x)
  } else {
    x
  }
}
