# Two standardised slopes under a default prior, by quadrature over the logs of their prior standard
# deviations. Given those, the posterior is conjugate. `local` is the density of a log local scale.
two_slope_posterior <- function(x, y, local) {
  norms <- sqrt(colSums(scale(x, scale = FALSE)^2))
  z <- scale(x, scale = norms)
  y <- y - mean(y)
  t <- seq(-14, 22, by = 0.2)
  spread <- outer(t, t, function(a, b) local(a - b))
  prior <- spread %*% (t(spread) / cosh(t))
  v <- as.matrix(expand.grid(exp(2 * t), exp(2 * t)))
  rho <- sum(z[, 1] * z[, 2])
  apart <- cbind(z[, 1] - rho * z[, 2], z[, 2] - rho * z[, 1])
  gap <- sum(apart[, 1]^2)
  determinant <- 1 + rowSums(v) + v[, 1] * v[, 2] * gap
  pull <- drop(crossprod(z, y))
  means <- (sweep(v, 2, pull, `*`) + v[, 1] * v[, 2] %o% drop(crossprod(apart, y))) / determinant
  squares <- colSums((y - z %*% t(means))^2) + rowSums(means^2 / v)
  n <- length(y)
  mass <- log(c(prior)) - log(determinant) / 2 - (n - 1) / 2 * log(squares)
  mass <- proportions(exp(mass - max(mass)))
  mean <- colSums(mass * means)
  within <- squares / (n - 3) * v * (1 + v[, 2:1]) / determinant
  list(
    mean = mean / norms,
    sd = sqrt(colSums(mass * (within + means^2)) - mean^2) / norms,
    sigma2 = sum(mass * squares) / (n - 3)
  )
}

default_priors <- list(
  horseshoe = list(prior_horseshoe(), function(u) 1 / cosh(u)),
  lasso = list(prior_lasso(), function(u) exp(2 * u - exp(2 * u) / 2))
)

# The sampler stops at 400 effective draws or more, so a mean is within sd / 20 a standard error.
expect_quadrature <- function(x, y, seeds) {
  for (case in default_priors) {
    exact <- two_slope_posterior(x, y, case[[2]])
    errors <- vapply(
      seeds,
      function(seed) {
        fit <- expect_silent(withr::with_seed(seed, bayes_lm_fit(x, y, case[[1]])))
        c(
          (coef(fit)[-1] - exact$mean) / exact$sd,
          mean(as.matrix(fit)[, "sigma2"]) / exact$sigma2 - 1
        )
      },
      numeric(3)
    )
    expect_within(errors, 0, 1 / 20)
    expect_within(rowMeans(errors), 0, 1 / 20 / sqrt(length(seeds)))
  }
}

test_that("a quadratic in the year is found, where the shrunk mode hides it", {
  withr::local_seed(3)
  year <- 1981:2020
  y <- (year - 2000)^2 / 100 + rnorm(40)
  exact <- two_slope_posterior(cbind(year, year^2), y, default_priors$horseshoe[[2]])
  expect_equal(c(exact$mean[[2]], exact$sigma2), c(0.0104, 0.74), tolerance = 0.01)
  expect_quadrature(cbind(year, year^2), y, 1:10)
})

test_that("means match quadrature at any correlation, wherever the signal lies", {
  withr::local_seed(1)
  basis <- qr.Q(qr(cbind(1, matrix(rnorm(120), 40))))[, -1]
  for (gap in 10^-c(1, 3, 5, 7)) {
    x <- cbind(basis[, 1], (1 - gap) * basis[, 1] + sqrt(1 - (1 - gap)^2) * basis[, 2])
    # In their sum, in their difference, in both, and where the two modes have like masses.
    even <- sqrt(37 * (gap^(-1 / 37) - 1) + 4)
    for (signal in list(c(30, 0), c(0, 12), c(300, 8), c(0, even))) {
      expect_quadrature(x, drop(basis %*% c(signal, sqrt(37))), 1:10)
    }
  }
})

test_that("a hidden mode is found among other predictors, in a cubic, and in wide data", {
  withr::local_seed(1)
  data <- data.frame(year = runif(80, 1981, 2020), matrix(rnorm(80 * 120), 80))
  data$square <- (data$year - 2000)^2 / 30 + data$X1 + rnorm(80)
  data$cube <- (data$year - 2000)^3 / 300 + rnorm(80)
  others <- function(count) c("year", "I(year^2)", paste0("X", seq_len(count)))
  noise <- function(terms, y, prior) {
    sigma(expect_silent(bayes_lm(reformulate(terms, y), data, prior)))
  }
  for (prior in list(prior_horseshoe(), prior_horseshoe(1, standardize = TRUE))) {
    expect_lt(noise(others(20), "square", prior), 1.3)
    expect_lt(noise(c(others(3), "I(year^3)"), "cube", prior), 1.3)
  }
  expect_lt(noise(others(120), "square", prior_horseshoe()), 1.3)
  expect_lt(noise(c(others(1), "I(year^3)"), "cube", prior_lasso()), 1.3)
})

test_that("copies of a column share its effect evenly, and so do two clusters of levels", {
  withr::local_seed(1)
  data <- data.frame(a = rnorm(200), g = factor(1:10))
  data <- transform(data, b = a, y = 50 * a + rnorm(200))
  fit <- expect_silent(bayes_lm(y ~ a + b, data, prior_horseshoe()))
  expect_within(mean(as.matrix(fit)[, "a"] > 25), 0.5, 0.025)
  # The two clusters have the same noise, so either is as likely to be the one that is pooled.
  data$y <- 20 * (as.integer(data$g) > 5) + c(matrix(rnorm(100), 5)[c(1:5, 1:5), ])
  effects <- as.matrix(expect_silent(bayes_lm(
    y ~ 0 + a + g,
    transform(data, a = 1),
    prior_horseshoe(penalty = c(a = 0))
  )))
  expect_within(mean(abs(effects[, "g1"]) < 10), 0.5, 0.025)
})

test_that("both modes of a cubic in the year get their shares, at every seed", {
  withr::local_seed(3)
  year <- 1981:2020
  y <- (year - 2000)^3 / 560 + rnorm(40)
  x <- outer(year, 1:3, `^`)
  # Quadrature over the three log sds, by Gram-Schmidt on the data stacked over the prior.
  r <- qr.R(qr(cbind(scale(x) / sqrt(39), y - mean(y)), tol = 0))
  t <- seq(-10, 22, by = 0.75)
  at <- as.matrix(expand.grid(t, t, t))
  prior <- Reduce(`+`, lapply(t, function(tau) exp(-rowSums(log(cosh(at - tau)))) / cosh(tau)))
  columns <- lapply(1:4, function(j) {
    (if (j < 4) exp(at[, j]) else rep(1, nrow(at))) %o%
      c(r[, j], 0, 0, 0) +
      rep(1:7 == j + 4, each = nrow(at))
  })
  log_mass <- log(prior)
  for (j in 1:4) {
    squares <- rowSums(columns[[j]]^2)
    log_mass <- log_mass - log(squares) * if (j < 4) 1 / 2 else 39 / 2
    for (k in setdiff(j:4, j)) {
      columns[[k]] <- columns[[k]] - rowSums(columns[[k]] * columns[[j]]) / squares * columns[[j]]
    }
  }
  shrunk <- sum(proportions(exp(log_mass - max(log_mass)))[at[, 3] < 8])
  expect_within(shrunk, 0.09, 0.005)
  shares <- vapply(
    1:20,
    function(seed) {
      fit <- expect_silent(withr::with_seed(seed, bayes_lm_fit(x, y, prior_horseshoe())))
      mean(as.matrix(fit)[, 4] < 5e-4)
    },
    0
  )
  expect_within(shares, shrunk, sqrt(shrunk * (1 - shrunk) / 400))
})
