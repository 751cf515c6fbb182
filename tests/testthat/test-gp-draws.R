# The covariance of a zero-mean process's posterior, by the textbook formula.
dense_process <- function(kernel, x, new, noise) {
  cross <- pairwise(kernel, x, new)
  pairwise(kernel, new) - crossprod(cross, solve(pairwise(kernel, x) + diag(noise, nrow(x)), cross))
}

test_that("a draw is one function wherever it is evaluated", {
  data <- surface(30)
  new <- data.frame(x1 = c(0.3, 0.31, 1.2, 9), x2 = c(0.5, 0.5, 1, -4))
  for (case in kernel_cases[names(kernel_cases) != "plain"]) {
    fit <- bayes_gp(y ~ x1 + x2, data, case[[1]], 0.01)
    at <- function(rows) withr::with_seed(1, draws(fit, 70, new[rows, ]))
    expect_close(cbind(at(4:3), at(2), at(1)), at(4:1), 1e-6)
  }
})

test_that("draws have the exact covariance, near the data and far from them", {
  withr::local_seed(1)
  data <- surface(30)
  new <- data.frame(x1 = c(0.3, 0.4, 1.2, 9, 9.3, 10), x2 = c(0.5, 0.5, 1, -4, -4, -3.5))
  for (case in kernel_cases) {
    exact <- dense_process(case[[2]], data[c("x1", "x2")], new, 0.01)
    sample <- draws(bayes_gp(y ~ x1 + x2, data, case[[1]], 0.01, ~0), 10000, new)
    expect_within(apply(sample, 2, sd) / sqrt(diag(exact)), 1, sqrt(1 / 20000))
    expect_within(cor(sample)[1:3, 1:3], cov2cor(exact)[1:3, 1:3], 0.01)
    expect_within(cor(sample), cov2cor(exact), 0.03, 3)
  }
})

test_that("differences of draws from separate calls have the gradient's posterior", {
  withr::local_seed(1)
  many <- data.frame(matrix(runif(360), 60))
  many$y <- sin(3 * many$X1) + many$X2 * many$X3 + rnorm(60, sd = 0.05)
  forces <- transform(surface(12, sd = 0), slope = cos(x1))
  fits <- list(
    bayes_gp(y ~ ., many, kernel_matern(1, 1), 0.0025),
    bayes_gp(y ~ x1 + x2, surface(30), kernel_cases$joined[[1]], 0.01),
    bayes_gp(
      y ~ x1 + x2,
      forces,
      kernel_se(0.7, 1),
      1e-4,
      gradients = list(x1 = slope),
      gradient_sigma2 = 1e-4
    )
  )
  for (fit in fits) {
    row <- model.frame(fit)[1, -1] + 0.07
    at <- function(step) withr::with_seed(1, draws(fit, 8000, replace(row, 1, row[[1]] + step)))
    slopes <- (at(5e-5) - at(-5e-5)) / 1e-4
    exact <- predict(fit, row, se.fit = TRUE, gradient = names(row)[1])
    expect_within(mean(slopes), exact$fit, exact$se.fit / sqrt(8000))
    expect_within(sd(slopes) / exact$se.fit, 1, 0.03, 3)
  }
})
