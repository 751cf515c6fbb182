two <- block_case(block_data(40, c(6, 5), c(0.5, 0.1)), rep(list(seq(-6, 30, by = 0.6)), 2))
cases <- list(
  two = two,
  wide = block_case(block_data(20, c(40, 3), c(0.3, 1)), rep(list(seq(-24, 26, by = 0.8)), 2)),
  three = block_case(
    block_data(40, c(4, 5, 3), c(0.5, 0.2, 1)),
    list(seq(-5, 20, by = 0.8), seq(-5, 24, by = 0.65), seq(-8, 9, by = 0.75))
  )
)

test_that("the grid, importance sampling and Hamiltonian chains match dense quadrature", {
  withr::local_seed(1)
  for (case in cases) {
    for (method in c("grid", "importance", "hmc")) {
      fit <- expect_silent(case$fit(method = method))
      allowed <- c(grid = 0.1, importance = 1, hmc = 3)[[method]]
      expect_quadrature_of(fit, case$oracle, case$scales, case$design[1, ] + 0.3, allowed)
      expect_within(posterior_evidence(fit)$value, case$oracle$log_evidence, 0.01, allowed)
    }
  }
  expect_output(print(two$fit()), "Scales: +on a grid")
  expect_output(print(cases$three$fit()), "Scales: +importance sampling")
})

test_that("the approximations match it where the scales are well determined", {
  withr::local_seed(1)
  for (count in 2:3) {
    data <- block_data(150, rep(16, count), rep(1, count))
    case <- block_case(data, rep(list(seq(-2.4, 2.4, by = 0.4)), count))
    fit <- suppressWarnings(case$fit(method = "variational"))
    expect_quadrature_of(fit, case$oracle, case$scales, case$design[1, ], 3)
    expect_lt(
      quadrature_errors(case$fit(method = "mode"), case$oracle, character(), case$design[1, ])[1],
      0.03
    )
  }
  expect_refusal(log_evidence(fit), "no evidence")
})

test_that("the mode maximises the evidence, times only a prior that was given", {
  data <- block_data(40, c(6, 5), c(0.5, 0.8))
  design <- cbind(1, data$a, data$b)
  evidence <- function(t) {
    precision <- diag(c(0, rep(exp(t), c(6, 5))))
    dense_posterior(list(design = design, y = data$y, w = rep(1, 40)), precision)$log_evidence
  }
  for (given in c(FALSE, TRUE)) {
    ridge <- prior_ridge(if (given) hyper_half_cauchy(1), standardize = FALSE)
    fit <- bayes_lm(
      y ~ a + b,
      data,
      prior_terms(a = ridge, b = ridge),
      control = mcmc_control(method = "mode")
    )
    best <- optim(c(0, 0), function(t) -evidence(t) - given * log_half_cauchy(t), method = "BFGS")
    expect_close(hyperparameters(fit)[c("lambda_a", "lambda_b")], exp(best$par), 2e-3)
  }
  expect_output(print(summary(fit)), "ignores their uncertainty.*lambda_b")
})

test_that("a lambda and a noise variance that is not conjugate are integrated together", {
  problem <- random_problem(25, 4)
  given <- function(t) dense_posterior(problem, diag(c(0, rep(exp(t[1]), 4))), noise = exp(t[2]))
  oracle <- dense_quadrature(
    given,
    function(t) log_half_cauchy(t[1]) + log_half_cauchy(t[2]),
    list(seq(-8, 30, by = 0.5), seq(-3, 3, by = 0.15))
  )
  for (method in c("auto", "hmc")) {
    fit <- withr::with_seed(
      1,
      fit_problem(
        problem,
        prior_ridge(hyper_half_cauchy(1)),
        hyper_half_cauchy(1),
        control = mcmc_control(method = method)
      )
    )
    expect_quadrature_of(
      fit,
      oracle,
      c("lambda", "sigma2"),
      problem$design[1, ],
      if (method == "hmc") 3 else 0.1
    )
    expect_within(log_evidence(fit), oracle$log_evidence, 0.01, 3)
  }
})

test_that("a posterior with two modes is integrated whole by default", {
  # A quadratic in the year is either shrunk away, or fitted by huge slopes that nearly cancel.
  withr::local_seed(3)
  year <- 1981:2020
  for (count in 2:3) {
    data <- block_data(40, rep(2, count), rep(0, count))
    data$a <- scale(cbind(year, year^2))
    data$y <- data$y + (year - 2000)^2 / 135
    case <- block_case(data, c(list(seq(-22, 24, by = 0.8)), rep(list(seq(-5, 24)), count - 1)))
    unshrunk <- case$oracle$scale_cdf(1, exp(-6))
    expect_true(unshrunk > 0.1 && unshrunk < 0.9)
    for (method in c("auto", "hmc")) {
      fit <- expect_silent(case$fit(method = method))
      expect_output(print(fit), "2 modes")
      expect_within(probability(fit, "lambda_a", below = exp(-6)), unshrunk, 0.5 / sqrt(1000), 3)
      expect_quadrature_of(fit, case$oracle, case$scales, case$design[1, ], 3)
    }
  }
})

test_that("draws are joint, and follow the posterior", {
  withr::local_seed(1)
  for (case in cases) {
    fit <- case$fit()
    sample <- draws(fit, 10000)
    sd <- sqrt(diag(case$oracle$covariance))
    expect_within(colMeans(sample[, seq_along(sd)]), case$oracle$mean, sd / 100)
    for (name in c("a1", "b3", "sigma2", case$scales)) {
      expect_within(ecdf(sample[, name])(confint(fit, name, 0.6)), c(0.2, 0.8), 0.006)
    }
  }
  wide <- draws(cases$wide$fit(), 2000)
  expect_lt(cor(rank(wide[, "lambda_a"] / wide[, "sigma2"]), rank(rowSums(wide[, 3:42]^2))), -0.7)
})

test_that("leave-one-out equals refitting", {
  ridge <- prior_ridge(hyper_half_cauchy(1))
  for (widths in list(c(6, 5), c(60, 3))) {
    data <- block_data(24, widths, c(0.3, 1))
    fit <- function(rows) bayes_lm(y ~ x + a + b, data[rows, ], prior_terms(a = ridge, b = ridge))
    evidence <- function(rows) posterior_evidence(fit(rows))$value
    scores <- leave_one_out(fit(1:24))[1:3, ]
    expect_close(scores$log_density, evidence(1:24) - vapply(-(1:3), evidence, 0), 1e-4)
    expect_close(scores$mean, vapply(1:3, function(i) predict(fit(-i), data[i, ]), 0), 1e-3)
  }
})

test_that("three scales, and ten, are calibrated", {
  withr::local_seed(1)
  for (kinds in list(c("ridge", "learnt"), rep("ridge", 3), rep("ridge", 10))) {
    terms <- setNames(calibration_terms[kinds], letters[seq_along(kinds)])
    x <- calibration_columns(40, rep(3, length(kinds)))
    expect_gt(min(calibrate_terms(x, terms, if (length(kinds) < 10) 150 else 60)), 2e-4)
  }
})

test_that("every method follows the seed, at any number of threads", {
  data <- block_data(60, c(70, 30, 4), c(0.2, 0.3, 1))
  prior <- prior_terms(a = prior_ridge(), b = prior_ridge(), c = prior_ridge())
  for (method in c("importance", "hmc")) {
    control <- mcmc_control(draws = 200, warmup = 30, rhat = Inf, ess = 0, method = method)
    answers <- function(seed, threads) {
      withr::local_options(conjugate.threads = threads)
      withr::local_seed(seed)
      draws(suppressWarnings(bayes_lm(y ~ a + b + c, data, prior, control = control)), 50)
    }
    expect_identical(answers(1, 1), answers(1, 3))
    expect_false(identical(answers(1, 1), answers(2, 1)))
  }
})

test_that("a failed check is a warning, and the automatic choice moves on from it", {
  withr::local_seed(1)
  expect_warning(fit <- two$fit(method = "variational"), class = "conjugate_not_converged")
  expect_output(print(fit), "CHECK FAILED")
  expect_warning(fit <- cases$three$fit(draws = 100), class = "conjugate_not_converged")
  expect_output(print(fit), "Hamiltonian")
})

test_that("Pareto k is that of the loo package", {
  skip_if_not_installed("loo")
  withr::local_seed(1)
  fit <- two$fit(method = "importance")
  expected <- suppressWarnings(loo::psis(log(fit$posterior$integral$weight), r_eff = 1))
  expect_close(fit$posterior$integral$pareto_k, loo::pareto_k_values(expected), 1e-6)
})

test_that("a long integral can be interrupted", {
  skip_if_not_installed("callr")
  skip_on_os("windows")
  seconds <- seconds_to_interrupt(function() {
    prior <- conjugate::prior_terms(wt = conjugate::prior_ridge(), hp = conjugate::prior_ridge())
    control <- conjugate::mcmc_control(warmup = 1e9, method = "hmc")
    conjugate::bayes_lm(mpg ~ wt + hp, mtcars, prior, control = control)
  })
  expect_lt(seconds, 10)
})
