default_priors <- list(prior_flat(), prior_ridge(), prior_polynomial(), prior_g())

test_that("row order, shifts, units and a common weight change nothing under default priors", {
  for (seed in 1:8) {
    problem <- random_problem(25, if (seed <= 6) 3 else 40, seed)
    prior <- default_priors[[if (seed <= 6) (seed - 1) %% 4 + 1 else 2]]
    refit <- function(x = problem$x, y = problem$y, w = problem$w) {
      confint(bayes_lm_fit(x, y, prior, weights = w))
    }
    base <- refit()
    p <- ncol(problem$x)
    order <- withr::with_seed(seed, sample(25))
    units <- 10^withr::with_seed(seed, runif(p, -6, 6))
    expect_close(refit(problem$x[order, ], problem$y[order], problem$w[order]), base, 1e-7)
    expect_close(refit(y = problem$y + 1000) - c(1000, numeric(p)), base, 1e-7)
    expect_close(refit(y = problem$y * 1e6) / 1e6, base, 1e-7)
    expect_close(refit(problem$x * rep(units, each = 25)) * c(1, units), base, 1e-7)
    expect_close(refit(problem$x + 1e4)[-1, ], base[-1, ], 1e-7)
    expect_close(refit(problem$x[, p:1])[c(1, 1 + p:1), ], base, 1e-7)
    expect_close(refit(w = problem$w * 1e3), base, 1e-7)
  }
})

test_that("prior_only describes the prior, and learns from added data alone", {
  prior <- prior_conjugate(c(1, 2), c(1, 4))
  fit <- bayes_lm(y ~ x, small, prior, hyper_inv_chisq(5, 2), prior_only = TRUE)
  expect_close(confint(fit), c(1, 2) + outer(sqrt(2 / c(1, 4)), qt(c(0.025, 0.975), 5)))
  expect_close(confint(fit, "sigma2"), 10 / qchisq(c(0.975, 0.025), 5))
  expect_close(predict(fit, data.frame(x = 2), "prediction")[3], 5 + sqrt(2 * 3) * qt(0.975, 5))
  expect_equal(
    confint(add_data(fit, small)),
    confint(bayes_lm(y ~ x, small, prior, hyper_inv_chisq(5, 2)))
  )
  expect_refusal(
    bayes_lm(y ~ x, small, prior_ridge(), 1, prior_only = TRUE),
    "flat for \\(Intercept\\)"
  )
  expect_refusal(bayes_lm(y ~ x, small, prior, prior_only = TRUE), "sigma2")

  heavy <- bayes_lm(y ~ 0 + x, small, prior_ridge(hyper_half_cauchy(1)), 1, prior_only = TRUE)
  expect_equal(c(vcov(heavy)), Inf)
  expect_close(
    integrate(
      function(s) 2 * dcauchy(s) * pnorm(confint(heavy)[2] / s),
      0,
      Inf,
      rel.tol = 1e-10
    )$value,
    0.975
  )
})
