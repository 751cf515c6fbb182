# Simulation-based calibration of the sampler. Each figure is the least of five p-values for the
# uniformity of 4,000 ranks; with 45 in all, one below 0.0002 is evidence of a fault.
source("tests/testthat/helper-calibration.R", local = TRUE)
least <- sapply(calibration_designs(), function(x) {
  vapply(calibration_models, function(model) min(calibrate(x, model, 4000, thin = 20)), 0)
})
print(round(least, 4))
stopifnot(least > 2e-4)

# The same for several scales, with 1,000 ranks: three and ten by the integrator, then the sampler's blocks.
source("tests/testthat/helper-blocks.R", local = TRUE)
ridges <- function(count) setNames(calibration_terms[rep("ridge", count)], letters[seq_len(count)])
thinned <- mcmc_control(draws = 60, chains = 1, thin = 20, rhat = Inf, ess = 0)
least <- c(
  three = min(calibrate_terms(calibration_columns(40, rep(3, 3)), ridges(3), 1000)),
  ten = min(calibrate_terms(calibration_columns(40, rep(3, 10)), ridges(10), 1000)),
  mixed = min(calibrate_terms(calibration_columns(30, rep(2, 7)), calibration_terms, 1000, thinned))
)
print(round(least, 4))
stopifnot(least > 2e-4)
