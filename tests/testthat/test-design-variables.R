test_that("any kind of table or column gives the plain fit", {
  skip_if_not_installed("bit64")
  skip_if_not_installed("data.table")
  skip_if_not_installed("tibble")
  plain <- bayes_lm(y ~ x + z, small, prior_ridge())
  same <- function(formula, data) {
    fit <- bayes_lm(formula, data, prior_ridge())
    expect_close(confint(fit), confint(plain))
    expect_close(predict(fit, data[2:3, ]), fitted(plain)[2:3])
  }
  same(y ~ x + z, tibble::as_tibble(small))
  same(y ~ x + z, data.table::as.data.table(small))
  same(y ~ x + I(z / 1), transform(small, x = bit64::as.integer64(x), z = bit64::as.integer64(z)))
  same(
    y ~ x + z,
    transform(small, x = as.Date(x, origin = "1970-01-01"), z = as.difftime(z, units = "days"))
  )
  same(y ~ m, data.frame(y = small$y, m = I(cbind(small$x, small$z))))
  same(y ~ ., setNames(small[c("y", "x", "z")], c("y", "l\u00e4ngd (m)", "{stop()} `z`")))
})

test_that("numbers left as text are recognised", {
  commas <- sub(".", ",", small$y, fixed = TRUE)
  expect_refusal(bayes_lm(x ~ y, transform(small, y = commas)), "y. holds numbers.*2,1.*dec")
  expect_refusal(bayes_lm(x ~ y, transform(small, y = factor(commas))), "y. holds numbers")
  expect_refusal(bayes_lm(y ~ x, transform(small, y = commas)), "y. holds numbers")
  expect_refusal(bayes_lm(y ~ z, within(small, z[3] <- "n/a")), "z. holds numbers.*n/a")
  expect_refusal(bayes_lm(y ~ log(z), within(small, z[3] <- "n/a")), "z. holds numbers.*n/a")
  expect_refusal(bayes_lm(y ~ x, transform(small, x = as.character(x))), "as.numeric")
  codes <- transform(small, w = as.character(w), dose = factor(o / 4))
  expect_equal(coef(bayes_lm(y ~ w + dose, codes)), coef(lm(y ~ w + dose, codes)))
})

test_that("new data must mean what the fitted data meant", {
  fit <- bayes_lm(y ~ x + g, small)
  expect_refusal(predict(fit, data.frame(x = 1, g = "{d}")), "g. has a level.*\\{d\\}")
  expect_refusal(predict(fit, data.frame(x = c("1", "2,5"), g = "a")), "x. was numeric.*2,5")
  expect_refusal(predict(fit, data.frame(x = c(1, -Inf), g = "a")), "x. is -Inf in row 2")
  dated <- bayes_lm(y ~ x, transform(small, x = as.Date("2020-01-01") + x))
  expect_refusal(predict(dated, data.frame(x = as.POSIXct("2020-01-05"))), "was date")
  timed <- bayes_lm(y ~ x, transform(small, x = as.difftime(x, units = "hours")))
  expect_close(predict(timed, data.frame(x = as.difftime(120, units = "mins"))), fitted(timed)[2])
})
