# A valid call of every export and verb, each argument of which is then spoilt in turn.
valid_calls <- function() {
  fit <- bayes_lm(y ~ x + I(x^2), small, prior_ridge())
  process <- bayes_gp(y ~ x, small, kernel_se(3, 9), 1)
  average <- bayes_average(y ~ x + z, small)
  grouped <- bayes_lm(y ~ x + (1 | g), small)
  x <- cbind(small$x, small$z)
  stationary <- list(lengthscale = 1, variance = 1, inputs = "x", isotropic = FALSE)
  list(
    add_data = list(fit = fit, newdata = small, weights = small$w),
    as_prior = list(fit = fit),
    fixef = list(grouped),
    ranef = list(grouped, condVar = TRUE),
    VarCorr = list(grouped),
    prior_group = list(sd = 1, correlation = 2, cov = matrix(1, dimnames = list("a", "a"))),
    basis_kernel = list(1:9, kernel = kernel_se(), k = 3, centres = 1:2),
    basis_rbf = list(1:9, k = 3, centres = 1:2, width = 1),
    bayes_average = list(
      formula = y ~ x,
      data = small,
      prior = prior_g(),
      model_prior = "uniform",
      force = "x",
      control = mcmc_control()
    ),
    bayes_gp = list(
      formula = y ~ x,
      data = small,
      kernel = kernel_se(3, 9),
      sigma2 = 1,
      trend = ~1,
      gradients = list(x = small$z),
      gradient_sigma2 = 1,
      weights = small$w,
      subset = 1:9,
      na.action = na.omit,
      prior_only = FALSE
    ),
    bayes_lm = list(
      formula = y ~ x,
      data = small,
      prior = prior_flat(),
      sigma2 = 1,
      weights = small$w,
      subset = 1:9,
      na.action = na.omit,
      offset = small$o,
      contrasts = NULL,
      prior_only = FALSE,
      control = mcmc_control()
    ),
    bayes_lm_fit = list(
      x = x,
      y = small$y,
      prior = prior_flat(),
      sigma2 = 1,
      weights = small$w,
      intercept = TRUE
    ),
    bayes_mean = list(x = small$y, prior = prior_flat(), sigma2 = 1),
    bayes_rule = list(prior = c(0.5, 0.5), likelihood = 1:2),
    best_models = list(fit = average, n = 2),
    chunks = list(x = 1:2, read = identity),
    compare_models = list(a = fit, b = fit, newdata = NULL),
    confint = list(fit, parm = "x", level = 0.9, type = "hpd"),
    conjugate_runtime = list(),
    data_summary = list(formula = y ~ x, data = small, weights = small$w),
    derived = list(fit = fit, a = 1, newdata = small, n = 5),
    dinvchisq = list(x = 1, df = 1, scale = 1, log = FALSE),
    draws = list(fit = fit, n = 5, newdata = small),
    extremum = list(
      fit = fit,
      along = "x",
      type = "max",
      range = 1:2,
      at = NULL,
      n = 5,
      newdata = small
    ),
    hyper_gamma = list(shape = 1, rate = 1, power = 1),
    hyper_half_cauchy = list(scale = 1),
    hyper_inv_chisq = list(df = 1, scale = 1),
    hyperparameters = list(fit = process),
    inclusion = list(fit = average),
    kernel_features = list(basis = ~x, cov = 1, variance = 1),
    kernel_function = list(fun = min, variance = 1, vectorised = FALSE),
    kernel_linear = list(variance = 1, inputs = "x"),
    kernel_matern = c(stationary, nu = 1.5),
    kernel_matrix = list(kernel = kernel_se(), x = 1:2, y = 1:3),
    kernel_periodic = c(stationary, period = 1),
    kernel_polynomial = list(degree = 2, offset = 1, variance = 1),
    kernel_rq = c(stationary, alpha = 1),
    kernel_se = stationary,
    lambda_posterior = list(fit = fit),
    leave_one_out = list(fit = fit, newdata = small),
    log_evidence = list(fit = fit),
    mcmc_control = list(
      draws = 100,
      chains = 2,
      warmup = 1,
      thin = 1,
      max_sweeps = 9,
      rhat = 2,
      ess = 1
    ),
    pinvchisq = list(q = 1, df = 1, scale = 1, lower.tail = TRUE, log.p = FALSE),
    plot = list(fit, type = "fit", along = "x", level = 0.9, range = 1:2),
    posterior_mode = list(fit = fit),
    predict = list(
      fit,
      newdata = small,
      interval = "prediction",
      level = 0.9,
      se.fit = TRUE,
      weights = 1,
      gradient = NULL
    ),
    prior_conjugate = list(mean = 0, precision = 1),
    prior_flat = list(),
    prior_g = list(g = 1),
    prior_horseshoe = list(tau = 1, penalty = 1, standardize = TRUE),
    prior_lasso = list(lambda = 1, scale = "sigma", penalty = 1, standardize = TRUE),
    prior_normal = list(mean = 0, sd = 1),
    prior_polynomial = list(lambda = 1, intercept_variance = 1, standardize = TRUE),
    prior_ridge = list(lambda = 1, penalty = 1, standardize = TRUE),
    prior_terms = list(x = prior_ridge(), .others = prior_flat()),
    probability = list(x = fit, parameter = "x", above = 0, below = 1e301),
    qinvchisq = list(p = 0.5, df = 1, scale = 1),
    residuals = list(fit, type = "pearson", newdata = small),
    rinvchisq = list(n = 1, df = 1, scale = 1),
    shrinkage_path = list(x = x, y = small$y, prior = prior_lasso(), lambda = 1),
    simulate = list(fit, nsim = 1, seed = 1, newdata = small, re.form = NA),
    summary = list(fit, level = 0.9)
  )
}

test_that("a wrong, missing, infinite, empty or huge argument works or is named", {
  local_null_device()
  calls <- valid_calls()
  expect_setequal(setdiff(getNamespaceExports("conjugate"), names(calls)), character())
  spoilers <- list("text", NA, Inf, -1, numeric(), list(), 1e300, sum, matrix("a", 2, 2))
  unnamed <- character()
  for (name in names(calls)) {
    expect_no_error(suppressMessages(do.call(name, calls[[name]])))
    for (argument in setdiff(names(calls[[name]]), c("", "a", "b"))) {
      for (value in spoilers) {
        found <- tryCatch(
          suppressWarnings(suppressMessages(do.call(
            name,
            replace(calls[[name]], argument, list(value))
          ))),
          error = identity
        )
        if (
          inherits(found, "error") &&
            !(inherits(found, "conjugate_error") &&
              grepl(argument, conditionMessage(found), fixed = TRUE))
        ) {
          unnamed <- c(
            unnamed,
            sprintf(
              "%s(%s = %s): %s",
              name,
              argument,
              describe(value),
              substr(conditionMessage(found), 1, 70)
            )
          )
        }
      }
    }
  }
  expect(length(unnamed) == 0, paste(unnamed, collapse = "\n"))
})

test_that("a process that runs out of memory in the core says so, and carries on", {
  skip_on_cran()
  skip_if(Sys.which("prlimit") == "" || Sys.getenv("ASAN_OPTIONS") != "")
  found <- callr::r(function() {
    # Loading takes memory too, and is not what must fail.
    conjugate::bayes_lm_fit(1:3, c(2, 4, 7))
    x <- matrix(rnorm(2500 * 2600), 2500)
    invisible(gc())
    used <- grep("^VmSize", readLines("/proc/self/status"), value = TRUE)
    limit <- 1024 * as.double(gsub("[^0-9]", "", used)) + 9e7
    system2("prlimit", c("--pid", Sys.getpid(), sprintf("--as=%.0f", limit)))
    list(
      tryCatch(
        conjugate::bayes_lm_fit(x, x[, 1], conjugate::prior_ridge()),
        error = conditionMessage
      ),
      coef(conjugate::bayes_lm_fit(1:3, c(2, 4, 6)))
    )
  })
  expect_match(found[[1]], "too little memory")
  expect_close(found[[2]][2], 2)
})

test_that("habits from other packages are named, not misread", {
  expect_refusal(bayes_lm(y ~ x, small, sigma = 3), "its square")
  expect_refusal(bayes_lm_fit(small$x, small$y, sigma = 3), "its square")
  expect_refusal(bayes_mean(small$y, sigma = 3), "its square")
  expect_refusal(bayes_gp(y ~ x, small, sigma = 3), "its square")
  expect_refusal(bayes_lm(y ~ x | g, small), "outside any brackets")
  expect_equal(coef(bayes_lm(y ~ (x > 9 | z > 4), small)), coef(lm(y ~ (x > 9 | z > 4), small)))
  fit <- bayes_lm(y ~ x, small, prior_g())
  for (verb in c(anova, AIC, BIC, extractAIC)) {
    expect_refusal(verb(fit), "compare_models")
  }
  expect_identical(list(fit$residuals, fit$fitted.values), list(residuals(fit), fitted(fit)))
  expect_identical(predict(fit, small, type = "response"), predict(fit, small))
  expect_equal(rownames(compare_models(list(a = fit, fit))), c("a", "2"))
  expect_refusal(bayes_lm(y ~ x, small, fit), "as_prior")
  expect_refusal(bayes_lm(y ~ x, prior_ridge()), "by name")
  expect_refusal(bayes_lm(y ~ x, "file.csv"), "Read a file")
  expect_refusal(bayes_lm_fit(model.matrix(~x, small), small$y), "intercept already")
})
