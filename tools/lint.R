# Lints the package, its tests, and the scripts beside it.
library(conjugate)
library(testthat)
invisible(testthat::source_test_helpers("tests/testthat", env = globalenv()))
source("bench/harness.R")
lints <- c(lintr::lint_package(), lintr::lint_dir("tools"), lintr::lint_dir("bench"))

# lintr sees neither the S3 generics of other files nor the names inside cli's messages.
methods <- parseNamespaceFile(basename(getwd()), dirname(getwd()))$S3methods
is_false_alarm <- function(lint) {
  if (lint$linter == "object_name_linter") {
    return(sub(" <-.*", "", lint$line) %in% paste(methods[, 1], methods[, 2], sep = "."))
  }
  name <- sub("^local variable .(\\w+). assigned but may not be used$", "\\1", lint$message)
  name != lint$message &&
    any(grepl(sprintf("\\{[^}]*\\b%s\\b[^}]*\\}", name), readLines(lint$filename)))
}
lints <- Filter(Negate(is_false_alarm), lints)
for (lint in lints) {
  print(lint)
}
quit(status = as.integer(length(lints) > 0))
