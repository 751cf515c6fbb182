test_that("a prior that does not fit the model lists the coefficients", {
  fit <- function(prior) bayes_lm(y ~ x + z, small, prior)
  listed <- "\\(Intercept\\), x, z"
  expect_refusal(fit(prior_conjugate(1:2, 1)), listed)
  expect_refusal(fit(prior_conjugate(c(q = 1), 1)), listed)
  expect_refusal(fit(prior_conjugate(0, diag(2))), listed)
  expect_refusal(fit(prior_conjugate(0, matrix(c(1, 2, 0, 2, 1, 0, 0, 0, 1), 3))), listed)
  expect_refusal(fit(prior_conjugate(0, matrix(1:9, 3))), "symmetric")
  expect_refusal(fit(prior_normal(cov = -diag(3))), listed)
  expect_refusal(fit(prior_normal(sd = c(x = 1))), "no value for \\(Intercept\\), z")
  expect_refusal(fit(prior_ridge(1, 1:5)), listed)
})

test_that("names place a prior's values", {
  precision <- matrix(
    c(2, 1, 0, 1, 3, 1, 0, 1, 4),
    3,
    dimnames = rep(list(c("(Intercept)", "x", "z")), 2)
  )
  expect_equal(
    coef(bayes_lm(y ~ x + z, small, prior_conjugate(c(z = 3, x = 2), precision[3:1, 3:1]))),
    coef(bayes_lm(y ~ x + z, small, prior_conjugate(c(0, 2, 3), unname(precision))))
  )
})

test_that("a prior prints as the call that reproduces it", {
  priors <- list(
    prior_ridge(),
    prior_polynomial(),
    prior_g(),
    prior_ridge(2, c(x = 3)),
    prior_conjugate(1:2, diag(2) + 1)
  )
  for (prior in priors) {
    expect_equal(eval(str2lang(format(prior))), prior)
  }
  expect_output(
    print(prior_ridge(hyper_half_cauchy(1), standardize = "balanced")),
    "hyper_half_cauchy(scale = 1), standardize = \"balanced\"",
    fixed = TRUE
  )
})

test_that("wrong arguments are named", {
  expect_refusal(prior_ridge(-1), "lambda")
  expect_refusal(prior_normal(), "exactly one")
  expect_refusal(prior_conjugate(NA, 1), "mean")
  expect_refusal(hyper_inv_chisq(0, 1), "df")
  expect_refusal(bayes_lm(y ~ x, small, "ridge"), "prior")
  expect_refusal(bayes_lm(y ~ x, small, sigma2 = 0), "sigma2")
})
