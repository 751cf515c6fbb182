# A fit is plain data:
#   format    the version of this layout; see fit-saved.R
#   design, summary   the frozen columns, and the summary of every row learnt from
#   rows      a list of the batches of rows at hand
#   dropped   for a fit that holds no rows, the count of those that had missing values
#   earlier   the as_prior() that it began from, if any
#   prior, sigma2, prior_only, control   the model as the user gave it
#   posterior, coefficients, seed
new_fit <- function(call, prior, sigma2, prior_only, control) {
  check_that(inherits(control, "mcmc_control"), control, "control", "a result of mcmc_control()")
  earlier <- if (inherits(prior, "prior_fit")) opened(prior)
  if (!is.null(earlier)) {
    if (!is.null(sigma2) && !identical(sigma2, prior$sigma2)) {
      refuse(
        "A prior from {.fn as_prior} brings its own prior for the noise. Leave {.arg sigma2} out."
      )
    }
    if (prior_only) {
      refuse(
        "A prior from {.fn as_prior} is described by the fit that it came from. Leave
        {.arg prior_only} out."
      )
    }
    sigma2 <- earlier$sigma2
    prior <- earlier$prior
  }
  fit <- list(
    format = saved_format,
    call = tidy_call(call),
    design = earlier$design,
    summary = earlier$summary,
    rows = list(),
    prior = prior,
    sigma2 = sigma2,
    prior_only = prior_only,
    control = control
  )
  fit$earlier <- earlier
  class(fit) <- c("bayes_lm", "bayes_fit")
  fit
}

# do.call() puts values in a call: the function itself, and a formula with its whole environment.
tidy_call <- function(call, name = if ("formula" %in% names(call)) "bayes_lm" else "bayes_lm_fit") {
  if (is.function(call[[1]])) {
    call[[1]] <- as.name(name)
  }
  if (inherits(call$formula, "formula")) {
    attributes(call$formula) <- NULL
  }
  call
}

# Adds a batch of rows to a fit's summary, and solves for the posterior.
learn <- function(fit, rows) {
  # A plain list is read several times faster than one with a class.
  class <- oldClass(fit)
  fit <- unclass(fit)
  before <- fit$summary
  if (!is.null(before)) {
    fit <- with_levels_of(fit, rows)
  }
  # Rows that teach nothing leave a posterior as it is, but cannot start one.
  if (is.null(before) || is.null(fit$posterior) || row_count(learning_rows(rows)) > 0) {
    read <- summarise_rows(fit$design, rows)
    rows <- read$rows
    fit$summary <- if (is.null(before)) {
      read$summary
    } else {
      merge_summaries(fit$summary, read$summary, fit$design$intercept)
    }
  } else {
    rows$checksum <- rows_checksum(fit$design, rows)
  }
  if (is.null(fit$dropped)) {
    fit$rows <- append_batch(fit$rows, rows, fit$design)
  } else {
    fit$dropped <- fit$dropped + length(rows$omitted)
  }
  `class<-`(if (identical(fit$summary, before)) fit else solve_fit(fit), class)
}

solve_fit <- function(fit) {
  if (inherits(fit$prior, "no_prior")) {
    return(fit)
  }
  check_levels_vary(fit$design)
  fit <- with_accurate_absorption(fit)
  fit$seed <- new_seed()
  design <- fit$design
  if (has_layers(design)) {
    fit$design <- with_group_labels(design, fit$summary)
  }
  posterior <- with_core_errors(
    if (has_layers(design)) {
      fit_additive(fit)
    } else {
      fit_posterior(resolve_prior(fit$prior, design, fit$summary), fit)
    }
  )
  coefficients <- posterior$coefficients
  check_prior_conflict(fit, coefficients)
  coefficients[posterior$aliased] <- NA
  names(coefficients) <- design$names
  fit[c("posterior", "coefficients")] <- list(posterior, coefficients)
  fit
}

with_levels_of <- function(fit, rows) {
  unseen <- unseen_levels(fit$design, rows)
  if (length(unseen) == 0) {
    return(fit)
  }
  design <- extend_design(
    fit$design,
    unseen,
    lapply(rows$values[names(unseen)], levels),
    fit$summary$n + row_count(rows)
  )
  fit$rows <- lapply(stored_rows(fit, required = FALSE), function(batch) {
    batch$checksum <- rows_checksum(design, batch)
    batch
  })
  fit$summary <- recode_summary(fit$summary, fit$design, design)
  fit$design <- design
  fit
}

# The summary that the likelihood sees. A prior-only fit reads its own only to scale the prior.
observed_summary <- function(fit) {
  if (!fit$prior_only) {
    return(fit$summary)
  }
  empty <- empty_summary(length(fit$design$names))
  empty$groupings <- lapply(fit$summary$groupings, function(x) {
    replace(x, c("own", "cross"), list(0 * x$own, 0 * x$cross))
  })
  c(empty, list(crossings = list()))
}
