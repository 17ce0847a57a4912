# R's values as plain vectors for Python, and Python's tables as data frames.

to_python <- function(x) {
  if (is.null(x) || inherits(x, "python.builtin.object")) {
    x
  } else if (inherits(x, "bf_result")) {
    bf_python(x)
  } else if (inherits(x, "rollcall")) {
    description <- paste(x$desc, collapse = " ")
    list(form = "rollcall", content = serialize(x, NULL), description = description)
  } else if (inherits(x, "igraph")) {
    graph_form(x)
  } else if (is.data.frame(x)) {
    frame_form(x)
  } else if (inherits(x, "sparseMatrix")) {
    sparse_form(x)
  } else if (length(dim(x)) == 2) {
    matrix_form(as.matrix(x))
  } else if (length(dim(x)) > 2) {
    stop("An array must have two dimensions. Give periods as a list of matrices.", call. = FALSE)
  } else if (is.list(x)) {
    items_form("list", lapply(x, to_python))
  } else if (is.atomic(x)) {
    vector_form(x)
  } else {
    stop("blockfit cannot take an object of class ", class(x)[1], ".", call. = FALSE)
  }
}

items_form <- function(form, items) {
  if (!all(nzchar(names(items))) || anyDuplicated(names(items))) {
    stop("Names must all differ and none be empty, but they are: ",
      toString(names(items), width = 200),
      call. = FALSE
    )
  }
  list(form = form, items = unname(items), names = texts(names(items)))
}

vector_form <- function(x) {
  items <- as.list(if (is.numeric(x) || is.logical(x)) as.vector(x) else as.character(x))
  # reticulate would turn NA into true, the text "NA" or a huge negative number.
  items[is.na(x)] <- list(if (is.null(names(x))) NaN)
  if (length(x) != 1 || !is.null(names(x))) {
    names(items) <- names(x)
    items_form("vector", items)
  } else if (is.character(x) && isTRUE(startsWith(x, "~/"))) {
    path.expand(x)
  } else {
    items[[1]]
  }
}

# A list, since reticulate would send a vector of one text as that text alone.
texts <- function(x) {
  if (!is.null(x)) as.list(enc2utf8(as.character(x)))
}

column_form <- function(x, shape = length(x)) {
  if (is.numeric(x) || is.logical(x)) {
    return(list(form = "column", values = array(as.double(x), shape)))
  }
  distinct <- if (is.factor(x)) levels(x) else unique(x <- as.character(x))
  levels <- distinct[!is.na(distinct)]
  places <- if (is.factor(x)) match(distinct, levels, 0L)[x] else match(x, levels, 0L)
  places[is.na(places)] <- 0L
  list(form = "column", values = array(places, shape), levels = texts(levels))
}

matrix_form <- function(x) {
  cells <- column_form(x, dim(x))
  list(form = "matrix", cells = cells, rows = labels_of(x, 1), columns = labels_of(x, 2))
}

sparse_form <- function(x) {
  for (kind in c("dMatrix", "generalMatrix", "CsparseMatrix")) x <- methods::as(x, kind)
  list(
    form = "sparse", shape = array(dim(x)), parts = lapply(list(x@x, x@i, x@p), array),
    rows = labels_of(x, 1), columns = labels_of(x, 2)
  )
}

labels_of <- function(x, side) {
  labels <- dimnames(x)[[side]]
  if (anyNA(labels)) {
    stop(c("Row ", "Column ")[side], which(is.na(labels))[1], " has NA as its name.", call. = FALSE)
  }
  texts(labels)
}

frame_form <- function(x) {
  is_nested <- vapply(x, function(column) length(dim(column)) > 1, NA)
  if (any(is_nested)) {
    stop("The column ", names(x)[is_nested][1], " is a table itself.", call. = FALSE)
  }
  rows <- if (.row_names_info(x) > 0) attr(x, "row.names")
  list(
    form = "frame", columns = unname(lapply(x, column_form)), names = texts(names(x)),
    rows = if (is.integer(rows)) array(rows) else texts(rows)
  )
}

graph_form <- function(x) {
  columns <- function(attributes) items_form("list", lapply(attributes, column_form))
  list(
    form = "graph", size = as.integer(igraph::vcount(x)),
    ends = igraph::as_edgelist(x, names = FALSE), directed = igraph::is_directed(x),
    vertices = columns(igraph::vertex_attr(x)), edges = columns(igraph::edge_attr(x))
  )
}

data_frame_of <- function(table) {
  columns <- lapply(table$columns, function(column) {
    values <- as.vector(column$values)
    values[is.na(values)] <- NA
    if (column$type == "character") {
      c(NA, as.character(column$levels))[values + 1]
    } else {
      as.vector(values, column$type)
    }
  })
  names(columns) <- table$names
  list2DF(columns)
}
