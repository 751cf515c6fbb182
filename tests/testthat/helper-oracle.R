# The lectures' formulas in plain R, sharing no code with the package.

# The posterior for beta | sigma2 ~ N(mean, sigma2 / precision), with `flat` flat directions.
# `noise` is a known variance, or c(df, scale); df = 0 is the prior 1 / sigma2.
dense_posterior <- function(
  problem,
  precision,
  mean = 0,
  noise = c(0, 0),
  flat = sum(diag(precision) == 0)
) {
  x <- problem$design
  w <- problem$w
  mean <- rep_len(mean, ncol(x))
  omega <- crossprod(x, w * x) + precision
  unscaled <- chol2inv(chol(omega))
  centre <- drop(unscaled %*% (crossprod(x, w * problem$y) + precision %*% mean))
  squares <- sum(w * (problem$y - x %*% centre)^2) +
    drop((centre - mean) %*% precision %*% (centre - mean))
  n <- nrow(x) - flat
  roots <- eigen(precision, symmetric = TRUE, only.values = TRUE)$values[seq_len(ncol(x) - flat)]
  base <- (sum(log(w)) + sum(log(roots)) - c(determinant(omega)$modulus)) / 2
  if (length(noise) == 1) {
    log_evidence <- base - n / 2 * log(2 * pi * noise) - squares / (2 * noise)
    return(list(
      mean = centre,
      unscaled = unscaled,
      df = Inf,
      variance = noise,
      log_evidence = log_evidence
    ))
  }
  df <- noise[1] + n
  total <- prod(noise) + squares
  normaliser <- if (noise[1] > 0) noise[1] / 2 * log(prod(noise) / 2) - lgamma(noise[1] / 2) else 0
  log_evidence <- base - n / 2 * log(2 * pi) + normaliser + lgamma(df / 2) - df / 2 * log(total / 2)
  list(
    mean = centre,
    unscaled = unscaled,
    df = df,
    variance = total / df,
    log_evidence = log_evidence
  )
}

dense_covariance <- function(posterior) {
  posterior$unscaled * posterior$variance / (1 - 2 / posterior$df)
}

# P(a'beta + noise < at), where the noise has variance sigma2 * `extra`.
dense_cdf <- function(posterior, a, at, extra = 0) {
  scale <- sqrt(posterior$variance * (drop(a %*% posterior$unscaled %*% a) + extra))
  pt((at - sum(a * posterior$mean)) / scale, posterior$df)
}

# Averages over a scale parameter by integrate(). `given(value)` is its conditional posterior and
# `prior` its density. The result takes a function of both, and an upper limit for the parameter.
integrated_posterior <- function(given, prior, range = c(-14, 30)) {
  seen <- new.env()
  at <- function(t) {
    key <- sprintf("%a", t)
    if (is.null(seen[[key]])) {
      assign(key, given(exp(t)), seen)
    }
    seen[[key]]
  }
  log_density <- function(t) at(t)$log_evidence + log(prior(exp(t))) + t
  top <- max(vapply(seq(range[1], range[2], 0.5), log_density, 0))
  integral <- function(f, upper = Inf) {
    integrand <- Vectorize(function(t) f(at(t), exp(t)) * exp(log_density(t) - top))
    cuts <- unique(pmin(seq(range[1], range[2], length.out = 12), log(upper)))
    sum(mapply(
      function(a, b) integrate(integrand, a, b, rel.tol = 1e-8, abs.tol = 1e-11)$value,
      head(cuts, -1),
      cuts[-1]
    ))
  }
  total <- integral(function(...) 1)
  list(log_evidence = top + log(total), mean = function(f, ...) integral(f, ...) / total)
}

inv_chisq_density <- function(df, scale) {
  function(x) dgamma(1 / x, df / 2, df * scale / 2) / x^2
}

# The density of x when x^power is half-Cauchy.
half_cauchy_density <- function(scale, power) {
  function(x) 2 * dcauchy(x^power, scale = scale) * abs(power) * x^(power - 1)
}

centred_squares <- function(problem) {
  colSums(problem$w * scale(problem$x, colSums(problem$w * problem$x) / sum(problem$w), FALSE)^2)
}

# Checks every verb of a fit that has no grid.
expect_dense <- function(fit, oracle, problem, evidence = TRUE) {
  new <- problem$design[1:3, ] + cbind(0, matrix(cos(seq_len(3 * ncol(problem$x))), 3))
  half <- qt(0.95, oracle$df) * sqrt(oracle$variance * diag(oracle$unscaled))
  spread <- rowSums(new %*% oracle$unscaled * new)
  centre <- drop(new %*% oracle$mean)
  band <- function(extra) {
    centre + outer(sqrt(oracle$variance * (spread + extra)), qt(c(0.5, 0.025, 0.975), oracle$df))
  }
  expect_close(coef(fit), oracle$mean)
  expect_close(vcov(fit), dense_covariance(oracle))
  expect_close(confint(fit, level = 0.9), c(oracle$mean - half, oracle$mean + half))
  expect_close(confint(fit, type = "hpd"), confint(fit))
  expect_close(sigma(fit), sqrt(oracle$variance))
  expect_close(coef(summary(fit))[, "sd"], sqrt(diag(dense_covariance(oracle))))
  expect_close(predict(fit, new[, -1], "credible"), band(0))
  expect_close(predict(fit, new[, -1], "prediction", weights = 1:3), band(1 / 1:3))
  expect_close(
    predict(fit, new[, -1], se.fit = TRUE)$se.fit,
    sqrt(rowSums(new %*% dense_covariance(oracle) * new))
  )
  expect_close(fitted(fit), problem$design %*% oracle$mean)
  expect_close(residuals(fit), problem$y - problem$design %*% oracle$mean)
  if (evidence) {
    expect_close(log_evidence(fit), oracle$log_evidence)
  }

  withr::local_seed(1)
  sample <- draws(fit, 2000)
  standard <- (sample[, seq_along(oracle$mean)] - rep(oracle$mean, each = 2000)) /
    sqrt(sample[, "sigma2"])
  white <- standard %*% solve(chol(oracle$unscaled))
  expect_within(crossprod(white) / 2000, diag(ncol(white)), sqrt((1 + diag(ncol(white))) / 2000), 5)
  if (is.finite(oracle$df)) {
    expect_gt(
      ks.test(oracle$df * oracle$variance / sample[, "sigma2"], "pchisq", oracle$df)$p.value,
      1e-4
    )
  }
}

# Checks every verb of a fit with `name` on a grid.
expect_integrated <- function(fit, oracle, problem, name = "lambda") {
  near <- function(actual, expected) expect_close(actual, expected, 2e-6)
  unit <- replace(numeric(ncol(problem$design)), 2, 1)
  new <- problem$design[1, ] + c(0, cos(seq_len(ncol(problem$x))))
  mean <- vapply(1:2, function(j) oracle$mean(function(x, ...) x$mean[j]), 0)
  cdf <- function(a, at, extra = 0) {
    vapply(at, function(q) oracle$mean(function(x, ...) dense_cdf(x, a, q, extra)), 0)
  }
  near(coef(fit)[1:2], mean)
  near(log_evidence(fit), oracle$log_evidence)
  near(
    vcov(fit)[1, 2],
    oracle$mean(function(x, ...) dense_covariance(x)[1, 2] + prod(x$mean[1:2] - mean))
  )
  near(
    coef(summary(fit))[2, "sd"]^2,
    oracle$mean(function(x, ...) dense_covariance(x)[2, 2] + (x$mean[2] - mean[2])^2)
  )
  near(coef(summary(fit))[2, "P(> 0)"], 1 - cdf(unit, 0))
  near(cdf(unit, confint(fit, 2)), c(0.025, 0.975))
  near(cdf(new, predict(fit, new[-1], "credible")[2:3]), c(0.025, 0.975))
  near(cdf(new, predict(fit, new[-1], "prediction", weights = 2)[2:3], 1 / 2), c(0.025, 0.975))
  near(sigma(fit), exp(oracle$mean(function(x, ...) log(x$variance)) / 2))
  near(vapply(confint(fit, name), function(q) oracle$mean(function(...) 1, q), 0), c(0.025, 0.975))

  shortest <- confint(fit, 2, type = "hpd")
  near(diff(cdf(unit, shortest)), 0.95)
  step <- 1e-3 * diff(c(shortest))
  slopes <- cdf(unit, shortest + step) - cdf(unit, shortest - step)
  expect_close(slopes[1], slopes[2], 1e-3)

  withr::local_seed(1)
  sample <- draws(fit, 20000)
  for (parameter in c(colnames(sample)[1:2], name, if (var(sample[, "sigma2"]) > 0) "sigma2")) {
    expect_within(
      ecdf(sample[, parameter])(confint(fit, parameter, 0.6)),
      c(0.2, 0.8),
      sqrt(0.16 / 20000)
    )
  }
  expect_equal(anyDuplicated(sample[, name]), 0)
}

shapes <- list(tall = random_problem(40, 4), wide = random_problem(10, 30))
