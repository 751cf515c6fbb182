# Models with several scales, by the dense formulas and quadrature in plain R.

# A response and a matrix column for each block, with effects of these standard deviations.
block_data <- function(n, widths, sds, seed = 1) {
  withr::local_seed(seed)
  data <- data.frame(y = 3 + rnorm(n), x = rnorm(n))
  for (b in seq_along(widths)) {
    data[[letters[b]]] <- matrix(rnorm(n * widths[b]), n) + 0.5 * data$x
    data$y <- data$y + drop(data[[letters[b]]] %*% rnorm(widths[b], sd = sds[b]))
  }
  data
}

# `given(t)` is dense_posterior() at the logs of the scales, and `log_prior(t)` their density. The rule
# is the trapezoid's, on every combination of the values in `axes`.
dense_quadrature <- function(given, log_prior, axes) {
  points <- as.matrix(expand.grid(axes))
  at <- apply(points, 1, given, simplify = FALSE)
  log_mass <- vapply(at, `[[`, 0, "log_evidence") + apply(points, 1, log_prior)
  weight <- proportions(exp(log_mass - max(log_mass)))
  steps <- vapply(axes, function(axis) axis[2] - axis[1], 0)
  kept <- weight > 1e-13
  average <- function(f) Reduce(`+`, Map(function(x, w) w * f(x), at[kept], weight[kept]))
  mean <- average(function(x) x$mean)
  list(
    log_evidence = max(log_mass) - log(max(weight)) + sum(log(steps)),
    mean = mean,
    covariance = average(function(x) dense_covariance(x) + tcrossprod(x$mean - mean)),
    average = average,
    # By the sampling theorem, whose error falls as the trapezoid's does.
    scale_cdf = function(k, value) {
      mass <- tapply(weight, points[, k], sum)
      sine_integral <- function(x) {
        integrate(function(u) sin(u) / u, 1e-300, x, subdivisions = 999)$value
      }
      gaps <- pi * (log(value) - axes[[k]]) / steps[k]
      sum(mass * (0.5 + vapply(gaps, sine_integral, 0) / pi))
    }
  )
}

# Of t = log(lambda), when 1 / sqrt(lambda) is half-Cauchy(0, 1).
log_half_cauchy <- function(t) {
  -sum(log(2 * pi * cosh(t / 2)))
}

# `y ~ x + a + b + ...` with a flat x, and a lambda for each block.
block_case <- function(data, axes) {
  blocks <- letters[seq_along(axes)]
  formula <- reformulate(c("x", blocks), "y", env = globalenv())
  design <- model.matrix(formula, data)
  problem <- list(design = design, y = data$y, w = rep(1, nrow(data)))
  given <- function(t) dense_posterior(problem, diag(c(0, 0, exp(t))[attr(design, "assign") + 1]))
  priors <- setNames(rep(list(prior_ridge(hyper_half_cauchy(1))), length(blocks)), blocks)
  list(
    fit = function(...) {
      bayes_lm(formula, data, do.call(prior_terms, priors), control = mcmc_control(...))
    },
    oracle = dense_quadrature(given, log_half_cauchy, axes),
    design = design,
    scales = paste0("lambda_", blocks)
  )
}

# The errors of a fit's means and sds over the true sds, and of the probabilities below its quantiles.
quadrature_errors <- function(fit, oracle, scales, new) {
  sd <- sqrt(diag(oracle$covariance))
  table <- coef(summary(fit))
  below <- function(a, at, extra = 0) oracle$average(function(x) dense_cdf(x, a, c(at), extra))
  last <- length(sd)
  noise <- c(confint(fit, "sigma2"))
  tails <- cbind(
    below(seq_len(last) == last, confint(fit, last)),
    below(
      new,
      c(marginal_interval(combination_marginals(fit, matrix_columns(t(new)), 1), 0.95)),
      1
    ),
    vapply(
      seq_along(scales),
      function(k) vapply(confint(fit, scales[k]), oracle$scale_cdf, 0, k = k),
      numeric(2)
    ),
    if (!"sigma2" %in% scales) {
      oracle$average(function(x) {
        pchisq(x$df * x$variance / noise, x$df, lower.tail = FALSE)
      })
    }
  )
  c(
    mean = max(abs(coef(fit) - oracle$mean) / sd),
    sd = max(abs(table[, "sd"] / sd - 1), abs(vcov(fit) - oracle$covariance) / outer(sd, sd) / 2),
    tail = max(abs(tails - c(0.025, 0.975)))
  )
}

# One standard error of each of those, from 1,000 independent draws.
thousand_draws <- c(mean = 1, sd = sqrt(1 / 2), tail = sqrt(0.025 * 0.975)) / sqrt(1000)

# A rung that samples is allowed three standard errors of 1,000 draws, and the grid a tenth of one.
expect_quadrature_of <- function(fit, oracle, scales, new, allowed) {
  expect_lt(max(quadrature_errors(fit, oracle, scales, new) / thousand_draws), allowed)
}

# Simulation-based calibration of a prior_terms(). Each of `terms` has its `prior`, and a function of
# sigma that draws its scale, if that is estimated, and then its coefficients. Returns p-values.
calibrate_terms <- function(x, terms, replicates, control = mcmc_control()) {
  data <- data.frame(y = numeric(nrow(x[[1]])))
  data[names(terms)] <- x
  prior <- do.call(prior_terms, lapply(terms, `[[`, "prior"))
  design <- do.call(cbind, x)
  ranks <- replicate(replicates, {
    sigma2 <- 6 / rchisq(1, 6)
    truth <- Map(function(term, columns) term$draw(ncol(columns), sqrt(sigma2)), terms, x)
    beta <- unlist(lapply(truth, `[[`, "beta"))
    data$y <- drop(design %*% beta) + rnorm(nrow(data), sd = sqrt(sigma2))
    fit <- suppressWarnings(bayes_lm(
      y ~ 0 + .,
      data,
      prior,
      hyper_inv_chisq(6, 1),
      control = control
    ))
    all <- rbind(unname(c(beta, sigma2, unlist(lapply(truth, `[[`, "scale")))), draws(fit, 60))
    firsts <- cumsum(c(1, vapply(x, ncol, 0)))[seq_along(x)]
    squares <- colSums((data$y - design %*% t(all[, seq_along(beta)]))^2) / all[, "sigma2"]
    quantities <- cbind(all[, c(firsts, (length(beta) + 1):ncol(all))], squares)
    (apply(quantities, 2, function(values) sum(values < values[1])) + runif(ncol(quantities))) / 61
  })
  apply(ranks, 1, function(u) chisq.test(tabulate(ceiling(5 * u), 5))$p.value)
}

calibration_terms <- list(
  ridge = list(prior = prior_ridge(hyper_half_cauchy(1)), draw = function(p, sigma) {
    lambda <- 1 / rcauchy(1)^2
    list(scale = lambda, beta = rnorm(p, sd = sigma / sqrt(lambda)))
  }),
  normal = list(prior = prior_normal(1, 2), draw = function(p, sigma) list(beta = rnorm(p, 1, 2))),
  learnt = list(prior = prior_normal(0, hyper_gamma(3, 3)), draw = function(p, sigma) {
    sd <- rgamma(1, 3, 3)
    list(scale = sd, beta = rnorm(p, sd = sd))
  }),
  conjugate = list(prior = prior_conjugate(-1, 4), draw = function(p, sigma) {
    list(beta = rnorm(p, -1, sigma / 2))
  }),
  lasso = list(prior = prior_lasso(hyper_gamma(4, 4)), draw = function(p, sigma) {
    lambda <- rgamma(1, 4, 4)
    list(scale = lambda, beta = sigma^2 / lambda * (rexp(p) - rexp(p)))
  }),
  fixed_lasso = list(prior = prior_lasso(2), draw = function(p, sigma) {
    list(beta = sigma^2 / 2 * (rexp(p) - rexp(p)))
  }),
  horseshoe = list(prior = prior_horseshoe(hyper_half_cauchy(0.5)), draw = function(p, sigma) {
    tau <- abs(rcauchy(1, scale = 0.5))
    list(scale = tau, beta = rnorm(p, sd = sigma * tau * abs(rcauchy(p))))
  })
)

# Blocks of these widths, which share one column with noise of this sd added.
calibration_columns <- function(n, widths, apart = 1) {
  shared <- rnorm(n)
  lapply(widths, function(p) (shared + matrix(rnorm(n * p, sd = apart), n)) / 2)
}
