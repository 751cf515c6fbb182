test_that("the five-point example gives the reference values", {
  data <- data.frame(x = c(-1, -0.6, -0.2, 0.4, 0.8), y = c(0.768, -0.044, -0.94, 0.719, -0.664))
  predicted <- predict(
    bayes_gp(y ~ x, data, kernel_se(0.3, 1), 0.01, ~0),
    data.frame(x = 0),
    se.fit = TRUE
  )
  expect_close(round(c(predicted$fit, predicted$se.fit), 7), c(-0.4014248, 0.4685843))
})

test_that("the H2 curve is fitted to its published error, with no jitter", {
  data <- reference_data("h2_energy.csv")
  for_each_build({
    fit <- expect_silent(bayes_gp(
      energy_hartree ~ I(0.8 / r_angstrom),
      data,
      kernel_se(0.14844495825918, 1),
      1.89e-12,
      ~0
    ))
    expect_close(signif(sqrt(mean(residuals(fit)^2)), 2) * 1e7, 4.9)
    expect_true(all(predict(fit, se.fit = TRUE)$se.fit >= 0))
  })
  withr::local_seed(1)
  expect_close(round(quantile(extremum(fit, "r_angstrom", "min"), 0.5), 4), 0.7415)
})

test_that("every verb matches the dense formulas", {
  data <- transform(surface(210), w = exp(x1), o = x2^2)
  new <- transform(surface(7, 2), w = 2, o = 1)
  k <- kernel_cases$matern5[[2]]
  matrices <- list(
    pairwise(k, data[1:2]) + diag(0.1 / data$w),
    pairwise(k, data[1:2], new[1:2]),
    pairwise(k, new[1:2])
  )
  for_each_build(
    for (trend in c(~0, ~1, ~ x1 + I(x2^2))) {
      oracle <- do.call(
        dense_process,
        c(matrices, list(data$y - data$o, model.matrix(trend, data), model.matrix(trend, new)))
      )
      fit <- bayes_gp(
        y ~ x1 + x2 + offset(o),
        data,
        kernel_cases$matern5[[1]],
        0.1,
        trend,
        weights = w
      )
      band <- function(noise) {
        oracle$mean + 1 + outer(sqrt(diag(oracle$covariance) + noise), qnorm(c(0.5, 0.025, 0.975)))
      }
      expect_close(predict(fit, new, "credible"), band(0))
      expect_close(predict(fit, new, "prediction"), band(0.05))
      expect_close(coef(fit), oracle$beta)
      expect_close(vcov(fit), oracle$trend)
      if (length(coef(fit)) < 2) {
        expect_close(log_evidence(fit), oracle$log_evidence)
      } else {
        expect_refusal(log_evidence(fit), "flat")
      }
      white <- (withr::with_seed(1, draws(fit, 4000, new)) - rep(oracle$mean + 1, each = 4000)) %*%
        solve(chol(oracle$covariance))
      expect_within(crossprod(white) / 4000, diag(7), sqrt((1 + diag(7)) / 4000))
    }
  )
  known <- bayes_gp(y ~ x1 + x2 + offset(o), data, kernel_cases$matern5[[1]], 0.1 / w, trend)
  expect_close(predict(known, new, "prediction"), band(0.05))
})

test_that("kernel_features() equals bayes_lm() on the same basis", {
  cov <- diag(6) + 0.5
  weights <- bayes_lm(y ~ poly(x, 3) + g, small, prior_normal(cov = cov), 2)
  kernel <- bayes_gp(y ~ x, small, kernel_features(~ poly(x, 3) + g, cov), 2, ~0)
  new <- data.frame(x = c(-1, 5.5), g = c("c", "a"))
  expect_equal(predict(kernel, new, "prediction"), predict(weights, new, "prediction"))
  expect_close(log_evidence(kernel), log_evidence(weights))
})

test_that("added data equal one fit at the same hyperparameters", {
  data <- surface(130)
  for (kernel in list(kernel_cases$se[[1]], kernel_cases$plain[[1]])) {
    whole <- bayes_gp(y ~ x1 + x2, data, kernel, 0.1)
    added <- Reduce(
      add_data,
      list(data[2:5, ], data[6, ], data[7:130, ]),
      bayes_gp(y ~ x1 + x2, data[1, ], kernel, 0.1)
    )
    expect_equal(predict(added, interval = "credible"), predict(whole, interval = "credible"))
    expect_close(log_evidence(added), log_evidence(whole))
  }
  first <- bayes_gp(y ~ x1 + x2, data[1:20, ], gradients = list(x1 = d1))
  added <- add_data(first, data[21:30, ])
  expect_identical(hyperparameters(added), hyperparameters(first))
  expect_output(print(added), "30 rows, and 30 gradients")
  expect_refusal(add_data(first, data[1:3]), "gradients")
})

test_that("gradients pass through transformed inputs and offsets", {
  bond <- data.frame(r = seq(1, 3, length.out = 7))
  bond <- transform(bond, u = 1 / r, y = sin(3 / r) + r^2, slope = -3 * cos(3 / r) / r^2 + 2 * r)
  fit <- bayes_gp(
    y ~ I(1 / r) + offset(r^2),
    bond,
    kernel_se(0.3, 1),
    1e-6,
    gradients = list(r = slope),
    gradient_sigma2 = 1e-8
  )
  expect_close(
    predict(fit, data.frame(r = 1.9), gradient = "r"),
    -3 * cos(3 / 1.9) / 1.9^2 + 3.8,
    1e-4
  )
  expect_close(
    predict(fit, data.frame(r = 1.9), gradient = "r"),
    diff(predict(fit, data.frame(r = 1.9 + c(-1e-4, 1e-4)))) / 2e-4,
    1e-6
  )
  expect_refusal(
    bayes_gp(y ~ r, bond, kernel_matern(nu = 0.5), gradients = list(r = slope)),
    "differentiable"
  )
  expect_refusal(bayes_gp(y ~ r, bond, gradients = list(u = slope)), "gradients")
})

test_that("repeated inputs merge with noise, and are checked without it", {
  data <- data.frame(x = c(1, 2, 2, 4), y = c(1, 2, 3, 0))
  merged <- bayes_gp(
    y ~ x,
    data.frame(x = c(1, 2, 4), y = c(1, 2.5, 0)),
    kernel_se(1, 1),
    c(0.2, 0.1, 0.2)
  )
  new <- data.frame(x = 0:5)
  expect_equal(
    predict(bayes_gp(y ~ x, data, kernel_se(1, 1), 0.2), new, "credible"),
    predict(merged, new, "credible")
  )
  expect_refusal(bayes_gp(y ~ x, data, kernel_se(1, 1), 0), "Rows 2 and 3")
  expect_refusal(
    add_data(bayes_gp(y ~ x, data[-3, ], kernel_se(1, 1), 0), data[3, ]),
    "Rows 2 and 3"
  )
  expect_message(
    fit <- bayes_gp(y ~ x, transform(data, y = x), kernel_se(1, 1), 0),
    class = "conjugate_jitter"
  )
  expect_output(print(fit), "Jitter")
  expect_close(fitted(fit), data$x)
  expect_true(all(predict(fit, se.fit = TRUE)$se.fit >= 0))
})

test_that("a single point, a constant response and the prior all have answers", {
  one <- bayes_gp(y ~ x, data.frame(x = 0, y = 2), kernel_se(1, 1), 0, ~0)
  expect_close(
    unlist(predict(one, data.frame(x = 1), se.fit = TRUE)[1:2]),
    c(2 * exp(-0.5), sqrt(1 - exp(-1)))
  )
  for (data in list(small[1, ], transform(small, y = 2.1))) {
    expect_message(fit <- bayes_gp(y ~ x, data), "default values")
    expect_close(predict(fit, data.frame(x = 1:2)), c(2.1, 2.1))
  }
  prior <- bayes_gp(y ~ x, small, kernel_se(1, 4), 1, ~0, prior_only = TRUE)
  expect_close(predict(prior, small[1, ], "prediction"), qnorm(c(0.5, 0.025, 0.975), sd = sqrt(5)))
  expect_equal(
    fitted(add_data(prior, small)),
    fitted(bayes_gp(y ~ x, small, kernel_se(1, 4), 1, ~0))
  )
})

test_that("rows stay aligned, and mistakes and limits are named", {
  data <- within(small, x[2] <- NA)
  fit <- bayes_gp(y ~ x + g, data, na.action = na.exclude)
  expect_equal(which(is.na(residuals(fit))), c("2" = 2))
  expect_equal(is.na(simulate(fit, newdata = data[1:3, ])$sim_1), c(FALSE, TRUE, FALSE))
  expect_equal(predict(fit, data[5, ]), fitted(fit)[5])
  expect_equal(
    predict(unserialize(serialize(fit, NULL)), small, "prediction"),
    predict(fit, small, "prediction")
  )
  expect_refusal(predict(fit, data.frame(x = 1, g = "q")), "never saw")
  expect_refusal(predict(fit, data.frame(x = Inf, g = "a")), "Inf in row 1")
  expect_refusal(bayes_gp(y ~ x, within(small, x[3] <- Inf)), "x. is Inf in row 3")
  expect_refusal(bayes_gp(y ~ x, data.frame(x = 1:1e6, y = 0)), "GB.*basis_kernel")
  expect_refusal(bayes_gp(y ~ x, small, trend = ~ x + I(2 * x)), "I\\(2 \\* x\\)")
  expect_error(bayes_gp(y ~ x, small, kernal = 1), "kernal")
})

test_that("plots return what predict() gives", {
  local_null_device()
  fit <- bayes_gp(y ~ x1 + x2, surface(30))
  map <- plot(fit)
  expect_close(map$sd[100], predict(fit, map[100, ], se.fit = TRUE)$se.fit)
  for (type in c("fit", "curves", "residuals", "predictive")) {
    expect_gt(length(plot(fit, type)), 0)
  }
  expect_close(
    derived(fit, gap = f[2] - f[1], newdata = map[c(5, 5), ], n = 5)$draws,
    numeric(5),
    1e-6
  )
})

test_that("the formula's intercept, default scales and other data behave as users expect", {
  expect_close(predict(bayes_gp(y ~ 0 + x, small, kernel_se(1, 1), 1), data.frame(x = 100)), 0)
  band <- function(unit) {
    predict(
      suppressMessages(bayes_gp(y ~ x, transform(small, y = unit * x), trend = ~x)),
      small,
      "prediction"
    )
  }
  expect_close(band(1e-6) * 1e6, band(1))
  expect_refusal(bayes_gp(y ~ x, in_chunks(small, 1:2)), "in memory")
  fit <- bayes_gp(y ~ x, small, trend = ~z)
  expect_close(probability(fit, "z", above = 0), pnorm(coef(fit)[2] / sqrt(vcov(fit)[2, 2])))
})
