# Usage: Rscript bench/run.R [suite ...], where a suite is the name of a file in bench/suites.
library(conjugate)
source("bench/harness.R")

suites <- commandArgs(trailingOnly = TRUE)
if (length(suites) == 0) {
  suites <- sub("[.]R$", "", list.files("bench/suites"))
}

runtime <- conjugate_runtime()
cat(sprintf(
  "%s, RcppEigen %s, %s build, %d threads, BLAS %s\n",
  R.version.string,
  packageVersion("RcppEigen"),
  runtime$build,
  runtime$threads,
  basename(extSoftVersion()[["BLAS"]])
))
cat("\n| Workload | Peer | Theirs | Ours | Ratio | Target |\n")
for (suite in suites) {
  cat("\n", suite, "\n\n", sep = "")
  set.seed(1)
  source(file.path("bench/suites", paste0(suite, ".R")), local = new.env())
}
