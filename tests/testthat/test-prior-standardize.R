groups <- withr::with_seed(1, {
  data <- data.frame(
    g = factor(1:8),
    h = factor(rep(1:3, each = 16)),
    b = c(TRUE, FALSE, FALSE),
    x = rnorm(48, 20)
  )
  transform(data, y = as.integer(g) %% 3 + x * (h == 2) / 10 + b + rnorm(48))
})

test_that("default ridge gives each level an effect of its own, as the dense formulas do", {
  data <- groups[1:24, ]
  problem <- list(design = cbind(1, data$x, diag(8)[data$g, ]), y = data$y, w = 1 + 0 * data$y)
  penalty <- c(0, sum((data$x - mean(data$x))^2), rep(24 / 2, 8))
  oracle <- integrated_posterior(
    function(x) dense_posterior(problem, diag(x * penalty)),
    half_cauchy_density(1, -1 / 2)
  )
  fit <- bayes_lm(y ~ x + g, data, prior_ridge())
  expect_close(log_evidence(fit), oracle$log_evidence, 1e-6)
  for (row in 1:2) {
    expect_close(
      fitted(fit)[row],
      oracle$mean(function(x, ...) sum(problem$design[row, ] * x$mean)),
      1e-6
    )
    below <- function(x, ...) {
      dense_cdf(x, problem$design[row, ], predict(fit, data[row, ], "credible")[2])
    }
    expect_close(oracle$mean(below), 0.025, 1e-5)
  }
})

test_that("default shrinkage ignores the reference level, the contrasts and a shift", {
  recoded <- transform(
    groups,
    g = relevel(g, "5"),
    h = ordered(h, 3:1),
    b = factor(b, c(TRUE, FALSE))
  )
  answers <- function(formula, data, prior) {
    fit <- bayes_lm(formula, data, prior)
    list(predict(fit, data, "prediction"), log_evidence(fit), leave_one_out(fit))
  }
  formulas <- c(
    y ~ g,
    y ~ g * h,
    y ~ x * h * b,
    y ~ h / x,
    y ~ 0 + g + h,
    y ~ poly(x, 2) * h,
    y ~ x + x:b,
    y ~ g:b
  )
  for (formula in formulas) {
    for (prior in list(prior_ridge(), prior_polynomial())) {
      plain <- answers(formula, groups, prior)
      expect_equal(answers(formula, recoded, prior), plain, tolerance = 1e-6)
      helmert <- withr::with_options(
        list(contrasts = c("contr.helmert", "contr.sum")),
        answers(formula, groups, prior)
      )
      expect_equal(helmert, plain, tolerance = 1e-6)
    }
    paths <- lapply(list(groups, recoded), function(data) {
      model.matrix(formula, data) %*% t(coef(shrinkage_path(formula, data, prior_lasso())))
    })
    expect_close(paths[[1]], paths[[2]], 1e-6)
  }
  expect_equal(
    answers(y ~ x * h, transform(groups, x = 1000 * x + 2e6), prior_ridge()),
    answers(y ~ x * h, groups, prior_ridge())
  )
  expect_close(
    fitted(bayes_lm(y ~ x + b, groups, prior_ridge())),
    fitted(bayes_lm(y ~ x + I(b + 0), groups, prior_ridge()))
  )
})

test_that("the lasso and the horseshoe treat levels alike too", {
  withr::local_seed(1)
  for (prior in list(prior_lasso(), prior_horseshoe())) {
    found <- lapply(
      list(groups, transform(groups, g = relevel(g, "5"), h = ordered(h))),
      function(data) {
        predict(bayes_lm(y ~ g + x * h, data, prior, control = mcmc_control(20000)), se.fit = TRUE)
      }
    )
    expect_within(found[[1]]$fit, found[[2]]$fit, found[[1]]$se.fit * sqrt(2 / 4000))
  }
})

test_that("a lambda that is written keeps its meaning", {
  x <- model.matrix(~ g + x, groups)
  ridge <- function(penalty) solve(crossprod(x) + diag(c(0, penalty)), crossprod(x, groups$y))
  expect_close(coef(bayes_lm(y ~ g + x, groups, prior_ridge(2))), ridge(rep(2, 8)))
  expect_close(
    coef(bayes_lm(y ~ g + x, groups, prior_ridge(2, standardize = TRUE))),
    ridge(2 * colSums(scale(x[, -1], scale = FALSE)^2))
  )
})

test_that("a rare column is scaled by its steps, dense, sparse or in parts", {
  withr::local_seed(1)
  steps <- function(values) replace(numeric(100), sample(100, length(values)), values)
  x <- cbind(
    steps(1),
    5 - steps(rep(3, 4)),
    steps(c(2, -2, 2)),
    steps(c(1, 1, 4)),
    steps(rep(1, 40)),
    0,
    rnorm(100)
  )
  y <- rnorm(100)
  scales <- c(1 / 2, 3 / 2, 1, 18 / 6 / 2, 1 / 2, 1 / 2, sqrt(0.99) * sd(x[, 7]))
  expected <- solve(crossprod(cbind(1, x)) + diag(c(0, 100 * scales^2)), crossprod(cbind(1, x), y))
  prior <- prior_ridge(1, standardize = "balanced")
  for_each_build(expect_close(coef(bayes_lm_fit(x, y, prior)), expected))
  expect_close(coef(bayes_lm_fit(Matrix::Matrix(x, sparse = TRUE), y, prior)), expected)
  expect_close(
    coef(add_data(bayes_lm_fit(x[1:5, ], y[1:5], prior), list(x = x[-(1:5), ], y = y[-(1:5)]))),
    expected
  )
})

test_that("with many rare columns the default predicts as well as the better setting", {
  withr::local_seed(1)
  levels <- data.frame(g = factor(sample(200, 2500, TRUE, 1 / 1:200)))
  levels$y <- rnorm(200, sd = 0.7)[levels$g] + rnorm(2500)
  train <- seq_len(500)
  test <- levels[-train, , drop = FALSE][levels$g[-train] %in% levels$g[train], ]
  x <- cbind(matrix(rbinom(1300 * 40, 1, 0.5), 1300), matrix(rbinom(1300 * 400, 1, 0.006), 1300))
  y <- drop(x[, 1:40] %*% rnorm(40, sd = 0.3)) + rnorm(1300)
  for (make in list(prior_ridge, prior_lasso, prior_horseshoe)) {
    control <- mcmc_control(400, rhat = Inf, ess = 0)
    errors <- vapply(
      list(make(), make(standardize = FALSE), make(standardize = TRUE)),
      function(prior) {
        c(
          mean(
            (test$y - predict(bayes_lm(y ~ g, levels[train, ], prior, control = control), test))^2
          ),
          mean(
            (y[-(1:300)] -
              predict(
                bayes_lm_fit(x[1:300, ], y[1:300], prior, control = control),
                x[-(1:300), ]
              ))^2
          )
        )
      },
      numeric(2)
    )
    expect_lt(max(errors[, 1] / apply(errors[, -1], 1, min)), 1.03)
  }
})

test_that("rare steps from any whole number are scaled as those from zero are", {
  withr::local_seed(1)
  steps <- replicate(30, sample(rep(-1:1, c(2, 95, 3))))
  y <- rnorm(100)
  expect_close(
    coef(bayes_lm_fit(steps + 2, y, prior_ridge()))[-1],
    coef(bayes_lm_fit(steps, y, prior_ridge()))[-1]
  )
})

test_that("rare indicators beside wheat's markers cost the default ridge nothing", {
  skip_if_not_installed("BGLR")
  withr::local_seed(1)
  wheat <- new.env()
  utils::data("wheat", package = "BGLR", envir = wheat)
  x <- unname(cbind(wheat$wheat.X, matrix(rbinom(599 * 1e4, 1, 0.004), 599)))
  y <- wheat$wheat.Y[, 1]
  fold <- sample(rep_len(1:5, 599))
  accuracy <- function(prior) {
    held_out <- lapply(1:5, function(k) {
      predict(bayes_lm_fit(x[fold != k, ], y[fold != k], prior), x[fold == k, ])
    })
    cor(unsplit(held_out, fold), y)
  }
  rivals <- c(accuracy(prior_ridge(standardize = FALSE)), accuracy(prior_ridge(standardize = TRUE)))
  expect_gt(accuracy(prior_ridge()), 0.97 * max(rivals))
  expect_gt(max(rivals), 0.49)
})
