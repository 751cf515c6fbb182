# Extracted from test-ecosystem.R:70

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "conjugate", path = "..")
attach(test_env, warn.conflicts = FALSE)

# prequel ----------------------------------------------------------------------
applied <- na.omit(stream_data)
exact <- withr::with_seed(1, bayes_lm(y ~ x + g, applied))
sampled <- withr::with_seed(1, bayes_lm(y ~ x + g, applied, prior_lasso()))
reference <- lm(y ~ x + g, applied)

# test -------------------------------------------------------------------------
skip_if_not_installed("loo")
skip_if_not_installed("rstanarm")
ours <- loo::loo(exact)
expect_output(print(ours), "Exact.*elpd_loo")
expect_output(print(loo::loo(sampled)), "Pareto k")
expect_close(loo::loo(sampled)$pointwise[, "elpd_loo"], leave_one_out(sampled)$log_density)
theirs <- loo::loo(rstanarm::stan_glm(
  y ~ x + g,
  data = applied,
  prior = NULL,
  chains = 2,
  refresh = 0,
  seed = 1
))
expect_within(ours$estimates[, 1], theirs$estimates[, 1], 0.25)
table <- expect_silent(loo::loo_compare(ours, theirs, loo::loo(sampled)))
