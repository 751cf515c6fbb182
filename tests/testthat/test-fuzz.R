test_that("random formulas and data give lm()'s fits and predictions", {
  seeds <- seq_len(as.integer(Sys.getenv("CONJUGATE_FUZZ", "300")))
  outcomes <- setNames(vapply(seeds, compare_with_lm, ""), seeds)
  expect_equal(outcomes[startsWith(outcomes, "DIFFER")], outcomes[0])
  expect_gt(mean(outcomes == "agree"), 0.85)
})
