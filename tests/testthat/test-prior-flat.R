test_that("the flat prior matches the dense formulas", {
  problem <- shapes$tall
  for_each_build({
    expect_dense(fit_problem(problem), dense_posterior(problem, diag(0, 5)), problem, FALSE)
    expect_dense(
      fit_problem(problem, sigma2 = 2),
      dense_posterior(problem, diag(0, 5), noise = 2),
      problem,
      FALSE
    )
  })
})

test_that("every NIST set is within 1.5 digits of lm()", {
  sets <- reference_data("nist/residual_sd.csv")
  certified <- reference_data("nist/certified.csv")
  digits <- c(
    Norris = 12.3,
    Pontius = 12,
    NoInt1 = 14.7,
    NoInt2 = 15,
    Filip = 8.4,
    Longley = 12.9,
    Wampler1 = 9.3,
    Wampler2 = 13.8,
    Wampler3 = 9.5,
    Wampler4 = 8.1,
    Wampler5 = 6.1
  )
  for_each_build(
    for (i in seq_len(nrow(sets))) {
      fit <- bayes_lm(
        as.formula(sets$formula[i]),
        reference_data(paste0("nist/", sets$set[i], ".csv"))
      )
      expect_close(sigma(fit), sets$residual_sd[i], 1e-7)
      truth <- certified[certified$set == sets$set[i], ]
      if (sets$set[i] %in% names(digits)) {
        expect_gt(
          -log10(max(abs(coef(fit) / truth$estimate - 1))),
          digits[[sets$set[i]]] - 1.5,
          label = sets$set[i]
        )
        expect_close(diff(t(confint(fit))) / (2 * qt(0.975, sets$n[i] - sets$p[i])), truth$sd, 1e-6)
      }
    }
  )
})

test_that("later collinear columns are aliased, whatever their scale or shift", {
  data <- transform(small, x2 = 2 * x, k = 0.3, near = rep(c(0.3, 0.1 + 0.2), 6), far = z / 7 + 1e7)
  fit <- bayes_lm(y ~ x + x2 + k + z + near + far, data)
  reference <- lm(y ~ x + z, data)
  expect_equal(names(which(is.na(coef(fit)))), c("x2", "k", "near", "far"))
  expect_close(confint(fit)[c(1, 2, 5), ], confint(reference))
  expect_close(vcov(fit)[c(1, 2, 5), c(1, 2, 5)], vcov(reference) * 9 / 7)
  expect_close(predict(fit, interval = "credible"), predict(reference, interval = "confidence"))
  expect_output(print(fit), "Aliased: x2, k, near, far")
  expect_close(coef(bayes_lm(y ~ I(x + 1e9), small))[2], coef(lm(y ~ x, small))[2])
})

test_that("a prediction that aliasing leaves unidentified says so", {
  fit <- bayes_lm(y ~ x + x2, transform(small, x2 = 2 * x))
  new <- data.frame(x = c(20, 20), x2 = c(40, 41))
  expect_warning(predicted <- predict(fit, new), "x2")
  expect_close(predicted, c(predict(lm(y ~ x, small), new)[1], NA))
  expect_warning(
    expect_equal(is.na(simulate(fit, newdata = new)$sim_1), c(FALSE, TRUE)),
    "unidentified"
  )
})

test_that("an exact fit has sigma zero and no NaN", {
  for (data in list(transform(small, y = 0.1 + x / 3), transform(small, y = 5))) {
    fit <- bayes_lm(y ~ x, data)
    expect_identical(sigma(fit), 0)
    expect_close(fitted(fit), data$y)
    expect_close(confint(fit), rep(coef(fit), 2))
    expect_false(anyNA(c(
      vcov(fit),
      coef(summary(fit)),
      draws(fit, 5),
      predict(fit, interval = "prediction")
    )))
  }
})

test_that("too few rows are refused with a remedy", {
  expect_refusal(bayes_lm(y ~ x + z, small[1:3, ]), "prior_ridge")
  expect_refusal(fit_problem(shapes$wide), "nothing is left")
  expect_refusal(bayes_lm(y ~ x, small[0, ]), "no rows")
  expect_close(coef(bayes_lm(y ~ x, small[1:2, ], sigma2 = 1)), c(0.3, 1.8))
  expect_equal(unname(diag(vcov(bayes_lm(y ~ x, small[1:4, ])))), c(Inf, Inf))
})
