test_that("a meta-analysis agrees with quadrature", {
  studies <- data.frame(
    school = LETTERS[1:8],
    y = c(28, 8, -3, 7, -1, 1, 18, 12),
    se = c(15, 10, 16, 11, 9, 11, 10, 18)
  )
  fit <- bayes_lm(
    y ~ (1 | school),
    studies,
    prior_group(hyper_half_cauchy(5)),
    1,
    weights = 1 / se^2
  )
  given <- function(tau) {
    w <- 1 / (studies$se^2 + tau^2)
    mean <- weighted.mean(studies$y, w)
    c(
      density = dcauchy(tau, 0, 5) *
        sqrt(prod(w) / sum(w)) *
        exp(-sum(w * (studies$y - mean)^2) / 2),
      mean = mean,
      first = mean + tau^2 * w[1] * (28 - mean)
    )
  }
  integral <- function(f, upper = Inf) {
    integrate(
      function(tau) vapply(tau, function(t) f(given(t)), 0),
      0,
      upper,
      rel.tol = 1e-9,
      abs.tol = 0
    )$value
  }
  total <- integral(function(x) x[[1]])
  expect_close(coef(fit), integral(function(x) x[[1]] * x[[2]]) / total, 1e-6)
  expect_close(fitted(fit)[1], integral(function(x) x[[1]] * x[[3]]) / total, 1e-6)
  expect_close(
    probability(fit, "sd_school", below = 4),
    integral(function(x) x[[1]], 4) / total,
    1e-3
  )
})

test_that("a known covariance is matched by name, may be singular, and predicts levels without rows", {
  withr::local_seed(1)
  data <- grouped_data()
  labels <- sample(letters[1:8])
  for (rank in c(8, 4)) {
    kinship <- `dimnames<-`(tcrossprod(matrix(rnorm(8 * rank), 8)), list(labels, labels))
    prior <- prior_terms(a = prior_group(c(0.7, 0.2), cov = kinship), h = prior_group(0.5))
    fit <- bayes_lm(y ~ x + (x || a) + (1 | h), data, prior, 0.6, weights = w)
    own <- outer(data$a, labels, `==`)
    covariance <- as.matrix(Matrix::bdiag(0.49 * kinship, 0.04 * kinship, diag(0.25, 5))) / 0.6
    oracle <- dense_mixed(
      cbind(1, data$x),
      cbind(own, own * data$x, indicators(as.integer(data$h))),
      covariance,
      data$y,
      data$w
    )
    effects <- ranef(fit)
    expect_equal(rownames(effects$a), labels)
    expect_close(c(coef(fit), unlist(effects)), oracle$mean, 1e-7)
    expect_close(as.data.frame(effects)$condsd, sqrt(0.6 * diag(oracle$unscaled))[-(1:2)], 1e-7)
    unseen <- predict(fit, data.frame(x = 0, a = "h"), re.form = ~ (x || a))
    expect_close(unseen, sum(oracle$mean[c(1, 2 + match("h", labels))]), 1e-7)
  }
  expect_refusal(predict(fit, data.frame(x = 0, a = "z", h = "1")), "cov. lacks")
  expect_refusal(bayes_lm(y ~ (1 | h), data, prior_group(cov = kinship)), "lacks some levels")
  expect_refusal(bayes_lm(y ~ (1 | a), data, prior_group(cov = kinship - diag(8))), "semi-definite")
  expect_refusal(prior_group(cov = diag(3)), "dimnames")
})

test_that("correlations have the LKJ prior, and sds the one given", {
  withr::local_seed(1)
  prior <- prior_terms(
    a = prior_group(hyper_gamma(4, 2), correlation = 2),
    `(Intercept)` = prior_normal(0, 1)
  )
  fit <- bayes_lm(y ~ (x + z | a), grouped_data(), prior, 1, prior_only = TRUE)
  # Each correlation of three is Beta(2.5, 2.5), stretched.
  ends <- confint(fit, c("cor_a_x", "cor_a_z", "cor_a_x_z"), level = 0.8)
  expect_close(pbeta((ends + 1) / 2, 2.5, 2.5), rep(c(0.1, 0.9), each = 3), 0.02)
  expect_close(pgamma(confint(fit, "sd_a_z", level = 0.8), 4, 2), c(0.1, 0.9), 0.02)
})

test_that("a matrix fixes the correlations while the sds are estimated", {
  withr::local_seed(1)
  correlation <- matrix(c(1, 0.5, -0.3, 0.5, 1, 0.2, -0.3, 0.2, 1), 3)
  fit <- bayes_lm(y ~ x + (x + z | a), grouped_data(100), prior_group(correlation = correlation))
  expect_close(attr(VarCorr(fit)$a, "correlation"), correlation)
  expect_refusal(
    bayes_lm(y ~ (x + z || a), grouped_data(), prior_group(correlation = correlation)),
    "zeros between"
  )
})

test_that("a group's prior must go to a group", {
  data <- grouped_data()
  expect_refusal(bayes_lm(y ~ x, data, prior_group()), "for a grouping factor")
  expect_refusal(
    bayes_lm(y ~ x + (1 | a), data, prior_terms(x = prior_group())),
    "not among the grouping factors"
  )
  expect_refusal(bayes_lm(y ~ x + (1 | a), data, prior_terms(a = prior_ridge())), "must be a")
})
