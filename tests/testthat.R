library(testthat)
library(conjugate)

test_check("conjugate")
