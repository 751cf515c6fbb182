# Inside testthat nothing is global, so each of these runs at the top level of a fresh Rscript.
at_top_level <- function(code, ...) {
  files <- withr::local_tempfile(pattern = c("script", "result"))
  script <- rlang::expr({
    library(conjugate)
    list2env(!!list(...), globalenv())
    saveRDS(!!substitute(code), !!files[2])
  })
  writeLines(deparse(script), files[1])
  callr::rscript(files[1], show = FALSE)
  readRDS(files[2])
}

test_that("redefining a helper, or anything that it uses, changes nothing", {
  skip_if_not_installed("callr")
  path <- withr::local_tempfile()
  found <- at_top_level(
    {
      library(splines)
      k <- 2
      f <- function(x) x^2
      inner <- function(x) x^k
      box <- new.env()
      box$power <- 2
      tools <- list(square = function(x) inner(x))
      shadowed <- function(x) {
        k <- k + 0
        do.call("inner", list(x)) * k / 2
      }
      generic <- function(x) UseMethod("generic")
      generic.default <- function(x) x^get("k") # nolint: object_name_linter.
      vectorised <- Vectorize(inner)
      formulas <- c(
        dist ~ f(speed),
        dist ~ I(speed^box$power),
        dist ~ tools$square(speed),
        dist ~ shadowed(speed),
        dist ~ generic(speed),
        dist ~ vectorised(speed),
        dist ~ sapply(speed, inner),
        dist ~ exp(2 * log(speed)),
        dist ~ ns(speed^2, 1)
      )
      fits <- lapply(formulas, bayes_lm, cars)
      saveRDS(fits, path)
      f <- inner <- log <- ns <- generic.default <- function(x, ...) sqrt(x) # nolint: object_name_linter.
      k <- box$power <- 3
      vapply(fits, predict, 0, data.frame(speed = 20))
    },
    path = path
  )
  elsewhere <- at_top_level(vapply(readRDS(path), predict, 0, data.frame(speed = 20)), path = path)
  expect_close(
    c(found, elsewhere),
    rep(predict(lm(dist ~ I(speed^2), cars), data.frame(speed = 20)), 18)
  )
})

test_that("weights, contrasts and kernels keep their functions too", {
  skip_if_not_installed("callr")
  found <- at_top_level({
    helper <- function(x) x
    mine <- function(n, contrasts) helper(contr.sum(n))
    cars <- transform(cars, g = ifelse(speed > 20, "c", c("a", "b")))
    weighted <- bayes_lm(
      dist ~ g,
      cars[1:40, ],
      weights = helper(speed),
      contrasts = list(g = "mine")
    )
    process <- bayes_gp(dist ~ speed, cars, kernel_function(function(a, b) helper(min(a, b))), 200)
    answers <- function() c(coef(add_data(weighted, cars[41:50, ])), predict(process, cars[1, ]))
    before <- answers()
    helper <- mine <- function(x, ...) 2 * x
    cbind(before, answers())
  })
  expect_equal(found[, 2], found[, 1])
})

test_that("workers find top-level and attached functions, and follow the options", {
  skip_on_cran()
  skip_if_not_installed("future")
  skip_if_not_installed("data.table")
  files <- withr::local_tempfile(pattern = c("a", "b"))
  Map(write.csv, split(cars, 1:2), files, row.names = FALSE)
  found <- at_top_level(
    {
      library(data.table)
      options(parallelly.makeNodePSOCK.master = "127.0.0.1", conjugate.build = "baseline")
      future::plan(future::multisession, workers = 2)
      square <- function(x) x^2
      load_one <- function(file) {
        stopifnot(conjugate_runtime()$build == "baseline")
        fread(file)
      }
      coef(bayes_lm(dist ~ square(speed), chunks(files, function(file) load_one(file))))
    },
    files = files
  )
  expect_close(found, coef(lm(dist ~ I(speed^2), cars)))
})

test_that("a global named like a column does not reach emmeans", {
  skip_if_not_installed("emmeans")
  found <- at_top_level(
    {
      x <- 3
      summary(emmeans::emmeans(bayes_lm(y ~ x + g, d), "g"), frequentist = TRUE)$emmean
    },
    d = small
  )
  expect_close(found, predict(lm(y ~ x + g, small), data.frame(x = 6.5, g = c("a", "b", "c"))))
})

test_that("update() uses the fit's own rows and arguments, not the workspace's", {
  skip_if_not_installed("callr")
  found <- at_top_level({
    d <- mtcars
    p <- prior_g()
    make <- function(d, p = prior_ridge(2)) bayes_lm(mpg ~ wt + hp, d, p, weights = carb)
    fit <- make(d[1:10, ])
    list(
      prior = coef(update(fit, prior = prior_ridge())),
      formula = coef(update(fit, . ~ . - hp)),
      data = coef(update(fit, data = d)),
      process = nobs(update((function(d) bayes_gp(mpg ~ wt, d))(d[1:10, ]), kernel = kernel_se())),
      other = tryCatch(update(fit, . ~ . + qsec), error = conditionMessage)
    )
  })
  expect_equal(
    found$prior,
    coef(bayes_lm(mpg ~ wt + hp, mtcars[1:10, ], prior_ridge(), weights = carb))
  )
  expect_equal(
    found$formula,
    coef(bayes_lm(mpg ~ wt, mtcars[1:10, ], prior_ridge(2), weights = carb))
  )
  expect_equal(found$data, coef(bayes_lm(mpg ~ wt + hp, mtcars, prior_ridge(2), weights = carb)))
  expect_equal(found$process, 10)
  expect_match(found$other, "does not hold `qsec`")
})

test_that("another model, a method, and a name or code in a variable are kept too", {
  skip_if_not_installed("callr")
  found <- at_top_level({
    square <- function(x) x^2
    first <- lm(I(speed^2) ~ square(speed), cars)
    predict.own <- function(object, x, ...) square(x) # nolint: object_name_linter.
    own <- structure(list(), class = "own")
    name <- "square"
    code <- quote(square(speed))
    formulas <- c(
      dist ~ predict(first, data.frame(speed)),
      dist ~ predict(own, speed),
      dist ~ do.call(name, list(speed)),
      dist ~ eval(code, list(speed = speed))
    )
    fits <- lapply(formulas, bayes_lm, cars)
    square <- sqrt
    rm(predict.own)
    vapply(fits, predict, 0, data.frame(speed = 20))
  })
  expect_close(found, rep(predict(lm(dist ~ I(speed^2), cars), data.frame(speed = 20)), 4))
})
