test_that("the table has the evidence, probabilities and scores", {
  line <- bayes_lm(y ~ x, small, prior_g(12))
  table <- compare_models(line, groups = bayes_lm(y ~ x + g, small, prior_g(12)))
  bayes_factor <- function(formula, k) {
    13^((11 - k) / 2) * (1 + 12 * (1 - summary(lm(formula, small))$r.squared))^(-11 / 2)
  }
  odds <- c(bayes_factor(y ~ x, 1), bayes_factor(y ~ x + g, 3))
  expect_equal(rownames(table), c("line", "groups"))
  expect_close(table$probability, odds / sum(odds))
  scores <- leave_one_out(line)$log_density
  expect_close(unlist(table[1, 3:6]), c(sum(scores), sqrt(12) * sd(scores), 0, 0))
})

test_that("no Bayes factor is given that an improper prior makes arbitrary", {
  fit <- function(...) bayes_lm(y ~ x, small, ...)
  table <- compare_models(
    a = fit(),
    b = fit(prior_g()),
    c = fit(prior_g(), 1),
    d = fit(prior_conjugate(0, 1)),
    e = fit(prior_ridge())
  )
  expect_equal(is.na(table$probability), c(TRUE, FALSE, TRUE, TRUE, FALSE))
  expect_false(anyNA(table$elpd_loo))
  expect_output(print(table), "arbitrary")
  expect_true(all(is.na(
    compare_models(a = fit(prior_g()), b = bayes_gp(y ~ x, small))$log_evidence
  )))
})

test_that("different rows or responses are refused", {
  fit <- bayes_lm(y ~ x, small)
  expect_refusal(compare_models(fit, b = bayes_lm(y ~ x, small[-1, ])), "different rows: 12 and 11")
  expect_refusal(compare_models(fit, b = bayes_lm(log(y) ~ x, small)), "different responses")
  expect_refusal(compare_models(fit, b = lm(y ~ x, small)), "`b` must be")
})
