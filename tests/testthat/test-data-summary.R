test_that("any merge tree gives the fit of all the rows, whatever levels each part has", {
  formula <- y ~ x * g + z + factor(k)
  whole <- lm(formula, stream_data, weights = w)
  for (seed in 1:4) {
    withr::local_seed(seed)
    parts <- lapply(split(stream_data, cut(1:120, 2 + 3 * seed)), function(data) {
      data_summary(formula, data, weights = w)
    })
    while (length(parts) > 1) {
      pair <- sample(length(parts), 2)
      parts <- c(
        parts[-pair],
        list(merge(unserialize(serialize(parts[[pair[1]]], NULL)), parts[[pair[2]]]))
      )
    }
    expect_equal(confint(bayes_lm(parts[[1]])), confint(whole))
  }
  expect_output(print(parts[[1]]), "116 rows, weighted \\(4 dropped")
})

test_that("one summary serves every prior", {
  summary <- data_summary(y ~ x + g, small)
  for (prior in list(prior_g(), prior_ridge(), prior_lasso(), prior_horseshoe())) {
    expect_equal(
      withr::with_seed(1, coef(bayes_lm(summary, prior = prior))),
      withr::with_seed(1, coef(bayes_lm(y ~ x + g, small, prior)))
    )
  }
  expect_equal(
    coef(update(bayes_lm(summary), prior = prior_g())),
    coef(bayes_lm(summary, prior_g()))
  )
  expect_equal(shrinkage_path(summary), shrinkage_path(y ~ x + g, small))
  expect_refusal(bayes_lm(summary, weights = w), "data_summary")
})

test_that("different designs are refused by name", {
  of <- function(formula, rows = 1:12, data = small, ...) data_summary(formula, data[rows, ], ...)
  expect_refusal(merge(of(y ~ x), of(y ~ z)), "terms.*x.*z")
  expect_refusal(
    merge(of(y ~ poly(x, 2), 1:6), of(y ~ poly(x, 2), 7:12)),
    "poly\\(x, 2\\).*data_summary\\(first"
  )
  expect_refusal(merge(of(y ~ w), of(y ~ w, data = transform(small, w = factor(w)))), "type.*w")
  expect_refusal(merge(of(y ~ g), of(y ~ g, contrasts = list(g = "contr.sum"))), "contrasts of `g`")
  shifted <- function(by) of(y ~ log(x + by))
  expect_refusal(merge(shifted(1), shifted(2)), "log\\(x \\+ by\\)")
  expect_equal(
    coef(bayes_lm(merge(of(y ~ x + z, 1:6), of(y ~ z + x, 7:12)))),
    coef(lm(y ~ x + z, small))
  )
})

test_that("a summary or a fit lends its basis to further data", {
  first <- data_summary(y ~ poly(x, 2) + g, small[1:6, ], weights = w)
  rest <- in_chunks(small[7:12, ], 1:6 %% 2)
  expected <- sigma(lm(y ~ poly(x, 2) + g, small, weights = w))
  expect_close(sigma(bayes_lm(merge(first, data_summary(first, small[7:12, ])))), expected)
  expect_close(sigma(add_data(bayes_lm(first), rest)), expected)
  expect_close(sigma(add_data(bayes_lm(first), data_summary(first, rest))), expected)
  expect_close(
    sigma(bayes_lm(y ~ poly(x, 2) + g, rest, as_prior(bayes_lm(first)), weights = w)),
    expected
  )
})
