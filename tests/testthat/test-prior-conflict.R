test_that("a prior that the data reject is kept, with a warning", {
  expect_warning(
    fit <- bayes_lm(mpg ~ wt, mtcars, prior_normal(0, 1)),
    "prior_terms",
    class = "conjugate_prior_conflict"
  )
  expect_gt(coef(fit)[["wt"]], 0)
  expect_warning(bayes_lm(mpg ~ wt, mtcars, prior_terms(wt = prior_normal(5, 0.1)), 9), "`wt`")
  expect_silent(bayes_lm(mpg ~ wt, mtcars, prior_terms(wt = prior_normal(0, 3))))
  expect_silent(bayes_lm(mpg ~ wt, mtcars, prior_normal(0, 30)))
})

test_that("data from the prior raise no alarm", {
  withr::local_seed(1)
  expect_silent(
    for (i in 1:300) {
      x <- matrix(rnorm(3 * sample(5:40, 1)), ncol = 3)
      y <- drop(cbind(1, x) %*% rnorm(4)) + rnorm(nrow(x), sd = 10^runif(1, -2, 2))
      bayes_lm_fit(x, y, prior_normal(0, 1))
    }
  )
})
