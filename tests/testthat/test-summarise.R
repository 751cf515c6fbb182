test_that("large inputs match a QR fit on every path and build", {
  long <- random_problem(40000, 11)
  awkward <- long
  awkward$x[, 2] <- awkward$x[, 1] + 1e-6 * awkward$x[, 2]
  for (problem in list(long, awkward, random_problem(2500, 130))) {
    reference <- lm(problem$y ~ problem$x, weights = problem$w, tol = 1e-12)
    for_each_build(expect_close(confint(fit_problem(problem)), confint(reference), 1e-7))
  }
  padded <- bayes_lm_fit(cbind(long$x, 0.1, long$x[, 1] - long$x[, 2]) + 1e6, long$y)
  expect_close(coef(padded)[-1], c(coef(lm(long$y ~ long$x))[-1], NA, NA), 1e-7)
  expect_close(coef(bayes_lm_fit(cbind(0.1, long$x), long$y))[-2], coef(lm(long$y ~ long$x)))
})

test_that("large wide inputs match the dense formulas on every build", {
  problem <- random_problem(70, 1100)
  x <- sqrt(problem$w) * problem$design
  inverse <- solve(tcrossprod(x) + diag(50, 70))
  for_each_build({
    fit <- fit_problem(problem, prior_conjugate(0, 50), 1)
    expect_close(coef(fit), crossprod(x, inverse %*% (sqrt(problem$w) * problem$y)))
    expect_close(coef(summary(fit))[, "sd"]^2, (1 - colSums(x * (inverse %*% x))) / 50)
  })
})
