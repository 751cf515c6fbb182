test_that("what a term takes from the data is frozen", {
  formulas <- c(
    y ~ I(x - mean(x)),
    y ~ I(scale(x)^2),
    y ~ base::scale(x, TRUE),
    y ~ pmin(z, quantile(z, 0.8)),
    y ~ poly(x / max(x), 2)
  )
  for (formula in formulas) {
    fit <- bayes_lm(formula, small)
    expect_close(predict(fit, small[2:4, ]), fitted(lm(formula, small))[2:4])
    expect_close(predict(fit, small[7, ]), fitted(lm(formula, small))[7])
  }
})

test_that("a term that depends on other rows is refused for new ones", {
  centre <- function(x) x - mean(x)
  formulas <- c(
    y ~ rank(z),
    y ~ cut(x, 3),
    y ~ cumsum(z),
    y ~ centre(x),
    y ~ as.numeric(factor(g)),
    y ~ ave(z, g),
    y ~ seq_len(12)
  )
  for (formula in formulas) {
    fit <- bayes_lm(formula, small)
    expect_close(fitted(fit), fitted(lm(formula, small)))
    expect_refusal(predict(fit, small[2:4, ]), "depends on the other rows")
  }
})

test_that("a fit keeps its formula's constants and functions, and nothing else of its caller", {
  make <- function() {
    clutter <- runif(1e6)
    power <- 2
    raise <- function(x) x^power
    list(bayes_lm(y ~ raise(x) + I(z^power), small, weights = w / power), length(clutter))[[1]]
  }
  fit <- make()
  expect_lt(length(serialize(fit, NULL)), 5e4)
  expect_close(predict(fit, small), fitted(lm(y ~ I(x^2) + I(z^2), small, weights = w)))
  shift <- 1
  fit <- bayes_lm(y ~ log(x + shift), small)
  shift <- 100
  expect_close(predict(fit, small), fitted(fit))
})

test_that("a categorical response is refused for its likelihood", {
  for (formula in c(factor(am) ~ wt, as.character(am) ~ wt, factor(gear) ~ wt)) {
    error <- expect_refusal(bayes_lm(formula, mtcars), "likelihood is normal")
    expect_false(grepl("wrap", conditionMessage(error)))
  }
})
