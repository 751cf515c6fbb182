test_that("expressions are evaluated draw by draw, on joint draws", {
  withr::local_seed(1)
  fit <- bayes_lm(y ~ x + I(z^2), small, prior_ridge())
  new <- data.frame(x = c(1, 3), z = 2)
  out <- as.matrix(derived(
    fit,
    line = Intercept + 3 * x + 4 * `I(z^2)`,
    gap = f[2] - line,
    top = max(x, 2.5),
    both = beta[2:3],
    newdata = new
  ))
  expect_equal(colnames(out), c("line", "gap", "top", "both[x]", "both[I(z^2)]"))
  expect_lt(max(abs(out[, "gap"])), 1e-12)
  expect_equal(out[, "top"], pmax(out[, "both[x]"], 2.5))
})

test_that("an expected loss agrees with the predictive distribution", {
  withr::local_seed(1)
  fit <- bayes_lm(y ~ x, small, sigma2 = 1)
  new <- data.frame(x = 20)
  exact <- predict(fit, new, se.fit = TRUE)
  actions <- c(48, 50)
  loss <- summary(derived(fit, loss = (y - actions)^2, newdata = new))
  expect_within(
    loss[, "mean"],
    (exact$fit - actions)^2 + exact$se.fit^2 + 1,
    loss[, "sd"] / sqrt(4000)
  )
})

test_that("results have quantiles, probabilities and plots", {
  withr::local_seed(1)
  local_null_device()
  fit <- bayes_lm(y ~ x, small)
  slope <- derived(fit, slope = x)
  expect_equal(quantile(slope, 0.3), quantile(slope$draws, 0.3))
  expect_within(probability(slope, above = confint(fit)[2, 1]), 0.975, sqrt(0.025 / 4000))
  expect_close(plot(slope)$slope$interval, quantile(slope)[-2])
  expect_output(print(slope), "4,000 posterior draws")
  expect_refusal(derived(fit, wrong = nowhere), "wrong")
})
