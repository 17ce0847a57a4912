needs_python()

fit <- bf_fit(court(), k = c(2, 3), seed = 1)
of_fit <- function(code) python(sub("FIT", "blockfit.fit(court, Blockmodel((2, 3)), seed=1)", code))
by_label <- function(table, column) setNames(table[[column]], table$label)

test_that("a fit is Python's, with the names kept", {
  expect_identical(by_label(fit$rows, "cluster"), of_fit("FIT.rows.to_dict()"))
  expect_identical(by_label(fit$columns, "cluster"), of_fit("FIT.columns.to_dict()"))
  expect_identical(fit$columns$label[fit$columns$unsettled], of_fit("FIT.unsettled_columns"))
  expect_identical(fit$blocks$type, of_fit("FIT.image"))
  expect_identical(fit$blocks$density, of_fit("FIT.densities.to_numpy().tolist()"))
  expect_identical(fit[c("k", "criterion", "lower_bound", "status")], list(
    k = 2:3, criterion = 28, lower_bound = 28, status = "optimal"
  ))
  expect_identical(as.data.frame(fit), fit$rows)
  expect_output(print(fit), "Scalia")
  expect_output(print(summary(fit)), "criterion +28.*row_cluster")
})

test_that("the model's arguments are taken as R writes them", {
  image <- rbind(c("P", "P"), c("P", "N"))
  found <- bf_fit(
    court(),
    image = image, alpha = 0.6, block_penalties = rbind(c(1, 2), c(3, 1)), seed = 3e9,
    row_constraints = list(min_size = 3, apart = list(c("Scalia", "Thomas")))
  )
  expect_identical(found$seed, 3e9)
  expect_identical(found$criterion, python(paste(
    "blockfit.fit(court, Blockmodel(image='P P; P N', alpha=0.6, block_penalties='1 2; 3 1',",
    "row_constraints={'min_size': 3, 'apart': [('Scalia', 'Thomas')]})).criterion"
  )))
  expect_identical(bf_fit(court(), c(2, 3), method = "mip", start = fit)$criterion, 28)
})

test_that("plain reticulate takes R's doubles", {
  library <- bf_python()
  model <- library$Blockmodel(k = c(2, 3))
  expect_identical(library$fit(court(), model, seed = 1, restarts = 2)$criterion, 28)
})

test_that("clusters are named in order, or by a member", {
  by_member <- bf_name(fit, c(Scalia = "Right", Breyer = "Left"))
  expect_identical(by_label(by_member$rows, "cluster_name")[["Thomas"]], "Right")
  expect_identical(bf_name(fit, c("A", "B"))$blocks$row_cluster, rep(c("A", "B"), each = 3))
  expect_error(bf_name(fit, c(Scalia = "Right", Thomas = "Left")), "both 'Right' and 'Left'")
  numbered <- bf_fit(unname(court()), c(2, 3), seed = 1)
  expect_error(bf_name(numbered, c("2" = "Stevens")), "both cluster 2 and a member of cluster 1")
})

test_that("a sweep is Python's, and gives up its fits", {
  sweep <- bf_sweep(court(), list(2:3, 2), resamples = 20, seed = 1)
  code <- "analysis.sweep(court, '2:3,2', resamples=20, seed=1)"
  expect_identical(sweep$table$criterion, python(paste0(code, ".table()['criterion'].tolist()")))
  expect_identical(bf_pick(sweep)$k, python(paste0(code, ".suggested.k")))
  expect_identical(bf_pick(sweep, c(3, 2))$criterion, sweep$table$criterion[2])
  expect_error(bf_pick(sweep, c(5, 5)), "no fit with k")
})

test_that("confidence, profile and validation are Python's", {
  sure <- bf_confidence(fit, resamples = 20, seed = 2)
  expect_identical(
    by_label(sure$rows, "stability"),
    of_fit("analysis.confidence(FIT, resamples=20, seed=2).rows.to_dict()")
  )
  expect_identical(is.na(sure$rows$next_cluster), sure$rows$next_share == 0)

  wings <- data.frame(justice = fit$rows$label, wing = factor(c("left", "right")[fit$rows$cluster]))
  about <- bf_profile(fit, join = wings[9:1, ])
  expect_identical(
    about$row_members$distance, of_fit("analysis.profile(FIT).rows.members['distance'].tolist()")
  )
  expect_identical(about$row_effects$attribute, "wing")

  checked <- bf_validate(court(), c(2, 2), folds = 3, seed = 1)
  expect_identical(checked$table$error, python(
    "analysis.cross_validate(court, Blockmodel((2, 2)), folds=3, seed=1).table['error'].tolist()"
  ))
})

test_that("attributes are joined by numeric codes, in a column or as row names", {
  coded <- bf_fit(`rownames<-`(court(), 9:1), c(2, 3), seed = 1)
  effect <- function(join) bf_profile(coded, join = join)$row_effects$effect
  about <- data.frame(ccode = c(9:1, NA), wing = c("left", "right")[c(coded$rows$cluster, 1)])
  expect_equal(effect(about), 1)
  expect_equal(effect(about[c(2:9, 1), ]), 1)
  expect_equal(effect(data.frame(wing = about$wing[1:9], row.names = 9:1)), 1)
  expect_equal(effect(data.frame(ccode = 9:1, score = c(NA, coded$rows$cluster[-1]))), 1)
})

test_that("a tracking names its movers", {
  tracking <- bf_track(periods(), c(2, 2), switch_cost = 1, seed = 1)
  expect_identical(
    tracking$moves[c("unit", "from_period", "to_period", "confidence")],
    data.frame(unit = "d", from_period = "before", to_period = "after", confidence = 1)
  )
  expect_output(print(tracking), "$moves", fixed = TRUE)
  expect_identical(with(tracking$rows, label[before != after]), "d")
  expect_identical(nrow(bf_votes_behind(tracking, "d")), 40L)
  expect_setequal(bf_name(tracking, c(a = "Ayes", h = "Noes"))$blocs$name, c("Ayes", "Noes"))
  numbered <- bf_track(lapply(periods(), unname), c(2, 2), switch_cost = 1, seed = 1)
  expect_error(bf_name(numbered, c("1" = "A", "2" = "B")), "both cluster")
})

test_that("a rollcall object is cut into periods, and the absent are NA", {
  rows <- bf_track(senate(), c(2, 3), every = "1y", seed = 1, effort = 0.01)$rows
  expect_named(rows, c("label", "2005", "2006"))
  expect_identical(rows$label[is.na(rows$`2005`)], "MENENDEZ (D NJ)")
})

test_that("a certificate holds for its own data only", {
  file <- tempfile()
  bf_fit(court(), c(2, 3), certificate = file)
  verdict <- bf_verify(file, court())
  expect_identical(verdict[c("valid", "lower_bound")], list(valid = TRUE, lower_bound = 28))
  expect_identical(
    as.data.frame(bf_verify(file, -court()))[c("valid", "lower_bound")],
    data.frame(valid = FALSE, lower_bound = NA)
  )
  expect_error(bf_verify(tempfile(), court()), "There is no file")
})

test_that("every result prints, is summarised and is drawn", {
  tracking <- bf_track(periods(), c(2, 2), seed = 1)
  results <- list(
    fit, bf_sweep(court(), list(2:3, 2), resamples = 0), bf_confidence(fit, resamples = 5),
    bf_profile(fit), bf_validate(court(), c(2, 2), folds = 2), tracking
  )
  for (result in results) {
    expect_output(print(result))
    expect_output(print(summary(result)))
    expect_gt(nrow(as.data.frame(result)), 0)
    pdf(NULL)
    dev.control("enable")
    plot(result)
    expect_gt(length(recordPlot()[[1]]), 0)
    dev.off()
  }
  plot(fit, kind = "image", file = (figure <- tempfile(fileext = ".pdf")))
  expect_identical(rawToChar(readBin(figure, "raw", 4)), "%PDF")
  page <- tempfile(fileext = ".html")
  report <- function(...) readLines(bf_report(..., file = page), warn = FALSE)
  expect_match(report(fit, resamples = 0, shuffles = 0), "Scalia", all = FALSE)
  expect_match(report(tracking, title = "Camps"), "Camps", all = FALSE)
})
