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

test_that("an Arrow reader gives every row, however many passes the formula needs", {
  skip_if_not_installed("arrow")
  skip_if_not_installed("dplyr")
  data <- stream_data[rep(1:120, 100), ]
  reader <- function() {
    arrow::RecordBatchReader$create(
      batches = unname(lapply(split(data, rep(1:200, each = 60)), arrow::record_batch))
    )
  }
  expect_equal(coef(bayes_lm(y ~ x, dplyr::filter(reader(), k > 2))), coef(lm(y ~ x, data, k > 2)))
  expect_equal(
    confint(bayes_lm(stream_formula, reader(), weights = w)),
    confint(lm(stream_formula, data, weights = w))
  )
})

test_that("Arrow files whose dictionaries differ follow the first", {
  skip_if_not_installed("arrow")
  skip_if_not_installed("dplyr")
  withr::local_seed(1)
  folder <- withr::local_tempdir()
  data <- transform(stream_data[sample(120), ], g = factor(g, c("d", "b", "c", "a")), k = 5e4 * k)
  for (i in 1:8) {
    part <- transform(
      data[(i - 1) * 15 + 1:15, ],
      g = factor(g, if (i > 1) sample(levels(g)) else levels(g))
    )
    arrow::write_feather(
      transform(part, k = bit64::as.integer64(k)),
      file.path(folder, paste0(i, ".arrow"))
    )
  }
  dataset <- arrow::open_dataset(folder, format = "arrow")
  for (formula in rep(c(y ~ g, y ~ as.numeric(g)), 3)) {
    expect_equal(coef(bayes_lm(formula, dplyr::filter(dataset, x > 0))), coef(lm(formula, data)))
  }
  expect_length(coef(add_data(bayes_lm(y ~ factor(k), data), dataset)), 3)
})

test_that("DuckDB's times and big integers mean what they do when collected", {
  skip_if_not_installed("duckdb")
  skip_if_not_installed("dbplyr")
  withr::local_timezone("America/New_York")
  connection <- withr::local_db_connection(DBI::dbConnect(duckdb::duckdb()))
  DBI::dbExecute(
    connection,
    "CREATE TABLE t AS SELECT TIMESTAMP '2021-01-01' + INTERVAL (i * 77) MINUTE AS moment,
    50000 + i AS a, 60000 + i * i AS b, sin(i) AS y FROM range(60) t(i)"
  )
  formula <- y ~ as.numeric(format(moment, "%H")) + I(a * b)
  expected <- coef(lm(formula, DBI::dbReadTable(connection, "t")))
  expect_equal(coef(bayes_lm(formula, dplyr::tbl(connection, "t"))), expected)
  expect_equal(coef(bayes_lm(formula, DBI::dbSendQuery(connection, "FROM t"))), expected)
})

test_that("a driver that streams is read a batch at a time, in flat memory", {
  skip_if_not_installed("duckdb")
  skip_if_not_installed("dbplyr")
  skip_if_not_installed("nanoarrow")
  connection <- withr::local_db_connection(DBI::dbConnect(duckdb::duckdb()))
  DBI::dbWriteTable(connection, "rows", stream_data)
  # Before version 1.5.4, DBI answers the Arrow calls for DuckDB.
  local_mocked_bindings(streams_through_arrow = function(connection) TRUE)
  expect_whole_fit(dplyr::tbl(connection, "rows"))

  # This stand-in makes its rows as they are asked for, as later versions do.
  megabytes <- numeric()
  send <- function(connection, query) {
    structure(DBI::dbSendQuery(connection, query), made = new.env())
  }
  fetch <- function(result) {
    made <- attr(result, "made")
    made$count <- (made$count %||% 0) + 1
    megabytes <<- c(megabytes, gc()["Vcells", 2])
    size <- if (made$count <= 10) 2e5 else 0
    nanoarrow::as_nanoarrow_array(data.frame(y = runif(size), x = runif(size)))
  }
  local_mocked_bindings(dbi_arrow = function(name) {
    switch(name, dbSendQueryArrow = send, dbFetchArrowChunk = fetch)
  })
  expect_equal(nobs(suppressMessages(bayes_lm(y ~ x, dplyr::tbl(connection, "rows")))), 2e6)
  # The rows take 32 MB, and a batch a tenth of that.
  expect_gte(length(megabytes), 10)
  expect_lt(diff(range(megabytes)), 10)
})

test_that("a result is read as it was sent", {
  skip_if_not_installed("RSQLite")
  connection <- withr::local_db_connection(DBI::dbConnect(RSQLite::SQLite()))
  DBI::dbWriteTable(connection, "t", stream_data)
  formula <- y ~ poly(x, 2) + g
  expected <- coef(lm(formula, stream_data[stream_data$k > 2, ]))
  for (ending in c("", ";\r\n", "; -- note")) {
    query <- paste0("SELECT * FROM t WHERE k > ?", ending)
    # RSQLite itself warns of anything after the semicolon.
    result <- suppressWarnings(DBI::dbSendQuery(connection, query, params = list(2)))
    expect_equal(coef(bayes_lm(formula, result)), expected)
  }
  expect_refusal(bayes_lm(formula, result), "cleared already")
  expect_layered_fit(bayes_lm(
    layered_formula,
    DBI::dbSendQuery(connection, "SELECT * FROM t"),
    weights = w
  ))
  result <- DBI::dbSendQuery(connection, "SELECT * FROM t")
  DBI::dbFetch(result, 1)
  expect_refusal(bayes_lm(formula, result), "fetched already")
})

test_that("DuckDB tables and queries give the whole fit", {
  skip_if_not_installed("duckdb")
  skip_if_not_installed("dbplyr")
  connection <- DBI::dbConnect(duckdb::duckdb())
  withr::defer(DBI::dbDisconnect(connection))
  DBI::dbWriteTable(connection, "rows", stream_data)
  expect_whole_fit(dplyr::tbl(connection, "rows"))
  expect_whole_fit(DBI::dbSendQuery(connection, "SELECT * FROM rows;"))
  expect_layered_fit(bayes_lm(layered_formula, dplyr::tbl(connection, "rows"), weights = w))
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
    when = replace(as.POSIXct("2020-01-01") + round(4e4 * x), 7, NA),
    count = replace(k, 9, NA),
    name = replace(g, 8, NA)
  )
  formulas <- c(
    stream_formula,
    y ~ day + count:x + name,
    y ~ when + as.numeric(format(when, "%H")),
    y ~ I(1 / (k - 2)),
    layered_formula
  )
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
  for (i in 1:3) {
    expect_equal(confint(fits[[i]]), confint(lm(formulas[[i]], data, weights = w)))
  }
  expect_match(fits[[4]], "partition.*Inf")
  expect_layered_fit(fits[[5]])
})
