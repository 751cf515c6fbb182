test_that("Arrow datasets give the whole fit", {
  skip_if_not_installed("arrow")
  skip_if_not_installed("dplyr")
  for (format in c("parquet", "csv")) {
    folder <- withr::local_tempdir()
    arrow::write_dataset(stream_data, folder, format, partitioning = "g")
    dataset <- arrow::open_dataset(folder, format = format)
    expect_whole_fit(dataset)
  }
  expect_equal(
    coef(bayes_lm(y ~ x, dplyr::filter(dataset, k > 2))),
    coef(lm(y ~ x, stream_data, k > 2))
  )
  file <- tail(dataset$files, 1)
  cat("1,2,3,oops,TRUE,4\n", file = file, append = TRUE)
  expect_equal(nobs(bayes_lm(y ~ x, dataset)), 121)
  expect_refusal(bayes_lm(y ~ w, dataset), "oops")
})

test_that("DuckDB tables and queries give the whole fit", {
  skip_if_not_installed("duckdb")
  skip_if_not_installed("dbplyr")
  connection <- DBI::dbConnect(duckdb::duckdb())
  withr::defer(DBI::dbDisconnect(connection))
  DBI::dbWriteTable(connection, "rows", stream_data)
  expect_whole_fit(dplyr::tbl(connection, "rows"))
  expect_whole_fit(DBI::dbSendQuery(connection, "SELECT * FROM rows;"))
  long <- DBI::dbSendQuery(connection, "SELECT i AS x, 2 * i + sin(i) AS y FROM range(250000) t(i)")
  expect_equal(nobs(bayes_lm(y ~ x, long)), 250000)
})

test_that("SQLite keeps column names as text, and coerces nothing silently", {
  skip_if_not_installed("RSQLite")
  connection <- DBI::dbConnect(RSQLite::SQLite())
  withr::defer(DBI::dbDisconnect(connection))
  odd <- setNames(small[c("y", "x", "g")], c("y", "x\" FROM t; --", "g"))
  DBI::dbWriteTable(connection, "t", odd)
  query <- function() DBI::dbSendQuery(connection, "SELECT * FROM t")
  expect_equal(coef(bayes_lm(y ~ ., query())), coef(lm(y ~ ., odd)))
  DBI::dbExecute(connection, "UPDATE t SET y = 'n/a' WHERE rowid = 5")
  expect_refusal(bayes_lm(y ~ ., query()), "batch 1.*mixed type")
})

test_that("a Spark table is summarised by its partitions", {
  skip_if_not_installed("sparklyr")
  skip_if_not(nzchar(Sys.getenv("SPARK_HOME")), "SPARK_HOME is not set")
  data <- transform(
    stream_data,
    day = as.Date("2020-01-01") + k,
    count = replace(k, 9, NA),
    name = replace(g, 8, NA)
  )
  formulas <- c(stream_formula, y ~ day + count:x + name, y ~ I(1 / (k - 2)))
  # Spark gets a process of its own, since its sockets do not survive the signals of other tests.
  fits <- callr::r(
    function(data, formulas) {
      config <- sparklyr::spark_config()
      config[c("spark.driver.host", "spark.driver.bindAddress", "spark.ui.enabled")] <- list(
        "127.0.0.1",
        "127.0.0.1",
        "false"
      )
      connection <- sparklyr::spark_connect("local[2]", config = config)
      on.exit(sparklyr::spark_disconnect(connection))
      table <- sparklyr::copy_to(connection, data, "rows", repartition = 3)
      lapply(formulas, function(formula) {
        tryCatch(conjugate::bayes_lm(formula, table, weights = w), error = conditionMessage)
      })
    },
    list(data, lapply(formulas, `environment<-`, globalenv())),
    wd = withr::local_tempdir()
  )
  for (i in 1:2) {
    expect_equal(confint(fits[[i]]), confint(lm(formulas[[i]], data, weights = w)))
  }
  expect_match(fits[[3]], "partition.*Inf")
})
