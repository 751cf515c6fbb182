test_that("a fixed lambda matches the dense formulas", {
  for_each_build(
    for (problem in shapes) {
      p <- ncol(problem$x)
      check <- function(prior, precision, ...) {
        expect_dense(fit_problem(problem, prior), dense_posterior(problem, precision), problem, ...)
      }
      check(prior_ridge(3), diag(c(0, rep(3, p))))
      check(prior_ridge(3, c("(Intercept)" = 1)), diag(3, p + 1))
      check(prior_ridge(3, seq_len(p)), diag(3 * 0:p))
      check(prior_ridge(3, c(x2 = 0)), diag(c(0, 3, 0, rep(3, p - 2))), evidence = FALSE)
      check(prior_ridge(3, standardize = TRUE), diag(c(0, 3 * centred_squares(problem))))
    }
  )
})

test_that("a penalty matrix may have a null space, which has no evidence", {
  for (problem in shapes) {
    penalty <- crossprod(diff(diag(ncol(problem$x)), differences = 2))
    fit <- fit_problem(problem, prior_ridge(2, penalty))
    expect_dense(
      fit,
      dense_posterior(problem, 2 * rbind(0, cbind(0, penalty)), flat = 3),
      problem,
      FALSE
    )
    expect_refusal(log_evidence(fit), "null space")
  }
})

test_that("an estimated lambda matches integrate() under every hyperprior", {
  for (problem in shapes) {
    p <- ncol(problem$x)
    given <- function(penalty, ...) {
      function(lambda) dense_posterior(problem, diag(c(0, lambda * penalty)), ...)
    }
    default <- integrated_posterior(
      given(centred_squares(problem), noise = c(3, 1)),
      half_cauchy_density(1, -1 / 2),
      c(-16, 45)
    )
    lecture <- integrated_posterior(given(rep(1, p)), inv_chisq_density(4, 2), c(-5, 16))
    gamma <- integrated_posterior(
      given(rep(1, p), noise = 2),
      function(x) dgamma(x^2, 2, 0.1) * 2 * x,
      c(-8, 4)
    )
    for_each_build({
      expect_integrated(
        fit_problem(problem, prior_ridge(), hyper_inv_chisq(3, 1)),
        default,
        problem
      )
      expect_integrated(fit_problem(problem, prior_ridge(hyper_inv_chisq(4, 2))), lecture, problem)
      expect_integrated(
        fit_problem(problem, prior_ridge(hyper_gamma(2, 0.1, 2)), 2),
        gamma,
        problem
      )
    })
    ends <- confint(fit_problem(problem, prior_ridge(hyper_inv_chisq(4, 2))), "sigma2")
    below <- function(q) {
      lecture$mean(function(x, ...) pchisq(x$df * x$variance / q, x$df, lower.tail = FALSE))
    }
    expect_close(vapply(ends, below, 0), c(0.025, 0.975), 1e-6)
  }
})

test_that("collinear and constant columns have a finite posterior", {
  problem <- shapes$tall
  problem$x <- cbind(problem$x, copy = 2 * problem$x[, 1], constant = 7)
  problem$design <- cbind(1, problem$x)
  expect_dense(
    fit_problem(problem, prior_ridge(2)),
    dense_posterior(problem, diag(c(0, rep(2, 6)))),
    problem
  )
  penalty <- c(0, centred_squares(problem)[1:5], 1)
  oracle <- integrated_posterior(
    function(x) dense_posterior(problem, diag(x * penalty)),
    half_cauchy_density(1, -1 / 2),
    c(-16, 45)
  )
  expect_integrated(fit_problem(problem, prior_ridge()), oracle, problem)
})

test_that("a repeated row in wide data gets a proper posterior", {
  problem <- lapply(shapes$wide, function(x) {
    if (is.null(dim(x))) x[c(1:10, 1)] else x[c(1:10, 1), ]
  })
  problem$w <- rep(1, 11)
  expect_message(fit <- fit_problem(problem, prior_ridge()), class = "conjugate_noise_prior")
  given <- function(x) {
    dense_posterior(
      problem,
      diag(c(0, x * centred_squares(problem))),
      noise = c(1, var(problem$y) / 100)
    )
  }
  expect_integrated(
    fit,
    integrated_posterior(given, half_cauchy_density(1, -1 / 2), c(-16, 45)),
    problem
  )
  expect_silent(fit_problem(shapes$wide, prior_ridge()))
  expect_silent(fit_problem(problem, prior_ridge(hyper_inv_chisq(4, 1))))
})

test_that("exact fits and constant responses are mended or explained", {
  expect_message(fit <- bayes_lm(y ~ x + z, transform(small, y = x / 3), prior_ridge()), "exactly")
  expect_close(coef(fit)[2], 1 / 3, 1e-2)
  expect_refusal(bayes_lm(y ~ x, transform(small, y = 5), prior_ridge()), "constant")
  expect_refusal(
    bayes_lm(y ~ x, transform(small, y = 5), sigma2 = hyper_half_cauchy(1)),
    "no proper posterior"
  )
  expect_close(coef(bayes_lm(y ~ x, transform(small, y = 5), prior_ridge(), sigma2 = 1)), c(5, 0))
})

test_that("a model with nothing to shrink leaves lambda at its prior", {
  fit <- bayes_lm(y ~ 1, small, prior_ridge())
  expect_close(confint(fit), confint(lm(y ~ 1, small)))
  expect_close(confint(fit, "lambda"), qcauchy(0.5 + c(0.975, 0.025) / 2)^-2)
})

test_that("a fixed lambda on many wide rows gives the dense formulas, however small it is", {
  problem <- random_problem(60, 75)
  expect_dense(
    fit_problem(problem, prior_ridge(3)),
    dense_posterior(problem, diag(c(0, rep(3, 75)))),
    problem
  )
  parts <- svd(sqrt(problem$w) * problem$design)
  expect_close(
    coef(fit_problem(problem, prior_conjugate(0, 1e-7))),
    parts$v %*% (parts$d / (parts$d^2 + 1e-7) * crossprod(parts$u, sqrt(problem$w) * problem$y))
  )
  expect_dense(
    fit_problem(problem, prior_normal(sd = 2), 3),
    dense_posterior(problem, diag(3 / 4, 76), noise = 3),
    problem
  )
  problem$y[] <- 1
  expect_refusal(fit_problem(problem, prior_ridge(3)), "constant")
})
