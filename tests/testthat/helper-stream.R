stream_data <- withr::with_seed(1, {
  data <- data.frame(
    x = runif(120, 1, 9),
    z = rnorm(120),
    k = sample(c(2L, 10L, 30L), 120, TRUE),
    w = runif(120),
    l = runif(120) > 0.4
  )
  data$g <- rep(c("b", "a", "d", "c"), each = 30)
  data$y <- sin(data$x) + data$z + rnorm(120)
  data$z[c(1:3, 50)] <- NA
  data
})

stream_formula <- y ~ poly(x, 3) + scale(z) + g + factor(k) + l

in_chunks <- function(data, groups) {
  chunks(split(seq_len(nrow(data)), groups), function(rows) data[rows, , drop = FALSE])
}

# A source must give lm()'s fit of all the rows.
expect_whole_fit <- function(source, data = stream_data) {
  fit <- do.call(bayes_lm, list(stream_formula, source, weights = quote(w)))
  expect_equal(
    confint(fit),
    confint(lm(y ~ poly(x, 3) + scale(z) + g + factor(k) + l, data, weights = data$w))
  )
  expect_output(print(fit), "116 rows, weighted \\(4 dropped")
}

# Two scales, so that its fit has no Monte Carlo error.
layered_formula <- y ~ z + s(x, k = 6) + (1 | g:k)

expect_layered_fit <- function(fit, data = stream_data) {
  expected <- do.call(bayes_lm, list(layered_formula, data, weights = quote(w)))
  expect_equal(
    predict(fit, data, "credible"),
    predict(expected, data, "credible"),
    tolerance = 1e-6
  )
}
