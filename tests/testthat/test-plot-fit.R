test_that("the fit's plot returns the bands that it drew", {
  local_null_device()
  bands <- plot(bayes_lm(y ~ poly(x, 2) + z + g, small), by = "g", level = 0.8)
  reference <- lm(y ~ poly(x, 2) + z + g, small)
  new <- cbind(bands, z = mean(small$z))
  expect_close(
    as.matrix(bands[c("fit", "f_lower", "f_upper")]),
    predict(reference, new, interval = "confidence", level = 0.8)
  )
  expect_close(
    bands$y_upper,
    predict(reference, new, interval = "prediction", level = 0.8)[, "upr"]
  )
  expect_equal(range(bands$x), c(1, 12))
  expect_close(plot(bayes_lm(y ~ factor(w), small))$fit, tapply(small$y, small$w, mean))
  expect_named(plot(fit_problem(shapes$tall), along = "x3")[1], "x3")
  expect_refusal(plot(bayes_lm(y ~ x, small), along = "q"), "along")
})
