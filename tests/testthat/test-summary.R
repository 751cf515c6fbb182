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

test_that("factors are summarised without dummy columns, as lm() would fit them", {
  withr::local_seed(1)
  n <- 9000
  data <- data.frame(
    x = rnorm(n, 3),
    z = runif(n),
    g = factor(sample(40, n, TRUE)),
    h = factor(sample(12, n, TRUE)),
    w = rexp(n)
  )
  data <- transform(
    data,
    y = x + as.integer(g) / 9 + rnorm(n),
    nest = factor(as.integer(g) %/% 4),
    far = z + 1e5
  )
  data$x[5] <- data$g[9] <- NA
  formulas <- c(
    y ~ z + g + h * x,
    y ~ 0 + g + h:cbind(x, z),
    y ~ C(g, sum) + x,
    y ~ g + nest + x,
    y ~ h:nest + z,
    y ~ h * far
  )
  for (formula in formulas) {
    reference <- lm(formula, data, weights = w, tol = 1e-10)
    for_each_build({
      fit <- bayes_lm(formula, data, weights = w)
      expect_equal(confint(fit), confint(reference), tolerance = 1e-6)
      expect_equal(fitted(fit), fitted(reference))
    })
  }
  fit <- bayes_lm(y ~ g * x, data)
  new <- data.frame(g = c("1", NA, "2"), x = c(NA, 1, 1))
  expect_equal(predict(fit, new), predict(lm(y ~ g * x, data), new))
  expect_equal(unname(draws(fit, 2, new)[, 1:2]), matrix(NA_real_, 2, 2))
})
