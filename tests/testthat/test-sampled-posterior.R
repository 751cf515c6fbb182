test_that("every verb summarises the stored draws", {
  withr::local_seed(1)
  local_null_device()
  fit <- bayes_lm(
    y ~ x + z + offset(o),
    small,
    prior_lasso(),
    weights = w,
    control = mcmc_control(8000)
  )
  sample <- draws(fit, 8000)
  beta <- sample[, 1:3]
  expect_equal(colnames(sample), c("(Intercept)", "x", "z", "sigma2", "lambda"))
  expect_equal(coef(fit), colMeans(beta))
  expect_equal(vcov(fit), cov(beta))
  expect_close(confint(fit, colnames(sample)), t(apply(sample, 2, quantile, c(0.025, 0.975))))
  expect_close(sigma(fit), median(sqrt(sample[, "sigma2"])), 1e-6)
  expect_close(probability(fit, "z", above = 0), mean(beta[, "z"] > 0))
  for (name in c("x", "lambda")) {
    shortest <- confint(fit, name, type = "hpd")
    expect_close(diff(ecdf(sample[, name])(shortest)), 0.95)
    expect_lte(diff(c(shortest)), diff(c(confint(fit, name))))
  }

  new <- data.frame(x = 3, z = 2, o = 100, w = 4)
  f <- drop(beta %*% c(1, 3, 2)) + 100
  expect_close(predict(fit, new, "credible"), c(mean(f), quantile(f, c(0.025, 0.975))))
  expect_close(predict(fit, new, se.fit = TRUE)$se.fit, sd(f))
  expect_close(
    mean(pnorm(predict(fit, new, "prediction")[3], f, sqrt(sample[, "sigma2"] / 4))),
    0.975
  )
  expect_equal(dim(simulate(fit, 9000)), c(12, 9000))
  expect_close(sum(lambda_posterior(fit)$weight), 1)
  expect_refusal(log_evidence(fit), "sampled")
  expect_output(print(summary(fit)), "8,000 from 4 chains, converged.*ess_bulk")

  expect_equal(draws(fit), sample[c(FALSE, TRUE), ])
  expect_message(expect_equal(draws(fit, 9000), sample), "8000 draws")
  expect_equal(plot(fit, "trace", "x")$x, sample[, "x"])
  for (type in c(plots_of_any_fit, "trace")) {
    expect_gt(length(plot(fit, type)), 0)
  }
})

test_that("added data give the posterior of all the rows", {
  withr::local_seed(1)
  added <- add_data(bayes_lm(y ~ x + g, small[1:6, ], prior_horseshoe()), small[7:12, ])
  whole <- bayes_lm(y ~ x + g, small, prior_horseshoe())
  expect_within(coef(added), coef(whole), sqrt(diag(vcov(whole)) / 400))
})

test_that("the priors plot their densities", {
  local_null_device()
  shown <- plot(prior_lasso(2), sigma2 = 3)
  expect_close(shown$density, dexp(abs(shown$x), 2 / 3) / 2)
  shown <- plot(prior_horseshoe(1))[300, ]
  expect_close(
    shown$density,
    integrate(function(s) dnorm(shown$x, sd = s) * 2 * dcauchy(s), 0, Inf, rel.tol = 1e-9)$value,
    1e-6
  )
  expect_true(all(is.finite(c(plot(prior_lasso())$density, plot(prior_horseshoe())$density))))
})
