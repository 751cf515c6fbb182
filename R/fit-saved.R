# The one door through which every fit, summary and as_prior() enters a verb, so that the rest of the
# package knows only the present layout.
saved_format <- 3L

open_fit <- function(fit, arg = "fit", class = "bayes_fit") {
  expected <- if (class == "bayes_fit") {
    "a model fitted by this package"
  } else {
    paste0("a fit from ", class, "()")
  }
  check_that(inherits(fit, class), fit, arg, expected)
  opened(fit)
}

opened <- function(x) {
  format <- .subset2(x, "format") %||% 2
  if (identical(format, saved_format)) {
    return(x)
  }
  if (!is_number(format) || format > saved_format) {
    refuse(c(
      "This was saved in format {format}, by a newer version of conjugate than this one, which
      reads up to format {saved_format}.",
      i = "Update the package to open it."
    ))
  }
  if (format == saved_format) x else `oldClass<-`(upgrade_format_2(unclass(x)), oldClass(x))
}

# Priors need no change: format 2 stored its default as `standardize = TRUE`, which keeps its meaning.
upgrade_format_2 <- function(x) {
  x$format <- saved_format
  design <- x$design
  design$names <- make.unique(design$names)
  if (!is.null(design$terms)) {
    computed <- Filter(is.call, design$expressions)
    design$env <- capture_environment(computed, design$env, names(design$inputs))
    environment(design$terms) <- design$env
  }
  # Only a fit that holds its rows can say how their columns were stored.
  inputs <- x[["rows"]][1][[1]]$inputs
  if (length(inputs) > 0) {
    design$prototypes <- with_schema(design, inputs)$prototypes
  }
  design$weights <- column_from_formula(design$weights)
  design$subset <- column_from_formula(design$subset)
  x$design <- design
  if (!is.null(x[["gradients"]])) {
    x$gradients <- lapply(x$gradients, column_from_formula)
  }
  if (!is.null(x[["summary"]]$mean)) {
    x$summary$nonzero <- NA * x$summary$mean
  }
  if (!is.null(x$earlier_dropped)) {
    x$earlier <- list(dropped = x$earlier_dropped)
    x$earlier_dropped <- NULL
  }
  if (inherits(x[["posterior"]], c("exact_posterior", "sampled_posterior", "averaged_posterior"))) {
    names(x$coefficients) <- design$names
  }
  if (inherits(x[["posterior"]], "exact_posterior")) {
    x$posterior$prior["transform"] <- list(dense_transform(x$posterior$prior$transform))
    x$posterior$draws_as_factored <- TRUE
  }
  x
}

column_from_formula <- function(formula) {
  if (!is.null(formula)) {
    env <- environment(formula)
    names <- setdiff(all.vars(formula), if (!identical(env, baseenv())) names(env))
    list(
      expressions = stats::setNames(list(formula[[2]]), deparse1(formula[[2]])),
      env = env,
      inputs = stats::setNames(rep(NA_character_, length(names)), names)
    )
  }
}
