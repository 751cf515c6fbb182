cubic <- list(x = outer(small$x / 6, 1:3, `^`), y = small$y, w = rep(1, 12))
cubic$design <- cbind(1, cubic$x)

test_that("degrees are read from poly() and I(x^k), in any order", {
  data <- transform(small, x = x / 6)
  oracle <- dense_posterior(cubic, diag(c(1 / 100, 2 * 1:3)))
  for_each_build({
    expect_close(
      vcov(bayes_lm(y ~ poly(x, 3, raw = TRUE), data, prior_polynomial(2, 100))),
      dense_covariance(oracle)
    )
    expect_close(
      coef(bayes_lm(y ~ I(x^3) + x + I(x^2), data, prior_polynomial(2, 100))),
      oracle$mean[c(1, 4, 2, 3)]
    )
  })
  crossed <- bayes_lm(y ~ g + I(x^2) * z, data, prior_polynomial(2))
  expect_close(
    coef(crossed),
    coef(bayes_lm(y ~ g + I(x^2) * z, data, prior_ridge(2, c(1, 1, 2, 1, 3))))
  )
})

test_that("lambda is integrated out beside a fixed intercept variance", {
  oracle <- integrated_posterior(
    function(x) dense_posterior(cubic, diag(c(1 / 100, x * 1:3))),
    inv_chisq_density(4, 1),
    c(-6, 16)
  )
  fit <- bayes_lm(
    y ~ poly(x, 3, raw = TRUE),
    transform(small, x = x / 6),
    prior_polynomial(hyper_inv_chisq(4, 1), 100)
  )
  expect_close(log_evidence(fit), oracle$log_evidence)
  expect_close(coef(fit), vapply(1:4, function(j) oracle$mean(function(x, ...) x$mean[j]), 0), 1e-7)
})

test_that("wide data match the dense formulas", {
  problem <- shapes$wide
  oracle <- dense_posterior(problem, diag(c(1 / 100, rep(2, 30))))
  for_each_build(expect_dense(fit_problem(problem, prior_polynomial(2, 100)), oracle, problem))
})
