applied <- na.omit(stream_data)
exact <- withr::with_seed(1, bayes_lm(y ~ x + g, applied))
sampled <- withr::with_seed(1, bayes_lm(y ~ x + g, applied, prior_lasso()))
reference <- lm(y ~ x + g, applied)

test_that("posterior keeps the chains", {
  skip_if_not_installed("posterior")
  expect_equal(posterior::nchains(posterior::as_draws_df(sampled)), 4)
  expect_close(posterior::as_draws_matrix(sampled), suppressMessages(draws(sampled, 1e5)))
  expect_close(
    posterior::summarise_draws(sampled)$ess_bulk[1:5],
    coef(summary(sampled))[, "ess_bulk"]
  )
  expect_identical(posterior::as_draws_array(exact), posterior::as_draws_array(exact))
  expect_equal(
    posterior::variables(posterior::as_draws_rvars(exact)),
    c(names(coef(exact)), "sigma2")
  )
})

test_that("bayesplot draws a fit", {
  skip_if_not_installed("bayesplot")
  # bayesplot itself uses parts of ggplot2 that are deprecated.
  withr::local_options(lifecycle_verbosity = "quiet")
  expect_close(bayesplot::mcmc_intervals(exact, pars = "x")$data$m, median(as.matrix(exact)[, "x"]))
  expect_equal(unique(bayesplot::mcmc_trace_data(sampled)$n_chains), 4)
  checked <- bayesplot::pp_check(exact)$data
  expect_close(checked$value[checked$is_y], applied$y)
  expect_s3_class(bayesplot::pp_check(bayes_gp(y ~ x, small), "intervals"), "ggplot")
})

test_that("rstantools' generics share one set of draws", {
  skip_if_not_installed("rstantools")
  for (fit in list(exact, sampled)) {
    parameters <- as.matrix(fit)
    f <- parameters[, 1:5] %*% t(model.matrix(reference))
    expect_close(rstantools::posterior_epred(fit), f)
    expect_close(rstantools::posterior_linpred(fit, newdata = applied[7, ]), f[, 7])
    expect_close(
      rstantools::log_lik(fit)[, 7],
      dnorm(applied$y[7], f[, 7], sqrt(parameters[, "sigma2"]), log = TRUE)
    )
    noise <- (withr::with_seed(1, rstantools::posterior_predict(fit)) - f) /
      sqrt(parameters[, "sigma2"])
    expect_within(c(mean(noise), sd(noise)), 0:1, 1 / sqrt(length(noise)))
    expect_equal(dim(rstantools::posterior_predict(fit, ndraws = 9)), c(9, 116))
  }
  expect_close(rstantools::posterior_interval(exact)[1:5, ], confint(reference, level = 0.9))
  expect_close(
    rstantools::predictive_interval(exact, newdata = applied),
    predict(reference, applied, interval = "prediction", level = 0.9)[, -1]
  )
  expect_equal(rstantools::prior_summary(sampled)$prior, prior_lasso())
})

test_that("loo prints and compares, also against rstanarm", {
  skip_if_not_installed("loo")
  skip_if_not_installed("rstanarm")
  ours <- loo::loo(exact)
  expect_output(print(ours), "Exact.*elpd_loo")
  expect_output(print(loo::loo(sampled)), "Pareto k")
  expect_close(loo::loo(sampled)$pointwise[, "elpd_loo"], leave_one_out(sampled)$log_density)
  stan <- rstanarm::stan_glm(
    y ~ x + g,
    data = applied,
    prior = NULL,
    chains = 2,
    refresh = 0,
    seed = 1
  )
  theirs <- loo::loo(stan)
  expect_within(ours$estimates[, 1], theirs$estimates[, 1], 0.25)
  smoothed <- loo::loo(sampled)
  table <- expect_silent(loo::loo_compare(ours, theirs, smoothed))
  expect_equal(nrow(table), 3)
})

test_that("broom's tables match lm()'s", {
  skip_if_not_installed("broom")
  columns <- c("term", "estimate", "conf.low", "conf.high")
  expect_equal(
    broom::tidy(exact, conf.int = TRUE)[columns],
    broom::tidy(reference, conf.int = TRUE)[columns]
  )
  expect_equal(
    broom::glance(exact)[c("sigma", "nobs")],
    broom::glance(reference)[c("sigma", "nobs")]
  )
  columns <- c("y", ".fitted", ".lower", ".upper", ".resid")
  expect_close(
    unlist(broom::augment(exact, interval = "confidence")[columns]),
    unlist(broom::augment(reference, interval = "confidence")[columns])
  )
  expect_named(broom::augment(exact, newdata = applied[c("x", "g")]), c("x", "g", ".fitted"))
  expect_equal(nrow(broom::augment(bayes_lm(y ~ z, stream_data, na.action = na.exclude))), 116)
})

test_that("emmeans gives means, contrasts and slopes from the draws", {
  skip_if_not_installed("emmeans")
  parameters <- as.matrix(sampled)
  means <- emmeans::emmeans(sampled, ~g)
  expect_close(
    summary(means)$emmean[1],
    median(parameters[, 1] + mean(applied$x) * parameters[, "x"])
  )
  contrast <- summary(pairs(means))[1, ]
  expect_close(contrast$estimate, -median(parameters[, "gb"]))
  expect_within(
    c(contrast$lower.HPD, contrast$upper.HPD),
    -rev(confint(sampled, "gb", type = "hpd")),
    1e-3
  )
  expect_close(
    summary(emmeans::emtrends(sampled, ~1, var = "x"))$x.trend,
    median(parameters[, "x"])
  )
  degree <- 2
  formula <- y ~ poly(x, degree) + factor(k) + offset(w)
  expect_close(
    summary(emmeans::emmeans(bayes_lm(formula, applied), ~k), frequentist = TRUE)$emmean,
    summary(emmeans::emmeans(lm(formula, applied), ~k, params = "degree"))$emmean
  )
})

test_that("marginaleffects gives predictions, contrasts and slopes from the draws", {
  skip_if_not_installed("marginaleffects")
  quantiles <- function(x) quantile(x, c(0.5, 0.025, 0.975))
  shown <- function(x) unlist(as.data.frame(x)[1, c("estimate", "conf.low", "conf.high")])
  for (fit in list(exact, sampled)) {
    parameters <- as.matrix(fit)
    expect_close(
      shown(marginaleffects::avg_slopes(fit, variables = "x")),
      quantiles(parameters[, "x"]),
      1e-6
    )
    expect_close(
      shown(marginaleffects::avg_comparisons(fit, variables = "g")),
      quantiles(parameters[, "gb"])
    )
    expect_close(
      shown(marginaleffects::avg_predictions(fit)),
      quantiles(parameters[, 1:5] %*% colMeans(model.matrix(reference)))
    )
  }
})

test_that("parsnip fits and predicts with both intervals", {
  skip_if_not_installed("parsnip")
  fit <- parsnip::fit(parsnip::set_engine(parsnip::linear_reg(), "conjugate"), y ~ x + g, applied)
  expect_close(predict(fit, applied)$.pred, fitted(reference))
  expect_close(
    unlist(predict(fit, applied, "conf_int", level = 0.8)),
    predict(reference, interval = "confidence", level = 0.8)[, -1]
  )
  expect_close(
    unlist(predict(fit, applied, "pred_int")),
    predict(reference, applied, interval = "prediction")[, -1]
  )
  ridge <- parsnip::set_engine(parsnip::linear_reg(), "conjugate", prior = prior_ridge(3))
  expect_close(
    coef(parsnip::fit_xy(ridge, applied[c("x", "z")], applied$y)$fit),
    coef(bayes_lm(y ~ x + z, applied, prior_ridge(3)))
  )
})

test_that("emmeans keeps an offset, and pools imputations", {
  skip_if_not_installed("emmeans")
  skip_if_not_installed("mice")
  means <- function(fit) summary(emmeans::emmeans(fit, ~g), frequentist = TRUE)
  expect_close(
    means(bayes_lm(y ~ x + g, small, offset = o))$emmean,
    means(lm(y ~ x + g, small, offset = o))$emmean
  )
  data <- transform(stream_data[c("y", "x", "g")], g = factor(g), y = replace(y, 1:20 * 5, NA))
  imputed <- mice::mice(data, m = 3, printFlag = FALSE, seed = 1)
  ours <- summary(emmeans::emmeans(with(imputed, bayes_lm(y ~ x + g)), ~g))
  theirs <- means(with(imputed, lm(y ~ x + g)))
  expect_close(ours$emmean, theirs$emmean)
  expect_close(ours$SE, theirs$SE, 0.01)
  expect_refusal(emmeans::emmeans(exact, ~g, vcov. = diag(5)), "no other covariance")
})

test_that("marginaleffects gives a process's slopes their whole uncertainty", {
  skip_if_not_installed("marginaleffects")
  fit <- withr::with_seed(1, bayes_gp(dist ~ speed, cars))
  new <- data.frame(speed = 15)
  slope <- marginaleffects::slopes(fit, newdata = new)
  expect_within(
    c(slope$conf.low, slope$conf.high),
    predict(fit, new, "credible", gradient = "speed")[2:3],
    0.02
  )
  expect_refusal(marginaleffects::avg_slopes(exact, vcov = ~g), "no other covariance")
  expect_warning(few <- marginaleffects::avg_predictions(exact, ndraws = 7), "not known")
  expect_equal(ncol(marginaleffects::get_draws(few, "PxD")), 7)
  own <- bayes_gp(dist ~ speed, cars, kernel_function(min), 200)
  expect_error(marginaleffects::slopes(own, newdata = new), "several calls")
})

test_that("other packages' arguments are honoured or refused", {
  skip_if_not_installed("rstantools")
  skip_if_not_installed("broom")
  replicate <- function(...) rstantools::posterior_predict(exact, applied[1:2, ], seed = 1, ...)
  f <- rstantools::posterior_epred(exact, applied[1:2, ])
  expect_identical(replicate(), replicate())
  expect_equal(replicate(fun = exp), exp(replicate()))
  expect_equal(replicate(weights = 4) - f, (replicate() - f) / 2)
  expect_refusal(replicate(offset = 1:2), "newdata")
  expect_equal(
    broom::tidy(exact, conf.int = TRUE, exponentiate = TRUE)[c("estimate", "conf.low")],
    broom::tidy(reference, conf.int = TRUE, exponentiate = TRUE)[c("estimate", "conf.low")]
  )
  expect_equal(
    rownames(rstantools::posterior_interval(exact, regex_pars = "^g")),
    c("gb", "gc", "gd")
  )
  expect_equal(colnames(as.matrix(exact, pars = "x", regex_pars = "sig")), c("x", "sigma2"))
  expect_close(model.matrix(exact, data = applied[1:2, ]), model.matrix(reference)[1:2, ])
})

test_that("emmeans uses an offset as it was frozen", {
  skip_if_not_installed("emmeans")
  k <- 2
  fit <- bayes_lm(mpg ~ factor(am) + offset(k * (wt - mean(wt))), mtcars)
  k <- 5
  grid <- emmeans::ref_grid(fit, at = list(wt = 5))
  expect_close(summary(grid)$prediction, predict(fit, data.frame(am = 0:1, wt = 5)), 0.005)
})

test_that("marginaleffects finds a column of weights", {
  skip_if_not_installed("marginaleffects")
  fit <- withr::with_seed(1, bayes_lm(mpg ~ wt, mtcars, weights = hp))
  found <- marginaleffects::avg_predictions(fit, wts = "hp")
  expect_close(found$estimate, weighted.mean(mtcars$mpg, mtcars$hp), 0.005)
})
