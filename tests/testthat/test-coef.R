test_that("every parameter has one name, the same in every verb", {
  withr::local_seed(1)
  local_null_device()
  data <- transform(small, q = factor(1:2), q2 = z, lambda = x, sigma2 = sin(x))
  fit <- bayes_lm(y ~ q + q2 + lambda + sigma2, data, prior_ridge())
  plain <- bayes_lm(y ~ factor(q) + z + x + sin(x), data, prior_ridge())
  names <- c("(Intercept)", "q2.1", "q2", "lambda", "sigma2", "sigma2.1", "lambda.1")
  shown <- summary(fit)
  expect_equal(colnames(draws(fit, 1)), names)
  expect_equal(c(rownames(shown$coefficients), rownames(shown$scales)), names)
  expect_close(confint(fit, names), confint(plain, colnames(draws(plain, 1))))
  expect_equal(rownames(confint(fit, names)), names)
  expect_named(probability(fit, names, above = 0), names)
  seeded <- function(code) withr::with_seed(2, code)
  expect_close(
    seeded(derived(fit, q2.1, q2, lambda, sigma2, sigma^2, lambda.1, n = 9)$draws),
    seeded(draws(plain, 9)[, -1])
  )
  expect_close(as.matrix(seeded(simulate(fit))), as.matrix(seeded(simulate(plain))))
  expect_equal(plot(fit, "lambda"), plot(plain, "lambda"))
  expect_close(
    coef(bayes_lm(y ~ q + q2, data, prior_ridge(9, c(q2 = 0)))),
    coef(bayes_lm(y ~ q + z, data, prior_ridge(9, c(z = 0))))
  )
  expect_named(
    coef(bayes_lm_fit(cbind(x2 = small$x, small$z, x2 = small$w), small$y))[-1],
    c("x2", "x2.2", "x2.1")
  )
  expect_refusal(
    derived(bayes_lm(y ~ f, transform(small, f = x)), f, newdata = data.frame(f = 1)),
    "also a prediction"
  )
})
