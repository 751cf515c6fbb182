test_that("every plot draws for every kind of fit, and leaves the device as it was", {
  local_null_device()
  withr::local_seed(1)
  settings <- function() par(c("mar", "oma", "mfrow", "cex", "mgp"))
  before <- settings()
  fits <- list(
    bayes_lm(y ~ x + g + offset(o), small, prior_ridge(), weights = w),
    bayes_lm(y ~ poly(x, 3), small, prior_polynomial()),
    fit_problem(random_problem(30, 60), prior_ridge())
  )
  for (fit in fits) {
    for (type in plots_of_any_fit) {
      expect_gt(length(expect_invisible(plot(fit, type, main = "title"))), 0)
      expect_equal(settings(), before)
    }
  }
  expect_equal(plot(bayes_lm(y ~ 1, small))$term, "(Intercept)")
  expect_refusal(plot(bayes_lm(y ~ x, small), "lambda"), "no estimated")
  expect_refusal(plot(fits[[1]], "pie"), "type")
})

test_that("densities are those of the prior and the posterior", {
  local_null_device()
  fit <- bayes_lm(y ~ x + z, small, prior_ridge(hyper_gamma(2, 1)))
  curves <- split(plot(fit, "lambda"), ~curve)
  expect_close(curves$prior$density, dgamma(curves$prior$x, 2, 1) * curves$prior$x * log(10))
  slope <- plot(bayes_lm(y ~ x, small), "marginals")$x
  table <- coef(summary(lm(y ~ x, small)))
  expect_close(slope$density, dt((slope$x - table[2, 1]) / table[2, 2], 10) / table[2, 2])
})

test_that("contours hold their stated probability", {
  local_null_device()
  fit <- bayes_lm(y ~ x, small, prior_normal(sd = c(1, 2)), sigma2 = 4)
  contours <- plot(fit, "contour")
  expect_close(contours$prior$z, outer(dnorm(contours$prior$x), dnorm(contours$prior$y, sd = 2)))
  expect_close(contours$posterior$levels, c(0.05, 0.5) / (2 * pi * sqrt(det(vcov(fit)))), 1e-2)
  points <- as.matrix(expand.grid(contours$likelihood[c("x", "y")]))
  covariance <- 4 * solve(crossprod(cbind(1, small$x)))
  expect_close(
    contours$likelihood$z,
    exp(-mahalanobis(points, coef(lm(y ~ x, small)), covariance) / 2) /
      (2 * pi * sqrt(det(covariance)))
  )
})

test_that("residuals are standardised by sigma and the weights", {
  local_null_device()
  reference <- lm(y ~ x, small, weights = w)
  expect_close(
    plot(bayes_lm(y ~ x, small, weights = w), "residuals")$residual,
    weighted.residuals(reference) / sigma(reference)
  )
})

test_that("any prior or hyperprior plots its density", {
  local_null_device()
  shown <- plot(prior_normal(50, 5))
  expect_close(shown$density, dnorm(shown$x, 50, 5))
  shown <- plot(prior_polynomial(2), sigma2 = 3)
  expect_close(shown$density, dnorm(shown$x, sd = sqrt(3 / (2 * rep(1:3, each = 400)))))
  shown <- plot(hyper_inv_chisq(4, 2))
  expect_close(shown$density, inv_chisq_density(4, 2)(shown$x))
  shown <- plot(hyper_half_cauchy(2))
  expect_close(shown$density, 2 * dcauchy(shown$x, scale = 2))
  others <- list(
    prior_flat(),
    prior_g(),
    prior_ridge(),
    prior_ridge(1, c("(Intercept)" = 1)),
    prior_conjugate(1:2, diag(2) + 1),
    as_prior(bayes_lm(y ~ x, small)),
    hyper_gamma(2, 1, 2)
  )
  for (prior in others) {
    expect_true(all(is.finite(plot(prior)$density)))
  }
})
