test_that("any split of the rows equals one fit, under every prior", {
  priors <- list(
    prior_conjugate(1, 2),
    prior_normal(sd = 3),
    prior_ridge(),
    prior_polynomial(),
    prior_g(),
    prior_flat()
  )
  for (seed in 1:12) {
    problem <- random_problem(36, if (seed <= 6) 4 else 50, seed)
    prior <- priors[[(seed - 1) %% (if (seed <= 6) 6 else 4) + 1]]
    data <- problem$frame
    data$y[3] <- NA
    part <- withr::with_seed(seed, sample(rep(1:3, c(20, 1, 15))))
    noise <- hyper_inv_chisq(3, 1)
    whole <- bayes_lm(y ~ ., data, prior, noise, weights = x1^2)
    first <- bayes_lm(y ~ ., data[part == 1, ], prior, noise, weights = x1^2)
    added <- add_data(add_data(first, data[part == 2, ]), data[part == 3, ])
    continued <- bayes_lm(y ~ ., data[part > 1, ], as_prior(first), weights = x1^2)
    expect_equal(confint(added), confint(whole), tolerance = 1e-7)
    expect_equal(confint(continued), confint(whole), tolerance = 1e-7)
    expect_equal(fitted(added)[names(fitted(whole))], fitted(whole), tolerance = 1e-7)
    expect_equal(nobs(added), 35)
    if (!inherits(prior, "prior_flat")) expect_close(log_evidence(added), log_evidence(whole))
  }
})

test_that("the first fit's basis is kept", {
  first <- bayes_lm(y ~ poly(x, 2), small[1:6, ])
  expect_close(sigma(add_data(first, small[7:12, ])), 0.821156, 1e-6)
  expect_close(sigma(bayes_lm(y ~ poly(x, 2), small[7:12, ], as_prior(first))), 0.821156, 1e-6)
})

test_that("new levels are placed as one fit would place them", {
  first <- bayes_lm(y ~ x + g, small[1:6, ])
  expect_close(
    signif(coef(add_data(first, small[7:12, ])), 6),
    c(0.0333333, 1.98667, 2.15333, 5.10667)
  )
  data <- transform(small, k = rep(c(9, 10, 100), each = 4), r = ordered(g))
  for (formula in c(y ~ z * g, y ~ 0 + g + x, y ~ factor(k) + x, y ~ r, y ~ x:g + factor(o))) {
    whole <- bayes_lm(formula, data, prior_ridge())
    later_first <- bayes_lm(formula, data[7:12, ], prior_ridge())
    expect_equal(confint(add_data(later_first, data[1:6, ])), confint(whole), tolerance = 1e-7)
    expect_equal(
      coef(bayes_lm(formula, data[1:6, ], as_prior(later_first))),
      coef(whole),
      tolerance = 1e-7
    )
    expect_close(fitted(add_data(later_first, data[1:6, ])), fitted(whole)[c(7:12, 1:6)], 1e-7)
  }
  expect_refusal(
    add_data(bayes_lm(y ~ g, small[1:6, ], prior_conjugate(1:2, 1)), small[7:12, ]),
    "3 coefficients"
  )
})

test_that("a matrix fit continues from x and y", {
  x <- cbind(x = small$x, z = small$z)
  first <- bayes_lm_fit(x[1:5, ], small$y[1:5], weights = small$w[1:5])
  expected <- coef(lm(y ~ x + z, small, weights = w))
  expect_equal(
    coef(add_data(first, list(x = x[-(1:5), ], y = small$y[-(1:5)], weights = small$w[-(1:5)]))),
    expected
  )
  expect_equal(
    coef(bayes_lm_fit(x[-(1:5), ], small$y[-(1:5)], as_prior(first), weights = small$w[-(1:5)])),
    expected
  )
})

test_that("what cannot be continued is refused, and no rows change nothing", {
  fit <- bayes_lm(y ~ x, small, weights = w)
  expect_refusal(add_data(fit, small[c("x", "y")]), "weights")
  expect_refusal(add_data(fit, small[c("x", "w")]), "column y")
  expect_refusal(bayes_lm(y ~ z, small, as_prior(fit)), "other terms")
  expect_refusal(update(add_data(fit, small), . ~ . + z), "lose the rows")
  expect_equal(fitted(add_data(fit, small[0, ])), fitted(fit))
})

test_that("weights from outside the data are never reused for other rows", {
  fit <- bayes_lm(y ~ x, small[1:6, ], weights = small$z[1:6])
  expect_refusal(add_data(fit, small[7:12, ]), "does not provide")
  expect_warning(predict(fit, small[7:12, ], "prediction"), "weight 1")
  expect_equal(coef(add_data(fit, small[7:12, ], weights = z)), coef(lm(y ~ x, small, weights = z)))
})

test_that("a condition on the columns holds for added rows", {
  least <- 2
  fit <- bayes_lm(y ~ x, small[1:6, ], subset = z > least)
  expected <- coef(lm(y ~ x, small, z > 2))
  expect_equal(coef(add_data(fit, small[7:12, ])), expected)
  expect_equal(coef(add_data(fit, in_chunks(small[7:12, ], 1:2))), expected)
  expect_refusal(add_data(fit, small[c("x", "y")]), "subset")
  expect_equal(nobs(add_data(bayes_lm(y ~ x, small, subset = 1:6), small)), 18)
})

test_that("rows added one at a time are the rows of one fit, in few batches", {
  withr::local_seed(1)
  data <- data.frame(
    x = runif(90),
    g = sample(c("a", "b"), 90, TRUE),
    flag = runif(90) < 0.5,
    day = as.Date("2020-01-01") + 1:90,
    w = rexp(90)
  )
  data$y <- data$x + rnorm(90)
  data$x[c(30, 31, 70)] <- NA
  data$w[40] <- 0
  data$g[80] <- "c"
  formula <- y ~ poly(x, 2, raw = TRUE) + g + flag + day + offset(x)
  fit <- bayes_lm(formula, data[1:12, ], weights = w, na.action = na.exclude)
  for (i in 13:90) {
    fit <- add_data(fit, data[i, ])
  }
  reference <- lm(formula, data, weights = w, na.action = na.exclude)
  expect_lt(length(fit$rows), 34)
  expect_equal(confint(fit), confint(reference), tolerance = 1e-7)
  expect_equal(residuals(fit), residuals(reference))
  expect_equal(weights(fit), weights(reference), ignore_attr = TRUE)
  expect_output(print(fit), "3 dropped")
  local_null_device()
  expect_equal(range(plot(fit, along = "day")$day), range(data$day))
})

test_that("a vector where the fit had a matrix is refused", {
  data <- data.frame(y = small$y, m = I(cbind(small$x, small$z)))
  fit <- bayes_lm(y ~ m, data)
  expect_refusal(add_data(fit, data.frame(y = 1, m = 2)), "had 2 columns")
  expect_refusal(predict(fit, data.frame(m = 2)), "had 2 columns")
})

test_that("a new reference level is right beside a level that is NA", {
  data <- data.frame(
    y = c(1, 2, 11, 12, 21, 22, 31, 32),
    g = addNA(rep(c("b", "c", NA, "a"), each = 2))
  )
  expect_equal(coef(add_data(bayes_lm(y ~ g, data[1:6, ]), data[7:8, ])), coef(lm(y ~ g, data)))
})

test_that("a level that arrives only with weight zero joins the design", {
  data <- data.frame(y = c(1, 2, 3, 5, 4), g = c("a", "a", "b", "b", "c"), w = c(1, 1, 1, 1, 0))
  fit <- function(rows) bayes_lm(y ~ g, data[rows, ], prior_ridge(1), weights = w)
  expect_equal(fitted(add_data(fit(1:4), data[5, ])), fitted(fit(1:5)))
})

test_that("columns from tapply() and scale() can be added in a loop, subset and plotted", {
  cars <- mtcars[rep(1:32, 5), ]
  cars$typical <- tapply(cars$hp, cars$cyl, mean)[as.character(cars$cyl)]
  cars$z <- scale(cars$wt)
  formula <- mpg ~ typical + exp(z)
  fit <- bayes_lm(formula, cars[1:10, ])
  for (i in seq(11, 159, 2)) {
    fit <- add_data(
      fit,
      if (i %in% c(21, 25)) transform(cars[i + 0:1, ], z = c(z)) else cars[i + 0:1, ]
    )
  }
  expect_close(fitted(fit), fitted(lm(formula, cars)))
  fit <- bayes_lm(mpg ~ typical, cars, subset = wt > 2)
  expect_equal(nrow(model.frame(fit)), 140)
  local_null_device()
  expect_close(range(plot(fit)$typical), range(cars$typical))
})

test_that("a fit from as_prior() counts the rows that both fits dropped", {
  prior <- as_prior(bayes_lm(Ozone ~ Wind, airquality[1:60, ]))
  for (data in list(airquality[61:153, ], chunks(list(airquality[61:153, ]), identity))) {
    expect_output(print(bayes_lm(Ozone ~ Wind, data, prior)), "116 rows \\(37 dropped")
  }
})

test_that("rows of weight zero cannot start a fit from as_prior()", {
  prior <- as_prior(bayes_lm(y ~ x, small))
  expect_refusal(bayes_lm(y ~ x, small, prior, weights = 0 * w), "weight zero")
})
