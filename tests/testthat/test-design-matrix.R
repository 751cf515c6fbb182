skip_if_not_installed("Matrix")

# A problem whose matrix is mostly zero, with an empty column, a constant one and a year.
sparse_problem <- function(n, p, seed = 1, year = 2000) {
  withr::local_seed(seed)
  x <- matrix(
    rexp(n * p) * (runif(n * p) < 0.06),
    n,
    dimnames = list(NULL, paste0("x", seq_len(p)))
  )
  x[cbind(seq_len(n), 4 + seq_len(n) %% (p - 4))] <- 1
  x[, 2:4] <- cbind(0, 3, year + rnorm(n))
  x[1:5, 1] <- 1:5
  y <- drop(x[, 1:10] %*% rnorm(10)) + rnorm(n)
  list(
    x = x,
    design = cbind(1, x),
    y = y,
    w = rexp(n) + 0.2,
    sparse = Matrix::Matrix(x, sparse = TRUE)
  )
}

fit_sparse <- function(problem, ...) {
  bayes_lm_fit(problem$sparse, problem$y, ..., weights = problem$w)
}

expect_same_verbs <- function(sparse, dense, new) {
  expect_equal(coef(summary(sparse)), coef(summary(dense)), tolerance = 1e-6)
  expect_equal(vcov(sparse), vcov(dense), tolerance = 1e-6)
  expect_equal(residuals(sparse), residuals(dense), tolerance = 1e-6)
  expect_equal(leave_one_out(sparse), leave_one_out(dense), tolerance = 1e-6)
  expect_equal(
    predict(sparse, new, "credible"),
    predict(dense, as.matrix(new), "credible"),
    tolerance = 1e-6
  )
}

test_that("a wide sparse matrix gives the dense formulas", {
  # The oracle solves the normal equations, which a real year would defeat.
  problem <- sparse_problem(16, 90, year = 10)
  for (flat in list(integer(), c(1, 4))) {
    penalty <- replace(1 + seq_len(90) %% 3, flat, 0)
    fit <- fit_sparse(problem, prior_ridge(2, penalty))
    expect_equal(dim(fit$summary$factor), c(0, 92))
    expect_dense(fit, dense_posterior(problem, diag(c(0, 2 * penalty))), problem, length(flat) == 0)
  }
  given <- function(x) dense_posterior(problem, diag(c(0, rep(x, 90))))
  expect_integrated(
    fit_sparse(problem, prior_ridge(hyper_gamma(6, 2))),
    integrated_posterior(given, function(x) dgamma(x, 6, 2), c(-8, 6)),
    problem
  )
})

test_that("a sparse matrix of any shape gives the fit of its dense copy, under every Gaussian prior", {
  priors <- list(
    prior_ridge(),
    prior_normal(0.1, sd = 2),
    prior_polynomial(1, intercept_variance = 100),
    prior_ridge(3, diag(80) + 0.1),
    prior_ridge(3, replace(rep(1, 80), 2:3, 0))
  )
  for (n in c(25, 79, 400)) {
    problem <- sparse_problem(n, 80, n)
    problem$w[3] <- 0
    for (prior in priors) {
      expect_same_verbs(
        fit_sparse(problem, prior, 1),
        fit_problem(problem, prior, 1),
        problem$sparse[1:5, ]
      )
    }
    fits <- lapply(list(fit_sparse, fit_problem), function(f) {
      f(problem, prior_ridge(2), intercept = FALSE)
    })
    expect_same_verbs(fits[[1]], fits[[2]], problem$sparse[1:5, ])
  }
})

test_that("repeated rows, empty rows and wild scales do not trouble a sparse fit", {
  problem <- sparse_problem(30, 200)
  problem$x[2, ] <- problem$x[1, ]
  problem$x[3:4, -(2:4)] <- 0
  wild <- problem
  wild$x[, 4] <- 1e9 + 1e6 * seq_len(30)
  for (case in list(problem, wild)) {
    case$sparse <- Matrix::Matrix(case$x, sparse = TRUE)
    for (prior in list(prior_ridge(), prior_ridge(0.5))) {
      expect_same_verbs(fit_sparse(case, prior), fit_problem(case, prior), case$sparse[1:5, ])
    }
  }
  problem$sparse[4, 7] <- Inf
  expect_refusal(fit_sparse(problem, prior_ridge()), 'x\\[, "x7"\\]. is Inf in row 4')
})

test_that("sparse and dense rows merge in any order, also into a tall fit", {
  problem <- sparse_problem(70, 60)
  batch <- function(rows, x = problem$sparse) {
    list(x = x[rows, , drop = FALSE], y = problem$y[rows], weights = problem$w[rows])
  }
  start <- function(rows, ...) {
    do.call(bayes_lm_fit, c(batch(rows, ...), list(prior = prior_ridge())))
  }
  grown <- add_data(add_data(start(1:20), batch(21:30, problem$x)), batch(31))
  expect_equal(nrow(grown$summary$factor), 0)
  expect_equal(confint(grown), confint(start(1:31, problem$x)))
  expect_equal(confint(add_data(start(1:20, problem$x), batch(21:31))), confint(grown))
  expect_equal(confint(add_data(grown, batch(32:70))), confint(start(1:70, problem$x)))
})

test_that("the lasso's path and chains are those of the dense copy", {
  problem <- sparse_problem(40, 300)
  paths <- lapply(
    problem[c("sparse", "x")],
    shrinkage_path,
    problem$y,
    prior_lasso(),
    weights = problem$w
  )
  # Columns with one entry can repeat each other, so only the fitted values are unique.
  expect_close(paths$sparse$lambda, paths$x$lambda)
  expect_close(
    tcrossprod(problem$design, coef(paths$sparse)),
    tcrossprod(problem$design, coef(paths$x))
  )
  problem <- sparse_problem(15, 40)
  withr::local_seed(1)
  fits <- lapply(list(fit_sparse, fit_problem), function(f) {
    f(problem, prior_lasso(1, standardize = TRUE), 1)
  })
  tables <- lapply(fits, function(fit) coef(summary(fit))[-(3:4), ])
  expect_within(
    tables[[1]][-1, "mean"],
    tables[[2]][-1, "mean"],
    tables[[2]][-1, "sd"] * sqrt(2 / 400)
  )
})

test_that("a wide sparse fit never needs room for the dense matrix", {
  withr::local_seed(1)
  x <- Matrix::rsparsematrix(200, 20000, 0.005)
  y <- rnorm(200)
  withr::local_options(conjugate.memory = 0.008)
  expect_refusal(bayes_lm_fit(as.matrix(x), y, prior_ridge()), "over the limit")
  fit <- bayes_lm_fit(x, y, prior_ridge(50))
  expect_lt(length(serialize(fit$summary, NULL)), 2e6)
  gram <- as.matrix(Matrix::tcrossprod(x))
  centre <- diag(200) - 1 / 200
  inverse <- centre %*% solve(centre %*% gram %*% centre + diag(50, 200))
  expect_close(coef(fit)[-1], as.vector(Matrix::crossprod(x, inverse %*% y)))
  column <- x[, 9]
  expect_close(
    diff(c(confint(fit, "x9"))),
    2 * qt(0.975, 199) * sigma(fit) * sqrt(drop(1 - column %*% inverse %*% column) / 50)
  )
  expect_refusal(
    bayes_lm_fit(x, y, prior_polynomial(1, 100)),
    "needs its sparse `x` as a dense matrix"
  )
})
