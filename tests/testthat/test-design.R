mixed <- withr::with_seed(
  1,
  data.frame(
    y = rnorm(90),
    x = runif(90, 1, 3),
    z = rnorm(90),
    k = rpois(90, 3),
    w = runif(90),
    o = rnorm(90),
    g = sample(letters[1:3], 90, TRUE),
    h = factor(sample(2, 90, TRUE), labels = c("lo", "hi")),
    r = ordered(sample(4, 90, TRUE)),
    l = runif(90) > 0.5
  )
)

expect_like_lm <- function(fit, reference, new = mixed[c(5, 2, 9), ]) {
  expect_equal(coef(fit), coef(reference))
  expect_equal(confint(fit), confint(reference))
  expect_equal(sigma(fit), sigma(reference))
  expect_equal(fitted(fit), fitted(reference))
  expect_equal(residuals(fit), residuals(reference))
  expect_equal(nobs(fit), nobs(reference))
  expect_equal(model.matrix(fit), model.matrix(reference))
  expect_equal(
    predict(fit, new, "prediction", weights = 2),
    predict(reference, new, interval = "prediction", weights = 2)
  )
}

test_that("formulas mean what they mean to lm()", {
  formulas <- c(
    y ~ 1,
    y ~ .,
    y ~ . - w,
    y ~ 0 + x,
    y ~ g * h,
    y ~ 0 + g * x,
    y ~ 0 + x + h + g,
    y ~ x:g,
    y ~ 0 + x:g + h,
    y ~ g / x,
    y ~ (x + z + h)^3,
    y ~ r + l,
    y ~ 0 + l:x,
    y ~ poly(x, 3) * h,
    y ~ poly(x, z, degree = 2),
    y ~ scale(z) + log(x),
    y ~ splines::ns(x, 3) + splines::bs(z, 4),
    y ~ x + offset(o) + offset(2 * z),
    exp(y) ~ I(x > 2) + factor(k > 2),
    y ~ cbind(x, z):cbind(k, o),
    y ~ relevel(h, "hi") + cut(z, c(-9, 0, 9)),
    l ~ x,
    y ~ C(h, sum)
  )
  for (formula in formulas) {
    suppressWarnings(expect_like_lm(bayes_lm(formula, mixed), lm(formula, mixed)))
  }
})

test_that("weights, subset, offset, contrasts and na.action work as in lm()", {
  data <- within(mixed, {
    x[3] <- g[7] <- w[11] <- y[12] <- NA
    w[20] <- 0
  })
  contrasts <- list(g = "contr.sum", r = contr.helmert(4))
  for (action in list(na.omit, "na.exclude", function(frame) na.omit(frame))) {
    fit <- bayes_lm(
      y ~ x + g + r,
      data,
      weights = w,
      subset = k > 1,
      na.action = action,
      offset = o,
      contrasts = contrasts
    )
    expect_like_lm(
      fit,
      lm(y ~ x + g + r, data, k > 1, w, action, offset = o, contrasts = contrasts)
    )
  }
  expect_like_lm(bayes_lm(y ~ x, mixed, subset = -(1:9)), lm(y ~ x, mixed, -(1:9)))
  expect_close(
    coef(bayes_lm(y ~ x, mixed, subset = c(1:9, 1:5))),
    coef(lm(y ~ x, mixed, c(1:9, 1:5)))
  )
  expect_output(print(bayes_lm(y ~ x + g, data)), "87 rows \\(3 dropped")
  expect_refusal(bayes_lm(y ~ x, data, na.action = na.fail), "x. is NA in row 3")
  withr::with_options(
    list(contrasts = c("contr.sum", "contr.sum")),
    fit <- bayes_lm(y ~ g + l, mixed)
  )
  expect_close(predict(fit, mixed), fitted(lm(y ~ g + l, mixed)))
})

test_that("the reference cases come out right", {
  near <- function(actual, expected) expect_close(actual, expected, 1e-5)
  near(
    predict(bayes_lm(y ~ poly(x, 2) + scale(z), small), small[1:4, ]),
    c(1.63421, 3.88003, 6.47540, 8.72316)
  )
  near(coef(bayes_lm(y ~ x + offset(o), small)), c(-4.89697, 2.34825))
  near(coef(bayes_lm(y ~ x, small, weights = w)), c(-1.21724, 2.56106))
  near(coef(bayes_lm(y ~ 0 + x + z, small)), c(2.44131, -0.0578698))
  near(coef(bayes_lm(y ~ 1, small)), 15.3667)
  fit <- bayes_lm(y ~ x + g, small)
  near(predict(fit, data.frame(x = 5, g = c("b", "c"))), c(12.12, 15.0733))
  near(
    predict(fit, data.frame(x = 5, g = factor(c("a", "b", "c"), c("c", "b", "a")))),
    c(9.96667, 12.12, 15.0733)
  )
})

test_that("unused levels are dropped, and a lone level is named", {
  data <- transform(small, g = factor(g, c("none", "a", "b", "c")))
  expect_equal(coef(bayes_lm(y ~ g, data, subset = g != "b")), coef(lm(y ~ g, data, g != "b")))
  expect_refusal(bayes_lm(y ~ g, small[1:4, ]), "g. has only the level")
})

test_that("variables are found without a data frame, and in a function", {
  x <- small$x
  y <- small$y
  expect_equal(coef(bayes_lm(y ~ x)), coef(lm(y ~ x)))
  expect_equal(coef(bayes_lm(y ~ x, list2env(small))), coef(lm(y ~ x)))
  expect_equal(coef(bayes_lm(small$y ~ small$x)), coef(lm(small$y ~ small$x)))
  wrapped <- function(formula, precision) bayes_lm(formula, small, weights = precision)
  expect_equal(coef(wrapped(y ~ x, small$w)), coef(lm(y ~ x, small, weights = w)))
  expect_refusal(predict(bayes_lm(y ~ x), data.frame(q = 1)), "must have the column x")
})

test_that("mistakes are named", {
  expect_refusal(bayes_lm(y ~ x, small, weights = c(-1, w[-1])), "row 1 has -1")
  expect_refusal(bayes_lm(y ~ xx, small), "xx. is not a column")
  expect_refusal(bayes_lm(y ~ x, within(small, x[5] <- Inf)), "x. is Inf in row 5")
  expect_refusal(bayes_lm(y ~ log(o), small), "log\\(o\\). is -Inf in row 1")
  expect_refusal(bayes_lm(y ~ I(x * 1e200), small), "too large")
  expect_refusal(bayes_lm(g ~ x, small), "response")
  expect_refusal(bayes_lm(~x, small), "formula")
  expect_refusal(bayes_lm(y ~ 0, small), "no coefficients")
  expect_refusal(bayes_lm_fit(cbind(a = c(1, NA, 3, 4)), 1:4), 'x\\[, "a"\\]. is NA in row 2')
  expect_error(bayes_lm(y ~ x, small, wieghts = w), "wieghts")
  fit <- bayes_lm(y ~ x, small)
  for (verb in c(predict, coef, vcov, confint, summary, fitted, residuals, simulate, sigma)) {
    expect_error(verb(fit, nwedata = small), "nwedata")
  }
})

test_that("an identifier used as a factor is refused with its size", {
  data <- data.frame(y = sin(1:1e5), id = paste0("row", 1:1e5))
  expect_refusal(bayes_lm(y ~ id, data), "id. alone gives 99999")
  expect_refusal(bayes_lm(y ~ id, data, prior_ridge()), "id.*GB")
  expect_refusal(bayes_lm(y ~ id, data, contrasts = list(id = "contr.sum")), "GB.*id")
})

test_that("a dot over many columns means what terms() would make of it", {
  data <- transform(random_problem(20, 400)$frame, g = rep(c("a", "b"), 10), id = c(NA, 2:20))
  names(data)[3] <- "odd name"
  for (formula in c(y ~ ., log(y + 20) ~ 0 + . - id)) {
    written <- formula(terms(formula, data = data))
    expect_equal(
      coef(bayes_lm(formula, data, prior_ridge(1))),
      coef(bayes_lm(written, data, prior_ridge(1)))
    )
  }
})
