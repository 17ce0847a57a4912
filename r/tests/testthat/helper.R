# The value of a Python expression, as a plain vector, with no help from this package.
python <- function(code) {
  reticulate::py_run_string("import blockfit; from blockfit import Blockmodel, analysis")
  reticulate::py_run_string("court = blockfit.read('example:supreme-court')")
  unlist(reticulate::py_eval(code))
}

needs_python <- function() skip_if_not(bf_available(), "The Python library is not installed.")

court <- function() as.matrix(bf_read("example:supreme-court"))

senate <- function() {
  skip_if_not_installed("pscl")
  get(utils::data("s109", package = "pscl", envir = environment()))
}

# As it would come back in another session: without its Python object.
reopened <- function(x) unserialize(serialize(x, NULL))

# Two camps that vote against each other, and in the second period `d` changes sides.
periods <- function() {
  period <- function(camps) {
    votes <- outer(camps, rep(c(1, -1), 10))
    dimnames(votes) <- list(letters[1:8], paste0("v", 1:20))
    votes
  }
  list(before = period(rep(c(1, -1), c(4, 4))), after = period(rep(c(1, -1), c(3, 5))))
}

# What a new R session prints for this code.
in_new_session <- function(code, env = character()) {
  script <- tempfile(fileext = ".R")
  writeLines(c(paste0(".libPaths(", deparse1(.libPaths()), ")"), "library(blockfit)", code), script)
  rscript <- file.path(R.home("bin"), "Rscript")
  suppressWarnings(system2(rscript, script, stdout = TRUE, stderr = TRUE, env = env))
}
