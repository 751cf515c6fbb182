test_that("radial bumps follow their formula, and are frozen at the fit", {
  expect_close(basis_rbf(1:5, centres = c(2, 4), width = 2), exp(-outer(1:5, c(2, 4), `-`)^2 / 8))
  for (formula in c(
    y ~ basis_rbf(x, k = 4),
    y ~ basis_rbf(x, z, k = 5),
    y ~ conjugate::basis_kernel(x, log(z), k = 6):o
  )) {
    fit <- bayes_lm(formula, small, prior_ridge(1))
    expect_equal(predict(fit, small[4, ]), fitted(fit)[4])
    expect_equal(is.na(predict(fit, within(small[1:2, ], x[2] <- NA))), c("1" = FALSE, "2" = TRUE))
  }
  expect_refusal(basis_rbf(letters), "numeric")
})

test_that("Nystroem features reproduce the Gaussian process", {
  data <- surface(40)
  kernel <- kernel_cases$matern5[[1]]
  features <- basis_kernel(data$x1, data$x2, kernel = kernel)
  expect_close(tcrossprod(unclass(features)), pairwise(kernel_cases$matern5[[2]], data[1:2]))
  fit <- bayes_lm(y ~ basis_kernel(x1, x2, kernel = kernel), data, prior_ridge(0.1), 0.1)
  process <- bayes_gp(y ~ x1 + x2, data, kernel, 0.1)
  expect_close(predict(fit, surface(5, 2)), predict(process, surface(5, 2)), 1e-7)
  expect_close(log_evidence(fit), log_evidence(process), 1e-7)
})

test_that("the default basis learns a surface from many rows", {
  fit <- bayes_lm(y ~ basis_kernel(x1, x2), surface(20000), prior_ridge())
  expect_lt(sd(residuals(fit, newdata = surface(200, 2, sd = 0))), 0.02)
})

test_that("the default ridge keeps a kernel's features in proportion", {
  data <- surface(60)
  x <- scale(basis_kernel(data$x1, data$x2, k = 20), scale = FALSE)
  fit <- bayes_lm(
    y ~ basis_kernel(x1, x2, k = 20),
    data,
    prior_ridge(0.01, standardize = "balanced")
  )
  # At the mean, the slope of the sum of squares is each coefficient times its penalty.
  penalties <- crossprod(x, residuals(fit)) / coef(fit)[-1]
  expect_close(penalties, rep(penalties[1], 20), 1e-6)
})
