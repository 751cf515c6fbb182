# Usage: Rscript tools/test.R [pattern of test files]
Sys.setenv(NOT_CRAN = "true")
filter <- commandArgs(trailingOnly = TRUE)
results <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  filter = if (length(filter) > 0) filter,
  package = "conjugate",
  load_package = "installed",
  reporter = "check",
  stop_on_failure = FALSE
))
failed <- results$failed > 0 | results$error | results$warning > 0
# The current-R environment has every suggested package, so there a skip is a failure.
if (nzchar(Sys.getenv("CONJUGATE_NO_SKIPS"))) {
  failed <- failed | results$skipped
}
skipped <- results$skipped & !failed
cat(sum(!failed & !skipped), " passed, ", sum(failed), " failed", sep = "")
cat(if (any(skipped)) paste0(", ", sum(skipped), " skipped"), "\n", sep = "")
quit(status = as.integer(any(failed)))
