# A short pass through every binding and every threaded path, for the checks that run slowly: the
# thread sanitizer, gctorture and an emulated processor. The argument scales the data.
library(conjugate)
`%||%` <- rlang::`%||%`
size <- as.integer(commandArgs(trailingOnly = TRUE)[1])
torture <- size == 0
options(conjugate.threads = 2)
set.seed(1)

n <- 40 + 9000 * size
data <- data.frame(matrix(rnorm(n * 14), n), g = factor(sample(if (torture) 2 else 12, n, TRUE)))
data$y <- data$X1 + rnorm(n)
data$X2[1] <- NA
wide <- matrix(rnorm((8 + 120 * size) * (20 + 600 * size)), 8 + 120 * size)
sparse <- Matrix::rsparsematrix(nrow(wide), 20 * ncol(wide), 0.1)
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
  bayes_gp(y ~ X1 + X3, rows, gradients = list(X1 = 1 + X4)),
  bayes_lm_fit(sparse, rnorm(nrow(sparse)), prior_ridge(9)),
  bayes_lm(y ~ ., data, prior_terms(g = prior_ridge(), .others = prior_ridge())),
  bayes_lm(
    y ~ .,
    data,
    prior_terms(g = prior_ridge(), X1 = prior_normal(0, 3), .others = prior_ridge())
  ),
  bayes_lm(y ~ ., data, prior_terms(g = prior_ridge(), .others = prior_horseshoe()), control = few),
  bayes_lm_fit(
    wide,
    wide[, 1] + rnorm(nrow(wide)),
    prior_terms(x1 = prior_ridge(), .others = prior_ridge()),
    control = replace(few, "method", "hmc")
  )
)
for (fit in fits) {
  new <- eval(fit$call$x) %||% rows
  stopifnot(!anyNA(c(fitted(fit), predict(fit, new, "prediction"), draws(fit, 600, new))))
  invisible(list(
    if (length(coef(fit)) < 1000) vcov(fit),
    confint(fit, type = "hpd"),
    probability(fit, above = 0)
  ))
}
data$many <- factor(sample(rep_len(seq_len(min(n / 2, 900)), n)))
data$near <- (as.integer(data$many) + sample(3, n, TRUE)) %/% 2
layered <- list(
  bayes_lm(y ~ s(X1, k = 6) + (X3 | g), data),
  add_data(bayes_lm(y ~ X1 + (1 | many) + (1 | near), data, prior_group(1), 1), data[2:9, ]),
  bayes_lm(y ~ X1 + many + (1 | g), data),
  bayes_lm(y ~ X1 + (1 | g), rows, prior_lasso(), control = few)
)
for (fit in layered) {
  new <- transform(data[2:9, ], g = c("1", "new"), near = rev(near))
  stopifnot(!anyNA(c(predict(fit, new, "prediction"), draws(fit, 48, new), vcov(fit))))
  invisible(list(summary(fit), ranef(fit)))
}
invisible(list(
  leave_one_out(layered[[2]]),
  leave_one_out(layered[[2]], by = "near"),
  lapply(fits[c(3, 6, 8, 9)], leave_one_out),
  shrinkage_path(fits[[6]], prior_lasso()),
  shrinkage_path(fits[[9]], prior_lasso()),
  shrinkage_path(fits[[3]]),
  add_data(fits[[9]], list(x = sparse[1:2, ], y = 1:2)),
  add_data(
    bayes_lm(y ~ g, rows, prior_ridge(1), contrasts = list(g = "contr.sum")),
    data.frame(y = 1, g = "new")
  ),
  bayes_lm(y ~ X1 + X3, rows, prior_conjugate(0, diag(3) + 1)),
  data_summary(y ~ poly(X1, 2), chunks(list(rows, rows), identity)),
  kernel_matrix(kernel_se(), 1:3),
  suppressWarnings(bayes_average(y ~ ., data.frame(y = rows$y, rows[rep(1:14, 3)]), control = few))
))
cat("The workout ran on the", conjugate_runtime()$build, "build.\n")
