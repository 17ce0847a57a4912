# What the R package adds to a call of the Python library, in milliseconds of CPU.
# Install it, point RETICULATE_PYTHON at the project's Python, and run this with Rscript.
library(blockfit)

milliseconds <- function(task) {
  1000 * min(replicate(5, sum(system.time(task())[c("user.self", "sys.self")])))
}
compare <- function(name, in_r, in_python) {
  in_r()
  times <- c(milliseconds(in_r), milliseconds(function() reticulate::py_run_string(in_python)))
  cat(sprintf("%-36s R %5.0f  Python %5.0f  ratio %.2f\n", name, times[1], times[2], times[1] / times[2]))
}

votes <- as.matrix(bf_read("example:senate"))
set.seed(1)
long <- expand.grid(voter = paste0("v", 1:200), item = paste0("r", 1:4000))
long$vote <- factor(sample(c("yes", "no", "abstain"), nrow(long), TRUE))
write.csv(long, file <- tempfile(fileext = ".csv"), row.names = FALSE)
reticulate::py_run_string(paste0("
import blockfit, pandas
votes, model = blockfit.read('example:senate').to_frame(), blockfit.Blockmodel((3, 4))
long = pandas.read_csv(", deparse(file), ")
"))

for (method in c("auto", "search")) {
  compare(
    paste("Senate (3,4),", method),
    function() fit <<- bf_fit(votes, c(3, 4), method = method, seed = 1, jobs = 1),
    sprintf("fit = blockfit.fit(votes, model, '%s', seed=1, jobs=1)", method)
  )
}
compare(
  "confidence, 20 resamples", function() bf_confidence(fit, resamples = 20, seed = 1, jobs = 1),
  "blockfit.analysis.confidence(fit, resamples=20, seed=1, jobs=1)"
)
compare("reading 800,000 votes", function() bf_votes(long), "blockfit.read_votes(long)")
