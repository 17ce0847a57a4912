needs_python()

fit <- bf_name(bf_fit(court(), c(2, 3), seed = 1), c("Left", "Right"))
stability <- function(fit, ...) bf_confidence(fit, resamples = 10, seed = 1, ...)$rows

test_that("a fit survives saveRDS into a new session", {
  saveRDS(fit, file <- tempfile(fileext = ".rds"))
  printed <- in_new_session(sprintf(
    "cat(bf_confidence(readRDS(%s), resamples = 10, seed = 1)$rows$stability)", deparse(file)
  ))
  expect_identical(printed, paste(stability(fit)$stability, collapse = " "))
})

test_that("without Python a saved result still prints, and the message says what to do", {
  skip_on_os("windows")
  saveRDS(fit, file <- tempfile(fileext = ".rds"))
  dir.create(folder <- tempfile())
  writeLines("raise ImportError('not installed')", file.path(folder, "blockfit.py"))
  code <- c(sprintf("(fit <- readRDS(%s))", deparse(file)), "bf_available()", "bf_profile(fit)")
  printed <- paste(in_new_session(code, paste0("PYTHONPATH=", folder)), collapse = "\n")
  expect_match(printed, "Scalia.*FALSE.*cannot load the blockfit library.*use_virtualenv")
})

test_that("sweeps, trackings and fits of other kinds are restored with their data", {
  sweep <- bf_sweep(bf_read(court()), list(2:3, 2), resamples = 0, seed = 1)
  expect_identical(stability(bf_pick(reopened(sweep))), stability(bf_pick(sweep)))
  tracking <- bf_track(periods(), c(2, 2), switch_cost = 1, seed = 1)
  expect_identical(bf_votes_behind(reopened(tracking), "d"), bf_votes_behind(tracking, "d"))
  colours <- ifelse(court() > 0, "red", "blue")
  expect_message(answers <- bf_fit(colours, c(2, 2), approach = "categorical"), "The answers are")
  expect_identical(bf_name(reopened(answers))$blocks, answers$blocks)
})

test_that("data in a file are found there, and refused once they have changed", {
  write.csv(court(), file <- tempfile(fileext = ".csv"))
  data <- bf_read(file)
  from_file <- bf_fit(data, c(2, 3), seed = 1)
  expect_identical(stability(reopened(from_file)), stability(from_file))
  write.csv(-court(), file)
  expect_error(bf_fit(reopened(data), c(2, 3)), "has changed")
  expect_error(stability(reopened(from_file)), "not the data that were fitted")
  expect_identical(stability(reopened(from_file), data = court()), stability(from_file))
})

test_that("other results keep their tables, and say that they cannot be drawn", {
  sure <- reopened(bf_confidence(fit, resamples = 10, seed = 1))
  expect_identical(sure$rows, stability(fit))
  expect_error(plot(sure), "another R session")
})

test_that("saved files are the library's", {
  bf_save(fit, file <- tempfile(fileext = ".json"))
  expect_identical(python(sprintf("blockfit.Fit.load(%s).criterion", deparse(file))), 28)
  expect_identical(c(bf_load(file)), c(fit))
  expect_error(stability(bf_load(file)), "Give the data as well")
  expect_identical(stability(reopened(bf_load(file, court()))), stability(fit))
  expect_error(bf_load(file, -court()), "not the data that were fitted")

  tracking <- bf_track(periods(), c(2, 2), switch_cost = 1, seed = 1)
  expect_identical(bf_load(bf_save(tracking, file))$moves, tracking$moves)
  sweep <- bf_sweep(court(), list(2:3, 2), resamples = 0, seed = 1)
  expect_identical(bf_load(bf_save(sweep, file))$table, sweep$table)
})
