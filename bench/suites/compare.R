# Model averaging and leave-one-out. Times are in seconds.
data <- simulate_design(200, 20, 5, 0.5, 0.5)
frame <- data.frame(y = data$y, data$x)
race(
  "All 2^20 subsets of 20 predictors",
  100,
  function() bayes_average(y ~ ., frame, prior_g(200)),
  list(
    "BAS::bas.lm" = function() {
      BAS::bas.lm(
        y ~ .,
        frame,
        prior = "g-prior",
        alpha = 200,
        n.models = 2^20,
        method = "deterministic",
        force.heredity = FALSE
      )
    }
  ),
  function(fit, peer) close_to(inclusion(fit), peer$probne0[-1]),
  turns = 3
)
# BAS is fastest with Laplace's approximation, which is about 1% off. The tests compare its exact "JZS".
race(
  "The same under Zellner and Siow's prior",
  50,
  function() bayes_average(y ~ ., frame),
  list(
    "BAS::bas.lm" = function() {
      BAS::bas.lm(
        y ~ .,
        frame,
        prior = "ZS-null",
        n.models = 2^20,
        method = "deterministic",
        force.heredity = FALSE
      )
    }
  ),
  function(fit, peer) close_to(inclusion(fit), peer$probne0[-1], 0.03),
  turns = 1
)

data <- simulate_design(5000, 20)
frame <- data.frame(y = data$y, data$x)
cores <- conjugate_runtime()$threads
race(
  "Fit and leave-one-out, 5,000 x 20",
  1000,
  function() leave_one_out(bayes_lm(y ~ ., frame)),
  list(
    "rstanarm and loo" = function() {
      fit <- rstanarm::stan_glm(
        y ~ .,
        data = frame,
        prior = NULL,
        prior_intercept = NULL,
        cores = cores,
        refresh = 0
      )
      rstanarm::loo(fit, cores = cores)
    }
  ),
  function(ours, peer) close_to(sum(ours$log_density), peer$estimates["elpd_loo", 1], 1e-3),
  turns = 3
)
