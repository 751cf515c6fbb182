test_that("every kernel equals its formula", {
  a <- as.matrix(surface(6)[1:2])
  b <- as.matrix(surface(4, 2)[1:2])
  for (case in kernel_cases) {
    expect_close(kernel_matrix(case[[1]], a, b), pairwise(case[[2]], a, b), 1e-12)
  }
  expect_close(kernel_matrix(kernel_se(), 1:3), exp(-outer(1:3, 1:3, `-`)^2 / 2))
  expect_close(
    kernel_matrix(kernel_se(c(x2 = 1.3, x1 = 0.7), 2), a),
    pairwise(kernel_cases$se[[2]], a)
  )
  expect_close(
    kernel_matrix(kernel_features(function(x) cbind(1, x), diag(2) + 1), 1:3),
    cbind(1, 1:3) %*% (diag(2) + 1) %*% rbind(1, 1:3)
  )
  expect_close(
    kernel_matrix(kernel_function(tcrossprod, vectorised = TRUE), a, b),
    tcrossprod(a, b)
  )
})

test_that("derivatives in the inputs match finite differences", {
  data <- surface(5)
  new <- surface(3, 2)
  # Matern 3/2 has a kink in its second derivative, so the differences are extrapolated.
  slope <- function(f, at, j) {
    if (j == 0) {
      return(f(at))
    }
    central <- function(h) (f(at + h * (1:2 == j)) - f(at - h * (1:2 == j))) / (2 * h)
    2 * central(5e-5) - central(1e-4)
  }
  for (case in kernel_cases[setdiff(names(kernel_cases), c("matern1", "plain"))]) {
    block <- function(a, i, b, j) {
      pairwise(
        function(p, q) slope(function(u) slope(function(v) case[[2]](u, v), q, j), p, i),
        a[1:2],
        b[1:2]
      )
    }
    stacked <- function(b, j) do.call(rbind, lapply(0:2, block, a = data, b = b, j = j))
    covariance <- do.call(cbind, lapply(0:2, stacked, b = data)) + diag(rep(c(0.1, 0.3), c(5, 10)))
    fit <- bayes_gp(
      y ~ x1 + x2,
      data,
      case[[1]],
      0.1,
      ~x1,
      gradients = list(x1 = d1, x2 = d2),
      gradient_sigma2 = 0.3
    )
    trend <- rbind(cbind(1, data$x1), cbind(0, rep(1:0, each = 5)))
    for (j in 0:2) {
      new_trend <- if (j == 0) cbind(1, new$x1) else cbind(0, rep(j == 1, 3))
      oracle <- dense_process(
        covariance,
        stacked(new, j),
        block(new, j, new, j),
        unlist(data[3:5]),
        trend,
        new_trend
      )
      predicted <- predict(fit, new, se.fit = TRUE, gradient = if (j > 0) paste0("x", j))
      expect_close(predicted$fit, oracle$mean, 1e-3)
      expect_close(predicted$se.fit, sqrt(diag(oracle$covariance)), 1e-3)
    }
  }
})

test_that("derivatives in the hyperparameters match finite differences", {
  for (name in names(kernel_cases)) {
    for (gradients in unique(list(
      NULL,
      if (!name %in% c("matern1", "plain")) surface(140)[c("d1", "d2")]
    ))) {
      if (!is.null(gradients)) {
        gradients <- list(x1 = gradients$d1, x2 = replace(gradients$d2, -(1:9), NA))
      }
      model <- bayes_gp(
        y ~ x1 + x2,
        surface(140),
        kernel_cases[[name]][[1]],
        0.5,
        gradients = gradients,
        gradient_sigma2 = 0.5
      )$posterior
      t <- log(pmax(c(model$kernel$values, model$noise), 1e-3))
      objective <- list(
        kernel = with_tables(model$kernel, model$sites, model$sites),
        sites = model$sites,
        floor = 1e-3,
        values = exp(t),
        position = seq_along(t),
        laws = vector("list", length(t)),
        profiled = FALSE,
        lower = t - 1,
        upper = t + 1
      )
      near <- function(step) objective_values(objective, t(t + diag(step, length(t))))
      found <- cpp_gp_mode(objective, t, Inf, function() NULL, conjugate_runtime())
      expect_close(found$gradient, (near(1e-5) - near(-1e-5)) / 2e-5, 1e-6)
    }
  }
})

test_that("kernels print, plot, and name their mistakes", {
  local_null_device()
  expect_output(
    print(kernel_se(2) * kernel_linear() + kernel_matern()),
    "kernel_se(lengthscale = 2) * kernel_linear() + ",
    fixed = TRUE
  )
  shown <- plot(kernel_se(2, 3))
  expect_close(shown$covariance, 3 * exp(-shown$x^2 / 8))
  for (case in kernel_cases[c("matern1", "periodic", "linear", "features")]) {
    expect_equal(dim(plot(case[[1]], n = 2)$paths), c(301, 2))
  }
  expect_refusal(kernel_se() + 1, "join")
  expect_refusal(kernel_matern(nu = 2), "nu")
  expect_refusal(kernel_matrix(kernel_se(1:3), diag(2)), "x1, x2")
  expect_refusal(kernel_matrix(kernel_se(inputs = "q"), 1:3), "inputs")
  expect_refusal(kernel_matrix(kernel_function(function(a, b) c(a, b)), 1:3), "one number")
  expect_refusal(
    bayes_gp(y ~ x, small, kernel_function(function(a, b) -abs(a - b)), 0.1),
    "positive definite"
  )
})
