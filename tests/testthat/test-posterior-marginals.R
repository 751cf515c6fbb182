random_mixtures <- function(df, spread, rows = 12, components = 9) {
  size <- rows * components
  weight <- rexp(components)^3
  marginals(
    matrix(rnorm(size, sd = spread), rows),
    matrix(exp(rnorm(size, sd = spread)), rows),
    weight / sum(weight),
    df
  )
}

mixture_mass <- function(x, at, lower = TRUE) {
  drop(pt((at - x$location) / x$scale, x$df, lower.tail = lower) %*% x$weight)
}

test_that("mixtures have the quantiles and tails that pt() gives, however far out", {
  withr::local_seed(1)
  for (df in c(0.7, 3, 25, 400, Inf)) {
    for (spread in c(0.01, 0.3, 2)) {
      x <- random_mixtures(df, spread)
      for (tail in c(0.4, 0.025, 1e-6)) {
        ends <- marginal_quantiles(x, c(tail, 1 - tail))
        expect_close(
          c(mixture_mass(x, ends[, 1]), mixture_mass(x, ends[, 2], FALSE)) / tail,
          rep(1, 24)
        )
      }
      for (at in c(0, 3, 12)) {
        expect_close(log(marginal_probability(x, at, FALSE)), log(mixture_mass(x, at, FALSE)))
      }
    }
  }
})

test_that("no interval of the same probability is shorter than a mixture's shortest", {
  withr::local_seed(1)
  for (df in c(3, Inf)) {
    for (spread in c(0.1, 0.5, 1.5)) {
      x <- random_mixtures(df, spread)
      ends <- marginal_interval(x, 0.9, "hpd")
      expect_close(mixture_mass(x, ends[, 2]) - mixture_mass(x, ends[, 1]), rep(0.9, 12))
      below <- seq(0.001, 0.099, by = 0.001)
      others <- marginal_quantiles(x, below + 0.9) - marginal_quantiles(x, below)
      expect_lt(max((ends[, 2] - ends[, 1]) / apply(others, 1, min)), 1 + 1e-8)
    }
  }
})

test_that("draws are summarised as base R would", {
  withr::local_seed(1)
  for (size in c(2, 7, 1000)) {
    x <- draw_marginals(matrix(round(rexp(3 * size), 2), 3))
    for (p in list(c(0.025, 0.975), c(0, 0.5, 1), 0.9)) {
      expect_close(t(marginal_quantiles(x, p)), apply(x$location, 1, quantile, p))
    }
  }
  widths <- apply(x$location, 1, function(values) min(diff(sort(values), 900)))
  expect_close(marginal_interval(x, 0.9, "hpd") %*% c(-1, 1), widths)
  values <- x$location[1, ]
  expect_close(sample_distribution(values)$density(1), mean(dnorm(1, values, bw.nrd0(values))))
})
