# Each kernel with fixed hyperparameters for two inputs, beside its textbook formula for two points.
kernel_cases <- local({
  scales <- c(0.7, 1.3)
  r <- function(a, b) sqrt(sum(((a - b) / scales)^2))
  se <- function(a, b) 2 * exp(-r(a, b)^2 / 2)
  periodic <- function(a, b) 2 * exp(-2 * sum(sin(pi * (a - b) / c(1.5, 2))^2 / scales^2))
  list(
    se = list(kernel_se(scales, 2), se),
    matern1 = list(kernel_matern(scales, 2, 0.5), function(a, b) 2 * exp(-r(a, b))),
    matern3 = list(kernel_matern(scales, 2, 1.5), function(a, b) {
      2 * (1 + sqrt(3) * r(a, b)) * exp(-sqrt(3) * r(a, b))
    }),
    matern5 = list(kernel_matern(scales, 2), function(a, b) {
      2 * (1 + sqrt(5) * r(a, b) + 5 * r(a, b)^2 / 3) * exp(-sqrt(5) * r(a, b))
    }),
    rq = list(kernel_rq(scales, 2, 0.8), function(a, b) 2 * (1 + r(a, b)^2 / 1.6)^-0.8),
    periodic = list(kernel_periodic(scales, 2, c(1.5, 2)), periodic),
    linear = list(kernel_linear(2), function(a, b) 2 * sum(a * b)),
    polynomial = list(kernel_polynomial(3, 0.5, 2), function(a, b) 2 * (0.5 + sum(a * b))^3),
    features = list(kernel_features(~ sin(x1) + x2, 1:3), function(a, b) {
      1 + 2 * sin(a[1]) * sin(b[1]) + 3 * a[2] * b[2]
    }),
    plain = list(kernel_function(function(a, b) exp(-sum(abs(a - b))), 2), function(a, b) {
      2 * exp(-sum(abs(a - b)))
    }),
    joined = list(
      (kernel_se(scales, 2) + kernel_linear(3, "x2")) * kernel_periodic(scales, 2, c(1.5, 2)),
      function(a, b) (se(a, b) + 3 * a[2] * b[2]) * periodic(a, b)
    )
  )
})

pairwise <- function(f, a, b = a) {
  a <- unname(as.matrix(a))
  b <- unname(as.matrix(b))
  outer(seq_len(nrow(a)), seq_len(nrow(b)), Vectorize(function(i, j) f(a[i, ], b[j, ])))
}

surface <- function(n, seed = 1, sd = 0.1) {
  withr::local_seed(seed)
  x1 <- runif(n, -2, 2)
  x2 <- runif(n, -2, 2)
  data.frame(
    x1,
    x2,
    y = sin(2 * x1) + x1 * x2 / 2 + rnorm(n, sd = sd),
    d1 = 2 * cos(2 * x1) + x2 / 2,
    d2 = x1 / 2
  )
}

# Universal kriging from covariance matrices, with trend columns `h` and `new_h`.
dense_process <- function(covariance, cross, own, y, h, new_h) {
  inverse <- solve(covariance)
  trend <- if (ncol(h) > 0) solve(t(h) %*% inverse %*% h) else matrix(0, 0, 0)
  beta <- trend %*% t(h) %*% inverse %*% y
  left <- new_h - t(cross) %*% inverse %*% h
  residual <- y - h %*% beta
  list(
    mean = drop(new_h %*% beta + t(cross) %*% inverse %*% residual),
    beta = drop(beta),
    trend = trend,
    covariance = own - t(cross) %*% inverse %*% cross + left %*% trend %*% t(left),
    log_evidence = -drop(
      determinant(covariance)$modulus -
        log(det(trend)) +
        t(residual) %*% inverse %*% residual +
        (length(y) - ncol(h)) * log(2 * pi)
    ) /
      2
  )
}
