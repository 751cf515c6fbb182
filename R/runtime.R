#' The threads and instruction set in use
#'
#' The numerics are compiled for several instruction sets, and the fastest that the processor
#' supports is chosen at run time. See [conjugate-package] for the options that override this.
#'
#' @return A list: `build`, the instruction set in use; `threads`; `builds`, the instruction
#'   sets that this processor can run; and `memory`, the limit in gigabytes.
#' @examples
#' conjugate_runtime()
#' @export
conjugate_runtime <- function() {
  # A forked worker has a share of the cores of its own.
  if (!identical(the$process, Sys.getpid())) {
    the$process <- Sys.getpid()
    the$cores <- as.integer(parallelly::availableCores())
    the$builds <- cpp_builds()
  }
  build <- getOption("conjugate.build", the$builds[length(the$builds)])
  threads <- getOption("conjugate.threads", the$cores)
  runtime <- list(build = build, threads = threads, builds = the$builds, memory = getOption("conjugate.memory", 8))
  if (identical(runtime, the$checked)) {
    return(runtime)
  }
  if (!rlang::is_string(build, the$builds)) {
    refuse("Set the option {.code conjugate.build} to one of {.val {the$builds}}.")
  }
  check_count(threads, "options(conjugate.threads)")
  check_positive(runtime$memory, "options(conjugate.memory)", infinite = TRUE)
  the$checked <- runtime
  runtime
}

# 64 bits from the user's random stream, for the core's own streams.
new_seed <- function() {
  floor(stats::runif(2) * 2^32)
}

# Refuses a job that needs more than the limit for `cells` doubles.
check_memory <- function(cells, job, advice = NULL) {
  limit <- conjugate_runtime()$memory
  needed <- cells * 8 / 1e9
  if (needed > limit) {
    refuse(c(
      "{job} needs about {format(signif(needed, 2), big.mark = ',')} GB, over the limit of {limit}
      GB.",
      i = if (!is.null(advice)) "{advice}",
      i = "If the machine has the memory, raise {.code options(conjugate.memory)}."
    ))
  }
}

# A factorisation kept for the few fits used last. `key` is an empty environment that the fit owns:
# the value goes when the fit does, and is never saved with it.
cached <- function(key, value) {
  for (entry in the$cache) {
    if (identical(rlang::wref_key(entry), key)) {
      return(rlang::wref_value(entry)$value)
    }
  }
  # A weak reference keeps its value for as long as the key lives, so the value sits in a box that
  # can be emptied.
  entries <- c(
    list(rlang::new_weakref(key, list2env(list(value = value), parent = emptyenv()))),
    the$cache
  )
  if (length(entries) > 4) {
    box <- rlang::wref_value(entries[[5]])
    box$value <- NULL
  }
  the$cache <- entries[seq_len(min(length(entries), 4))]
  value
}

new_cache_key <- function() {
  new.env(hash = FALSE, parent = emptyenv())
}

# A function that shows `done` of `planned` on a progress bar, which appears once a job has run for
# a while and closes when the calling function returns.
local_progress <- function(name, .envir = parent.frame()) {
  force(.envir)
  bar <- NULL
  function(done, planned = NA) {
    bar <<- bar %||%
      cli::cli_progress_bar(name, total = planned, auto_terminate = FALSE, .envir = .envir)
    cli::cli_progress_update(id = bar, set = done, total = planned)
  }
}
