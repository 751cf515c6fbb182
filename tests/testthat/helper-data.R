small <- data.frame(
  x = 1:12,
  z = c(3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8),
  g = rep(c("a", "b", "c"), each = 4),
  o = rep(c(0, 10), 6),
  w = rep(1:3, 4),
  y = c(2.1, 3.9, 6.2, 7.8, 12.1, 14.3, 15.8, 18.2, 23.0, 24.7, 27.4, 28.9)
)

# Columns of unequal scale and mean, with weights. `design` has the intercept, and `x` does not.
random_problem <- function(n, p, seed = 1) {
  withr::local_seed(seed)
  x <- matrix(rnorm(n * p, mean = 1), n) * rep(exp(runif(p, -1, 1)), each = n)
  colnames(x) <- paste0("x", seq_len(p))
  w <- runif(n, 0.5, 2)
  y <- 2 + drop(x %*% rnorm(p, sd = 1.5 / sqrt(p))) + rnorm(n) / sqrt(w)
  list(x = x, design = cbind("(Intercept)" = 1, x), y = y, w = w, frame = data.frame(y, x))
}

fit_problem <- function(problem, ...) {
  bayes_lm_fit(problem$x, problem$y, ..., weights = problem$w)
}

# Public reference data, which live beside the repository.
reference_data <- function(name) {
  path <- file.path(Sys.getenv("CONJUGATE_DATA", "../../../shared/data"), name)
  skip_if_not(file.exists(path), "the reference data are absent")
  read.csv(path)
}

# Runs `code` under every instruction-set build that this processor has.
for_each_build <- function(code) {
  code <- substitute(code)
  for (build in conjugate_runtime()$builds) {
    withr::with_options(list(conjugate.build = build), eval(code, parent.frame()))
  }
}

expect_close <- function(actual, expected, tolerance = 1e-8) {
  expect_equal(
    as.double(actual),
    as.double(expected),
    tolerance = tolerance,
    label = deparse1(substitute(actual))
  )
}

# Compares Monte Carlo estimates with exact values, in standard errors.
expect_within <- function(estimate, exact, error, most = 4.5) {
  expect_lt(max(abs(estimate - exact) / error), most, label = deparse1(substitute(estimate)))
}

expect_refusal <- function(code, pattern) {
  withr::local_options(cli.width = 1000, cli.condition_width = Inf)
  expect_error(code, pattern, class = "conjugate_error")
}

local_null_device <- function(.envir = parent.frame()) {
  withr::local_pdf(NULL, .local_envir = .envir)
}

# Starts `job` in another R process and interrupts it. Returns how long that process took to be back
# in R and able to fit again.
seconds_to_interrupt <- function(job) {
  session <- callr::r_session$new()
  withr::defer(session$close())
  started <- withr::local_tempfile()
  environment(job) <- globalenv()
  session$call(
    function(job, started) {
      conjugate::conjugate_runtime()
      tryCatch(
        {
          file.create(started)
          repeat {
            job()
          }
        },
        interrupt = function(e) unname(coef(conjugate::bayes_lm_fit(1:3, c(2, 4, 6)))[2])
      )
    },
    list(job, started)
  )
  while (!file.exists(started) && session$poll_process(100) == "timeout") {
    next
  }
  Sys.sleep(1)
  session$interrupt()
  waited <- system.time(expect_equal(session$poll_process(30000), "ready"))[["elapsed"]]
  expect_equal(session$read()$result, 2)
  waited
}

plots_of_any_fit <- c(
  "fit",
  "curves",
  "marginals",
  "coefficients",
  "lambda",
  "path",
  "contour",
  "residuals",
  "predictive"
)

# For priors that are meant to conflict with their data.
in_conflict <- function(code) {
  expect_warning(fit <- code, class = "conjugate_prior_conflict")
  fit
}
