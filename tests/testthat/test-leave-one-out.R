# By refitting: p(y_i | rest) is a ratio of evidences, and the mean is a prediction.
refitted <- function(refit, n, rows = seq_len(n)) {
  whole <- log_evidence(refit(seq_len(n))$fit)
  t(vapply(
    rows,
    function(i) {
      rest <- refit(-i)
      c(predict(rest$fit, rest$new(i)), whole - log_evidence(rest$fit))
    },
    numeric(2)
  ))
}

test_that("exact fits equal brute-force refits on tall, wide and weighted data", {
  models <- list(
    list(prior_ridge(2)),
    list(prior_ridge(hyper_half_cauchy(1))),
    list(prior_ridge(hyper_inv_chisq(2, 1)), 1.5),
    list(prior_conjugate(1, 2), hyper_inv_chisq(4, 1)),
    list(prior_normal(sd = 2), hyper_inv_chisq(3, 1))
  )
  for (problem in shapes) {
    for (model in models) {
      refit <- function(rows) {
        fit <- do.call(
          bayes_lm_fit,
          c(list(problem$x[rows, ], problem$y[rows]), model, list(weights = problem$w[rows]))
        )
        list(fit = fit, new = function(i) problem$x[i, ])
      }
      expected <- refitted(refit, length(problem$y))
      for_each_build(expect_close(as.matrix(leave_one_out(refit(TRUE)$fit)), expected, 1e-6))
    }
  }
})

test_that("the flat prior gives lm()'s studentised residuals, with offsets and missing rows", {
  data <- within(small, w[4] <- x[2] <- NA)
  reference <- lm(y ~ x + offset(o), data, weights = w)
  scores <- leave_one_out(bayes_lm(y ~ x + offset(o), data, weights = w))
  kept <- na.omit(data)
  error <- residuals(reference) / (1 - hatvalues(reference))
  expect_equal(rownames(scores), rownames(kept))
  expect_close(scores$mean, kept$y - error)
  expect_close(
    scores$log_density,
    dt(rstudent(reference), 7, log = TRUE) + log(rstudent(reference) / error)
  )
  expect_equal(
    leave_one_out(bayes_lm(data_summary(y ~ x + offset(o), data, weights = w)), data),
    scores
  )
  expect_warning(scores <- leave_one_out(bayes_lm(y ~ I(x == 3), small)), "Without 3")
  expect_equal(which(is.na(scores$mean)), 3)
})

test_that("a Gaussian process equals refits at its hyperparameters", {
  data <- transform(surface(25), w = exp(x1))
  refit <- function(rows) {
    list(
      fit = bayes_gp(y ~ x1 + x2, data[rows, ], kernel_se(1, 2), 0.1, weights = w),
      new = function(i) data[i, ]
    )
  }
  expect_close(as.matrix(leave_one_out(refit(TRUE)$fit)), refitted(refit, 25))
})

test_that("importance sampling agrees with the exact answer", {
  skip_if_not_installed("loo")
  withr::local_seed(1)
  problem <- random_problem(150, 3)
  scores <- leave_one_out(fit_problem(problem, prior_lasso(1, penalty = numeric(3))))
  expect_named(scores, c("mean", "log_density", "pareto_k"))
  expect_within(as.matrix(scores[1:2]), as.matrix(leave_one_out(fit_problem(problem))), 0.02)
})

test_that("na.exclude keeps a row for each input row", {
  fit <- bayes_lm(y ~ x, within(small, x[2] <- NA), na.action = na.exclude)
  expect_equal(
    leave_one_out(fit)[-2, ],
    leave_one_out(bayes_lm(y ~ x, small[-2, ])),
    ignore_attr = TRUE
  )
  expect_true(is.na(leave_one_out(fit)["2", "mean"]))
})

test_that("a wild response leaves loo's effective number of parameters finite", {
  skip_if_not_installed("loo")
  data <- withr::with_seed(1, data.frame(x = rnorm(5000), y = replace(rnorm(5000), 1, 9999)))
  predictive <- function(rows) {
    found <- predict(lm(y ~ x, data[rows, ]), data[1, ], se.fit = TRUE)
    scale <- sqrt(found$se.fit^2 + found$residual.scale^2)
    dt((9999 - found$fit) / scale, found$df, log = TRUE) - log(scale)
  }
  expect_close(
    loo::loo(bayes_lm(y ~ x, data))$pointwise[1, "p_loo"],
    predictive(TRUE) - predictive(-1),
    1e-6
  )
})
