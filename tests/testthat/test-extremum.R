hill <- withr::with_seed(2, data.frame(x = 1:15, y = -(1:15 - 9)^2 / 25 + rnorm(15)))

test_that("a quadratic's exact density agrees with simulation", {
  withr::local_seed(1)
  models <- list(
    list(),
    list(sigma2 = 4),
    list(prior = prior_polynomial()),
    list(prior = prior_normal(sd = 1))
  )
  for (model in models) {
    fit <- do.call(bayes_lm, c(list(y ~ x + I(x^2), hill), model))
    sample <- draws(fit, 1e5)
    simulated <- -sample[, 2] / (2 * sample[, 3])
    peak <- extremum(fit, "x", n = 500)
    p <- c(0.01, 0.2, 0.5, 0.9)
    expect_within(ecdf(simulated)(quantile(peak, p)), p, sqrt(p * (1 - p) / 1e5))
    expect_within(
      mean(simulated > 8 & simulated < 10),
      integrate(peak$density, 8, 10)$value,
      0.5 / sqrt(1e5)
    )
    expect_close(probability(peak, above = -1e30), 1, 1e-7)
    expect_close(peak$probability_maximum, probability(fit, 3, below = 0))
  }
})

test_that("the density is the integral that the change of variables gives", {
  fit <- bayes_lm(y ~ x + I(x^2), hill, sigma2 = 4)
  precision <- solve(vcov(fit)[2:3, 2:3])
  joint <- Vectorize(function(b2) {
    gap <- c(-2 * 8 * b2, b2) - coef(fit)[2:3]
    2 * abs(b2) * sqrt(det(precision)) / (2 * pi) * exp(-gap %*% precision %*% gap / 2)
  })
  expected <- integrate(joint, -0.4, 0, rel.tol = 1e-10)$value +
    integrate(joint, 0, 0.4, rel.tol = 1e-10)$value
  expect_close(extremum(fit, n = 20)$density(8), expected)
  expect_close(extremum(bayes_lm(y ~ poly(x, 2), hill, sigma2 = 4), n = 20)$density(8), expected)
})

test_that("any basis is searched over a range", {
  local_null_device()
  fit <- bayes_lm(y ~ sin(x / 3) + cos(x / 3), hill)
  sample <- withr::with_seed(1, draws(fit, 200))
  peak <- withr::with_seed(1, extremum(fit, "x", range = c(5, 13), n = 200))
  expect_close(
    peak$draws,
    pmin(pmax(3 * (atan2(sample[, 2], sample[, 3]) %% (2 * pi)), 5), 13),
    1e-6
  )
  expect_close(plot(peak)$x$interval, quantile(peak)[-2])
  line <- extremum(bayes_lm(y ~ x + z, small), "x", "min", at = list(z = 1))
  expect_equal(c(line$at_edge, range(line$draws)), c(1, 1, 1))
  expect_output(print(line), "minimum between 1 and 12, at z = 1")
})

test_that("a fit without rows is sliced where `range` and `at` say", {
  formula <- y ~ x + I(x^2) + g
  streamed <- bayes_lm(data_summary(formula, small))
  peak <- function(fit) {
    force(fit)
    withr::with_seed(1, extremum(fit, range = c(0, 90), at = list(g = "b"))$draws)
  }
  expect_equal(peak(streamed), peak(bayes_lm(formula, small)))
  expect_refusal(extremum(streamed, range = c(0, 90)), "values of g in `at`")
  local_null_device()
  bands <- plot(streamed, "fit", range = c(0, 9), at = list(g = "b"))
  expect_close(bands$fit, predict(lm(formula, small), cbind(bands["x"], g = "b")))
})
