# Exact fits. Times are in seconds.
threads <- conjugate_runtime()$threads
same_coefficients <- function(fit, peer) {
  close_to(coef(fit), if (is.list(peer)) coef(peer) else peer)
}

tall <- simulate_design(1e6, 50)
frame <- data.frame(y = tall$y, tall$x)
formula <- reformulate(colnames(tall$x), "y")
invisible(bayes_lm(formula, frame[1:1000, ]))
growth <- peak_growth(function() bayes_lm(formula, frame)) / as.double(object.size(frame))

race(
  "Formula, 10^6 x 50",
  8,
  function() bayes_lm(formula, frame),
  list(
    "fixest::feols" = function() fixest::feols(formula, frame, nthreads = threads),
    "lm" = function() lm(formula, frame)
  ),
  same_coefficients
)

with_ones <- cbind(1, tall$x)
race(
  "Matrix, 10^6 x 50",
  2,
  function() bayes_lm_fit(tall$x, tall$y),
  list(
    "collapse::flm" = function() collapse::flm(tall$y, with_ones, method = "chol")
  ),
  same_coefficients
)
rm(with_ones, tall)

ours <- bayes_lm(formula, frame)
theirs <- lm(formula, frame)
race(
  "Prediction intervals, 10^6 x 50",
  8,
  function() predict(ours, frame, "prediction"),
  list(
    "predict.lm" = function() predict(theirs, frame, interval = "prediction")
  ),
  close_to
)
rm(ours, theirs, frame)

race(
  "mtcars, fit and 4,000 draws",
  4,
  function() draws(bayes_lm(mpg ~ wt + hp, mtcars)),
  list(
    "MCMCpack::MCMCregress" = function() {
      MCMCpack::MCMCregress(mpg ~ wt + hp, mtcars, burnin = 100, mcmc = 4000)
    }
  ),
  function(a, b) close_to(colMeans(a), colMeans(b), 0.02),
  calls = 100
)

# The peers return the slopes at one lambda, on unscaled columns, which ours must match at that
# lambda.
race_ridge <- function(workload, target, data, peers, ...) {
  race(
    workload,
    target,
    function() bayes_lm_fit(data$x, data$y, prior_ridge()),
    peers,
    function(fit, peer) {
      close_to(coef(bayes_lm_fit(data$x, data$y, prior_ridge(peer$lambda)))[-1], peer$slopes, 1e-6)
    },
    ...
  )
}

long <- simulate_design(20000, 500)
race_ridge(
  "Posterior of lambda, 20,000 x 500",
  15,
  long,
  list("mgcv::bam" = function() {
    fit <- mgcv::bam(y ~ x, data = long, paraPen = list(x = list(diag(500))))
    list(lambda = unname(fit$sp), slopes = coef(fit)[-1])
  }),
  turns = 5
)

wide <- simulate_design(1000, 10000)
race_ridge(
  "Posterior of lambda, 1,000 x 10,000",
  3,
  wide,
  list("rrBLUP::mixed.solve" = function() {
    fit <- rrBLUP::mixed.solve(wide$y, Z = wide$x)
    list(lambda = fit$Ve / fit$Vu, slopes = fit$u)
  })
)

cat(sprintf(
  "\nThe tall fit's peak memory grew by %.1f%% of its data (target: under 10%%).\n",
  100 * growth
))
