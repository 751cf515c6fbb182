test_that("predictions have the shapes of predict.lm()", {
  fit <- bayes_lm(y ~ x, small)
  reference <- lm(y ~ x, small)
  expect_equal(
    predict(fit, small[1, ], "confidence", 0.8),
    predict(reference, small[1, ], interval = "confidence", level = 0.8)
  )
  ours <- predict(fit, small, "prediction", se.fit = TRUE)
  theirs <- predict(reference, small, interval = "prediction", se.fit = TRUE)
  theirs$se.fit <- theirs$se.fit * sqrt(10 / 8)
  expect_equal(ours, theirs)
  expect_length(predict(fit, small[0, ]), 0)
  expect_equal(
    dim(predict(bayes_lm(y ~ x + g, small, prior_ridge()), small[0, ], "credible")),
    c(0, 3)
  )
})

test_that("rows stay aligned around missing values", {
  new <- data.frame(x = c(1, NA, 3, 4), g = c("a", "b", NA, "c"), row.names = letters[1:4])
  for (prior in list(prior_flat(), prior_ridge())) {
    fit <- bayes_lm(y ~ x + g, small, prior)
    out <- predict(fit, new, "prediction")
    expect_equal(out[c(1, 4), ], predict(fit, new[c(1, 4), ], "prediction"))
    expect_identical(unname(out[2:3, ]), matrix(NA_real_, 2, 3))
    expect_identical(predict(fit, data.frame(x = NA, g = NA)), c("1" = NA_real_))
  }
  excluded <- bayes_lm(y ~ x, within(small, x[2] <- NA), na.action = na.exclude)
  expect_equal(which(is.na(predict(excluded, interval = "credible")[, "lwr"])), c("2" = 2))
  expect_equal(which(is.na(simulate(excluded)$sim_1)), 2)
})

test_that("weights and offsets carry into new data", {
  fit <- bayes_lm(y ~ x, small, weights = w, offset = o)
  new <- data.frame(x = 1:2, o = c(5, 50), w = c(1, 100))
  expected <- predict(
    lm(y ~ x, small, weights = w, offset = o),
    new,
    interval = "prediction",
    weights = ~w
  )
  expect_equal(predict(fit, new, "prediction"), expected)
  expect_equal(predict(fit, new, "prediction", weights = ~w), expected)
  expect_warning(predict(fit, new[1:2], "prediction"), "weight 1")
  sample <- as.matrix(simulate(fit, 10000, seed = 1, newdata = new))
  expect_within(rowMeans(sample < expected[, "upr"]), 0.975, sqrt(0.025 * 0.975 / 10000))
})

test_that("a matrix fit matches new columns by name", {
  fit <- bayes_lm_fit(as.matrix(small[c("x", "z")]), small$y)
  expect_close(predict(fit, small[c("z", "o", "x")]), fitted(lm(y ~ x + z, small)))
  expect_refusal(predict(fit, small["x"]), "lacks z")
  expect_refusal(predict(fit, matrix(1, 2, 3)), "2 columns")
  expect_close(coef(bayes_lm_fit(small$x, small$y, intercept = FALSE)), coef(lm(y ~ 0 + x, small)))
})

test_that("many rows give what a few do", {
  fit <- bayes_lm(y ~ x, small, prior_ridge())
  new <- data.frame(x = seq(-5, 20, length.out = 15000))
  some <- c(1, 9000, 15000)
  expect_equal(
    predict(fit, new, "prediction")[some, ],
    predict(fit, new[some, , drop = FALSE], "prediction")
  )
})

test_that("many rows of a large factor are predicted as a few are", {
  withr::local_seed(1)
  data <- data.frame(g = factor(rep(1:110, 4)), x = rnorm(440), y = rnorm(440))
  data$nest <- factor(as.integer(data$g) %/% 10)
  new <- transform(data, nest = replace(nest, 1, "5"), x = replace(x, 2, NA))
  for (prior in list(prior_flat(), prior_g(), prior_ridge(), prior_ridge(1))) {
    for (formula in c(y ~ g + x, y ~ g + nest + x)) {
      fit <- bayes_lm(formula, data, prior)
      bands <- function(rows) suppressWarnings(predict(fit, new[rows, ], "credible"))
      expect_equal(bands(1:440)[1:150, ], bands(1:150))
      expect_equal(leave_one_out(fit)[1:150, ], leave_one_out(fit, data[1:150, ]))
    }
  }
  expect_close(
    predict(bayes_lm(y ~ g + x, data), data, "prediction"),
    predict(lm(y ~ g + x, data), data, interval = "prediction")
  )
})
