test_that("the grid is a normalised density that agrees with the evidence", {
  problem <- shapes$tall
  fit <- fit_problem(problem, prior_ridge(hyper_gamma(2, 1)))
  grid <- lambda_posterior(fit)
  expect_named(grid, c("lambda", "density", "weight", "log_evidence"))
  expect_close(sum(grid$weight), 1)
  expect_close(grid$density, exp(grid$log_evidence - log_evidence(fit)) * dgamma(grid$lambda, 2, 1))
  at <- which.max(grid$weight)
  expect_close(
    grid$log_evidence[at],
    dense_posterior(problem, diag(c(0, rep(grid$lambda[at], 4))))$log_evidence
  )
  expect_refusal(lambda_posterior(fit_problem(problem, prior_ridge(1))), "no estimated")
})

test_that("the grid finds narrow, distant and very heavy-tailed priors", {
  quantiles <- function(hyper) confint(bayes_lm(y ~ 1, small, prior_ridge(hyper)), "lambda", 0.8)
  expect_close(quantiles(hyper_gamma(1e8, 1e-20)), qgamma(c(0.1, 0.9), 1e8, 1e-20))
  expect_close(log(quantiles(hyper_gamma(0.01, 1e6))), log(qgamma(c(0.1, 0.9), 0.01, 1e6)))
  expect_close(log(quantiles(hyper_inv_chisq(0.02, 1))), log(0.02 / qchisq(c(0.9, 0.1), 0.02)))
})

test_that("nearly noise-free data put lambda far below the spectrum", {
  problem <- shapes$tall
  problem$y <- drop(problem$design %*% (1:5)) + 1e-5 * sin(1:40)
  given <- function(x) dense_posterior(problem, diag(c(0, x * centred_squares(problem))))
  oracle <- integrated_posterior(given, half_cauchy_density(1, -1 / 2), c(-42, -20))
  fit <- fit_problem(problem, prior_ridge())
  expect_close(log_evidence(fit), oracle$log_evidence)
  expect_close(oracle$mean(function(...) 1, confint(fit, "lambda")[2]), 0.975, 1e-6)
})

test_that("sigma2 has exact quantiles where lambda all but fixes it", {
  problem <- random_problem(150, 600)
  fit <- fit_problem(problem, prior_ridge())
  withr::local_seed(1)
  sample <- draws(fit, 20000)[, "sigma2"]
  for (level in c(0.2, 0.6, 0.95)) {
    expect_within(
      ecdf(sample)(confint(fit, "sigma2", level)),
      (1 + c(-level, level)) / 2,
      sqrt((1 - level^2) / 80000)
    )
  }
})

test_that("the shortest interval of a scale has equal densities at its ends", {
  fit <- bayes_lm(y ~ x, small)
  ends <- confint(fit, "sigma2", type = "hpd")
  density <- inv_chisq_density(10, sigma(fit)^2)
  expect_close(density(ends[1]), density(ends[2]), 1e-5)
  expect_close(integrate(density, ends[1], ends[2])$value, 0.95, 1e-7)
})
