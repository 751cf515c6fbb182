test_that("chunk size and order leave the fit unchanged", {
  formulas <- c(
    stream_formula,
    y ~ . - w,
    y ~ 0 + g * x + offset(w),
    y ~ poly(x, w, degree = 2),
    y ~ poly(x / max(x), 2) + I((z - mean(z, na.rm = TRUE)) / sd(x)),
    y ~ splines::ns(x, knots = c(3, 6)) + splines::bs(w),
    y ~ scale(x, FALSE) + cut(w, c(0, 0.5, 1)),
    y ~ basis_rbf(x, k = 4)
  )
  for (i in seq_along(formulas)) {
    whole <- bayes_lm(
      formulas[[i]],
      stream_data,
      prior_ridge(),
      weights = w / mean(w),
      subset = x > 1.5
    )
    for (groups in withr::with_seed(
      i,
      list(sample(5, 120, TRUE), -(1:120 %/% 7), pmin(1:120, 6))
    )) {
      fit <- bayes_lm(
        formulas[[i]],
        in_chunks(stream_data, groups),
        prior_ridge(),
        weights = w / mean(w),
        subset = x > 1.5
      )
      expect_equal(confint(fit), confint(whole), tolerance = 1e-7)
      expect_close(log_evidence(fit), log_evidence(whole))
      expect_equal(
        predict(fit, stream_data[4:6, ], "prediction"),
        predict(whole, stream_data[4:6, ], "prediction"),
        tolerance = 1e-7
      )
    }
  }
})

test_that("the reference chunkings come out right", {
  halves <- in_chunks(small, rep(1:2, each = 6))
  expect_close(
    signif(coef(bayes_lm(y ~ x + g, halves)), 6),
    c(0.0333333, 1.98667, 2.15333, 5.10667)
  )
  expect_close(signif(sigma(bayes_lm(y ~ poly(x, 2), halves)), 6), 0.821156)
  own_levels <- chunks(list(7:12, integer(), 1:6), function(rows) {
    transform(small[rows, ], g = factor(g))
  })
  expect_equal(coef(bayes_lm(y ~ g, own_levels)), coef(lm(y ~ g, small)))
  declared <- transform(small, g = factor(g, c("c", "none", "a", "b")))
  expect_equal(coef(bayes_lm(y ~ g, in_chunks(declared, 1:12))), coef(lm(y ~ g, declared)))
})

test_that("ill-conditioned data keep their accuracy", {
  certified <- reference_data("nist/certified.csv")
  for (case in list(
    list("Filip", y ~ poly(x, 10, raw = TRUE), 8.4),
    list("Longley", y ~ ., 12.9)
  )) {
    data <- reference_data(paste0("nist/", case[[1]], ".csv"))
    fit <- bayes_lm(case[[2]], in_chunks(data, seq_len(nrow(data)) %/% 7))
    expect_gt(
      -log10(max(abs(coef(fit) / certified$estimate[certified$set == case[[1]]] - 1))),
      case[[3]] - 1.5
    )
  }
  far <- transform(stream_data, x = x + 1e7)
  expect_close(
    coef(bayes_lm(y ~ poly(x, 8), in_chunks(far, cut(far$x, 9)))),
    coef(lm(y ~ poly(x, 8), far)),
    1e-7
  )
})

test_that("a term that cannot be exact is refused, with what to write", {
  source <- in_chunks(stream_data, 1:120 %% 3)
  expect_refusal(bayes_lm(y ~ splines::ns(x, 4), source), "quantiles.*knots = ")
  expect_refusal(bayes_lm(y ~ I(x - median(x)), source), "median\\(x\\).*as a number")
  expect_refusal(bayes_lm(y ~ relevel(factor(g), "c"), source), "levels = ")
  expect_refusal(bayes_lm(y ~ basis_kernel(x, w), source), "centres")
  expect_refusal(bayes_lm(y ~ cut(x, 3), source), "cut\\(x, 3\\).*other rows")
  expect_refusal(bayes_lm(y ~ x, source, weights = rep(1, 120)), "weights.*columns")
})

test_that("a chunk that fails or does not match is named", {
  spoilt <- function(spoil) {
    chunks(c("one", "two"), function(name) if (name == "two") spoil(small) else small)
  }
  expect_refusal(
    bayes_lm(y ~ x, spoilt(function(d) stop("disk on fire"))),
    "chunk 2 \\(two\\).*disk on fire"
  )
  expect_refusal(bayes_lm(y ~ x, spoilt(function(d) d["y"])), "chunk 2.*lacks the column x")
  expect_refusal(bayes_lm(y ~ x, spoilt(function(d) NULL)), "chunk 2.*data frame")
  expect_refusal(bayes_lm(y ~ x, spoilt(function(d) within(d, x[3] <- "n/a"))), "chunk 2.*n/a")
  expect_refusal(
    bayes_lm(y ~ x, spoilt(function(d) within(d, x[3] <- Inf))),
    "chunk 2.*Inf in row 3"
  )
  expect_warning(bayes_lm(y ~ x, spoilt(function(d) transform(d, z = sqrt(-z)))), "chunk 2")
  expect_refusal(chunks(c("a", "b", "a"), read.csv), "twice")
  count <- 12
  expect_refusal(
    bayes_lm(y ~ g, chunks(1, function(i) small[1:(count <<- count - 1), ])),
    "must not change"
  )
  blank_first <- chunks(1:2, function(i) if (i == 1) transform(small, x = NA) else small)
  expect_equal(coef(bayes_lm(y ~ x, blank_first)), coef(lm(y ~ x, small)))
})

test_that("verbs that need the rows say so, and take newdata", {
  local_null_device()
  fit <- bayes_lm(y ~ x + I(x^2), in_chunks(small, 1:12 %% 2))
  for (verb in c(fitted, residuals, predict, simulate, model.matrix, model.frame, extremum)) {
    expect_refusal(verb(fit), "newdata")
    expect_gt(length(verb(fit, newdata = small)), 0)
  }
  expect_equal(residuals(fit, newdata = small), residuals(lm(y ~ x + I(x^2), small)))
  expect_named(plot(fit), c("term", "mean", "lower", "upper"))
  expect_equal(range(plot(fit, "fit", newdata = small)$x), c(1, 12))
  expect_refusal(fitted(add_data(fit, small)), "newdata")
})

test_that("a reader is told which columns are needed", {
  asked <- list()
  bayes_lm(
    y ~ x,
    chunks(1:2, function(i, columns) {
      asked[[i]] <<- columns
      small
    }),
    weights = w
  )
  expect_setequal(asked[[2]], c("y", "x", "w"))
})
