test_that("the ridge path is the dense estimate at each lambda", {
  for (problem in shapes) {
    path <- shrinkage_path(problem$x, problem$y, weights = problem$w)
    expect_length(path$lambda, 100)
    for (k in c(1, 50, 100)) {
      oracle <- dense_posterior(problem, diag(c(0, path$lambda[k] * centred_squares(problem))))
      expect_close(coef(path)[k, ], oracle$mean)
      expect_close(
        path$df[k],
        sum(oracle$unscaled * crossprod(problem$design, problem$w * problem$design)),
        1e-6
      )
    }
    expect_lt(path$df[1], 1.02)
    expect_gt(path$df[100], 0.99 * min(dim(problem$design)))
  }
})

test_that("a formula, a matrix and a fit give one path", {
  prior <- prior_ridge(1, c(z = 2))
  path <- shrinkage_path(y ~ x + z, small, prior)
  expect_equal(shrinkage_path(as.matrix(small[c("x", "z")]), small$y, prior), path)
  expect_equal(shrinkage_path(bayes_lm(y ~ x + z, small, prior)), path)
  expect_equal(
    coef(shrinkage_path(y ~ x + z, data = small, prior = prior, lambda = 1))[1, ],
    coef(bayes_lm(y ~ x + z, small, prior))
  )
  expect_close(
    shrinkage_path(y ~ x, small, weights = w, lambda = 1e-9)$coefficients,
    coef(lm(y ~ x, small, weights = w))
  )
  expect_output(print(path), "100 values")
  expect_refusal(shrinkage_path(y ~ x, small, prior_g()), "lambda")
})
