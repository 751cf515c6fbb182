test_that("a known variance gives the closed form", {
  for_each_build(
    for (problem in shapes) {
      p <- ncol(problem$design)
      sd <- seq_len(p) / 2
      cov <- outer(sd, sd) * 0.5^abs(outer(1:p, 1:p, `-`))
      expect_dense(
        fit_problem(problem, prior_normal(1, sd), 3),
        dense_posterior(problem, diag(3 / sd^2), 1, 3),
        problem
      )
      expect_dense(
        fit_problem(problem, prior_normal(1, cov = cov), 3),
        dense_posterior(problem, 3 * solve(cov), 1, 3),
        problem
      )
    }
  )
})

test_that("an unknown variance is integrated out", {
  given <- function(problem) {
    function(v) dense_posterior(problem, diag(v / 4, ncol(problem$design)), 0.5, v)
  }
  jeffreys <- integrated_posterior(given(shapes$tall), function(v) 1 / v, c(-8, 8))
  proper <- integrated_posterior(given(shapes$wide), inv_chisq_density(5, 1), c(-8, 14))
  for_each_build({
    expect_integrated(
      fit_problem(shapes$tall, prior_normal(0.5, 2)),
      jeffreys,
      shapes$tall,
      "sigma2"
    )
    expect_integrated(
      fit_problem(shapes$wide, prior_normal(0.5, 2), hyper_inv_chisq(5, 1)),
      proper,
      shapes$wide,
      "sigma2"
    )
  })
})

test_that("both modes are found when the prior and the data conflict", {
  problem <- random_problem(20, 2)
  problem$y <- problem$y + 24
  given <- function(v) dense_posterior(problem, diag(v / 4, 3), 0, v)
  fit <- in_conflict(fit_problem(problem, prior_normal(0, 2)))
  oracle <- integrated_posterior(given, function(v) 1 / v, c(-6, 12))
  expect_close(log_evidence(fit), oracle$log_evidence)
  expect_close(coef(fit)[1], oracle$mean(function(x, ...) x$mean[1]), 1e-6)
})

test_that("a common sd can be estimated when sigma2 is known", {
  problem <- shapes$tall
  oracle <- integrated_posterior(
    function(s) dense_posterior(problem, diag(2 / s^2, 5), 0, 2),
    half_cauchy_density(1, 1),
    c(-8, 10)
  )
  expect_integrated(
    fit_problem(problem, prior_normal(sd = hyper_half_cauchy(1)), 2),
    oracle,
    problem,
    "sd"
  )
})

test_that("a singular covariance ties coefficients together", {
  fit <- in_conflict(bayes_lm(
    y ~ 0 + x + z,
    small,
    prior_normal(cov = matrix(4, 2, 2)),
    sigma2 = 1
  ))
  both <- small$x + small$z
  expect_close(coef(fit), rep(sum(both * small$y) / (sum(both^2) + 1 / 4), 2))
})

test_that("columns that differ in scale by 14 orders keep their accuracy", {
  problem <- random_problem(30, 3)
  scales <- c(1e11, 1, 1e-3)
  # The same model on well-scaled columns, with the scales moved into the prior.
  oracle <- integrated_posterior(
    function(v) dense_posterior(problem, diag(v / (10 * c(1, scales))^2), 0, v),
    function(v) 1 / v,
    c(-6, 8)
  )
  fit <- in_conflict(bayes_lm_fit(
    problem$x * rep(scales, each = 30),
    problem$y,
    prior_normal(sd = 10),
    weights = problem$w
  ))
  for (j in 1:4) {
    mean <- oracle$mean(function(x, ...) x$mean[j])
    expect_close(coef(fit)[j] * c(1, scales)[j] / mean, 1, 1e-6)
    variance <- oracle$mean(function(x, ...) dense_covariance(x)[j, j] + (x$mean[j] - mean)^2)
    expect_close(vcov(fit)[j, j] * c(1, scales)[j]^2 / variance, 1, 1e-6)
  }
})

test_that("wide data replace the improper default for sigma2", {
  problem <- shapes$wide
  expect_message(fit <- bayes_lm_fit(problem$x, problem$y, prior_normal(sd = 1)), "hyper_inv_chisq")
  stated <- bayes_lm_fit(
    problem$x,
    problem$y,
    prior_normal(sd = 1),
    hyper_inv_chisq(1, var(problem$y) / 100)
  )
  expect_close(confint(fit), confint(stated))
  expect_output(print(fit), "fit y exactly")
})
