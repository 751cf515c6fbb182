test_that("the water surface is fitted to 23 wavenumbers", {
  data <- reference_data("h2o_energy.csv")
  train <- seq(1, nrow(data), by = 3)
  for_each_build({
    fit <- bayes_gp(E ~ r0 + r1 + r2, data[train, ], kernel_se())
    expect_lte(sqrt(mean(residuals(fit, newdata = data[-train, ])^2)) * 219474.63, 23)
  })
})

test_that("the search ends at the optimum of the dense marginal likelihood", {
  data <- surface(40)
  gaps <- lapply(data[1:2], function(x) outer(x, x, `-`)^2)
  evidence <- function(t) {
    covariance <- exp(t[1] - gaps[[1]] / (2 * exp(2 * t[2])) - gaps[[2]] / (2 * exp(2 * t[3]))) +
      diag(exp(t[4]), 40)
    c(
      dense_process(
        covariance,
        covariance,
        covariance,
        data$y,
        matrix(1, 40),
        matrix(1, 40)
      )$log_evidence
    )
  }
  best <- function(f, start) {
    optim(start, f, method = "BFGS", control = list(fnscale = -1, reltol = 1e-13))
  }
  fit <- bayes_gp(y ~ x1 + x2, data, kernel_se())
  found <- best(evidence, c(0, 0, 0, -4))
  expect_close(log_evidence(fit), found$value, 1e-6)
  expect_close(log(hyperparameters(fit)), found$par, 1e-2)

  fit <- bayes_gp(y ~ x1 + x2, data, kernel_se(hyper_gamma(8, 8), 2), hyper_inv_chisq(5, 0.1))
  found <- best(
    function(t) {
      evidence(c(log(2), t)) +
        sum(dgamma(exp(t[1:2]), 8, 8, log = TRUE)) +
        log(inv_chisq_density(5, 0.1)(exp(t[3]))) +
        sum(t)
    },
    c(0, 0, -3)
  )
  expect_close(log(hyperparameters(fit))[-1], found$par, 1e-2)
  expect_named(
    hyperparameters(bayes_gp(y ~ x1 + x2, data, kernel_se(isotropic = TRUE))),
    c("variance", "lengthscale", "sigma2")
  )
})

test_that("shifts and units change only what they should", {
  data <- withr::with_seed(
    1,
    transform(data.frame(x = runif(40, 0, 10)), y = sin(x) + rnorm(40, sd = 0.1))
  )
  base <- bayes_gp(y ~ x, data)
  moved <- bayes_gp(I(100 * y + 500) ~ I(x / 1000 + 7), data)
  expect_close(hyperparameters(moved) / hyperparameters(base) / c(1e4, 1e-3, 1e4), c(1, 1, 1), 1e-5)
  expect_close(
    (predict(moved, data, "credible") - 500) / 100,
    predict(base, data, "credible"),
    1e-6
  )
})

test_that("wiggly, smooth, exact and periodic data are all found unaided", {
  withr::local_seed(1)
  for (n in c(150, 900)) {
    for (cycles in c(0.5, n / 12)) {
      data <- data.frame(x = runif(n))
      truth <- sin(2 * pi * cycles * data$x)
      expect_lt(
        sd(
          fitted(bayes_gp(y ~ x, transform(data, y = truth + rnorm(n, sd = 0.1)), kernel_se())) -
            truth
        ),
        0.07
      )
    }
  }
  exact <- bayes_gp(y ~ x, data.frame(x = 1:40, y = sin(1:40 / 5)), kernel_se())
  expect_close(predict(exact, data.frame(x = 20.5)), sin(4.1), 1e-7)
  expect_output(print(exact), "sigma2.*lower bound")
  carbon <- bayes_gp(
    co2 ~ time,
    data.frame(co2 = c(co2), time = c(time(co2))),
    kernel_se() + kernel_periodic() * kernel_se()
  )
  expect_close(hyperparameters(carbon)[["periodic.period"]], 1, 0.005)
})

test_that("95% bands cover fresh data", {
  covered <- sapply(1:10, function(seed) {
    fit <- bayes_gp(y ~ x1 + x2, surface(80, seed))
    inside <- function(new, interval) {
      band <- predict(fit, new, interval)
      mean(new$y > band[, "lwr"] & new$y < band[, "upr"])
    }
    c(
      inside(surface(300, 100 + seed), "prediction"),
      inside(surface(300, 100 + seed, sd = 0), "credible")
    )
  })
  expect_true(all(rowMeans(covered) > 0.9 & rowMeans(covered) < 0.99))
})

test_that("the search is identical at any thread count, and can be interrupted", {
  run <- function(threads) {
    withr::with_options(
      list(conjugate.threads = threads),
      fitted(bayes_gp(y ~ x1 + x2, surface(500)))
    )
  }
  expect_identical(run(1), run(3))
  skip_on_cran()
  skip_on_os("windows")
  seconds_to_interrupt(function() {
    conjugate::bayes_gp(y ~ x, data.frame(x = 1:4000, y = sin((1:4000)^2)))
  })
})

test_that("a season on evenly spaced inputs is a curve, not a row of spikes", {
  data <- data.frame(t = 1:144, y = log(c(AirPassengers)))
  fit <- bayes_gp(y ~ t, data, kernel_se() + kernel_periodic())
  expect_lt(abs(hyperparameters(fit)[["periodic.period"]] - 12), 0.1)
  sd <- predict(fit, data.frame(t = c(100, 100.5)), se.fit = TRUE)$se.fit
  expect_lt(sd[2], 3 * sd[1])
})
