test_that("update() keeps its usual meaning", {
  degree <- 2
  fit <- bayes_lm(y ~ poly(x, degree), small, weights = w)
  extra <- small$z
  expect_equal(
    coef(update(fit, . ~ . + extra)),
    coef(lm(y ~ poly(x, degree) + extra, small, weights = w))
  )
  expect_equal(
    coef(update(fit, prior = prior_g())),
    coef(bayes_lm(y ~ poly(x, degree), small, prior_g(), weights = w))
  )
  expect_equal(formula(fit), y ~ poly(x, degree), ignore_formula_env = TRUE)
  expect_equal(model.frame(fit)$y, small$y)
  expect_equal(weights(fit), small$w)
  expect_equal(update(fit, subset = x > 2)$call$data, quote(small))
  holes <- bayes_lm(y ~ x + z, stream_data, subset = k > 2, weights = w)
  expect_equal(coef(update(holes, . ~ . - z + l)), coef(lm(y ~ x + l, stream_data, k > 2, w)))
})

test_that("every kind of fit updates from its own rows once its data are gone", {
  data <- small
  kernel <- kernel_se(3, 9)
  fits <- list(
    rows = bayes_lm(
      y ~ x + g,
      data,
      subset = z > 1,
      weights = w,
      contrasts = list(g = "contr.sum")
    ),
    matrix = bayes_lm_fit(data$x, data$y, weights = data$w),
    mean = bayes_mean(data$y),
    average = bayes_average(y ~ x + z, data, force = ~x),
    process = bayes_gp(y ~ x, data, kernel, w, gradients = list(x = z), gradient_sigma2 = 1),
    continued = bayes_lm(y ~ x + z, data[7:12, ], as_prior(bayes_lm(y ~ x + z, data[1:6, ]))),
    streamed = bayes_lm(y ~ x, chunks(list(data), identity))
  )
  data <- transform(small, y = -y, w = 1)
  kernel <- NULL
  fewer <- update(fits$rows, . ~ . - g)
  expect_equal(coef(fewer), coef(lm(y ~ x, small, z > 1, w)))
  expect_equal(nobs(add_data(fewer, small)), 20)
  expect_close(
    coef(update(fits$matrix, intercept = FALSE)),
    coef(lm(y ~ 0 + x, small, weights = w))
  )
  expect_close(confint(update(fits$mean, sigma2 = 12)), mean(small$y) + qnorm(c(0.025, 0.975)))
  expect_equal(inclusion(update(fits$average, model_prior = "uniform")), inclusion(fits$average))
  expect_equal(predict(update(fits$process, gradient_sigma2 = 1)), predict(fits$process))
  expect_equal(coef(update(fits$continued, weights = rep(1, 6))), coef(lm(y ~ x + z, small)))
  expect_equal(
    coef(update(fits$streamed, prior = prior_g())),
    coef(bayes_lm(y ~ x, small, prior_g()))
  )
  expect_refusal(update(fits$streamed, . ~ . + z), "first data are not at hand")
  data <- small
  expect_equal(coef(update(fits$streamed, . ~ . + z)), coef(lm(y ~ x + z, small)))
})

test_that("a new prior keeps the rows from add_data()", {
  fit <- update(add_data(bayes_lm(y ~ x + z, small[1:6, ]), small[7:12, ]), prior = prior_ridge())
  expect_equal(fitted(fit), fitted(bayes_lm(y ~ x + z, small, prior_ridge())))
})

test_that("no vector or option in the workspace stands in for the fit's own", {
  make <- function(rows) bayes_lm(mpg ~ wt + factor(cyl), rows, prior_ridge(5))
  fit <- make(mtcars)
  hp <- rev(mtcars$hp)
  expect_refusal(update(fit, . ~ . + hp), "does not hold")
  withr::local_options(contrasts = c("contr.sum", "contr.poly"))
  expect_equal(coef(update(fit, . ~ .)), coef(fit))
})
