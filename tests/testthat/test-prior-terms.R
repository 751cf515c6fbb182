test_that("fixed priors on terms and coefficients give the dense posterior", {
  data <- block_data(30, c(3, 40), c(1, 0.2))
  data$g <- gl(3, 10)
  cov <- matrix(c(2, 1, 0, 1, 2, 1, 0, 1, 2), 3)
  prior <- prior_terms(
    a = prior_normal(1:3, cov = cov),
    g = prior_conjugate(0, 2),
    g3 = prior_normal(1, 0.5),
    .others = prior_ridge(7),
    x = prior_flat()
  )
  fit <- bayes_lm(y ~ x + a + g + b, data, prior, sigma2 = 1.5)
  precision <- diag(c(0, 0, 0, 0, 0, 2, 1.5 / 0.25, rep(7, 40)))
  precision[3:5, 3:5] <- 1.5 * solve(cov)
  problem <- list(design = model.matrix(~ x + a + g + b, data), y = data$y, w = rep(1, 30))
  exact <- dense_posterior(problem, precision, c(0, 0, 1:3, 0, 1, numeric(40)), 1.5)
  expect_close(coef(fit), exact$mean)
  expect_close(vcov(fit), dense_covariance(exact))
  expect_close(posterior_evidence(fit)$value, exact$log_evidence)
})

test_that("one prior on all the slopes is that prior alone", {
  formula <- mpg ~ poly(wt, 2) + factor(cyl) * hp
  for (prior in list(prior_flat(), prior_ridge(), prior_ridge(2), prior_polynomial(), prior_g())) {
    expect_equal(
      confint(bayes_lm(formula, mtcars, prior_terms(.others = prior))),
      confint(bayes_lm(formula, mtcars, prior))
    )
  }
  seeded <- function(prior) coef(withr::with_seed(1, bayes_lm(formula, mtcars, prior)))
  expect_equal(seeded(prior_terms(.others = prior_horseshoe())), seeded(prior_horseshoe()))
})

test_that("a normal prior on one term leaves the intercept flat, and integrates the noise", {
  fit <- expect_silent(bayes_lm(mpg ~ wt + am, mtcars, prior_terms(am = prior_normal(2, 1))))
  problem <- list(design = model.matrix(~ wt + am, mtcars), y = mtcars$mpg, w = rep(1, 32))
  given <- function(x) dense_posterior(problem, diag(c(0, 0, x)), c(0, 0, 2), x)
  oracle <- integrated_posterior(given, function(x) 1 / x, c(0, 5))
  expect_close(coef(fit), vapply(1:3, function(j) oracle$mean(function(x, ...) x$mean[j]), 0), 1e-6)
  expect_close(
    coef(bayes_lm(mpg ~ 1, mtcars, prior_terms(`(Intercept)` = prior_normal(20, 1)))),
    coef(bayes_mean(mtcars$mpg, prior_normal(20, 1)))
  )
})

test_that("each block learns its own lambda, whatever the units, order or reference level", {
  withr::local_seed(1)
  data <- transform(block_data(80, c(200, 5), c(0.05, 2)), g = gl(8, 10), h = gl(2, 1, 80))
  data$y <- data$y + rnorm(8)[data$g]
  ridge <- prior_ridge()
  fit <- bayes_lm(y ~ a + b, data, prior_terms(a = ridge, b = ridge))
  expect_gt(hyperparameters(fit)[["lambda_a"]], 50 * hyperparameters(fit)[["lambda_b"]])
  data$b <- 1e6 * data$b + 5
  turned <- bayes_lm(y ~ b + a, data, prior_terms(b = ridge, .others = ridge))
  expect_close(fitted(turned), fitted(fit), 1e-4)
  expect_equal(scale_names(turned), c("sigma2", "lambda_b", "lambda_others"))

  prior <- prior_terms(g = ridge, `h:g` = ridge)
  bands <- function(data) predict(bayes_lm(y ~ g * h, data, prior), data, "prediction")
  expect_close(bands(transform(data, g = relevel(g, "5"), h = relevel(h, "2"))), bands(data), 1e-4)
})

test_that("summaries, chunks, later rows and update() give the fit of all the rows", {
  prior <- prior_terms(`factor(cyl)` = prior_ridge(), am = prior_normal(0, 3), wt = prior_flat())
  formula <- mpg ~ wt + factor(cyl) + am
  cars <- mtcars[order(mtcars$cyl == 4), ]
  parts <- list(cars[1:21, ], cars[22:32, ])
  expected <- confint(bayes_lm(formula, cars, prior))
  first <- bayes_lm(formula, parts[[1]], prior)
  for (fit in list(
    bayes_lm(data_summary(formula, cars), prior),
    bayes_lm(formula, chunks(parts, identity), prior),
    add_data(first, parts[[2]]),
    bayes_lm(formula, parts[[2]], as_prior(first)),
    update(bayes_lm(formula, cars), prior = prior),
    unserialize(serialize(bayes_lm(formula, cars, prior), NULL))
  )) {
    expect_close(confint(fit), expected, 1e-4)
  }
})

test_that("the lasso and the horseshoe are calibrated beside other priors", {
  withr::local_seed(1)
  control <- mcmc_control(draws = 60, chains = 1, thin = 12, rhat = Inf, ess = 0)
  for (kinds in list(
    c("horseshoe", "normal", "ridge", "conjugate"),
    c("lasso", "learnt", "fixed_lasso", "horseshoe")
  )) {
    for (shape in list(
      list(30, rep(3, 4), 1),
      list(30, rep(3, 4), 0.01),
      list(8, c(12, 1, 4, 2), 1)
    )) {
      p <- calibrate_terms(
        do.call(calibration_columns, shape),
        calibration_terms[kinds],
        250,
        control
      )
      expect_gt(min(p), 1e-4)
    }
  }
})

test_that("the lasso's mode beside a normal prior meets its conditions", {
  withr::local_seed(1)
  data <- block_data(40, c(2, 8), c(1, 0.2))
  prior <- prior_terms(a = prior_normal(1, 0.5), b = prior_lasso(6))
  mode <- posterior_mode(bayes_lm(y ~ a + b, data, prior, sigma2 = 2))
  design <- cbind(1, data$a, data$b)
  pull <- drop(crossprod(design, data$y - design %*% mode))
  expect_close(pull[1:3] + 1, c(0, 2 * (mode[2:3] - 1) / 0.25) + 1)
  active <- mode[-(1:3)] != 0
  expect_close(pull[-(1:3)][active], 6 * sign(mode[-(1:3)][active]))
  expect_lt(max(abs(pull[-(1:3)][!active])), 6)
})

test_that("models with the same flat columns have a Bayes factor", {
  base <- bayes_lm(mpg ~ wt, mtcars)
  more <- bayes_lm(
    mpg ~ hp + qsec + wt,
    mtcars,
    prior_terms(wt = prior_flat(), .others = prior_g(9))
  )
  other <- bayes_lm(mpg ~ wt, transform(mtcars, wt = 10 * wt))
  left <- deviance(lm(mpg ~ wt + hp + qsec, mtcars)) / deviance(lm(mpg ~ wt, mtcars))
  evidence <- compare_models(base, more, other)$log_evidence
  expect_close(evidence[2] - evidence[1], (30 - 2) / 2 * log(10) - 30 / 2 * log(1 + 9 * left))
  expect_true(is.na(evidence[3]))
  expect_refusal(log_evidence(more), "compare_models")
})

test_that("one block that fits the response exactly gets a proper noise prior", {
  data <- block_data(20, c(2, 50), c(0, 0))
  data$y <- drop(data$a %*% 1:2)
  prior <- prior_terms(a = prior_ridge(), b = prior_ridge())
  expect_message(fit <- bayes_lm(y ~ a + b, data, prior), class = "conjugate_noise_prior")
  expect_close(coef(fit)[2:3], 1:2, 0.01)
})

test_that("every plot and verb serves a fit with several scales", {
  local_null_device()
  withr::local_seed(1)
  for (others in list(prior_ridge(), prior_normal(0, hyper_half_cauchy(1)), prior_horseshoe())) {
    fit <- bayes_lm(mpg ~ wt + hp + qsec, mtcars, prior_terms(wt = prior_ridge(), .others = others))
    for (type in setdiff(names(plot_types(fit)), "path")) {
      expect_no_error(plot(fit, type))
    }
    expect_equal(sum(lambda_posterior(fit, "lambda_wt")$weight), 1)
    expect_named(hyperparameters(fit), colnames(draws(fit, 2))[-(1:4)])
    expect_equal(dim(simulate(fit, 2)), c(32, 2))
  }
})

test_that("a term that the flat columns explain leaves the other answers as they were", {
  data <- transform(mtcars, twice = 2 * wt)
  fit <- bayes_lm(mpg ~ wt + hp + twice, data, prior_terms(twice = prior_ridge()))
  flat <- bayes_lm(mpg ~ wt + hp, data)
  expect_close(vcov(fit)[c(1, 3), c(1, 3)], vcov(flat)[c(1, 3), c(1, 3)])
  expect_close(predict(fit, se.fit = TRUE)$se.fit, predict(flat, se.fit = TRUE)$se.fit)
  expect_equal(unname(diag(vcov(fit))[c(2, 4)]), c(Inf, Inf))
})

test_that("the g prior centres its columns whatever the intercept's prior", {
  data <- transform(cars, speed = speed + 2000)
  prior <- prior_terms(speed = prior_g(9), `(Intercept)` = prior_normal(0, 1e8))
  expect_close(
    coef(bayes_lm(dist ~ speed, data, prior))[2],
    0.9 * coef(lm(dist ~ speed, data))[2],
    1e-6
  )
})
