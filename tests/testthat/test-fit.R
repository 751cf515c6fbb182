test_that("a saved fit gives the same answers in a new process", {
  skip_on_cran()
  bs <- splines::bs
  fit <- bayes_lm(y ~ bs(x, 4) + g, small, prior_ridge())
  answers <- function(fit, data) {
    set.seed(1)
    list(confint(fit), predict(fit, data, "prediction"), conjugate::draws(fit, 5), residuals(fit))
  }
  environment(answers) <- globalenv()
  path <- withr::local_tempfile()
  saveRDS(fit, path)
  elsewhere <- callr::r(
    function(path, answers, data) {
      loadNamespace("conjugate")
      answers(readRDS(path), data)
    },
    list(path, answers, small)
  )
  expect_identical(elsewhere, answers(fit, small))
})

test_that("verbs leave a fit as it was, and an evicted factorisation is rebuilt", {
  fit <- fit_problem(shapes$wide, prior_ridge())
  bytes <- serialize(fit, NULL)
  before <- confint(fit)
  expect_identical(serialize(fit, NULL), bytes)
  others <- lapply(1:6, function(i) bayes_lm(y ~ x, small))
  expect_identical(confint(fit), before)
})

test_that("changing the data in place never changes an answer", {
  skip_if_not_installed("data.table")
  table <- data.table::as.data.table(random_problem(60000, 2)$frame)
  frame <- as.data.frame(table)
  fits <- list(bayes_lm(y ~ ., table), bayes_lm(y ~ ., frame))
  before <- fitted(fits[[1]])
  data.table::set(table, 1L, "x1", 100)
  data.table::setorderv(frame, "x1")
  expect_identical(fitted(fits[[1]]), before)
  expect_refusal(fitted(fits[[2]]), "changed in place")
})

test_that("fits and summaries saved in every format open, predict and learn", {
  withr::local_seed(1)
  paths <- list.files(test_path("fixtures"), "^format", full.names = TRUE)
  expect_true(sprintf("format-%d.rds", bayes_lm(y ~ x, small)$format) %in% basename(paths))
  for (saved in lapply(paths, readRDS)) {
    for (name in names(saved$fits)) {
      fit <- saved$fits[[name]]
      expect_equal(predict(fit, saved$data, "prediction"), saved$bands[[name]], label = name)
      expect_output(print(summary(fit)), "Data")
      if (name != "streamed") {
        expect_close(fitted(fit), saved$bands[[name]][, "fit"])
      }
      if (name != "matrix" && name != "mean") {
        expect_equal(nobs(add_data(fit, saved$data[1:2, ])), 26)
      }
    }
    for (i in seq_along(saved$sparse$fits)) {
      expect_equal(
        predict(saved$sparse$fits[[i]], interval = "prediction"),
        saved$sparse$bands[[i]]
      )
    }
    expect_equal(coef(bayes_lm(merge(saved$summary, saved$summary))), coef(saved$fits$flat))
  }
})
