g_precision <- function(problem, g) {
  centred <- scale(problem$x, colSums(problem$w * problem$x) / sum(problem$w), FALSE)
  rbind(0, cbind(0, crossprod(centred, problem$w * centred) / g))
}

test_that("the g prior matches the dense formulas, with g = n", {
  problem <- shapes$tall
  for_each_build({
    expect_dense(
      fit_problem(problem, prior_g("n")),
      dense_posterior(problem, g_precision(problem, 40)),
      problem
    )
    expect_dense(
      fit_problem(problem, prior_g(3), 2),
      dense_posterior(problem, g_precision(problem, 3), noise = 2),
      problem
    )
  })
  expect_close(
    coef(bayes_lm(y ~ 0 + x + z, small, prior_g(4))),
    0.8 * coef(lm(y ~ 0 + x + z, small))
  )
})

test_that("g can be integrated out", {
  problem <- shapes$tall
  oracle <- integrated_posterior(
    function(g) dense_posterior(problem, g_precision(problem, g)),
    inv_chisq_density(1, 40),
    c(-3, 20)
  )
  expect_integrated(fit_problem(problem, prior_g(hyper_inv_chisq(1, 40))), oracle, problem, "g")
})

test_that("collinear columns are aliased, and wide data are refused", {
  fit <- bayes_lm(y ~ x + I(2 * x) + z, small, prior_g())
  reduced <- bayes_lm(y ~ x + z, small, prior_g())
  expect_close(confint(fit)[-3, ], confint(reduced))
  expect_close(log_evidence(fit), log_evidence(reduced))
  expect_close(fitted(fit), fitted(reduced))
  expect_refusal(fit_problem(shapes$wide, prior_g()), "prior_ridge")
})

test_that("nested factors leave every fitted value identified", {
  withr::local_seed(1)
  data <- data.frame(state = gl(3, 20), county = gl(6, 10), y = rnorm(60))
  expect_close(
    fitted(bayes_lm(y ~ state + county, data, prior_g(3))),
    mean(data$y) / 4 + 3 / 4 * ave(data$y, data$county)
  )
})

test_that("the default is Zellner and Siow's prior", {
  expect_equal(
    confint(bayes_lm(mpg ~ wt + hp, mtcars, prior_g())),
    confint(bayes_lm(mpg ~ wt + hp, mtcars, prior_g(hyper_inv_chisq(1, 32))))
  )
  fit <- bayes_average(weight ~ height + I(height^2), women)
  expect_lt(sigma(fit), 0.5)
  expect_gt(min(inclusion(fit)), 0.99)
})
