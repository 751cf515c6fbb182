speed <- c(22.42, 34.01, 35.04, 38.74, 25.15)

test_that("the broadband example gives the reference values", {
  fit <- bayes_mean(speed, prior_normal(50, 5), 25)
  expect_close(round(c(coef(fit), sqrt(vcov(fit))), 6), c(34.226667, 2.041241))
  expect_close(fit$weight, 5 / 6)
  expect_output(print(fit), "w = 0.8333")
  uniform <- bayes_mean(speed, sigma2 = 25)
  expect_close(
    round(c(coef(uniform), sqrt(vcov(uniform)), uniform$weight), 6),
    c(31.072, 2.236068, 1)
  )
  expect_close(
    probability(fit, above = 50) / pnorm(50, (50 + sum(speed)) / 6, sqrt(25 / 6), FALSE),
    1
  )
})

test_that("an unknown variance gives the t interval, and averages the weight", {
  expect_refusal(extremum(bayes_mean(speed), "speed"), "along")
  expect_close(confint(bayes_mean(c(speed, NA))), t.test(speed)$conf.int)
  fit <- bayes_mean(speed, prior_normal(50, 5))
  density <- Vectorize(function(theta) dnorm(theta, 50, 5) * sum((speed - theta)^2)^-2.5)
  area <- function(f) integrate(f, 0, 100, rel.tol = 1e-10, abs.tol = 0)$value
  mean <- area(function(theta) theta * density(theta)) / area(density)
  expect_close(c(coef(fit), fit$weight), c(mean, (mean - 50) / (mean(speed) - 50)))
})

test_that("learning in sequence is plotted, and equals learning at once", {
  local_null_device()
  fit <- add_data(bayes_mean(speed[1:2], prior_normal(50, 5), 25), speed[3:5])
  expect_close(fit$weight, 5 / 6)
  curves <- plot(fit, "sequence", n = c(1, 2, 3, 5))
  second <- curves[curves$n == 2 & curves$curve == "posterior", ]
  expect_close(second$density, dnorm(second$x, (50 + sum(speed[1:2])) / 3, sqrt(25 / 3)))
  curves <- split(plot(fit), ~curve)
  expect_close(curves$likelihood$density, dnorm(curves$likelihood$x, mean(speed), sqrt(5)))
  expect_close(curves$prior$density, dnorm(curves$prior$x, 50, 5))
  expect_equal(unique(plot(bayes_mean(speed), "sequence")$n), c(2, 3, 5))
})
