# Each function is one call of the Python library. Arguments after the dots must be spelled out.

bf_read <- function(data, ...) {
  answer <- call_python(data = data, ..., .task = "read")
  new_result(answer, list(reader = "read", arguments = list(data = data, ...)))
}

bf_votes <- function(data = "un", ...) {
  answer <- call_python(data = data, ..., .task = "votes")
  new_result(answer, list(reader = "votes", arguments = list(data = data, ...)))
}

bf_fit <- function(data, k = NULL, ..., seed = NULL, certificate = NULL) {
  answer <- call_python(
    data = data, k = unname(k), ..., seed = seed, certificate = certificate, .task = "fit"
  )
  fitted_result(answer, data)
}

bf_name <- function(x, rows = NULL, columns = NULL) {
  derived_result(call_python(result = x, rows = rows, columns = columns, .task = "name"), x)
}

bf_verify <- function(certificate, data) {
  new_result(call_python(certificate = certificate, data = data, .task = "verify"))
}

bf_sweep <- function(data, k, ..., seed = NULL) {
  fitted_result(call_python(data = data, k = unname(k), ..., seed = seed, .task = "sweep"), data)
}

bf_pick <- function(sweep, k = NULL) {
  derived_result(call_python(sweep = sweep, k = unname(k), .task = "pick"), sweep)
}

bf_confidence <- function(fit, ..., seed = NULL, data = NULL) {
  new_result(call_python(fit = fit, ..., seed = seed, data = data, .task = "confidence"))
}

bf_profile <- function(fit, ..., data = NULL) {
  new_result(call_python(fit = fit, ..., data = data, .task = "profile"))
}

bf_validate <- function(data, k, ..., seed = NULL) {
  new_result(call_python(data = data, k = unname(k), ..., seed = seed, .task = "validate"))
}

bf_track <- function(data, k, ..., every = NULL, seed = NULL) {
  answer <- call_python(
    data = data, k = unname(k), ..., every = every, seed = seed, .task = "track"
  )
  fitted_result(answer, data)
}

bf_votes_behind <- function(tracking, unit, data = NULL) {
  answer <- call_python(tracking = tracking, unit = unit, data = data, .task = "votes_behind")
  data_frame_of(answer$table)
}

bf_report <- function(x, file, ..., data = NULL) {
  call_python(result = x, file = file, ..., data = data, .task = "report")
  invisible(file)
}

bf_save <- function(x, file) {
  call_python(result = bf_python(x), file = file, .task = "save")
  invisible(file)
}

bf_load <- function(file, data = NULL) {
  new_result(call_python(file = file, data = data, .task = "load"), list(data = data))
}
