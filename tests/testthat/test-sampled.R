# The posterior of one or two slopes by quadrature. `given(b, sigma)` is the prior density of the
# slopes with any hyperparameter integrated out; the intercept is flat.
integrated_slopes <- function(problem, given, sigma2 = NULL) {
  centre <- function(v) {
    sqrt(problem$w) * sweep(as.matrix(v), 2, colSums(problem$w * as.matrix(v)) / sum(problem$w))
  }
  x <- centre(problem$x)
  y <- centre(problem$y)
  # Spacing that shrinks towards zero, where these priors have a cusp or a pole.
  u <- seq(-1, 1, length.out = 160)
  slopes <- as.matrix(expand.grid(rep(list(7 * u^3), ncol(x))))
  cell <- Reduce(`*`, expand.grid(rep(list(u^2), ncol(x))))
  squares <- colSums((c(y) - x %*% t(slopes))^2)
  variances <- if (is.null(sigma2)) exp(seq(-2.5, 3.5, by = 0.15)) else sigma2
  mass <- vapply(
    variances,
    function(v) cell * given(slopes, sqrt(v)) * v^((1 - nrow(x)) / 2) * exp(-squares / (2 * v)),
    squares
  )
  mass <- mass / sum(mass)
  c(colSums(rowSums(mass) * cbind(slopes, slopes^2)), sum(colSums(mass) * log(variances)))
}

laplace <- function(b, scale) exp(-rowSums(abs(b)) / scale) / (2 * scale)^ncol(b)

horseshoe_table <- splinefun(
  seq(-25, 12, 0.1),
  log(vapply(
    exp(seq(-25, 12, 0.1)),
    function(b) {
      integrate(
        function(t) dnorm(b, sd = exp(t)) / (pi * cosh(t)),
        log(b) - 5,
        40,
        rel.tol = 1e-9,
        abs.tol = 0,
        subdivisions = 500
      )$value
    },
    0
  )),
  "natural"
)

horseshoe <- function(b, scale) {
  values <- unique(abs(c(b)))
  each <- matrix(horseshoe_table(log(values / scale))[match(abs(b), values)], nrow(b))
  exp(rowSums(each)) / scale^ncol(b)
}

over <- function(density, f) {
  function(b, sigma) {
    Reduce(
      `+`,
      lapply(exp(seq(-5, 3.4, by = 0.4)), function(theta) {
        density(theta) * theta * f(b, sigma, theta)
      })
    )
  }
}

test_that("each prior and form agrees with numerical integration", {
  withr::local_seed(1)
  gamma <- function(theta) dgamma(theta, 3, 2)
  cases <- list(
    list(prior_lasso(2), function(b, sigma) laplace(b, sigma^2 / 2)),
    list(prior_lasso(2, "sigma"), function(b, sigma) laplace(b, sigma / 2)),
    list(
      prior_lasso(hyper_gamma(3, 2)),
      over(gamma, function(b, sigma, lambda) laplace(b, sigma^2 / lambda))
    ),
    list(
      prior_lasso(hyper_gamma(3, 2), "sigma"),
      over(gamma, function(b, sigma, lambda) laplace(b, sigma / lambda))
    ),
    list(prior_horseshoe(0.3), function(b, sigma) horseshoe(b, 0.3 * sigma)),
    list(
      prior_horseshoe(hyper_gamma(3, 2)),
      over(gamma, function(b, sigma, tau) horseshoe(b, tau * sigma))
    )
  )
  correlated <- random_problem(14, 2, 3)
  correlated$x[, 2] <- correlated$x[, 1] + 0.2 * correlated$x[, 2]
  for (case in cases) {
    for (run in list(
      list(random_problem(14, 1, 2), NULL),
      list(correlated, NULL),
      list(random_problem(14, 2, 4), 1.5)
    )) {
      fit <- fit_problem(run[[1]], case[[1]], run[[2]], control = mcmc_control(40000))
      sample <- draws(fit, 40000)
      slopes <- sample[, colnames(run[[1]]$x)]
      values <- cbind(slopes, slopes^2, log(sample[, "sigma2"]))
      batches <- rowsum(values, rep(1:40, each = 1000)) / 1000
      expect_within(
        colMeans(values),
        integrated_slopes(run[[1]], case[[2]], run[[2]]),
        apply(batches, 2, sd) / sqrt(40) + 1e-12
      )
    }
  }
})

test_that("the sampler is calibrated on tall, wide and collinear designs", {
  withr::local_seed(1)
  for (x in calibration_designs()) {
    for (model in calibration_models) {
      expect_gt(min(calibrate(x, model, 150)), 1e-4)
    }
  }
})

test_that("the diabetes posterior agrees with bayesreg's", {
  skip_if_not_installed("bayesreg")
  skip_if_not_installed("lars")
  skip_if_not_installed("posterior")
  withr::local_seed(1)
  data("diabetes", package = "lars", envir = environment())
  frame <- data.frame(y = diabetes$y, unclass(diabetes$x))
  # bayesreg's lasso has local variances of mean 1, and an inverse gamma (1, 1) prior on their
  # factor.
  priors <- list(
    hs = prior_horseshoe(),
    lasso = prior_lasso(hyper_gamma(1, 1 / 2, 2), "sigma", standardize = TRUE)
  )
  for (name in names(priors)) {
    peer <- bayesreg::bayesreg(y ~ ., frame, prior = name, n.samples = 10000, thin = 2, n.cores = 1)
    theirs <- cbind(t(peer$beta), c(peer$sigma2))
    ours <- draws(bayes_lm(y ~ ., frame, priors[[name]], control = mcmc_control(20000)), 20000)[,
      2:12
    ]
    for (summary in list(list(mean, posterior::mcse_mean), list(sd, posterior::mcse_sd))) {
      error <- sqrt(apply(ours, 2, summary[[2]])^2 + apply(theirs, 2, summary[[2]])^2)
      expect_within(apply(ours, 2, summary[[1]]), apply(theirs, 2, summary[[1]]), error)
    }
  }
})

test_that("diagnostics equal the posterior package's, and meet their targets by default", {
  skip_if_not_installed("posterior")
  withr::local_seed(1)
  for (prior in list(prior_lasso(), prior_horseshoe())) {
    fit <- fit_problem(random_problem(15, 40), prior)
    chains <- lapply(asplit(suppressMessages(draws(fit, 1e5)), 2), matrix, ncol = 4)
    expected <- suppressWarnings(sapply(
      c(posterior::rhat, posterior::ess_bulk, posterior::ess_tail),
      function(f) sapply(chains, f)
    ))
    shown <- summary(fit)
    expect_close(rbind(shown$coefficients[, 6:8], shown$scales[, 4:6]), expected)
    expect_lt(max(expected[, 1]), 1.01)
    expect_gte(min(expected[, 2:3]), 400)
  }
})

test_that("a run stopped short warns, naming the parameters", {
  withr::local_seed(1)
  control <- mcmc_control(max_sweeps = 5000, rhat = 1 + 1e-9)
  expect_warning(
    fit <- bayes_lm(y ~ x, small, prior_horseshoe(), control = control),
    "5,000 sweeps.*not converged for.*tau"
  )
  expect_output(print(fit), "NOT CONVERGED")
  expect_warning(
    bayes_lm(y ~ x, small, prior_lasso(), control = mcmc_control(100)),
    class = "conjugate_not_converged"
  )
  expect_error(mcmc_control(iter = 5), "iter")
})

test_that("a seed gives the same draws at any thread count", {
  for (problem in list(random_problem(200, 30), random_problem(20, 60))) {
    for (prior in list(prior_lasso(), prior_horseshoe())) {
      run <- function(threads, seed = 1) {
        withr::local_options(conjugate.threads = threads)
        withr::with_seed(
          seed,
          draws(fit_problem(problem, prior, control = mcmc_control(400, rhat = Inf, ess = 0)), 400)
        )
      }
      for_each_build(expect_identical(run(1), run(3)))
      expect_false(any(run(2) == run(2, 2)))
    }
  }
})

test_that("shifts, units and penalty factors act as they should", {
  sample <- function(formula, prior, ...) {
    withr::with_seed(1, draws(bayes_lm(formula, small, prior, ...)))
  }
  agree <- function(a, b) {
    expect_within(colMeans(a < rep(apply(b, 2, median), each = 4000)), 0.5, 0.02)
  }
  for (prior in list(prior_lasso(), prior_horseshoe())) {
    moved <- sample(I(1e6 * y + 5) ~ I(x / 1000) + I(z + 1e4), prior, weights = rep(9, 12))
    agree(sweep(moved[, -1], 2, c(1e9, 1e6, 9e12, 1), `/`), sample(y ~ x + z, prior)[, -1])
  }
  agree(
    sweep(sample(y ~ x + I(z / 30), prior_lasso(1)), 2, c(1, 1, 30, 1), `/`),
    sample(y ~ x + z, prior_lasso(1, penalty = c(z = 30)))
  )
  agree(sample(y ~ x + z, prior_horseshoe(1, c(0, 0))), sample(y ~ x + z, prior_flat()))
})

test_that("exact fits get a proper posterior, and other hard inputs a finite one", {
  withr::local_seed(1)
  wide <- shapes$wide
  for (prior in list(prior_lasso(), prior_horseshoe())) {
    expect_message(
      bayes_lm_fit(wide$x[c(1:10, 1), ], wide$y[c(1:10, 1)], prior),
      class = "conjugate_noise_prior"
    )
    expect_refusal(bayes_lm(y ~ x, transform(small, y = 5), prior), "constant")
    expect_true(all(is.finite(confint(bayes_lm(y ~ x + I(2 * x) + I(0 * x + 1), small, prior)))))
    expect_close(
      coef(bayes_lm(y ~ x + z, transform(small, y = x + 1e-7 * sin(x)), prior))[2],
      1,
      1e-6
    )
  }
  sparse <- random_problem(30, 50)$x
  expect_message(
    fit <- bayes_lm_fit(sparse, 3 * sparse[, 1], prior_horseshoe()),
    class = "conjugate_noise_prior"
  )
  expect_close(coef(fit)[2], 3, 0.01)
})

test_that("prior_only samples the prior", {
  withr::local_seed(1)
  fit <- bayes_lm(y ~ 0 + x + z, small, prior_lasso(2), sigma2 = 3, prior_only = TRUE)
  expect_within(probability(fit, above = 1), exp(-2 / 3) / 2, 0.01)
})

test_that("a long run can be interrupted", {
  skip_on_cran()
  skip_on_os("windows")
  seconds_to_interrupt(function() {
    x <- matrix(sin((1:4e5)^2), 200)
    conjugate::bayes_lm_fit(
      x,
      x[, 1] + cos(1:200),
      conjugate::prior_lasso(),
      control = conjugate::mcmc_control(thin = 1e4)
    )
  })
})

test_that("a constant column leaves the means of the others alone", {
  withr::local_seed(1)
  plain <- bayes_lm(y ~ x, small, prior_horseshoe())
  padded <- bayes_lm(y ~ x + k, transform(small, k = 1), prior_horseshoe())
  expect_within(coef(padded), c(coef(plain), 0), 0.03)
  expect_equal(coef(summary(padded))[, "mean"], coef(padded))
})
