# Times the package beside its peers, in turns, and prints one table row for each workload.

seconds <- function(run, calls = 1) {
  gc()
  # OpenBLAS's threads spin for a moment after a call, which would slow whatever runs next.
  Sys.sleep(0.3)
  start <- Sys.time()
  for (i in seq_len(calls)) {
    run()
  }
  as.double(Sys.time() - start, units = "secs") / calls
}

report <- function(workload, peer, theirs, ours, ratio, target) {
  figure <- function(x) format(signif(x, 3), big.mark = ",", scientific = FALSE)
  cat(sprintf(
    "| %s | %s | %s | %s | %s | %s%s |\n",
    workload,
    peer,
    figure(theirs),
    figure(ours),
    figure(ratio),
    target,
    if (ratio < target) ", missed" else ""
  ))
}

# `peers` is a named list of functions, of which the fastest counts. `agree` compares our result
# with a peer's, so that no time is reported for a wrong answer.
race <- function(workload, target, ours, peers, agree, turns = 7, calls = 1) {
  result <- ours()
  for (peer in peers) {
    stopifnot(isTRUE(agree(result, peer())))
  }
  rm(result)
  times <- apply(replicate(turns, vapply(c(ours, peers), seconds, 0, calls)), 1, median)
  best <- which.min(times[-1])
  report(
    workload,
    names(peers)[best],
    times[best + 1],
    times[1],
    times[best + 1] / times[1],
    target
  )
}

close_to <- function(a, b, tolerance = 1e-8) {
  all.equal(as.double(a), as.double(b), tolerance = tolerance)
}

# Predictors with AR(1) correlation `rho`, and a response from the first `active` of them.
simulate_design <- function(n, p, active = p, rho = 0, size = 1 / sqrt(active)) {
  x <- matrix(rnorm(n * p), n, dimnames = list(NULL, paste0("x", seq_len(p))))
  if (rho != 0) {
    for (j in seq_len(p)[-1]) {
      x[, j] <- rho * x[, j - 1] + sqrt(1 - rho^2) * x[, j]
    }
  }
  list(x = x, y = drop(x[, seq_len(active)] %*% rnorm(active, sd = size)) + rnorm(n))
}

# The growth of the process's peak resident memory while `run` runs, or the `whole` of it, in bytes.
# Linux only.
peak_growth <- function(run, whole = FALSE) {
  kilobytes <- function(field) {
    as.double(gsub("\\D", "", grep(field, readLines("/proc/self/status"), value = TRUE)))
  }
  gc()
  writeLines("5", "/proc/self/clear_refs")
  before <- if (whole) 0 else kilobytes("^VmRSS")
  run()
  1024 * (kilobytes("^VmHWM") - before)
}
