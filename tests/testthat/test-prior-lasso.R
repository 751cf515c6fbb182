# The largest breach of the lasso's optimality conditions, as a share of lambda.
optimality_gap <- function(problem, beta, lambda, penalty) {
  gradient <- drop(crossprod(problem$design, problem$w * (problem$y - problem$design %*% beta)))
  max(ifelse(
    beta == 0,
    abs(gradient) - lambda * penalty,
    abs(gradient - lambda * penalty * sign(beta))
  )) /
    lambda
}

test_that("the whole path meets the optimality conditions", {
  for (seed in 1:12) {
    problem <- random_problem(40, c(6, 39, 150)[seed %% 3 + 1], seed)
    p <- ncol(problem$x)
    if (seed > 4) {
      problem$x <- problem$x[, 1] + problem$x / 10^(seed %% 4)
    }
    if (seed > 8) {
      problem$x[, 4:5] <- cbind(problem$x[, 3], 2)
    }
    problem$design <- cbind(1, problem$x)
    penalty <- c(0, if (seed %% 2 == 0) 0 else 2, rep(1, p - 1))
    for_each_build({
      path <- shrinkage_path(
        problem$x,
        problem$y,
        prior_lasso(1, penalty = penalty),
        weights = problem$w
      )
      gaps <- vapply(
        1:100,
        function(k) optimality_gap(problem, coef(path)[k, ], path$lambda[k], penalty),
        0
      )
      expect_lt(max(gaps), 1e-6)
      expect_true(all(coef(path)[1, penalty > 0] == 0) && any(coef(path)[2, penalty > 0] != 0))
    })
  }
})

test_that("a path far past interpolation still meets them", {
  problem <- shapes$wide
  path <- shrinkage_path(problem$x, problem$y, prior_lasso(1), lambda = 1e-5, weights = problem$w)
  expect_lt(optimality_gap(problem, coef(path)[1, ], 1e-5, c(0, rep(1, 30))), 1e-6)
  expect_equal(path$df, 10)
})

test_that("the mode equals glmnet's at the matching lambda", {
  skip_if_not_installed("glmnet")
  withr::local_seed(1)
  precise <- list(thresh = 1e-20)
  if ("control" %in% names(formals(glmnet::glmnet))) {
    precise <- list(control = precise)
  }
  for (problem in shapes) {
    peer <- function(lambda, ...) {
      as.double(coef(do.call(
        glmnet::glmnet,
        c(list(problem$x, problem$y, weights = problem$w, lambda = lambda, ...), precise)
      )))
    }
    mode <- posterior_mode(fit_problem(problem, prior_lasso(4)))
    expected <- peer(4 / sum(problem$w), standardize = FALSE)
    expect_close(mode, expected, 1e-7)
    expect_equal(unname(mode == 0), expected == 0)

    fit <- fit_problem(problem, prior_lasso(), hyper_inv_chisq(4, 1))
    lambda <- median(suppressMessages(draws(fit, 1e5))[, "lambda"]) * sigma(fit)
    expect_close(posterior_mode(fit), peer(lambda / sqrt(sum(problem$w))), 1e-7)
  }
})

test_that("a Gaussian prior's mode is its mean at the median lambda, and the horseshoe has none", {
  fit <- bayes_lm(y ~ x + z, small, prior_ridge())
  median <- mean(confint(fit, "lambda", 1e-9))
  expect_equal(
    posterior_mode(fit),
    coef(bayes_lm(y ~ x + z, small, prior_ridge(median, standardize = TRUE)))
  )
  expect_equal(posterior_mode(bayes_lm(y ~ x, small)), coef(lm(y ~ x, small)))
  expect_refusal(posterior_mode(bayes_lm(y ~ x, small, prior_horseshoe())), "horseshoe")
})

test_that("the form follows whether lambda is given", {
  expect_equal(c(prior_lasso()$scale, prior_lasso(1)$scale), c("sigma", "sigma2"))
  expect_refusal(prior_lasso(scale = "tau"), "scale")
  expect_refusal(prior_horseshoe(penalty = diag(2)), "penalty")
})
