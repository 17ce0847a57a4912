library(testthat)
library(blockfit)

test_check("blockfit")
