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

# Format 2 stored its default scaling as `standardize = TRUE`, which keeps its meaning. Its default g was
# the number of rows.
upgrade_format_2 <- function(x) {
  x$format <- saved_format
  if (inherits(x[["prior"]], c("prior_g", "prior_average"))) {
    x$prior$g <- x$prior[["g"]] %||% "n"
  }
  if (!is.null(x$control)) {
    x$control$method <- "auto"
  }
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
  posterior <- x[["posterior"]]
  if (inherits(posterior, "gp_posterior")) {
    x$posterior <- upgrade_process_2(posterior)
  } else if (!is.null(posterior)) {
    names(x$coefficients) <- design$names
    x$posterior <- upgrade_linear_2(posterior)
  }
  x
}

upgrade_linear_2 <- function(posterior) {
  prior <- unclass(posterior$prior)
  if (inherits(posterior, "sampled_posterior")) {
    posterior$prior$blocks <- list(prior[c(
      "family",
      "name",
      "theta",
      "theta_power",
      "noise_power"
    )])
  }
  if (inherits(posterior, "averaged_posterior")) {
    posterior$space$g <- hyperparameter(posterior$space$g)
  }
  if (inherits(posterior, "exact_posterior")) {
    scale <- if (is.list(prior$lambda)) {
      theta <- list(value = exp(law_mode(prior$lambda$law)), law = prior$lambda$law)
      list(name = prior$lambda$name, theta = theta, theta_power = -prior$lambda$lambda_power / 2)
    } else {
      list(theta = hyperparameter(prior$lambda))
    }
    scale$noise_power <- if (prior$absolute && any(prior$penalty > 0)) 0 else 1
    posterior$prior$blocks <- list(replace(unit_scale, names(scale), scale))
    if (!is.null(prior$transform)) {
      posterior$prior$transform <- list(
        changed = seq_len(ncol(prior$transform)),
        columns = prior$transform
      )
    }
    noise <- posterior$noise
    posterior$noise <- c(hyperparameter(noise$known, 1 / 2), noise[names(noise) != "known"])
    if (identical(posterior$grid$name, "sigma2") && !is.null(posterior$grid$law)) {
      posterior$noise$law <- posterior$grid$law
    }
    if (!is.null(posterior$grid)) {
      posterior$integral <- list(method = "grid", panels = posterior$grid$panels)
    }
    posterior$nodes$reaches_tails <- is.null(posterior$nodes$gauss)
    posterior$draws_as_factored <- TRUE
  }
  `class<-`(posterior, c(class(posterior), "linear_posterior"))
}

# It keeps the factor that it was saved with, since it recorded only the greatest jitter.
upgrade_process_2 <- function(posterior) {
  state <- posterior$state
  df <- length(state$weights) - length(state$trend_mean)
  posterior$state$log_evidence <- -(state$log_determinant + state$squares + df * log(2 * pi)) / 2
  posterior$jitter <- rep(posterior$jitter, length(state$weights))
  posterior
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
