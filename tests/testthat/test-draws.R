test_that("draw i is one joint draw wherever it is used", {
  withr::local_seed(1)
  new <- small[c(2, 9), ]
  fits <- list(
    bayes_lm(y ~ x + g, small, prior_ridge()),
    bayes_lm(y ~ x + g, small, prior_lasso()),
    bayes_average(y ~ x + g, small)
  )
  for (fit in fits) {
    parameters <- withr::with_seed(2, draws(fit, 50))
    f <- parameters[, 1:4] %*% t(model.matrix(fit, new))
    expect_close(withr::with_seed(2, draws(fit, 50, new)), f)
    expect_close(
      withr::with_seed(2, derived(fit, x, f, newdata = new, n = 50)$draws),
      c(parameters[, "x"], f)
    )
  }
})

test_that("many draws are taken from many more", {
  withr::local_seed(1)
  fit <- bayes_lm(y ~ x, small, prior_lasso(), control = mcmc_control(60000))
  expect_equal(draws(fit, 50000L), as.matrix(fit)[ceiling(1:50000 * 60000 / 50000), ])
  expect_equal(dim(some_draws(as.matrix(fit), 50000L)), c(50000, 4))
})

test_that("a seed gives the same draws on every build, to rounding", {
  wide <- random_problem(30, 80)
  tall <- random_problem(300, 60)
  second_differences <- crossprod(diff(diag(60), differences = 2))
  fitters <- list(
    function() fit_problem(wide, prior_ridge()),
    function() fit_problem(tall, prior_ridge()),
    function() fit_problem(tall, prior_g()),
    function() fit_problem(tall, prior_ridge(1, second_differences)),
    function() fit_problem(tall, prior_normal(cov = diag(61) + 1)),
    function() bayes_lm(y ~ g * factor(k), stream_data),
    function() bayes_lm(y ~ g * factor(k), stream_data, prior_ridge()),
    function() bayes_average(y ~ x + g, stream_data),
    function() bayes_gp(y ~ x, small, kernel_matern(3, 9), 1, ~x)
  )
  for (fitter in fitters) {
    expected <- withr::with_seed(1, draws(fitter(), 20))
    for_each_build(expect_equal(
      withr::with_seed(1, draws(fitter(), 20)),
      expected,
      tolerance = 1e-6
    ))
  }
})
