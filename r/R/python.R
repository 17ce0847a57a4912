# Finding Python and calling it. The other half is the module blockfit.r_bridge.

session <- new.env()

bridge <- function() {
  if (is.null(session$bridge)) {
    # Left to itself, reticulate would download a Python, which could not have blockfit.
    if (!nzchar(Sys.getenv("RETICULATE_USE_MANAGED_VENV"))) {
      Sys.setenv(RETICULATE_USE_MANAGED_VENV = "no")
      on.exit(Sys.unsetenv("RETICULATE_USE_MANAGED_VENV"))
    }
    session$bridge <- tryCatch(reticulate::import("blockfit.r_bridge.calls"), error = no_library)
  }
  session$bridge
}

no_library <- function(error) {
  python <- if (reticulate::py_available()) reticulate::py_config()$python else "Python"
  stop(
    "R cannot load the blockfit library from ", python, ".\n",
    "In a terminal, install it from a checkout of blockfit, or from its git URL:\n",
    "  python3 -m venv ~/blockfit-env && ~/blockfit-env/bin/pip install /path/to/checkout\n",
    "Then restart R, and run this before anything else that uses Python:\n",
    "  reticulate::use_virtualenv(\"~/blockfit-env\")\n",
    "The cause was: ", sub("\nRun .*py_last_error.*", "", conditionMessage(error)),
    call. = FALSE
  )
}

bf_available <- function() {
  !inherits(try(bridge(), silent = TRUE), "try-error")
}

# The dots come first, so that no argument for Python is taken for an abbreviation of `.task`.
call_python <- function(..., .task) {
  arguments <- list(...)
  if (!all(nzchar(names(arguments)))) {
    stop("Give each further argument by its name, as in seed = 1.", call. = FALSE)
  }
  # NULL asks for the default, so a first argument that is NULL would seem to be left out.
  if (is.null(arguments[[1]])) stop("`", names(arguments)[1], "` is NULL.", call. = FALSE)
  sent <- to_python(Filter(Negate(is.null), arguments))
  answer <- bridge()$call(.task, sent)
  for (text in answer$notes) message(text)
  for (text in answer$warnings) warning(text, call. = FALSE)
  if (!is.null(answer$error)) stop(errorCondition(answer$error, class = "bf_error"))
  answer$value
}

# A result is a plain list, which needs no Python to be read or printed. Its Python object does
# not outlive the session, so `origin` holds what `bf_python` needs to make that again.
new_result <- function(answer, origin = list()) {
  facts <- lapply(answer$facts, function(fact) if (is.null(fact)) NA else fact)
  structure(
    c(facts, lapply(answer$tables, data_frame_of)),
    class = c(paste0("bf_", answer$kind), "bf_result"),
    text = answer$text,
    brief = answer$brief,
    python = list2env(
      list(object = answer$object, saved = answer$saved, origin = origin),
      parent = emptyenv()
    )
  )
}

# Data that lie in files are found again by their recorded paths.
fitted_result <- function(answer, data) {
  new_result(answer, list(data = if (!answer$in_files) data))
}

derived_result <- function(answer, parent) {
  new_result(answer, attr(parent, "python")$origin)
}

bf_python <- function(x) {
  bridge()
  if (missing(x)) {
    return(reticulate::import("blockfit"))
  }
  held <- attr(x, "python")
  if (is.null(held$object)) {
    stop("This needs data or a result from one of the bf_ functions.", call. = FALSE)
  }
  if (reticulate::py_is_null_xptr(held$object)) held$object <- restored(x, held)
  held$object
}

restored <- function(x, held) {
  if (is.null(held$saved)) {
    stop(
      "This ", class(x)[1], " comes from another R session. Its tables are whole, but to draw it ",
      "or pass it on you must compute it again, with the same seed if it has one.",
      call. = FALSE
    )
  }
  if (inherits(x, "bf_network")) {
    call_python(
      checksum = held$saved, reader = held$origin$reader, arguments = held$origin$arguments,
      .task = "read_again"
    )
  } else {
    call_python(saved = held$saved, data = held$origin$data, .task = "restore")
  }
}
