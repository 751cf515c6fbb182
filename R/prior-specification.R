# Priors and hyperpriors are plain lists of their arguments, and print as the call that makes them.
new_specification <- function(name, family, ...) {
  `class<-`(list(...), c(name, family, "conjugate_specification"))
}

#' @export
format.conjugate_specification <- function(x, ...) {
  arguments <- vapply(
    Filter(function(x) !is.null(x) && !is_default_hyper(x), unclass(x)),
    format_argument,
    ""
  )
  paste0(class(x)[1], "(", paste(names(arguments), arguments, sep = " = ", collapse = ", "), ")")
}

#' @export
print.conjugate_specification <- function(x, ...) {
  check_print_dots(...)
  cat(format(x), "\n", sep = "")
  invisible(x)
}

format_argument <- function(x) {
  if (inherits(x, "conjugate_specification")) {
    format(x)
  } else if (is.language(x)) {
    deparse1(x)
  } else if (is.function(x)) {
    "<function>"
  } else if (length(x) > 25) {
    if (is.matrix(x)) {
      sprintf("<%d x %d matrix>", nrow(x), ncol(x))
    } else {
      sprintf("<%d values>", length(x))
    }
  } else if (is.matrix(x) && is.null(dimnames(x))) {
    sprintf("matrix(%s, %d)", format_argument(c(x)), nrow(x))
  } else {
    deparse1(x, control = c("niceNames", "showAttributes"))
  }
}
