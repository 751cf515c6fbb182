test_that("probabilities are exact far into the tails", {
  fit <- bayes_lm(y ~ x + z, small)
  reference <- lm(y ~ x + z, small)
  table <- coef(summary(reference))
  tail <- function(at) pt((at - table[2, 1]) / table[2, 2], 9, lower.tail = FALSE)
  expect_close(probability(fit, below = 0) / pt(-table[, 3], 9), c(1, 1, 1))
  expect_close(probability(fit, "x", 50, 60) / (tail(50) - tail(60)), 1)
  expect_close(probability(fit, "sigma2", above = 1), pchisq(deviance(reference), 9))
  a <- c(0, 1, -2)
  expect_close(
    probability(fit, c(x = 1, z = -2), above = 2),
    pt((sum(a * table[, 1]) - 2) / sqrt(a %*% vcov(reference) %*% a), 9)
  )
})

test_that("lambda's probabilities invert its quantiles", {
  fit <- bayes_lm(y ~ x + z, small, prior_ridge())
  ends <- confint(fit, "lambda", 0.8)
  expect_close(probability(fit, "lambda", ends[1], ends[2]), 0.8)
  expect_close(probability(fit, "lambda", above = -1), 1)
  expect_refusal(probability(fit, "x"), "above")
  expect_refusal(probability(fit, "q", 0), "not a parameter")
})
