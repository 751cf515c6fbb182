# Simulation-based calibration: when the truth is drawn from the prior, its rank among the posterior
# draws is uniform. Returns a p-value for each of several quantities. The benchmarks run it at
# length.

calibration_designs <- function() {
  withr::local_seed(1)
  list(
    tall = matrix(rnorm(30 * 5), 30) / 4,
    wide = matrix(rnorm(8 * 20), 8) / 2,
    collinear = (rnorm(30) + matrix(rnorm(30 * 5, sd = 0.05), 30)) / 4
  )
}

# For each model: the prior, and a draw of the global scale and the slopes given sigma.
calibration_models <- list(
  lecture = list(prior_lasso(hyper_gamma(4, 4)), function(p, sigma) {
    lambda <- rgamma(1, 4, 4)
    c(sigma^2 / lambda * (rexp(p) - rexp(p)), lambda)
  }),
  park_casella = list(prior_lasso(hyper_half_cauchy(1), "sigma"), function(p, sigma) {
    lambda <- 1 / abs(rcauchy(1))
    c(sigma / lambda * (rexp(p) - rexp(p)), lambda)
  }),
  horseshoe = list(prior_horseshoe(hyper_half_cauchy(0.5)), function(p, sigma) {
    tau <- abs(rcauchy(1, scale = 0.5))
    c(rnorm(p, sd = sigma * tau * abs(rcauchy(p))), tau)
  })
)

calibrate <- function(x, model, replicates, thin = 10) {
  p <- ncol(x)
  control <- mcmc_control(draws = 60, chains = 1, thin = thin, rhat = Inf, ess = 0)
  ranks <- replicate(replicates, {
    sigma2 <- 6 / rchisq(1, 6)
    truth <- model[[2]](p, sqrt(sigma2))
    y <- drop(x %*% truth[1:p]) + rnorm(nrow(x), sd = sqrt(sigma2))
    sample <- draws(
      bayes_lm_fit(x, y, model[[1]], hyper_inv_chisq(6, 1), intercept = FALSE, control = control),
      60
    )
    all <- rbind(c(truth[1:p], sigma2, truth[p + 1]), sample)
    misfit <- colSums((y - x %*% t(all[, 1:p]))^2) / all[, p + 1]
    quantities <- cbind(
      first = all[, 1],
      size = rowSums(abs(all[, 1:p])),
      sigma2 = all[, p + 1],
      scale = all[, p + 2],
      misfit
    )
    (apply(quantities, 2, function(values) sum(values < values[1])) + runif(5)) / 61
  })
  apply(ranks, 1, function(u) chisq.test(tabulate(ceiling(10 * u), 10))$p.value)
}
