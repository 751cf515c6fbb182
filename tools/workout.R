# A short pass through every binding and every threaded path, for the checks that run slowly: the
# thread sanitizer, gctorture and an emulated processor. The argument scales the data.
library(conjugate)
size <- as.integer(commandArgs(trailingOnly = TRUE)[1])
torture <- size == 0
options(conjugate.threads = 2)
set.seed(1)

n <- 40 + 9000 * size
data <- data.frame(matrix(rnorm(n * 14), n), g = factor(sample(if (torture) 2 else 12, n, TRUE)))
data$y <- data$X1 + rnorm(n)
data$X2[1] <- NA
wide <- matrix(rnorm((8 + 120 * size) * (20 + 600 * size)), 8 + 120 * size)
few <- mcmc_control(draws = 48, warmup = 10, rhat = Inf, ess = 0)
rows <- data[2:(20 + 380 * size), ]

# Under torture, R collects garbage at every allocation while a binding runs.
if (torture) {
  namespace <- asNamespace("conjugate")
  for (name in ls(namespace, pattern = "^cpp_")) {
    binding <- namespace[[name]]
    body(binding) <- bquote({
      mget(as.character(names(formals())), environment())
      first <- !isTRUE(getOption(.(name)))
      options(stats::setNames(list(TRUE), .(name)))
      before <- gctorture(first)
      on.exit(gctorture(before))
      .(body(binding))
    })
    assignInNamespace(name, binding, namespace)
  }
}

fits <- list(
  bayes_lm(y ~ . + I(2 * X1), data),
  bayes_lm(y ~ . + I(X1 + X3 / 1e5), data, prior_g()),
  add_data(bayes_lm(y ~ . + basis_kernel(X1, k = 4), data, prior_ridge()), rows),
  bayes_lm(y ~ ., data, prior_lasso(), control = few),
  bayes_average(y ~ ., data),
  bayes_lm_fit(wide, wide[, 1] + rnorm(nrow(wide)), prior_ridge()),
  bayes_lm_fit(wide, wide[, 1] + rnorm(nrow(wide)), prior_horseshoe(), control = few),
  bayes_gp(y ~ X1 + X3, rows, gradients = list(X1 = 1 + X4))
)
for (fit in fits) {
  new <- if (is.null(fit$call$x)) rows else wide
  stopifnot(!anyNA(c(fitted(fit), predict(fit, new, "prediction"), draws(fit, 600, new))))
  invisible(list(vcov(fit), confint(fit, type = "hpd")))
}
invisible(list(
  lapply(fits[c(3, 6, 8)], leave_one_out),
  shrinkage_path(fits[[6]], prior_lasso()),
  kernel_matrix(kernel_se(), 1:3),
  suppressWarnings(bayes_average(y ~ ., data.frame(y = rows$y, rows[rep(1:14, 3)]), control = few))
))
cat("The workout ran on the", conjugate_runtime()$build, "build.\n")
