test_that("fits and summaries saved in every format open, predict and learn", {
  withr::local_seed(1)
  paths <- list.files(test_path("fixtures"), "^format", full.names = TRUE)
  expect_true(sprintf("format-%d.rds", bayes_lm(y ~ x, small)$format) %in% basename(paths))
  for (saved in lapply(paths, readRDS)) {
    for (name in names(saved$fits)) {
      fit <- saved$fits[[name]]
      expect_equal(predict(fit, saved$data, "prediction"), saved$bands[[name]], label = name)
      expect_output(print(summary(fit)), "Data")
      if (name != "streamed") {
        expect_close(fitted(fit), saved$bands[[name]][, "fit"])
      }
      if (name != "matrix" && name != "mean") {
        expect_equal(nobs(add_data(fit, saved$data[1:2, ])), 26)
      }
    }
    for (i in seq_along(saved$sparse$fits)) {
      expect_equal(
        predict(saved$sparse$fits[[i]], interval = "prediction"),
        saved$sparse$bands[[i]]
      )
    }
    expect_equal(coef(bayes_lm(merge(saved$summary, saved$summary))), coef(saved$fits$flat))
  }
})

test_that("a saved fit keeps its answers and its defaults", {
  for (saved in lapply(list.files(test_path("fixtures"), "^answers", full.names = TRUE), readRDS)) {
    expect_equal(lapply(saved$fits, saved_answers, saved$data), saved$answers)
    continued <- bayes_lm(y ~ x * g + rare, saved$data[13:24, ], saved$prior)
    expect_close(predict(continued, saved$data, "prediction"), saved$answers$continued$bands)
    expect_close(predict(update(saved$fits$ridge, sigma2 = NULL)), saved$answers$ridge$bands[, 1])
    expect_close(
      predict(saved$fits$coded, data.frame(dose = "high")),
      saved$answers$coded$bands[24]
    )
    expect_equal(anyDuplicated(names(coef(saved$fits$clash))), 0)
  }
})

# Every method that a fit or a summary has, as a function of the object and further arguments.
fit_methods <- function(classes) {
  table <- getNamespaceInfo("conjugate", "S3methods")
  generics <- setdiff(
    table[, 1],
    c(setdiff(ls(asNamespace("conjugate")), getNamespaceExports("conjugate")), "$")
  )
  table <- table[table[, 1] %in% generics & table[, 2] %in% classes, ]
  mget(paste(table[, 1], table[, 2], sep = "."), asNamespace("conjugate"))
}

test_that("every verb refuses a newer format", {
  local_null_device()
  newer <- function(x) replace(x, "format", 99L)
  fit <- newer(bayes_lm(y ~ x, small))
  summary <- data_summary(y ~ x, small)
  for (object in list(
    fit,
    newer(bayes_gp(y ~ x, small)),
    newer(bayes_average(y ~ x, small)),
    newer(bayes_mean(1:3)),
    newer(summary)
  )) {
    methods <- fit_methods(class(object))
    methods <- methods[!grepl("^(anova|logLik|extractAIC|get_vcov|merge)[.]", names(methods))]
    for (name in names(methods)) {
      expect_refusal(methods[[name]](object), "format 99")
    }
  }
  for (name in getNamespaceExports("conjugate")) {
    verb <- getExportedValue("conjugate", name)
    if (identical(names(formals(verb))[1], "fit")) {
      expect_refusal(
        verb(structure(fit, class = c("bayes_average", "bayes_gp", class(fit)))),
        "format 99"
      )
    }
  }
  expect_refusal(probability(fit, above = 0), "format 99")
  expect_refusal(compare_models(fit, fit), "format 99")
  expect_refusal(shrinkage_path(fit), "format 99")
  expect_refusal(data_summary(fit, small), "format 99")
  expect_refusal(merge(summary, newer(summary)), "format 99")
  expect_refusal(bayes_lm(newer(summary)), "format 99")
  expect_refusal(bayes_lm(y ~ x, small, newer(as_prior(bayes_lm(y ~ x, small)))), "format 99")
})

test_that("no method swallows an argument", {
  local_null_device()
  fit <- bayes_lm(y ~ x, small, prior_ridge())
  objects <- list(
    fit,
    bayes_gp(y ~ x, small),
    bayes_average(y ~ x, small),
    bayes_mean(1:3),
    data_summary(y ~ x, small),
    derived(fit, a = x, n = 9),
    shrinkage_path(fit),
    summary(fit),
    bayes_rule(1:2, 1:2),
    prior_ridge()
  )
  # These get their further arguments from other packages, or have no result at all.
  theirs <- "^(anova|logLik|extractAIC|get_|recover_data|emm_basis|format|pp_check)"
  for (object in objects) {
    methods <- fit_methods(c(class(object), "bayes_rule"))
    methods <- methods[vapply(
      names(methods),
      function(name) any(endsWith(name, class(object))),
      NA
    )]
    for (name in grep(
      theirs,
      setdiff(names(methods), "summary.bayes_average"),
      value = TRUE,
      invert = TRUE
    )) {
      expect_error(
        capture.output(methods[[name]](object, new_data = small)),
        "new_data",
        label = name
      )
    }
  }
})

test_that("saved groups, smooths and absorbed factors keep their answers", {
  skip_if_not_installed("mgcv")
  saved <- readRDS(test_path("fixtures", "layers-3.rds"))
  expect_equal(lapply(saved$fits, layered_answers, saved$data), saved$answers, tolerance = 1e-5)
})
