# Usage: Rscript tools/setup.R LIBRARY "packages wanted anywhere" "packages wanted in LIBRARY"
if (getRversion() < "4.2") {
  stop("conjugate needs R 4.2 or later.", call. = FALSE)
}
arguments <- commandArgs(trailingOnly = TRUE)
target <- arguments[1]
.libPaths(c(target, .libPaths()))

absent_from <- function(names, libraries) {
  Filter(function(name) !any(dir.exists(file.path(libraries, name))), strsplit(names, " ")[[1]])
}
absent <- function() c(absent_from(arguments[2], .libPaths()), absent_from(arguments[3], target))

if (length(absent()) > 0) {
  if (identical(unname(getOption("repos")), "@CRAN@")) {
    utils::chooseCRANmirror(ind = 1, local.only = TRUE)
  }
  install.packages(absent(), lib = target, Ncpus = parallel::detectCores())
  if (length(absent()) > 0) stop("Could not install ", toString(absent()), call. = FALSE)
}
