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
  is_cached <- function() {
    any(vapply(the$cache, function(entry) identical(rlang::wref_key(entry), fit$posterior$key), NA))
  }
  expect_true(is_cached())
  others <- lapply(1:6, function(i) fit_problem(random_problem(10, 30, i), prior_ridge()))
  expect_false(is_cached())
  expect_identical(confint(fit), before)
  expect_true(is_cached())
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
