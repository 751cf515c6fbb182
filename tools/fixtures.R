# Saves a fit of each kind, with its answers, for later versions to open. Run it once for each new
# format number; an existing file is never replaced.
library(conjugate)
set.seed(1)
data <- data.frame(x = runif(24, 0, 3), g = c("a", "b", "c"), w = runif(24, 1, 2))
data <- transform(data, y = sin(x) + (g == "b") + rnorm(24, sd = 0.2), slope = cos(x))
few <- mcmc_control(draws = 100, rhat = Inf, ess = 0)
formula <- y ~ poly(x, 2) + g
rows <- data_summary(formula, data, weights = w)
fits <- list(
  flat = bayes_lm(formula, data, weights = w),
  ridge = bayes_lm(formula, data, prior_ridge()),
  normal = bayes_lm(formula, data, prior_normal(sd = 2)),
  g = bayes_lm(formula, data, prior_g()),
  lasso = bayes_lm(formula, data, prior_lasso(), control = few),
  horseshoe = bayes_lm(formula, data, prior_horseshoe(), control = few),
  basis = bayes_lm(y ~ basis_kernel(x, k = 5) + basis_rbf(w, k = 2), data, prior_ridge(1)),
  matrix = bayes_lm_fit(as.matrix(data[c("x", "w")]), data$y, prior_ridge()),
  mean = bayes_mean(data$y, prior_normal(sd = 1)),
  streamed = bayes_lm(rows, prior = prior_polynomial()),
  average = bayes_average(formula, data),
  process = bayes_gp(y ~ x + g, data, gradients = list(x = slope))
)
x <- Matrix::rsparsematrix(52, 70, 0.05)
wide <- lapply(
  list(prior_ridge(hyper_gamma(2, 1)), prior_ridge(1)),
  bayes_lm_fit,
  x = x,
  y = rnorm(52)
)
sparse <- list(x = x, fits = wide, bands = lapply(wide, predict, x, "prediction"))
path <- sprintf("tests/testthat/fixtures/format-%d.rds", fits$flat$format)
stopifnot(!file.exists(path))
dir.create(dirname(path), showWarnings = FALSE)
bands <- lapply(fits, predict, data, "prediction")
saveRDS(
  list(data = data, summary = rows, fits = fits, bands = bands, sparse = sparse),
  path,
  compress = "xz"
)
