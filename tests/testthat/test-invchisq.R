test_that("the scaled inverse chi-squared is the matching inverse gamma", {
  x <- c(0.01, 0.5, 2, 300)
  expect_close(dinvchisq(x, 5, 2), inv_chisq_density(5, 2)(x), 1e-12)
  expect_close(dinvchisq(1e-4, 5, 2, log = TRUE), dgamma(1e4, 2.5, 5, log = TRUE) + log(1e8))
  expect_close(
    pinvchisq(2, 0.5, 3),
    integrate(inv_chisq_density(0.5, 3), 0, 2, rel.tol = 1e-10)$value
  )
  expect_close(qinvchisq(pinvchisq(x, 1:4, 2, FALSE, TRUE), 1:4, 2, FALSE, TRUE), x)
  withr::local_seed(1)
  expect_gt(ks.test(1 / rinvchisq(5000, 5, 2), "pgamma", 2.5, 5)$p.value, 1e-3)
})

test_that("base R's conventions hold", {
  expect_equal(dinvchisq(c(-1, 0, Inf, NA), 3, 1), c(0, 0, 0, NA))
  expect_equal(pinvchisq(c(-1, 0, Inf, NA), 3, 1), c(0, 0, 1, NA))
  expect_equal(qinvchisq(0:1, 3, 1), c(0, Inf))
  expect_length(rinvchisq(c(9, 9, 9), 1:2, 1), 3)
  for (f in c(dinvchisq, pinvchisq, qinvchisq)) {
    expect_length(f(numeric(), 1, 1), 0)
    expect_warning(expect_equal(is.nan(f(0.5, c(1, -1), 1)), c(FALSE, TRUE)), "NaN")
  }
})
