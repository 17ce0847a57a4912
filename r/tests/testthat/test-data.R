needs_python()

votes <- matrix(
  c(1, -1, NA, 1, 1, -1, -1, 1, 1, -1, -1, 1), 3,
  dimnames = list(c("C\u00f4te d'Ivoire", "NA", "Peru"), c("r1", "r2", "r3", "r4"))
)
read_back <- function(data, ...) as.matrix(bf_read(data, ...))

test_that("a matrix keeps its names and its missing cells, whatever its type", {
  expect_identical(read_back(votes), votes)
  expect_identical(read_back(`storage.mode<-`(votes, "integer")), votes)
  expect_identical(read_back(votes > 0), (votes > 0) * 1)
  expect_identical(read_back(ifelse(votes > 0, "yes", "no")), votes)
  expect_identical(read_back(as.table(votes)), votes)
  expect_identical(read_back(votes[1, , drop = FALSE]), votes[1, , drop = FALSE])
  in_latin1 <- `rownames<-`(votes, iconv(rownames(votes), "UTF-8", "latin1"))
  expect_identical(read_back(in_latin1), votes)
})

test_that("units without names count from 1", {
  expect_identical(dimnames(read_back(unname(votes))), list(paste(1:3), paste(1:4)))
  expect_identical(rownames(read_back(`rownames<-`(votes, NULL))), paste(1:3))
  expect_identical(rownames(read_back(data.frame(votes, row.names = NULL))), paste(1:3))
})

test_that("wide data frames hold numbers or factors, with names beside them or as row names", {
  expect_identical(read_back(as.data.frame(votes)), votes)
  words <- data.frame(
    state = rownames(votes), ifelse(votes > 0, "yes", "no"),
    row.names = NULL, stringsAsFactors = TRUE
  )
  expect_identical(read_back(words), votes)
  expect_identical(read_back(transform(words, r1 = addNA(r1))), votes)
  expect_identical(read_back(words[c(3, 1), ]), votes[c(3, 1), ])
})

test_that("numbers as row names label the rows, unless a column does", {
  coded <- `rownames<-`(votes, c(2, 20, 200))
  words <- data.frame(ifelse(votes > 0, "yes", "no"), row.names = c(2L, 20L, 200L))
  expect_identical(read_back(words), coded)
  expect_identical(as.matrix(bf_votes(words)), coded)
  expect_identical(read_back(cbind(party = "D", words), attributes = "party"), coded)
  noted <- suppressMessages(bf_fit(cbind(words, party = "D"), c(2, 2)))
  expect_identical(noted$rows$label, rownames(coded))
  filtered <- data.frame(ccode = c(2, 20, 200), votes, row.names = NULL)[c(3, 1), ]
  expect_identical(read_back(filtered, label_column = "ccode"), coded[c(3, 1), ])
  expect_identical(read_back(transform(filtered, ccode = paste(ccode))), coded[c(3, 1), ])
})

test_that("codes for logicals may be spelled as words or as numbers", {
  for (codes in list(c("TRUE" = "yes", "FALSE" = "no"), "1=yes,0=no")) {
    expect_identical(read_back(votes > 0, codes = codes), votes)
    expect_identical(as.matrix(bf_votes(as.data.frame(votes > 0), codes = codes)), votes)
  }
})

test_that("long data frames are read, with their dates", {
  long <- data.frame(
    voter = factor(rownames(votes)[row(votes)]), item = colnames(votes)[col(votes)],
    vote = factor(ifelse(c(votes) > 0, "yes", "no")),
    date = as.Date("2001-03-01") + 365 * c(col(votes))
  )
  expect_identical(as.matrix(bf_votes(long))[rownames(votes), ], votes)
  expect_identical(bf_votes(long, since = 2004)$columns$label, c("r3", "r4"))
})

test_that("a sparse matrix stays sparse", {
  skip_if_not_installed("Matrix")
  sparse <- Matrix::Matrix(votes, sparse = TRUE)
  expect_true(bf_python(bf_read(sparse))$is_sparse)
  expect_identical(read_back(sparse), votes)
  half <- Matrix::sparseMatrix(1:2, 2:3, x = c(1, -1), dims = c(3, 3), symmetric = TRUE)
  expect_equal(read_back(half), as.matrix(half), ignore_attr = TRUE)
})

test_that("a bipartite graph keeps its modes, weights and attributes", {
  skip_if_not_installed("igraph")
  ties <- replace(votes, is.na(votes), 0)
  at <- which(ties != 0, arr.ind = TRUE)
  region <- c("Africa", NA, "Americas")
  graph <- igraph::graph_from_data_frame(
    data.frame(rownames(ties)[at[, 1]], colnames(ties)[at[, 2]], weight = ties[at]), FALSE,
    data.frame(unlist(dimnames(ties)), type = 1:7 > 3, region = region[1:7])
  )
  expect_identical(read_back(graph), ties)
  expect_identical(read_back(graph, transpose = TRUE), t(ties))
  expect_identical(bf_fit(graph, c(2, 2))$rows$region, region)
})

test_that("a signed one-mode graph is split into its camps", {
  skip_if_not_installed("igraph")
  graph <- igraph::make_ring(4)
  igraph::E(graph)$sign <- c(1L, -1L, 1L, -1L)
  expect_equal(read_back(graph), as.matrix(graph[attr = "sign"]), ignore_attr = TRUE)
  fit <- bf_fit(graph, image = "balance", seed = 1)
  expect_identical(fit$criterion, 0)
  expect_setequal(unname(split(fit$rows$label, fit$rows$cluster)), list(paste(1:2), paste(3:4)))
  expect_null(fit[["columns"]])
  expect_error(bf_votes(graph), "Give it to bf_read")
  igraph::E(graph)$sign[2] <- NA
  expect_error(bf_read(graph), "edge 2 has no 'sign'")
})

test_that("a rollcall object brings its codes, legislators and roll calls", {
  s109 <- senate()
  read <- bf_votes(s109)
  coded <- ifelse(s109$votes %in% 1:3, 1, ifelse(s109$votes %in% 4:6, -1, NA))
  expected <- array(coded, dim(s109$votes), dimnames(s109$votes))[-1, ] # the president
  expect_identical(as.matrix(read), expected)
  expect_identical(read$rows$party, as.character(s109$legis.data$party[-1]))
  expect_identical(read$columns$date, format(s109$vote.data$date))
  expect_identical(bf_votes(s109, session = 2)$shape[2], sum(s109$vote.data$session == 2))
  expect_output(print(read), "109th U.S. Senate")
  expect_identical(bf_python(reopened(read))$checksum, read$checksum)

  own <- pscl::rollcall(
    ifelse(votes > 0, 7, 2),
    yea = 7, nay = 2, legis.names = rownames(votes), vote.names = colnames(votes)
  )
  expect_identical(read_back(own), votes)
})

test_that("a file is read as Python reads it", {
  file <- tempfile(fileext = ".csv")
  write.csv(court(), file)
  expect_identical(bf_read(file)$checksum, python("court.checksum"))
})

test_that("mistakes are plain errors, and the library's warnings are R's", {
  error <- expect_error(bf_fit(votes, c(2.5, 2)), class = "bf_error")
  expect_identical(
    conditionMessage(error), "k must be one or two whole numbers from 1 up, not [2.5, 2]."
  )
  expect_error(bf_fit(votes, 2), "k = c(2, 3)", fixed = TRUE)
  expect_error(bf_fit(votes, c(2, 2), sede = 1), "no argument 'sede'", class = "bf_error")
  expect_error(bf_fit(votes, c(2, 2), 1), "by its name")
  expect_error(bf_fit(votes, c(2, 2), seed = NA), "seed must be")
  expect_error(bf_fit(NULL, c(2, 2)), "`data` is NULL")
  expect_error(bf_fit(votes[c(1, 1, 2), ], c(2, 2)), "occurs more than once")
  expect_error(bf_read(`rownames<-`(votes, c("a", NA, "c"))), "Row 2 has NA")
  expect_error(bf_read("no such file.csv"), class = "bf_error")
  expect_error(bf_track(list(a = votes, a = votes), c(2, 2)), "Names must all differ")
  expect_warning(bf_fit(votes, c(2, 2), penalties = c(nul = 2)), "has no effect")
})
