test_that("effects and their covariances are the dense posterior's, in lme4's shapes", {
  data <- grouped_data()
  data$a <- factor(data$a, rev(letters[1:6]))
  covariance <- matrix(c(1, -0.2, -0.2, 0.25), 2)
  fit <- bayes_lm(
    y ~ x + (x | a),
    data,
    prior_group(c(x = 0.5, `(Intercept)` = 1), cov2cor(covariance)),
    0.5
  )
  own <- outer(data$a, levels(data$a), `==`)
  oracle <- dense_mixed(
    cbind(1, data$x),
    cbind(own, own * data$x),
    kronecker(covariance, diag(6)) / 0.5,
    data$y
  )
  effects <- ranef(fit)
  expect_equal(dimnames(effects$a), list(levels(data$a), c("(Intercept)", "x")))
  expect_close(c(fixef(fit), unlist(effects)), oracle$mean)
  expect_close(
    asplit(attr(effects$a, "postVar"), 3)[[2]],
    0.5 * oracle$unscaled[c(4, 10), c(4, 10)]
  )
  expect_named(as.data.frame(effects), c("grpvar", "term", "grp", "condval", "condsd"))
  expect_close(VarCorr(fit)$a, covariance)
  expect_close(as.data.frame(VarCorr(fit))$sdcor, c(1, 0.5, -0.4, sqrt(0.5)))
  expect_output(print(VarCorr(fit)), "cor \\(Intercept\\), x +-0.4")
  expect_refusal(ranef(bayes_lm(y ~ x, data)), "no groups")
})

test_that("the scales' intervals agree with their draws", {
  withr::local_seed(1)
  fit <- bayes_lm(y ~ x + (x | a), grouped_data(200, levels = 15))
  names <- c("sigma", "sd_a", "sd_a_x", "cor_a_x")
  values <- draws(fit, 20000)[, names]
  ends <- confint(fit, names, level = 0.9)
  tails <- c(colMeans(t(t(values) < ends[, 1])), colMeans(t(t(values) > ends[, 2])))
  expect_within(tails, 0.05, sqrt(0.05 * 0.95 / 20000))
  table <- as.data.frame(VarCorr(fit))
  expect_close(table$sd / apply(values[, c(2:4, 1)], 2, sd), rep(1, 4), 0.08)
})

test_that("every plot of groups and smooths can be drawn", {
  skip_if_not_installed("mgcv")
  withr::local_pdf(NULL)
  withr::local_seed(1)
  data <- grouped_data(100)
  fit <- bayes_lm(y ~ x + f + s(z) + (x | a), data)
  ranked <- plot(fit, "groups")
  expect_close(ranked$mean[1:6], sort(ranef(fit)$a[[1]]))
  curve <- plot(fit)[["s(z)"]]
  expect_close(
    diff(curve$fit),
    diff(predict(fit, data.frame(x = 0, f = "u", z = curve$z), re.form = NA))
  )
  for (type in c(
    "fit",
    "curves",
    "map",
    "marginals",
    "coefficients",
    "contour",
    "residuals",
    "predictive"
  )) {
    expect_no_error(plot(fit, type))
  }
  expect_equal(dim(plot(bayes_lm(y ~ x + te(x, z, k = 3), data))[[1]]), c(1600, 5))
})

test_that("emmeans and marginaleffects describe the population, as they do for lme4", {
  skip_if_not_installed("emmeans")
  skip_if_not_installed("marginaleffects")
  skip_if_not_installed("lme4")
  withr::local_seed(1)
  data <- grouped_data(200)
  formula <- y ~ f + x + (z | a)
  peer <- quiet_lmer(formula, data)
  fit <- bayes_lm(formula, data, lme4_prior(peer), sigma(peer)^2)
  theirs <- summary(emmeans::emmeans(peer, "f", data = data, lmer.df = "asymptotic"))
  ours <- emmeans::emmeans(fit, "f")
  expect_close(
    unlist(summary(ours, frequentist = TRUE)[c("emmean", "SE")]),
    unlist(theirs[c("emmean", "SE")]),
    1e-6
  )
  for (re.form in list(NULL, NA)) {
    # It warns of any argument to a class that is not its own.
    found <- suppressWarnings(marginaleffects::avg_predictions(fit, by = "a", re.form = re.form))
    expect_lt(
      max(abs(
        found$estimate -
          tapply(predict(peer, re.form = re.form), data$a, mean)[as.character(found$a)]
      )),
      0.05
    )
  }
  smooth <- bayes_lm(y ~ f + s(z) + (1 | a), data)
  means <- summary(emmeans::emmeans(smooth, "f", at = list(z = 0.3)), frequentist = TRUE)$emmean
  expect_close(means, predict(smooth, data.frame(f = c("u", "v", "w"), z = 0.3), re.form = NA))
})
