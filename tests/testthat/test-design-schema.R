doses <- withr::with_seed(1, {
  data <- data.frame(
    dose = factor(rep(c("low", "mid", "high"), 8), c("low", "mid", "high")),
    x = rnorm(24)
  )
  transform(data, y = 2 * as.numeric(dose) + x + rnorm(24))
})

test_that("a logical column may come back as 0 and 1, but as no other number", {
  withr::local_seed(1)
  data <- data.frame(b = c(TRUE, FALSE), y = c(10, 0) + rnorm(44))
  fit <- bayes_lm(y ~ b, data[1:40, ])
  more <- add_data(fit, transform(data[41:44, ], b = as.double(b)))
  expect_equal(coef(more), coef(lm(y ~ b, data)))
  expect_equal(fitted(more), fitted(lm(y ~ b, data)))
  expect_refusal(predict(fit, data.frame(b = 2)), "`b` was logical")
})

test_that("an empty cell stays aliased when a new reference level arrives", {
  withr::local_seed(1)
  old <- data.frame(g = c("b", "c", "c"), h = c("v", "v", "w"), y = rnorm(21))
  new <- data.frame(g = "a", h = c("v", "w"), y = rnorm(8))
  expected <- coef(lm(y ~ g * h, rbind(old, new)))
  expect_true(is.na(expected[["gb:hw"]]))
  expect_equal(coef(add_data(bayes_lm(y ~ g * h, old), new)), expected)
  expect_equal(
    coef(bayes_lm(merge(data_summary(y ~ g * h, old), data_summary(y ~ g * h, new)))),
    expected
  )
})

test_that("text that a reader took for flags or numbers is refused, naming the chunk", {
  files <- withr::local_tempfile(pattern = c("first", "second"))
  writeLines(c("y,sex,site", "1,F,01", "2,M,A1", "4,M,02", "3,F,02"), files[1])
  writeLines(c("y,sex,site", "5,F,01", "7,F,02"), files[2])
  expect_refusal(bayes_lm(y ~ sex, chunks(files, read.csv)), "chunk 2.*`sex` was text")
  expect_refusal(bayes_lm(y ~ site, chunks(files, read.csv)), "chunk 2.*`site` was text")
  expect_refusal(
    bayes_lm(y ~ factor(site), chunks(rev(files), read.csv)),
    "chunk 2.*`site` was numeric"
  )
  blank <- bayes_lm(y ~ g, data.frame(y = 1:4, g = c("", "a")))
  expect_refusal(add_data(blank, data.frame(y = 1, g = NA)), "`g` was text")
})

test_that("a number is one level however it is stored or written", {
  withr::local_seed(1)
  data <- data.frame(k = c(7L, 100000L), y = rnorm(12))
  parts <- list(data[1:6, ], transform(data[7:12, ], k = as.double(k)))
  for (order in list(1:2, 2:1)) {
    for (route in later_routes) {
      expect_close(
        coef(route(y ~ factor(k), parts[order], prior = prior_flat())),
        coef(lm(y ~ factor(k), data))
      )
    }
  }
  fit <- bayes_lm(y ~ factor(k), parts[[2]])
  expect_equal(withr::with_options(list(scipen = 99), predict(fit, parts[[2]])), fitted(fit))
  expect_length(
    coef(add_data(bayes_lm(y ~ factor(k), data), data.frame(k = c(1e5, 0.5), y = 1))),
    3
  )
})

test_that("codes follow the frozen levels, and a new level is refused only if codes are used", {
  formula <- y ~ as.numeric(dose)
  fit <- bayes_lm(formula, doses)
  for (high in list(factor("high"), "high", factor("high", c("high", "none")))) {
    expect_close(predict(fit, data.frame(dose = high)), fitted(lm(formula, doses))[3])
  }
  expect_refusal(predict(fit, data.frame(dose = "top")), "`dose` has the new level")
  resorted <- transform(doses, dose = factor(as.character(dose)))
  expect_refusal(merge(data_summary(formula, doses), data_summary(formula, resorted)), "as.numeric")
  by_label <- bayes_lm(y ~ I(dose == "low"), doses)
  expect_close(predict(by_label, data.frame(dose = "top")), fitted(by_label)[2])
})

test_that("times, units and matrix columns are read as at the fit", {
  withr::local_timezone("America/New_York")
  data <- transform(doses, when = as.POSIXct("2021-01-01") + 3700 * (1:24))
  data$pair <- cbind(u = data$x, v = data$x^2)
  fit <- bayes_lm(y ~ as.numeric(format(when, "%H")) + pair, data)
  attr(data$when, "tzone") <- "UTC"
  data$pair <- data$pair[, 2:1]
  expect_equal(withr::with_timezone("Asia/Tokyo", predict(fit, data)), fitted(fit))
})

test_that("any summary of a column is frozen, in weights too", {
  fit <- bayes_lm(mpg ~ wt, mtcars, weights = hp / sum(hp))
  expect_equal(c(predict(fit, mtcars[1, ], "prediction"))[2:3], c(15.0, 29.1), tolerance = 0.005)
  whole <- confint(lm(mpg ~ wt, mtcars, weights = hp / sum(hp[1:16])), level = 0.9)
  first <- bayes_lm(mpg ~ wt, mtcars[1:16, ], weights = hp / sum(hp))
  later <- mtcars[17:32, ]
  expect_equal(confint(add_data(first, later), level = 0.9), whole)
  expect_equal(
    confint(bayes_lm(mpg ~ wt, later, as_prior(first), weights = hp / sum(hp)), level = 0.9),
    whole
  )
  apart <- lapply(split(mtcars, 1:2), data_summary, formula = mpg ~ wt, weights = hp / sum(hp))
  expect_refusal(merge(apart[[1]], apart[[2]]), "weights `hp/sum\\(hp\\)`")
  expect_close(
    sigma(bayes_lm(mpg ~ wt, in_chunks(mtcars, 1:4), weights = hp / sum(hp))),
    sigma(fit)
  )

  for (formula in c(mpg ~ I(wt - wt[1]), mpg ~ I(wt / sqrt(sum(wt^2))), mpg ~ I(wt / length(wt)))) {
    expect_equal(predict(bayes_lm(formula, mtcars), mtcars[5, ]), fitted(lm(formula, mtcars))[5])
  }
  ranked <- bayes_lm(mpg ~ wt, mtcars, weights = rank(hp))
  expect_refusal(predict(ranked, mtcars[1, ], "prediction"), "depends on the other rows")
})

test_that("a term that is blind to other rows only by chance is still refused", {
  formula <- y ~ x + as.numeric(factor(g))
  expect_refusal(bayes_lm(formula, in_chunks(small, small$g)), "a chunk at a time")
  expect_refusal(
    add_data(bayes_lm(formula, small[1:4, ]), small[5:8, ]),
    "depends on the other rows"
  )
  expect_refusal(bayes_lm(y ~ I(x - x[1]), in_chunks(small, 1:12)), "a chunk at a time")
})

test_that("rows beyond a frozen term's reach are refused, not dropped", {
  fit <- bayes_lm(y ~ cut(x, quantile(x, 0:2 / 2), include.lowest = TRUE), small[1:8, ])
  expect_refusal(add_data(fit, small[9:12, ]), "undefined in row 9")
})

test_that("leading missing values do not hide a column's type", {
  data <- data.frame(x = 1:8, g = c(NA, NA, rep(c("a", "b"), 3)), y = c(1, 2, 3, 8, 5, 12, 7.5, 16))
  source <- in_chunks(data, rep(1:2, c(2, 6)))
  expect_equal(round(unname(coef(bayes_lm(y ~ x:g, source))), 2), c(-0.27, 1.09, 2.04))
  for (formula in c(y ~ g, y ~ ifelse(x > 3, x^2, NA))) {
    expect_equal(coef(bayes_lm(formula, source)), coef(lm(formula, data)))
  }
})

test_that("a classed column means what its methods say", {
  skip_if_not_installed("haven")
  data <- small
  data$z <- haven::labelled_spss(replace(small$z, c(2, 11), 99), na_values = 99)
  expected <- coef(lm(y ~ z, small[-c(2, 11), ]))
  for (route in later_routes) {
    expect_equal(
      coef(route(y ~ z, list(data[1:6, ], data[7:12, ]), prior = prior_flat())),
      expected
    )
  }
  expect_true(is.na(predict(bayes_lm(y ~ z, data), data[2, ])))
  expect_equal(nobs(bayes_lm(y ~ x, data, weights = z)), 10)
})

test_that("a product of integers does not overflow, and a subtracted column drops rows everywhere", {
  data <- transform(small, a = 50000L + x, b = 60000L + x * x)
  expect_close(coef(expect_silent(bayes_lm(y ~ I(a * b), data))), coef(lm(y ~ I(1 * a * b), data)))
  data <- transform(small[c("y", "x", "z")], z = replace(z, 10, NA))
  for (route in later_routes) {
    expect_equal(nobs(route(y ~ . - z, list(data[1:6, ], data[7:12, ]), prior = prior_flat())), 11)
  }
})

test_that("levels that arrive later take their place in an ordered factor or an interaction", {
  cars <- mtcars[order(mtcars$cyl == 6), ]
  for (formula in c(
    mpg ~ ordered(cyl),
    mpg ~ factor(cyl, ordered = TRUE),
    mpg ~ as.ordered(cyl),
    mpg ~ interaction(cyl, am),
    mpg ~ interaction(am, 10 - cyl, sep = "_", lex.order = TRUE)
  )) {
    expected <- coef(lm(formula, cars))
    parts <- list(cars[1:25, ], cars[26:32, ])
    expect_equal(coef(add_data(bayes_lm(formula, parts[[1]]), parts[[2]])), expected)
    expect_equal(coef(bayes_lm(formula, chunks(rev(parts), identity))), expected)
    expect_equal(
      coef(bayes_lm(Reduce(merge, lapply(parts, data_summary, formula = formula)))),
      expected
    )
  }
})

test_that("labels stay with the values that they first named", {
  formula <- mpg ~ factor(cyl, labels = c("s", "m", "l"))
  fit <- bayes_lm(formula, mtcars)
  means <- tapply(mtcars$mpg, mtcars$cyl, mean)
  expect_equal(unname(predict(fit, data.frame(cyl = c(6, 8, 12)))), unname(c(means[2:3], NA)))
  expect_refusal(add_data(fit, transform(mtcars, cyl = cyl + 2)), "undefined")
  expect_refusal(bayes_lm(formula, chunks(list(mtcars, mtcars), identity)), "happens to have")
})

test_that("a polynomial keeps its degrees in chunks", {
  source <- chunks(list(cars[1:25, ], cars[26:50, ]), identity)
  for (formula in c(dist ~ poly(speed, 4), dist ~ poly(speed, 3, raw = TRUE))) {
    x <- model.matrix(formula, cars)
    expected <- solve(crossprod(x) + diag(seq_len(ncol(x)) - 1), crossprod(x, cars$dist))
    expect_close(coef(bayes_lm(formula, source, prior_polynomial(1))), expected)
  }
})

test_that("imputation and tables within a term are seen to depend on other rows", {
  imputed <- function(x) replace(x, is.na(x), mean(x, na.rm = TRUE))
  fit <- bayes_lm(Temp ~ imputed(Solar.R), airquality)
  expect_refusal(predict(fit, airquality[4:6, ]), "other\\s+rows")
  halves <- chunks(list(mtcars[1:16, ], mtcars[17:32, ]), identity)
  expect_refusal(
    bayes_lm(mpg ~ I(carb %in% names(which(table(carb) >= 8))), halves),
    "chunk at a time"
  )
})

test_that("what tapply() gives serves as weights and in terms", {
  formula <- len ~ I(dose - tapply(dose, supp, mean)[supp])
  expect_equal(
    confint(bayes_lm(formula, ToothGrowth, weights = 1 / tapply(len, supp, var)[supp])),
    confint(lm(formula, ToothGrowth, weights = c(1 / tapply(len, supp, var)[supp])))
  )
})
