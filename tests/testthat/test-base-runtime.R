test_that("results are identical at any thread count", {
  for (problem in list(
    random_problem(30000, 20),
    random_problem(1500, 200),
    random_problem(130, 1300)
  )) {
    run <- function(threads) {
      withr::local_options(conjugate.threads = threads)
      withr::local_seed(1)
      fit <- fit_problem(problem, prior_ridge())
      list(
        coef(fit),
        confint(fit),
        draws(fit, 600),
        predict(fit, problem$x[1:130, ], "credible"),
        fitted(fit)
      )
    }
    for_each_build(expect_identical(run(1), run(3)))
  }
})

test_that("randomness follows the user's stream and never resets it", {
  fit <- bayes_lm(y ~ x, small, prior_ridge())
  sample <- function(seed) withr::with_seed(seed, list(draws(fit, 3), draws(fit, 3), runif(1)))
  expect_identical(sample(1), sample(1))
  expect_false(any(unlist(sample(1)) == unlist(sample(2))))
  expect_false(any(sample(1)[[1]] == sample(1)[[2]]))
  expect_identical(
    withr::with_seed(1, list(simulate(fit, seed = 5), runif(1))[[2]]),
    withr::with_seed(1, runif(1))
  )
})

test_that("wrong options are named", {
  expect_refusal(
    withr::with_options(list(conjugate.build = "mmx"), bayes_lm(y ~ x, small)),
    "conjugate.build"
  )
  expect_refusal(
    withr::with_options(list(conjugate.threads = 0), bayes_lm(y ~ x, small)),
    "conjugate.threads"
  )
  expect_refusal(draws(bayes_lm(y ~ x, small), 2e9), "GB")
})

test_that("forked workers can fit after the parent has used threads", {
  skip_on_os("windows")
  problem <- random_problem(30000, 20)
  expected <- coef(fit_problem(problem))
  expect_identical(
    parallel::mclapply(1:2, function(i) coef(fit_problem(problem)), mc.cores = 2),
    list(expected, expected)
  )
})

test_that("an interrupted fit returns to R, which can fit again", {
  skip_on_cran()
  skip_on_os("windows")
  seconds_to_interrupt(function() {
    x <- matrix(rnorm(6e6), 20000)
    repeat {
      conjugate::bayes_lm_fit(x, x[, 1] + x[, 2]^2)
    }
  })
})
