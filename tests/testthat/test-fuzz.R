fuzz_seeds <- seq_len(as.integer(Sys.getenv("CONJUGATE_FUZZ", "300")))

test_that("random formulas and data give lm()'s fits and predictions", {
  outcomes <- setNames(vapply(fuzz_seeds, compare_with_lm, ""), fuzz_seeds)
  expect_equal(outcomes[startsWith(outcomes, "DIFFER")], outcomes[0])
  expect_gt(mean(outcomes == "agree"), 0.85)
})

test_that("any split of untidy data gives one fit of all the rows, or is refused with its cause", {
  skip_if_not_installed("bit64")
  outcomes <- setNames(vapply(fuzz_seeds, compare_routes, ""), fuzz_seeds)
  expect_equal(outcomes[startsWith(outcomes, "DIFFER")], outcomes[0])
  expect_gt(mean(outcomes == "agree"), 0.6)
})
