test_that("inclusion probabilities and means equal BAS's on the crime data", {
  skip_if_not_installed("BAS")
  skip_if_not_installed("MASS")
  crime <- MASS::UScrime
  crime[-2] <- log(crime[-2])
  for (name in c("beta-binomial", "uniform")) {
    peer <- BAS::bas.lm(
      y ~ .,
      crime,
      prior = "g-prior",
      alpha = 47,
      modelprior = if (name == "uniform") BAS::uniform() else BAS::beta.binomial()
    )
    fit <- bayes_average(y ~ ., crime, prior_g("n"), model_prior = name)
    expect_close(inclusion(fit), peer$probne0[-1])
    expect_close(best_models(fit, 100)$probability, sort(peer$postprobs, TRUE)[1:100])
    expect_close(coef(fit)[-1], coef(peer)$postmean[-1])
  }
})

test_that("every verb equals the average of the allowed models, fitted one by one", {
  data <- na.omit(stream_data)[seq(1, 116, by = 4), ]
  terms <- c("x", "g", "z", "k", "x:g")
  subsets <- expand.grid(x = 0:1, g = 0:1, z = 1, k = 0:1, both = 0:1) == 1
  subsets <- subsets[!subsets[, 5] | subsets[, 1] & subsets[, 2], ]
  fits <- apply(subsets, 1, function(held) {
    bayes_lm(reformulate(terms[held], "y"), data, prior_g(2), weights = w)
  })
  prior <- proportions(1 / ave(rowSums(subsets), rowSums(subsets), FUN = length))
  joint <- prior * exp(vapply(fits, log_evidence, 0))
  weight <- proportions(joint)
  average <- function(f) Reduce(`+`, Map(function(fit, share) share * f(fit), fits, weight))

  fit <- bayes_average(y ~ x * g + z + k, data, prior_g(2), force = ~z, weights = w)
  names <- names(coef(fit))
  padded <- function(one) replace(0 * coef(fit), names(coef(one)), coef(one))
  expect_equal(inclusion(fit), setNames(colSums(subsets * weight), terms))
  expect_close(log_evidence(fit), log(sum(joint)))
  expect_close(coef(fit), average(padded))
  expect_close(
    vcov(fit),
    average(function(one) {
      out <- tcrossprod(padded(one) - coef(fit))
      at <- match(names(coef(one)), names)
      out[at, at] <- out[at, at] + vcov(one)
      out
    })
  )
  expect_close(coef(summary(fit))[, "sd"], sqrt(diag(vcov(fit))))
  upper <- predict(fit, data[1, ], "prediction")[3]
  expect_close(
    average(function(one) {
      band <- predict(one, data[1, ], "prediction")
      pt((upper - band[1]) / (band[3] - band[1]) * qt(0.975, 28), 28)
    }),
    0.975
  )
  expect_close(
    probability(fit, "k", above = 0),
    average(function(one) if ("k" %in% names(coef(one))) probability(one, "k", above = 0) else 0)
  )
  expect_close(probability(fit, "k", above = confint(fit, "k")[2]), 0.025)
  expect_identical(c(confint(fit, "k", 0.1)), c(0, 0))
  sample <- withr::with_seed(1, draws(fit, 20000))
  expect_within(colMeans(sample[, names]), coef(fit), sqrt(diag(vcov(fit)) / 20000))
  expect_within(mean(sample[, "k"] != 0), inclusion(fit)[["k"]], 0.5 / sqrt(20000))
  expect_equal(
    inclusion(add_data(update(fit, data = data[1:15, ]), data[-(1:15), ])),
    inclusion(fit)
  )
})

test_that("many terms are enumerated alike on any threads, and their sample of models is fair", {
  frame <- random_problem(60, 19)$frame
  run <- function(threads) {
    withr::with_options(list(conjugate.threads = threads), bayes_average(y ~ ., frame))
  }
  fit <- run(1)
  expect_identical(confint(fit), confint(run(3)))
  expect_within(
    colMeans(withr::with_seed(1, draws(fit, 40000))[, 2:20] != 0),
    inclusion(fit),
    0.008
  )
  strong <- transform(random_problem(3000, 3)$frame, y = x1 + 1e-3 * y)
  expect_close(inclusion(bayes_average(y ~ x1 + factor(seq_len(3000) %% 200), strong)), c(1, 0))
})

test_that("a sampled space agrees with enumeration", {
  withr::local_seed(1)
  frame <- random_problem(80, 5)$frame
  frame$x2 <- frame$x1 + frame$x2 / 100
  exact <- bayes_average(y ~ x1 + x2 + x3 * x4 + x5, frame, model_prior = "uniform")
  # Constant columns explain nothing, so under the uniform prior they leave the others' odds alone.
  padded <- data.frame(frame, idle = matrix(1, 80, 30))
  sampled <- bayes_average(y ~ . + x3:x4, padded, model_prior = "uniform")
  expect_within(inclusion(sampled)[names(inclusion(exact))], inclusion(exact), 0.01)
  expect_output(print(sampled), "visited by sampling")
})

test_that("the average prints, plots and names its mistakes", {
  local_null_device()
  fit <- bayes_average(y ~ x + z + g, small)
  expect_output(print(fit), "8 enumerated.*Best models")
  expect_equal(plot(fit)$inclusion, unname(inclusion(fit)))
  for (type in c("fit", "marginals", "coefficients", "predictive")) {
    expect_gt(length(plot(fit, type)), 0)
  }
  expect_refusal(bayes_average(y ~ x, small, prior_ridge()), "prior_g")
  expect_refusal(bayes_average(y ~ x, small, force = "q"), "terms are x")
  expect_refusal(bayes_average(y ~ x, small, sigma2 = 1), "sigma2")
  expect_refusal(bayes_average(y ~ 0 + x, small), "intercept")
})

test_that("a subset is the model that its own formula gives, in any order of the terms", {
  data <- transform(stream_data, h = factor(k))
  data$y <- data$y + data$x
  evidence <- vapply(
    c(y ~ 1, y ~ x:g, y ~ x:h, y ~ x:g + x:h),
    function(formula) log_evidence(bayes_lm(formula, data, prior_g())),
    0
  )
  weight <- proportions(exp(evidence - max(evidence)) * c(2, 1, 1, 2))
  expected <- c("x:g" = sum(weight[c(2, 4)]), "x:h" = sum(weight[3:4]))
  expect_equal(inclusion(bayes_average(y ~ x:g + x:h, data)), expected)
  expect_equal(inclusion(bayes_average(y ~ x:h + x:g, in_chunks(data, 1:2))), rev(expected))
  expect_equal(inclusion(bayes_average(data_summary(y ~ x:g + x:h, data))), expected)
})

test_that("the beta-binomial makes each size equally likely, whatever the interactions", {
  data <- random_problem(200, 9)$frame
  sizes <- function(formula, ...) {
    # With so small a g, the data say nothing.
    models <- best_models(bayes_average(formula, data, prior_g(1e-12), ...), 100)
    as.vector(tapply(models$probability, rowSums(models[-1]), sum))
  }
  expect_equal(sizes(y ~ x1 * x2 * x3), rep(1 / 8, 8))
  expect_equal(sizes(y ~ x1 * x2 + x2 * x3 + x4, force = ~x1), rep(1 / 6, 6))
  withr::local_seed(1)
  many <- bayes_average(y ~ .^2, data[1:9], prior_g(1e-12), control = mcmc_control(40000))
  expect_within(sum(inclusion(many)), 36 / 2, 0.3)
})

test_that("a prior on g is integrated out in every model", {
  withr::local_seed(1)
  terms <- c("wt", "hp", "factor(cyl)")
  new <- mtcars[1, ]
  for (g in list(NULL, hyper_gamma(2, 0.1), hyper_half_cauchy(3))) {
    fit <- bayes_average(reformulate(terms, "mpg"), mtcars, prior_g(g), "uniform")
    held <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), 3)))
    fits <- apply(held, 1, function(x) {
      bayes_lm(reformulate(c("1", terms[x]), "mpg"), mtcars, prior_g(g))
    })
    evidence <- vapply(fits, log_evidence, 0)
    weight <- proportions(exp(evidence))
    mixed <- function(f) sum(weight * vapply(fits, f, 0))
    expect_close(inclusion(fit), weight %*% held, 1e-7)
    expect_close(log_evidence(fit), log(mean(exp(evidence))), 1e-8)
    expect_close(predict(fit, new), mixed(function(x) predict(x, new)), 1e-7)
    expect_close(mixed(function(x) probability(x, "g", below = confint(fit, "g")[1])), 0.025, 1e-5)
    expect_close(
      mixed(function(x) probability(x, "sigma2", below = confint(fit, "sigma2")[1])),
      0.025,
      1e-4
    )
    variance <- mixed(function(x) vcov(x)[1, 1] + (coef(x)[1] - coef(fit)[1])^2)
    expect_close(vcov(fit)[1, 1], variance, 1e-5)
    sample <- draws(fit, 10000)
    for (name in c("wt", "sigma2", "g")) {
      expect_within(ecdf(sample[, name])(confint(fit, name, 0.6)), c(0.2, 0.8), 0.004)
    }
  }
})

test_that("Bayes factors under a prior on g hold for many rows, many columns and any fit", {
  withr::local_seed(1)
  for (i in 1:25) {
    n <- sample(c(70, 1000, 50000), 1)
    x <- matrix(rnorm(n * sample(c(1, 5, 60), 1)), n)
    y <- rnorm(n) + x[, 1] * 10^runif(1, -3, 4)
    left <- sum(.lm.fit(cbind(1, x), y)$residuals^2) / sum((y - mean(y))^2)
    t <- seq(-15, 60, by = 0.02)
    terms <- (n - 1 - ncol(x)) /
      2 *
      log1p(exp(t)) -
      (n - 1) / 2 * log1p(exp(t) * left) +
      dgamma(exp(-t), 1 / 2, n / 2, log = TRUE) -
      t
    expected <- max(terms) + log(0.02 * sum(exp(terms - max(terms))))
    found <- log_evidence(bayes_average(y ~ x, force = ~x)) - log_evidence(bayes_lm(y ~ 1))
    expect_lt(abs(found - expected), 1e-5 + 1e-7 * expected)
  }
})

test_that("the default prior gives BAS's probabilities", {
  skip_if_not_installed("BAS")
  peer <- BAS::bas.lm(
    mpg ~ .,
    mtcars,
    prior = "JZS",
    method = "deterministic",
    force.heredity = FALSE
  )
  expect_close(inclusion(bayes_average(mpg ~ ., mtcars)), peer$probne0[-1], 1e-6)
})
