interval_of <- function(fit, name) {
  c(hyperparameters(fit)[[name]], confint(fit, name))
}

test_that("sleepstudy and Penicillin give the reference posteriors", {
  skip_if_not_installed("lme4")
  withr::local_seed(1)
  # The references are from 20,000 draws, and are rounded.
  expect_near <- function(actual, expected) {
    expect_lt(max(abs(actual - expected)), 0.025 * diff(expected[2:3]))
  }
  fit <- bayes_lm(Reaction ~ Days + (Days | Subject), lme4::sleepstudy)
  expect_near(c(coef(fit)[["Days"]], confint(fit, "Days")), c(10.47, 7.27, 13.67))
  expect_near(interval_of(fit, "sd_Subject"), c(27.8, 17.3, 44.7))
  expect_near(interval_of(fit, "sd_Subject_Days"), c(5.95, 3.93, 9.07))
  expect_near(interval_of(fit, "cor_Subject_Days"), c(-0.05, -0.57, 0.57))
  fit <- bayes_lm(diameter ~ (1 | plate) + (1 | sample), lme4::Penicillin)
  expect_near(interval_of(fit, "sd_plate"), c(0.848, 0.635, 1.19))
  expect_near(interval_of(fit, "sd_sample"), c(1.90, 1.15, 3.89))
  expect_near(interval_of(fit, "sigma"), c(0.555, 0.490, 0.635))
})

test_that("a nested design agrees with the dense formulas", {
  data <- grouped_data(40)
  inner <- paste(data$a, data$b)
  oracle <- integrated_mixed(cbind(1, data$x), list(data$a, inner), data$y)
  fit <- bayes_lm(y ~ x + (1 | a / b), data)
  unit <- function(at) replace(0 * oracle$mean, at, 1)
  expect_close(coef(fit), oracle$mean[1:2], 1e-4)
  expect_close(ranef(fit)$a[[1]], oracle$mean[3:8], 1e-3)
  expect_close(oracle$cdf(unit(1), confint(fit, 1)), c(0.025, 0.975), 1e-3)
  expect_close(oracle$sd_cdf(1, confint(fit, "sd_a")), c(0.025, 0.975), 4e-3)
  expect_close(oracle$sd_cdf(2, confint(fit, "sd_b:a")), c(0.025, 0.975), 4e-3)
  expect_close(posterior_evidence(fit)$value, oracle$log_evidence, 1e-4)

  # A known pair, a new b in a known a, a new a, and the population.
  new <- data.frame(x = 0, a = c(data$a[1], data$a[1], "new"), b = c(data$b[1], 9, 1))
  bands <- predict(fit, new, "credible")
  a <- 2 + match(data$a[1], letters)
  pair <- 8 + match(inner[1], sort(unique(inner)))
  expect_close(oracle$cdf(unit(c(1, a, pair)), bands[1, -1]), c(0.025, 0.975), 1e-3)
  expect_close(
    oracle$cdf(unit(c(1, a)), bands[2, -1], function(ratio) ratio[2]^2),
    c(0.025, 0.975),
    1e-3
  )
  expect_close(
    oracle$cdf(unit(1), bands[3, -1], function(ratio) sum(ratio^2)),
    c(0.025, 0.975),
    1e-3
  )
  expect_close(predict(fit, data.frame(x = 0), "credible", re.form = NA)[, -1], confint(fit, 1))
  expect_close(predict(fit, new[1, 1:2], re.form = ~ (1 | a)), bands[2, 1])
  expect_refusal(predict(fit, new, re.form = ~ (x | a)), "not among the fit's terms")
})

test_that("fixed at lme4's or mgcv's scales, random designs give their answers", {
  skip_if_not_installed("lme4")
  skip_if_not_installed("mgcv")
  found <- vapply(
    seq_len(max(as.integer(Sys.getenv("CONJUGATE_FUZZ", 0)) / 10, 60)),
    compare_layers,
    ""
  )
  expect_equal(unique(found), "agree")
})

test_that("a singular fit is no failure", {
  withr::local_seed(1)
  fit <- bayes_lm(y ~ (1 | g), data.frame(y = 1:3, g = rep(1:4, each = 3)))
  ratio <- quantile(derived(fit, sd_g / sigma, n = 1e5))
  expect_close(ratio / c(0.0115, 0.2573, 1.252), rep(1, 3), 0.04)
})

test_that("intervals for an effect between five groups cover", {
  withr::local_seed(1)
  data <- data.frame(g = rep(1:5, each = 8))
  covered <- replicate(400, {
    data$treated <- rnorm(5)[data$g]
    data$y <- data$treated + rnorm(5)[data$g] + rnorm(40)
    prod(confint(bayes_lm(y ~ treated + (1 | g), data), "treated") - 1) < 0
  })
  expect_gte(mean(covered), 0.93)
})

test_that("groups are told apart by value, and ids of any type give one fit", {
  data <- grouped_data()
  first <- data$b == 1
  data$u <- ifelse(first, "u.v", ifelse(data$b == 2, "u", "u:v"))
  data$v <- ifelse(first, "w", ifelse(data$b == 2, "v.w", "w"))
  by_pair <- bayes_lm(y ~ x + (1 | u:v), data)
  expect_close(coef(by_pair), coef(bayes_lm(y ~ x + (1 | b), data)))
  expect_equal(nrow(ranef(by_pair)[[1]]), 3)
  expected <- coef(bayes_lm(y ~ x + (1 | a), data))
  code <- match(data$a, letters)
  for (id in list(
    code,
    code * 1e5,
    factor(data$a, rev(letters)),
    as.Date("2020-01-01") + code,
    sprintf("%03d", code)
  )) {
    data$id <- id
    fit <- bayes_lm(y ~ x + (1 | id), data)
    expect_close(coef(fit), expected)
    expect_close(predict(fit, data[60:1, ]), rev(fitted(fit)))
  }
  numbered <- bayes_lm(y ~ (1 | h), data)
  expect_close(predict(numbered, data.frame(h = 3)), predict(numbered, data.frame(h = "3")))
  expect_equal(unname(predict(numbered, data.frame(h = c(NA, "2")))[1]), NA_real_)
})

test_that("a double bar gives each column of a factor a variance, and no correlation", {
  fit <- bayes_lm(y ~ f + (f || a), grouped_data(120))
  expect_named(hyperparameters(fit), c("sigma2", "sigma", "sd_a", "sd_a_fv", "sd_a_fw"))
  expect_equal(unname(attr(VarCorr(fit)$a, "correlation")), diag(3))
})

test_that("rows of a new level share one draw from the population", {
  withr::local_seed(1)
  fit <- bayes_lm(y ~ x + (x | a), grouped_data(200, levels = 15))
  new <- data.frame(x = 3, a = c("P", "P", "Q", "a"))
  f <- draws(fit, 4000, new)
  expect_equal(f[, 1], f[, 2])
  population <- withr::with_seed(2, draws(fit, 4000, new[1, ], re.form = NA))
  effects <- withr::with_seed(2, draws(fit, 4000, new)) - c(population)
  expect_lt(abs(cor(effects[, 1], effects[, 3])), 0.06)
  expect_close(apply(f, 2, sd) / predict(fit, new, se.fit = TRUE)$se.fit, rep(1, 4), 0.05)
  # Draw i is the same wherever it is used.
  expect_close(withr::with_seed(2, draws(fit, 4000, new[3, ])), population + effects[, 3])
  expect_close(withr::with_seed(2, draws(fit, 4000))[, 1:2] %*% c(1, 3), population)
})

test_that("the default prior ignores units, origins, order and a common weight", {
  data <- grouped_data(100)
  answers <- function(data, formula = y ~ x + (x | a) + s(z)) {
    fit <- withr::with_seed(1, bayes_lm(formula, data, weights = w))
    predict(fit, se.fit = TRUE)[1:2]
  }
  expected <- unlist(answers(data))
  expect_close(
    unlist(answers(transform(data, x = 1e6 + 1e3 * x, z = z / 500 - 3, w = 40 * w))),
    expected,
    2e-3
  )
  expect_close(unlist(answers(transform(data, y = y * 1e5))) / 1e5, expected, 2e-3)
  expect_close(unlist(lapply(answers(data[100:1, ], y ~ s(z) + (x | a) + x), rev)), expected, 2e-3)
})

test_that("what the data cannot tell apart is named", {
  data <- transform(grouped_data(), row = 1:60, one = 1)
  expect_refusal(bayes_lm(y ~ x + (1 | row), data), "one row.*noise")
  expect_refusal(bayes_lm(y ~ x + (1 | one), data), "only one level")
  expect_refusal(bayes_lm(y ~ (1 | a) + (x | a), data), "Two terms")
  expect_refusal(bayes_lm(y ~ x | a, data), "outside any brackets")
  expect_refusal(bayes_lm(y ~ x:s(z), data), "inside an interaction")
  expect_refusal(bayes_gp(y ~ x + (1 | a), data), "cannot take")
  expect_refusal(bayes_average(y ~ x + s(z), data), "cannot take")
  expect_refusal(shrinkage_path(y ~ x + (1 | a), data), "cannot take")
  # A slope that is constant within groups is one more source of variance between them.
  data$between <- match(data$a, letters)
  fit <- bayes_lm(y ~ x + (between || a), data, prior_group(c(1, 0.5)), 0.4)
  z <- cbind(indicators(data$a), indicators(data$a) * data$between)
  expect_close(
    coef(fit),
    dense_mixed(cbind(1, data$x), z, diag(rep(c(1, 0.25), each = 6)) / 0.4, data$y)$mean[1:2]
  )
  expect_message(exact <- bayes_lm(between ~ x + (1 | a), data), class = "conjugate_noise_prior")
  expect_close(fitted(exact), data$between, 0.01)
})

test_that("a bar between conditions, and a user's own s(), keep their meanings", {
  data <- transform(grouped_data(), p = x > 2, q = z > 0.5)
  s <- function(x) x^2
  for (formula in c(y ~ (p | q), y ~ (x > 2 | q), y ~ s(x))) {
    expect_equal(coef(bayes_lm(formula, data)), coef(lm(formula, data)))
    expect_equal(coef(bayes_lm(formula, chunks(list(data), identity))), coef(lm(formula, data)))
  }
})

test_that("new groups arrive by any route", {
  data <- grouped_data(150)
  data <- data[order(data$a, data$f), ]
  data$f[1:40] <- sub("u", "v", data$f[1:40])
  formula <- y ~ x * f + (x | a) + (1 | h:b)
  prior <- prior_terms(a = prior_group(c(1, 0.4), matrix(c(1, 0.3, 0.3, 1), 2)))
  answers <- function(fit) {
    list(coef(fit), vcov(fit), as.data.frame(ranef(fit)), predict(fit, data, "prediction"))
  }
  fit <- function(...) withr::with_seed(1, bayes_lm(..., prior = prior, sigma2 = 0.4))
  expected <- answers(fit(formula, data, weights = w))
  parts <- split(data, rep(1:3, c(40, 50, 60)))
  summaries <- lapply(parts, function(part) data_summary(formula, part, weights = w))
  first <- fit(formula, parts[[1]], weights = w)
  routes <- list(
    fit(formula, chunks(parts, identity), weights = w),
    fit(Reduce(merge, rev(summaries))),
    Reduce(add_data, parts[-1], first),
    add_data(first, chunks(parts[-1], identity)),
    bayes_lm(formula, do.call(rbind, parts[-1]), as_prior(first), weights = w),
    unserialize(serialize(update(fit(formula, data, weights = w), . ~ .), NULL))
  )
  for (route in routes) {
    expect_equal(answers(route), expected, tolerance = 1e-6)
  }
})

test_that("groups sit beside a ridge, a lasso and wide columns", {
  withr::local_seed(1)
  data <- grouped_data(50)
  data$m <- matrix(rnorm(50 * 70), 50)
  z <- cbind(data$m, indicators(data$a))
  for (width in c(5, 70)) {
    data$markers <- data$m[, seq_len(width)]
    prior <- prior_terms(markers = prior_ridge(30), a = prior_group(0.8))
    fit <- bayes_lm(y ~ x + markers + (1 | a), data, prior, 0.5)
    used <- c(seq_len(width), 71:76)
    oracle <- dense_mixed(
      cbind(1, data$x),
      z[, used],
      diag(rep(c(1 / 30, 0.64 / 0.5), c(width, 6))),
      data$y
    )
    expect_close(c(coef(fit), ranef(fit)$a[[1]]), oracle$mean, 1e-7)
    expect_close(
      c(sqrt(diag(vcov(fit))), attr(ranef(fit)$a, "sd")),
      sqrt(0.5 * diag(oracle$unscaled)),
      1e-7
    )
  }
  # A lasso this weak is flat.
  formula <- y ~ x + s(z, k = 6) + (x || a)
  sampled <- bayes_lm(formula, data, prior_lasso(1e-3), 0.5, control = mcmc_control(ess = 2000))
  exact <- bayes_lm(formula, data, sigma2 = 0.5)
  new <- transform(data[1:4, ], a = c("a", "b", "new", "f"))
  expected <- predict(exact, new, se.fit = TRUE)
  found <- predict(sampled, new, se.fit = TRUE)
  expect_lt(max(abs(found$fit - expected$fit) / expected$se.fit), 0.1)
  expect_close(found$se.fit / expected$se.fit, rep(1, 4), 0.1)
  expect_close(
    hyperparameters(sampled)[c("sd_a", "sd_a_x")] / hyperparameters(exact)[c("sd_a", "sd_a_x")],
    c(1, 1),
    0.1
  )
  expect_close(summary(sampled)$edf, summary(exact)$edf, 0.1)
  expect_refusal(bayes_lm(y ~ x + (x | a), data, prior_horseshoe()), "correlations of")
})

test_that("leaving out a row or a group equals fitting without it", {
  data <- grouped_data(70)
  prior <- prior_terms(a = prior_group(hyper_half_cauchy(1)), h = prior_group(0.7))
  fit <- function(data) {
    bayes_lm(y ~ x + (1 | a) + (1 | h), data, prior, hyper_inv_chisq(2, 1), weights = w)
  }
  evidence <- function(data) posterior_evidence(fit(data))$value
  whole <- fit(data)
  expect_close(
    leave_one_out(whole)$log_density[1:3],
    evidence(data) - vapply(1:3, function(i) evidence(data[-i, ]), 0),
    1e-3
  )
  groups <- leave_one_out(whole, by = "a")
  expect_equal(groups$rows, c(table(data$a)), ignore_attr = TRUE)
  expect_close(
    groups$log_density,
    evidence(data) - vapply(letters[1:6], function(a) evidence(data[data$a != a, ]), 0),
    1e-3
  )
  # The default has sigma^2 in closed form.
  fit <- function(data) bayes_lm(y ~ x + (1 | a), data)
  expect_close(
    leave_one_out(fit(data), by = "a")["c", 2],
    evidence(data) - evidence(data[data$a != "c", ]),
    1e-5
  )
  expect_refusal(leave_one_out(whole, by = "b"), "one of a, h")
})

test_that("evidence compares models with the same flat columns", {
  withr::local_seed(1)
  data <- grouped_data(400)
  fits <- lapply(
    c(y ~ x + z, y ~ x + z + (1 | a), y ~ x + s(z) + (1 | a), y ~ x + s(z) + (x | a)),
    bayes_lm,
    data
  )
  table <- suppressWarnings(compare_models(fits))
  expect_false(anyNA(table$log_evidence))
  expect_gt(min(diff(table$log_evidence[1:3])), 0)
  stiff <- bayes_lm(y ~ x + s(z) + (1 | a), data, prior_terms(`s(z)` = prior_ridge(1e14)))
  expect_close(posterior_evidence(stiff)$value, table$log_evidence[2], 1e-6)
  expect_refusal(log_evidence(fits[[3]]), "flat for x, z")
})

test_that("large crossed and nested factors stay sparse, or are refused with their size", {
  withr::local_seed(1)
  n <- 6000
  # Each pupil meets a few neighbouring teachers.
  data <- data.frame(pupil = sample(1500, n, TRUE), x = rnorm(n))
  data$teacher <- sample(900)[(data$pupil %/% 2 + sample(4, n, TRUE)) %% 900 + 1]
  data$y <- rnorm(1500)[data$pupil] + rnorm(900)[data$teacher] + data$x + rnorm(n)
  withr::local_options(conjugate.memory = 0.01)
  fit <- bayes_lm(y ~ x + (1 | pupil) + (1 | teacher), data, prior_group(0.8), 1)
  z <- Matrix::sparse.model.matrix(
    ~ 0 + p + t,
    list(p = factor(data$pupil), t = factor(data$teacher)),
    contrasts.arg = list(t = contr.treatment(sort(unique(data$teacher)), contrasts = FALSE))
  )
  x <- cbind(1, data$x, z)
  precision <- Matrix::crossprod(x) + Matrix::Diagonal(x = c(0, 0, rep(1 / 0.64, ncol(z))))
  expect_close(
    fitted(fit),
    as.vector(x %*% Matrix::solve(precision, Matrix::crossprod(x, data$y))),
    1e-8
  )
  # The pupil of one row, with the teacher of another.
  new <- transform(data[1:5, ], teacher = data$teacher[6:10])
  pupils <- seq_len(2 + length(unique(data$pupil)))
  rows <- as.matrix(cbind(x[1:5, pupils], x[6:10, -pupils]))
  expect_close(
    predict(fit, new, se.fit = TRUE)$se.fit^2,
    diag(rows %*% as.matrix(Matrix::solve(precision, t(rows)))),
    1e-8
  )
  data$teacher <- sample(1500, n, TRUE)
  expect_refusal(
    bayes_lm(y ~ x + (1 | pupil) + (1 | teacher), data),
    "dense matrix of [0-9]+ by [0-9]+.*GB"
  )
})

test_that("results do not depend on the number of threads", {
  data <- grouped_data(300, levels = 20)
  answers <- lapply(1:2, function(threads) {
    withr::local_options(conjugate.threads = threads)
    withr::local_seed(1)
    fit <- bayes_lm(y ~ te(x, z, k = 3) + (x | a) + (1 | h), data)
    list(coef(fit), draws(fit, 500, data[1:3, ]))
  })
  expect_identical(answers[[1]], answers[[2]])
})

test_that("interpolated weights are as good as a thousand draws", {
  withr::local_seed(1)
  plain <- mcmc_control(method = "importance", draws = 32768)
  for (formula in c(y ~ x + (x | a), y ~ s(x) + s(z) + (1 | a) + (1 | h))) {
    data <- grouped_data(300, levels = 20)
    fit <- bayes_lm(formula, data)
    expect_output(print(fit), "interpolated from")
    oracle <- bayes_lm(formula, data, control = plain)
    for (name in parameter_names(fit)) {
      tails <- vapply(
        confint(fit, name, level = 0.8),
        function(at) probability(oracle, name, below = at),
        0
      )
      expect_within(tails, c(0.1, 0.9), sqrt(0.09 / 1000), most = 3)
    }
    expect_within(
      posterior_evidence(fit)$value,
      posterior_evidence(oracle)$value,
      1 / sqrt(1000),
      most = 3
    )
  }
})

test_that("a costly scale is interpolated to the grid's answer", {
  withr::local_seed(1)
  data <- data.frame(g = sample(12000, 30000, TRUE), x = rnorm(30000))
  data$y <- data$x + rnorm(12000, sd = 0.3)[data$g] + rnorm(30000)
  fit <- bayes_lm(y ~ x + (1 | g), data)
  expect_output(print(fit), "interpolated from")
  oracle <- update(fit, control = mcmc_control(method = "grid"))
  ends <- confint(oracle, c("x", "sigma", "sd_g"))
  expect_lt(max(abs(confint(fit, rownames(ends)) - ends) / (ends[, 2] - ends[, 1])), 0.02)
})

test_that("draws that share factors keep the posterior's spread", {
  withr::local_seed(1)
  data <- data.frame(
    a = sample(900, 9000, TRUE),
    b = sample(600, 9000, TRUE),
    c = sample(6, 9000, TRUE)
  )
  data$y <- rnorm(900)[data$a] + rnorm(600)[data$b] + rnorm(6)[data$c] + rnorm(9000)
  fit <- bayes_lm(y ~ (1 | a) + (1 | b) + (1 | c), data)
  expect_lt(
    nrow(unique(with_shared_factors(draw_nodes(inner_fit(fit), 4000, 1:2), inner_fit(fit))$lambda)),
    1000
  )
  values <- draws(fit)
  for (name in c("(Intercept)", "sd_c")) {
    ends <- confint(fit, name, level = 0.9)
    expect_within(mean(values[, name] < ends[1] | values[, name] > ends[2]), 0.1, sqrt(0.09 / 4000))
  }
})

test_that("a funnel keeps its tails", {
  data <- as.data.frame(nlme::Orthodont)
  fit <- function(seed, ...) {
    withr::with_seed(seed, bayes_lm(distance ~ age + (age | Subject), data, ...))
  }
  oracle <- fit(1, control = mcmc_control(method = "hmc", draws = 20000))
  tails <- vapply(
    1:8,
    function(seed) {
      probability(oracle, "cor_Subject_age", above = confint(fit(seed), "cor_Subject_age")[2])
    },
    0
  )
  expect_within(tails, 0.025, sqrt(0.025 * 0.975 / 1000), most = 3)
})

test_that("nearly dependent columns are not taken for an exact fit", {
  data <- grouped_data(240, levels = 12)
  data$y <- 10 *
    sin(7 * as.integer(interaction(data$a, data$h))) +
    10 * sin(6 * data$z) +
    sin(1:240 * 1e3) / 7
  expect_silent(fit <- bayes_lm(y ~ f + s(z, by = f, k = 40) + (1 | a:h), data))
  expect_close(sigma(fit), 0.1, 0.15)
})

test_that("two groups, or effects far larger than the noise, are integrated quickly and rightly", {
  withr::local_seed(1)
  for (count in c(2, 12)) {
    for (size in c(1e3, 1e5)) {
      data <- data.frame(g = rep(seq_len(count), each = 10), x = rnorm(10 * count))
      data$y <- data$x + size * rnorm(count)[data$g] + rnorm(10 * count)
      fit <- bayes_lm(y ~ x + (1 | g), data)
      expect_lte(length(fit$posterior$inner$integral$panels$lower), 600)
      # Effects that large are not shrunk, and their prior's tail takes one degree of freedom from sigma.
      within <- lm(y ~ x + factor(g), data)
      df <- within$df.residual - 1
      expected <- coef(within)[["x"]] +
        qt(c(0.025, 0.975), df) * sqrt(vcov(within)["x", "x"] * (df + 1) / df)
      expect_close(confint(fit, "x"), expected, 1e-3)
    }
  }
})
