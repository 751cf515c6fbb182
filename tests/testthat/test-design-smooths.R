wavy <- function(n, seed = 1) {
  withr::local_seed(seed)
  data <- data.frame(x = runif(n), z = rexp(n))
  data$y <- sin(7 * data$x) + sqrt(data$z) + rnorm(n, sd = 0.3)
  data
}

test_that("the default basis shrinks to the data, and a larger one is refused by name", {
  data <- data.frame(x = rep(1:4, 10), y = rep(c(1, 4, 2, 3), 10) + sin(1:40) / 100)
  expect_close(fitted(bayes_lm(y ~ s(x), data)), fitted(lm(y ~ factor(x), data)), 1e-3)
  expect_refusal(bayes_lm(y ~ s(x, k = 8), data), "s\\(x, k = 8\\).*8 distinct.*only 4")
  expect_refusal(bayes_lm(y ~ s(x), data[data$x < 3, ]), "ordinary term")
  expect_refusal(bayes_lm(y ~ s(x, kk = 3), data), "argument")
})

test_that("with a knot at every value, a smooth is the smoothing spline, and goes on as a line", {
  data <- wavy(15)
  fit <- bayes_lm(y ~ s(x, k = 15, fx = TRUE), data, sigma2 = 1)
  at <- seq(-1, 2, by = 0.05)
  expect_close(predict(fit, data.frame(x = at)), splinefun(data$x, data$y, "natural")(at), 1e-7)
})

test_that("the default has no more error than mgcv's", {
  skip_if_not_installed("mgcv")
  withr::local_seed(1)
  truths <- list(function(x) x, function(x) sin(pi * x), function(x) sin(12 * x), function(x) {
    exp(-200 * (x - 0.4)^2)
  })
  errors <- vapply(
    rep(truths, each = 15),
    function(truth) {
      x <- runif(150)
      y <- truth(x) + rnorm(150, sd = 0.3)
      bands <- predict(bayes_lm(y ~ s(x)), interval = "credible")
      theirs <- fitted(mgcv::gam(y ~ s(x), method = "REML"))
      c(
        mean((bands[, 1] - truth(x))^2),
        mean((theirs - truth(x))^2),
        mean(bands[, 2] < truth(x) & truth(x) < bands[, 3])
      )
    },
    numeric(3)
  )
  expect_lt(mean(errors[1, ]), mean(errors[2, ]))
  expect_gt(mean(errors[3, ]), 0.93)
})

test_that("a fit keeps its basis, and decomposes nothing again", {
  skip_if_not_installed("mgcv")
  skip_if_not_installed("testthat", "3.1.7")
  data <- wavy(80)
  fit <- bayes_lm(y ~ s(x, z, k = 12) + s(z), data)
  expected <- predict(fit, data, "credible")
  refuse_call <- function(...) stop("The basis was made again.")
  local_mocked_bindings(
    cpp_symmetric_eigen = refuse_call,
    mgcv_basis = refuse_call,
    spline_basis = refuse_call
  )
  expect_equal(predict(unserialize(serialize(fit, NULL)), data, "credible"), expected)
  expect_equal(nobs(add_data(fit, wavy(10, 2))), 90)
})

test_that("many rows give one fit in any chunks and order, centred on them all", {
  data <- wavy(50000)
  prior <- prior_terms(`s(x)` = prior_ridge(10), `s(z)` = prior_ridge(10))
  fit <- bayes_lm(y ~ s(x, k = 12) + s(z, k = 8), data, prior)
  parts <- split(data, rep_len(c(3, 1, 2, 2), 50000))
  expect_close(
    predict(update(fit, data = chunks(parts, identity)), data[1:50, ]),
    fitted(fit)[1:50]
  )
  expect_close(coef(fit), mean(data$y))
  expect_equal(range(fit$design$smooths[[2]]$spline$knots), range(data$z))
})

test_that("a covariate that is also an ordinary term changes no prediction", {
  data <- wavy(60)
  expect_close(
    predict(bayes_lm(y ~ x + s(x), data), data, "credible"),
    predict(bayes_lm(y ~ s(x), data), data, "credible"),
    1e-5
  )
})

test_that("a cyclic smooth joins up at its knots", {
  skip_if_not_installed("mgcv")
  fit <- bayes_lm(y ~ s(x, bs = "cc", knots = c(0, 1)), wavy(60))
  expect_close(diff(predict(fit, data.frame(x = 0:1))), 0)
})

test_that("summaries merge only on one basis", {
  first <- data_summary(y ~ s(x), wavy(50))
  expect_refusal(merge(first, data_summary(y ~ s(x), wavy(50, 2))), "bases")
  expect_equal(
    coef(bayes_lm(merge(first, data_summary(first, wavy(50, 2))))),
    coef(add_data(bayes_lm(first), wavy(50, 2)))
  )
})
