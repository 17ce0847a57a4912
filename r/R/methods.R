print.bf_result <- function(x, ...) {
  writeLines(attr(x, "text"))
  invisible(x)
}

summary.bf_result <- function(object, ...) {
  structure(unclass(object)[attr(object, "brief")], class = "bf_summary")
}

print.bf_summary <- function(x, digits = 3, ...) {
  is_table <- vapply(x, is.data.frame, NA)
  facts <- vapply(x[!is_table], function(fact) toString(format(fact, trim = TRUE)), "")
  if (length(facts)) writeLines(formatDL(names(facts), facts, "table", indent = 18))
  for (name in names(x)[is_table]) {
    cat("\n", name, "\n", sep = "")
    print(x[[name]], digits = digits, row.names = FALSE, ...)
  }
  invisible(x)
}

as.data.frame.bf_result <- function(x, row.names = NULL, optional = FALSE, ...) {
  table <- Find(is.data.frame, x)
  as.data.frame(if (is.null(table)) list2DF(c(x)) else table, row.names = row.names)
}

as.matrix.bf_network <- function(x, ...) {
  cells <- call_python(network = x, .task = "cells")
  cells[is.na(cells)] <- NA
  dimnames(cells) <- list(x$rows$label, x$columns$label)
  cells
}

plot.bf_result <- function(x, ..., file = NULL, dpi = 200) {
  if (inherits(x, c("bf_network", "bf_verdict"))) {
    stop("A ", class(x)[1], " has no figure. Plot the result of bf_fit.", call. = FALSE)
  }
  if (is.null(file)) {
    picture <- tempfile(fileext = ".png")
    on.exit(unlink(picture))
    call_python(result = x, file = picture, dpi = dpi, ..., .task = "plot")
    grid::grid.newpage()
    grid::grid.raster(png::readPNG(picture, native = TRUE))
  } else {
    call_python(result = x, file = file, dpi = dpi, ..., .task = "plot")
  }
  invisible(x)
}

plot.bf_validation <- function(x, xlab = "Share of hidden cells predicted wrongly",
                               xlim = c(0, max(x$table$error)), pch = 19, ...) {
  if ("file" %in% ...names()) {
    stop("A validation is drawn by R itself. To save it, open a device such as pdf().", call. = FALSE)
  }
  graphics::dotchart(
    rev(x$table$error), rev(x$table$predictor),
    xlab = xlab, xlim = xlim, pch = pch, ...
  )
  invisible(x)
}
