test_that("scalar, vector and matrix precisions match the dense formulas", {
  for_each_build(
    for (problem in shapes) {
      p <- ncol(problem$design)
      mean <- sin(seq_len(p))
      for (precision in list(
        2,
        seq_len(p) / 3,
        c(0, rep(1.5, p - 1)),
        0.7^abs(outer(1:p, 1:p, `-`))
      )) {
        dense <- if (is.matrix(precision)) precision else diag(precision, p)
        prior <- prior_conjugate(mean, precision)
        expect_dense(
          fit_problem(problem, prior, hyper_inv_chisq(4, 2)),
          dense_posterior(problem, dense, mean, c(4, 2)),
          problem
        )
        expect_dense(
          fit_problem(problem, prior, 0.7),
          dense_posterior(problem, dense, mean, 0.7),
          problem
        )
        expect_dense(fit_problem(problem, prior), dense_posterior(problem, dense, mean), problem)
      }
    }
  )
})

test_that("zeros are flat directions", {
  for (problem in shapes) {
    precision <- replace(rep(1, ncol(problem$design)), c(2, 4), 0)
    fit <- fit_problem(problem, prior_conjugate(1, precision))
    expect_dense(fit, dense_posterior(problem, diag(precision), 1), problem, FALSE)
    expect_refusal(log_evidence(fit), "flat for x1, x3")
  }
})

test_that("the Linkoping temperatures give the reference posterior", {
  fit <- bayes_lm(
    temp ~ time + I(time^2),
    reference_data("linkoping.csv"),
    prior_conjugate(c(-10, 100, -100), 0.01),
    hyper_inv_chisq(4, 1)
  )
  expect_close(coef(fit), c(-10.6930636292, 93.6998804751, -85.9307813670), 1e-11)
  expect_close(sigma(fit)^2, 16.5644753154, 1e-11)
  expect_equal(predict(fit, se.fit = TRUE)$df, 370)
  expect_close(-coef(fit)[2] / (2 * coef(fit)[3]), 0.5452055654, 1e-9)
})

test_that("the evidence is the multivariate t density of y", {
  scale <- diag(12) + tcrossprod(cbind(1, small$x)) / 2
  density <- lgamma(8) -
    lgamma(2) -
    6 * log(4 * pi) -
    c(determinant(scale)$modulus) / 2 -
    8 * log(1 + drop(small$y %*% solve(scale, small$y)) / 4)
  expect_close(density, -24.483, 1e-4)
  expect_close(
    log_evidence(bayes_lm(y ~ x, small, prior_conjugate(0, 2), hyper_inv_chisq(4, 1))),
    density
  )
})

test_that("a very tight prior pins its coefficient and spares the others' digits", {
  fit <- in_conflict(bayes_lm(y ~ x + z, small, prior_conjugate(c(z = 3), c(0, 0, 1e30))))
  expect_close(coef(fit), c(coef(lm(y ~ x + offset(3 * z), small)), 3), 1e-12)
})

test_that("sigma2 can take a prior that is not conjugate", {
  for (problem in shapes) {
    precision <- diag(2, ncol(problem$design))
    oracle <- integrated_posterior(
      function(v) dense_posterior(problem, precision, noise = v),
      half_cauchy_density(3, 1 / 2),
      c(-12, 10)
    )
    expect_integrated(
      fit_problem(problem, prior_conjugate(0, 2), hyper_half_cauchy(3)),
      oracle,
      problem,
      "sigma2"
    )
  }
})
