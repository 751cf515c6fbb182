test_that("a narrow posterior, which takes few nodes, still matches integrate()", {
  problem <- random_problem(300, 60)
  given <- function(x) dense_posterior(problem, diag(c(0, x * centred_squares(problem))))
  fit <- fit_problem(problem, prior_ridge())
  expect_lte(length(fit$posterior$nodes$weight), 32)
  expect_integrated(
    fit,
    integrated_posterior(given, half_cauchy_density(1, -1 / 2), c(-8, 0)),
    problem
  )
})

test_that("a lambda that is poorly determined but hardly matters takes few nodes", {
  problem <- random_problem(3000, 3)
  given <- function(x) dense_posterior(problem, diag(c(0, x * centred_squares(problem))))
  fit <- fit_problem(problem, prior_ridge())
  expect_lte(length(fit$posterior$nodes$weight), 6)
  expect_integrated(
    fit,
    integrated_posterior(given, half_cauchy_density(1, -1 / 2), c(-24, -2)),
    problem
  )
})

test_that("the nodes of a fit give the answers of its whole grid, on any data", {
  withr::local_seed(1)
  priors <- list(
    prior_ridge(),
    prior_normal(sd = 2),
    prior_g(hyper_inv_chisq(1, 30)),
    prior_ridge(hyper_gamma(2, 0.1))
  )
  few <- 0
  for (i in 1:60) {
    n <- sample(c(15, 60, 400, 5000), 1)
    p <- sample(c(1, 3, 12), 1)
    x <- matrix(rnorm(n * p), n) + rexp(1, 0.3) * rnorm(n)
    y <- drop(x %*% (rnorm(p) * rexp(p)^2)) * 10^runif(1, -2, 1) + rnorm(n)
    fit <- whole <- bayes_lm_fit(x, y, priors[[1 + i %% 4]])
    whole$posterior$nodes <- grid_nodes(fit)
    few <- few + !fit$posterior$nodes$reaches_tails
    new <- 10 * matrix(rnorm(3 * p), 3)
    expect_close(confint(fit, level = 0.999), confint(whole, level = 0.999))
    expect_close(vcov(fit), vcov(whole))
    expect_close(predict(fit, new, "credible"), predict(whole, new, "credible"))
    tails <- lapply(list(fit, whole), probability, below = 0)
    expect_lt(max(abs(tails[[1]] - tails[[2]]) / (1e-3 * tails[[2]] + 1e-14)), 1)
  }
  expect_gt(few, 20)
})
