# Verbs and inputs that no target names, each beside its nearest peer. Times are in seconds.
threads <- conjugate_runtime()$threads
beside <- function(workload, ours, peers, agree, turns = 3, ...) {
  race(workload, 1, ours, peers, agree, turns, ...)
}
roughly <- function(a, b) close_to(a, b, 0.05)

tall <- simulate_design(3e5, 17)
frame <- data.frame(y = tall$y, tall$x, w = runif(3e5))
formula <- reformulate(c(colnames(tall$x), "I(x1 + x2)"), "y")
beside(
  "Weights and a collinear column, 300,000 x 18",
  function() coef(bayes_lm(formula, frame, weights = w))[1:18],
  list("fixest::feols" = function() {
    coef(fixest::feols(formula, frame, weights = ~w, nthreads = threads, notes = FALSE))
  }),
  close_to
)
beside(
  "Fit and leave-one-out, 300,000 x 17",
  function() tall$y - leave_one_out(bayes_lm_fit(tall$x, tall$y))$mean,
  list("lm and rstandard" = function() rstandard(lm(y ~ x, tall), type = "predictive")),
  close_to
)

ours <- bayes_lm_fit(tall$x, tall$y, prior_ridge())
theirs <- mgcv::bam(y ~ x, data = tall, paraPen = list(x = list(diag(17))))
beside(
  "Intervals with lambda estimated, 300,000 x 17",
  function() predict(ours, tall$x, "credible")[, "upr"],
  list("mgcv::predict.bam" = function() {
    with(predict(theirs, tall, se.fit = TRUE), fit + qnorm(0.975) * se.fit)
  }),
  function(a, b) close_to(a, b, 1e-3)
)

wide <- simulate_design(400, 6000)
beside(
  "Wide ridge with every sd, 400 x 6,000",
  function() coef(summary(bayes_lm_fit(wide$x, wide$y, prior_ridge())))[-1, "sd"],
  list("rrBLUP::mixed.solve" = function() rrBLUP::mixed.solve(wide$y, Z = wide$x, SE = TRUE)$u.SE),
  function(a, b) close_to(a, b, 0.25)
)

broad <- simulate_design(2000, 300)
frame <- data.frame(y = broad$y, broad$x)
formula <- reformulate(colnames(broad$x), "y")
ours <- bayes_lm(formula, frame)
theirs <- biglm::biglm(formula, frame)
one <- frame[1, ]
beside(
  "Adding one row of 300 columns",
  function() coef(add_data(ours, one)),
  list("biglm::update and coef" = function() coef(update(theirs, one))),
  close_to,
  calls = 20
)

ours <- bayes_lm_fit(broad$x, broad$y, prior_lasso())
sample <- as.matrix(ours)
beside(
  "Prediction intervals from 4,000 draws, 2,000 x 300",
  function() predict(ours, broad$x, "prediction")[, -1],
  list("simulation in R" = function() {
    f <- tcrossprod(sample[, 1:301], cbind(1, broad$x))
    t(apply(f + sqrt(sample[, "sigma2"]) * rnorm(length(f)), 2, quantile, c(0.025, 0.975)))
  }),
  roughly
)
beside(
  "Shortest intervals from those draws",
  function() confint(ours, type = "hpd"),
  list("coda::HPDinterval" = function() coda::HPDinterval(coda::mcmc(sample[, 1:301]))),
  close_to
)
beside(
  "Their covariance",
  function() vcov(ours),
  list(cov = function() cov(sample[, 1:301])),
  close_to
)

sparse_design <- function(n, p) {
  x <- Matrix::rsparsematrix(n, p, 0.01)
  list(x = x, y = as.vector(x[, 1:200] %*% rnorm(200)) + rnorm(n))
}
tall <- sparse_design(2e5, 1000)
beside(
  "Sparse, 200,000 x 1,000, 1% full",
  function() coef(bayes_lm_fit(tall$x, tall$y, intercept = FALSE)),
  list(Matrix = function() {
    as.vector(Matrix::solve(Matrix::crossprod(tall$x), Matrix::crossprod(tall$x, tall$y)))
  }),
  close_to
)

wide <- sparse_design(1000, 50000)
beside(
  "Sparse ridge, 1,000 x 50,000, 1% full",
  function() coef(bayes_lm_fit(wide$x, wide$y, prior_ridge(100), intercept = FALSE)),
  list(Matrix = function() {
    kernel <- as.matrix(Matrix::tcrossprod(wide$x)) + diag(100, 1000)
    as.vector(Matrix::crossprod(wide$x, solve(kernel, wide$y)))
  }),
  close_to
)
beside(
  "Sparse lasso path, the same",
  function() shrinkage_path(wide$x, wide$y, prior_lasso(standardize = TRUE))$coefficients[100, -1],
  list("glmnet::glmnet" = function() {
    # At its default threshold, glmnet's last coefficients are far from the lasso's.
    withr::defer(glmnet::glmnet.control(factory = TRUE))
    glmnet::glmnet.control(fdev = 0, devmax = 1)
    glmnet::glmnet(wide$x, wide$y, thresh = 1e-11, maxit = 1e7)$beta[, 100]
  }),
  roughly
)

levels <- data.frame(g = factor(sample(2000, 1e5, TRUE)), x = rnorm(1e5), y = rnorm(1e5))
beside(
  "A factor of 2,000 levels, 100,000 rows",
  function() coef(bayes_lm(y ~ x + g, levels))[["x"]],
  list("fixest::feols" = function() coef(fixest::feols(y ~ x | g, levels, nthreads = threads))),
  close_to
)
