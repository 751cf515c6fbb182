test_that("the numbers 1 to 100 give both conditional probabilities", {
  given_b <- bayes_rule(c(A = 0.34, other = 0.66), c(8 / 34, 4 / 66))
  expect_equal(given_b$posterior[["A"]], 8 / 12)
  expect_equal(given_b$marginal, 0.12)
  given_a <- bayes_rule(c(B = 12, other = 88), c(other = 26 / 88, B = 8 / 12))
  expect_equal(given_a$posterior[["B"]], 8 / 34)
  expect_output(print(given_a), "Marginal probability of the data: 0.34")
})

test_that("two candies in turn equal both at once", {
  local_null_device()
  prior <- c(0.7, 0.1, 0.2)
  blue <- c(0.24, 0.5, 0.05)
  expect_close(
    plot(bayes_rule(bayes_rule(prior, blue), blue))$posterior,
    prior * blue^2 / sum(prior * blue^2)
  )
})

test_that("impossible tables are refused", {
  expect_refusal(bayes_rule(c(0.3, 0.6), 1:2), "sums to 0.9")
  expect_refusal(bayes_rule(c(1, 0), c(0, 1)), "probability 0")
  expect_refusal(bayes_rule(c(0.5, 0.5), 1), "likelihood")
  expect_refusal(bayes_rule(c(a = 0.5, b = 0.5), c(a = 1, c = 1)), "names")
})
