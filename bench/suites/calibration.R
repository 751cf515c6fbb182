# Simulation-based calibration of the sampler. Each figure is the least of five p-values for the
# uniformity of 4,000 ranks; with 45 in all, one below 0.0002 is evidence of a fault.
source("tests/testthat/helper-calibration.R", local = TRUE)
least <- sapply(calibration_designs(), function(x) {
  vapply(calibration_models, function(model) min(calibrate(x, model, 4000, thin = 20)), 0)
})
print(round(least, 4))
stopifnot(least > 2e-4)
