# Extracted from test-ecosystem.R:97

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
skip_if_not_installed("emmeans")
parameters <- as.matrix(sampled)
means <- emmeans::emmeans(sampled, ~g)
