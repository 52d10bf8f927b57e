library(testthat)
library(gausskl)

gkl_threads(min(gkl_threads(), 2))
test_check("gausskl")
