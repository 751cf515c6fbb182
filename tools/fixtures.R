# Saves a fit of each kind, with its answers, for later versions to open. Run it once for each new
# format number; an existing file is never replaced.
library(conjugate)
source("tests/testthat/helper-saved.R")
save_once <- function(x, name) {
  path <- sprintf("tests/testthat/fixtures/%s-%d.rds", name, rows$format)
  if (!file.exists(path)) saveRDS(x, path, compress = "xz")
}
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
bands <- lapply(fits, predict, data, "prediction")
save_once(list(data = data, summary = rows, fits = fits, bands = bands, sparse = sparse), "format")

# Fits whose answers rest on the defaults and on how later rows are read.
data$dose <- factor(rep(c("low", "mid", "high"), each = 8), c("low", "mid", "high"))
data$rare <- as.double(seq_len(24) %in% 5:6)
data$gb <- runif(24)
first <- bayes_lm(y ~ x * g + rare, data[1:12, ], prior_ridge())
fits <- list(
  ridge = bayes_lm(y ~ x * g + rare, data, prior_ridge()),
  polynomial = bayes_lm(y ~ poly(x, 2) + g, data, prior_polynomial()),
  matrix_prior = bayes_lm(y ~ x + w, data, prior_normal(cov = diag(3) + 1), 0.1),
  g = bayes_lm(y ~ x + g, data, prior_g()),
  coded = bayes_lm(y ~ as.numeric(dose), data, weights = w^2, subset = x > 0.3),
  clash = bayes_lm(y ~ g + gb, data),
  continued = bayes_lm(y ~ x * g + rare, data[13:24, ], as_prior(first))
)
answers <- lapply(fits, saved_answers, data)
save_once(list(data = data, prior = as_prior(first), fits = fits, answers = answers), "answers")

# Groups, smooths and an absorbed factor.
data <- data.frame(
  x = runif(600),
  z = runif(600),
  g = sample(8, 600, TRUE),
  many = factor(rep(1:300, 2))
)
data$y <- sin(5 * data$x) + data$z * data$g / 4 + rnorm(600, sd = 0.3)
fits <- list(
  groups = bayes_lm(y ~ s(x, k = 6) + (z || g), data[1:40, ]),
  tensor = bayes_lm(y ~ te(x, z, k = 3), data[1:40, ]),
  absorbed = bayes_lm(y ~ x + many, data)
)
answers <- lapply(fits, function(fit) layered_answers(fit, data[1:20, ]))
save_once(list(data = data[1:20, ], fits = fits, answers = answers), "layers")
