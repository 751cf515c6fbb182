panel <- function(n = 1500, levels = 300) {
  withr::local_seed(1)
  data <- data.frame(
    g = sprintf("g%03d", c(seq_len(levels), sample(levels, n - levels, TRUE))),
    x = rnorm(n, 50),
    w = rexp(n)
  )
  data$h <- factor(c(seq_len(260), sample(260, n - 260, TRUE)))[sample(n)]
  data$f <- sample(letters[1:3], n, TRUE)
  data$y <- data$x + sin(as.integer(factor(data$g))) + rnorm(n)
  data
}

test_that("large factors are absorbed, and every verb agrees with lm()", {
  data <- panel()
  for (formula in c(y ~ x + g + f, y ~ 0 + g + x, y ~ g + x:f + h, y ~ 0 + g)) {
    fit <- bayes_lm(formula, data, weights = w)
    oracle <- lm(formula, data, weights = w)
    expect_lt(ncol(fit$summary$factor), 8)
    expect_equal(coef(fit), coef(oracle))
    expect_equal(confint(fit), confint(oracle))
    expect_equal(vcov(fit), vcov(oracle) * oracle$df.residual / (oracle$df.residual - 2))
    new <- transform(data[1:9, ], h = rev(h))
    expect_equal(predict(fit, new, "credible"), predict(oracle, new, interval = "confidence"))
  }
  expect_output(print(summary(fit)), "g: 300 coefficients, with means from")
  fit <- bayes_lm(y ~ x + g, data)
  expect_warning(held_out <- leave_one_out(fit), "improper")
  expected <- data$y - rstandard(lm(y ~ x + g, data), type = "predictive")
  repeated <- data$g %in% data$g[duplicated(data$g)]
  expect_close(held_out$mean[repeated], expected[repeated])
  expect_true(all(is.na(held_out$mean[!repeated])))
  expect_close(
    apply(withr::with_seed(1, draws(fit))[, 1:5], 2, sd) / sqrt(diag(vcov(fit)))[1:5],
    rep(1, 5),
    0.05
  )
  expect_equal(
    probability(fit, c(gg002 = 1, gg003 = -1), above = 0),
    probability(
      bayes_lm(
        y ~ x + I(g),
        data,
        contrasts = list(`I(g)` = contr.treatment(sort(unique(data$g))))
      ),
      c(`I(g)g002` = 1, `I(g)g003` = -1),
      above = 0
    )
  )
})

test_that("what an absorbed factor explains is aliased", {
  data <- panel()
  data$between <- sqrt(as.integer(factor(data$g)))
  data$pair <- factor(pmax(as.integer(factor(data$g)), 30))
  data$w[data$g == "g007"] <- 0
  fit <- bayes_lm(y ~ between + x + g + pair, data, weights = w)
  oracle <- lm(y ~ x + g, data, weights = w)
  expect_equal(sum(!is.na(coef(fit))), oracle$rank)
  expect_equal(
    coef(fit)[c("between", "x", "gg007")],
    c(between = NA, coef(oracle)[c("x", "gg007")])
  )
  expect_equal(sigma(fit), sigma(oracle))
  used <- data[data$w > 0, ]
  expect_equal(predict(fit, used), fitted(oracle)[data$w > 0])
  odd <- data[c(1, 2, 3, 7), ]
  odd$between[2] <- 3
  odd$pair[3] <- "31"
  expect_warning(found <- predict(fit, odd), "unidentified")
  expect_equal(unname(is.na(found)), c(FALSE, TRUE, TRUE, TRUE))
})

test_that("absorbed levels arrive by any route, and a new one may be the reference", {
  data <- panel(2400, 400)
  data <- data[order(data$g, decreasing = TRUE), ]
  expected <- coef(lm(y ~ x + g + f, data))
  parts <- split(data, rep(1:3, c(1800, 300, 300)))
  expect_equal(coef(bayes_lm(y ~ x + g + f, chunks(parts, identity))), expected)
  expect_equal(coef(Reduce(add_data, parts[-1], bayes_lm(y ~ x + g + f, parts[[1]]))), expected)
  # The later parts have too few levels to be absorbed.
  expect_equal(
    coef(bayes_lm(Reduce(merge, lapply(parts, data_summary, formula = y ~ x + g + f)))),
    expected
  )
})

test_that("a prior on an absorbed factor means what it does on a dense one", {
  data <- panel()
  dense <- list(g = contr.treatment(sort(unique(data$g))))
  priors <- list(
    prior_ridge(),
    prior_g(100),
    prior_terms(x = prior_normal(1, 0.01)),
    prior_terms(g = prior_flat(), .others = prior_ridge(500))
  )
  for (prior in priors) {
    fit <- bayes_lm(y ~ f + g + x, data, prior)
    oracle <- bayes_lm(y ~ f + g + x, data, prior, contrasts = dense)
    expect_equal(confint(fit), confint(oracle), tolerance = 1e-6)
    expect_equal(posterior_evidence(fit)$value, posterior_evidence(oracle)$value)
  }
  expect_equal(
    inclusion(bayes_average(y ~ f + g + x, data)),
    inclusion(bayes_average(y ~ f + g + x, data, contrasts = dense))
  )
  mixed <- function(...) bayes_lm(y ~ x + g + (1 | h), data, ...)
  expect_equal(
    predict(mixed(), data[1:5, ], "credible"),
    predict(mixed(contrasts = dense), data[1:5, ], "credible"),
    tolerance = 1e-4
  )
})

test_that("a column or a response that barely varies within the levels keeps its digits", {
  data <- panel(900)
  between <- sin(as.integer(factor(data$g)))
  for (size in c(1e5, 1e6)) {
    for (changed in list(
      transform(data, x = x + size * between),
      transform(data, y = y + size * between)
    )) {
      expected <- confint(lm(y ~ g + x, changed), "x")
      expect_equal(confint(bayes_lm(y ~ g + x, changed), "x"), expected, tolerance = 1e-7)
      expect_equal(
        confint(add_data(bayes_lm(y ~ g + x, changed[1:600, ]), changed[-(1:600), ]), "x"),
        expected,
        tolerance = 1e-7
      )
      expect_refusal(bayes_lm(data_summary(y ~ g + x, changed)), "varies so little")
    }
  }
})
