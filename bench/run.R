# Usage: Rscript bench/run.R [suite ...], where a suite is the name of a file in bench/suites.
suites <- commandArgs(trailingOnly = TRUE)
if (length(suites) == 0) {
  suites <- sub("[.]R$", "", list.files("bench/suites"))
}

runtime <- conjugate::conjugate_runtime()
cat(sprintf(
  "%s, RcppEigen %s, %s build, %d threads, BLAS %s\n",
  R.version.string,
  packageVersion("RcppEigen"),
  runtime$build,
  runtime$threads,
  basename(extSoftVersion()[["BLAS"]])
))
cat("\n| Workload | Peer | Theirs | Ours | Ratio | Target |\n")
# Each suite has a process of its own, so that none inherits the memory that another has freed.
for (suite in suites) {
  cat("\n", suite, "\n\n", sep = "")
  callr::r(
    function(path) {
      library(conjugate)
      source("bench/harness.R")
      set.seed(1)
      source(path)
      NULL
    },
    list(file.path("bench/suites", paste0(suite, ".R"))),
    show = TRUE
  )
}
