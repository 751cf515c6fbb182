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
  asked <- c(Sys.getpid(), options("conjugate.build", "conjugate.threads", "conjugate.memory"))
  if (!identical(asked, the$asked)) {
    the$runtime <- new_runtime(asked)
    the$asked <- asked
  }
  the$runtime
}

new_runtime <- function(asked) {
  builds <- cpp_builds()
  runtime <- list(
    build = asked$conjugate.build %||% builds[length(builds)],
    # Asked again in each process, since a forked worker has a share of the cores of its own.
    threads = asked$conjugate.threads %||% as.integer(parallelly::availableCores()),
    builds = builds,
    memory = asked$conjugate.memory %||% 8
  )
  if (!rlang::is_string(runtime$build, builds)) {
    refuse("Set the option {.code conjugate.build} to one of {.val {builds}}.")
  }
  check_count(runtime$threads, "options(conjugate.threads)")
  check_positive(runtime$memory, "options(conjugate.memory)", infinite = TRUE)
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
