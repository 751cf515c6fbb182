# Signals an error in the name of the function that the user called. Values interpolated into
# `message` are not parsed again, so users' text stays text.
refuse <- function(message, ..., .envir = parent.frame()) {
  cli::cli_abort(message, ..., class = "conjugate_error", call = user_call(), .envir = .envir)
}

# For the jobs in which the core can meet a limit, or the system refuse it memory or a thread.
with_core_errors <- function(code) {
  withCallingHandlers(code, "C++Error" = explain_core_error)
}

explain_core_error <- function(error) {
  if (inherits(error, c("std::bad_alloc", "std::system_error"))) {
    # Not through cli, which would need memory to load.
    message <- paste(
      "The system has too little memory for this job.",
      "Free some, raise the limit on this process, or use fewer columns."
    )
    stop(errorCondition(message, class = "conjugate_error"))
  }
  refuse("{conditionMessage(error)}")
}

user_call <- function() {
  home <- environment(user_call)
  for (i in seq_len(sys.nframe())) {
    if (identical(environment(sys.function(i)), home)) {
      return(sys.frame(i))
    }
  }
}

is_number <- function(x) {
  is.numeric(x) && length(x) == 1 && !is.na(x)
}

# A short description of a wrong argument.
describe <- function(x) {
  if (is.null(x)) {
    "NULL"
  } else if (is.atomic(x) && !is.object(x) && length(x) == 1) {
    deparse(unname(x), nlines = 1, control = NULL)
  } else if (is.atomic(x) && is.null(attributes(x)) && length(x) %in% 2:5) {
    deparse(x, nlines = 1, control = NULL)
  } else {
    sprintf("<%s> of length %s", class(x)[1], format(length(x)))
  }
}

check_that <- function(ok, x, arg, expected) {
  if (!(is.logical(ok) && length(ok) == 1 && !is.na(ok) && ok)) {
    refuse("{.arg {arg}} must be {expected}, not {describe(x)}.")
  }
}

check_positive <- function(x, arg, infinite = FALSE) {
  check_that(is_number(x) && x > 0 && (infinite || is.finite(x)), x, arg, "a positive number")
}

check_count <- function(x, arg, least = 1) {
  ok <- is_number(x) && x >= least && x <= .Machine$integer.max && x == round(x)
  check_that(ok, x, arg, paste("a whole number from", least, "to 2^31 - 1"))
}

check_flag <- function(x, arg) {
  check_that(is.logical(x) && length(x) == 1 && !is.na(x), x, arg, "TRUE or FALSE")
}

check_level <- function(level) {
  check_that(is_number(level) && level > 0 && level < 1, level, "level", "between 0 and 1")
}

check_numbers <- function(x, arg, least = -Inf) {
  ok <- is.numeric(x) && length(x) > 0 && all(is.finite(x)) && all(x >= least)
  check_that(ok, x, arg, paste0("finite numbers", if (least == 0) ", none of them negative"))
}

# The package's rule: a number fixes a hyperparameter, a hyper_*() gives it a prior, NULL a default.
check_hyperparameter <- function(x, arg, zero = FALSE) {
  fixed <- is_number(x) && is.finite(x) && (x > 0 || zero && x == 0)
  ok <- is.null(x) || is_hyper(x) || fixed
  check_that(ok, x, arg, "a positive number, a hyper_*() prior or NULL")
}

# R would complete `sigma` to `sigma2`, and so take a standard deviation for a variance.
check_not_sigma <- function(call) {
  if (any(names(call) == "sigma")) {
    refuse("There is no argument {.arg sigma}. Give the variance, its square, as {.arg sigma2}.")
  }
}

check_choice <- function(x, choices, arg) {
  if (identical(x, choices)) {
    return(choices[1])
  }
  at <- if (rlang::is_string(x)) pmatch(x, choices) else NA
  check_that(!is.na(at), x, arg, paste("one of", paste0('"', choices, '"', collapse = ", ")))
  choices[at]
}

# `.harmless` names arguments that other packages pass to a generic, and that cannot change its result.
check_no_dots <- function(..., .harmless = NULL) {
  if (...length() > 0) {
    given <- ...names() %||% character(...length())
    for (name in given[!given %in% .harmless]) {
      refuse(c(
        if (is.na(name) || name == "") {
          "There is an unnamed argument too many."
        } else {
          "There is no argument {.arg {name}} here."
        },
        i = "{.arg ...} must be empty. Check the spelling against the help page."
      ))
    }
  }
}

# Printing a list passes print.default()'s arguments to each element.
check_print_dots <- function(...) {
  check_no_dots(..., .harmless = setdiff(names(formals(print.default)), c("x", "...")))
}

format_count <- function(n) {
  format(n, big.mark = ",", scientific = FALSE)
}

# The first few of many names, for a message.
some <- function(x, most = 12) {
  x <- as.character(x)
  shown <- paste(utils::head(x, most), collapse = ", ")
  if (length(x) > most) paste0(shown, " and ", length(x) - most, " more") else shown
}
