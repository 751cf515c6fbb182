#' Print and summarise a fit
#'
#' `print()` shows the model and the posterior means. The prior appears as the full call that
#' reproduces it. `summary()` adds standard deviations, credible intervals, the probability that
#' each coefficient is positive, and quantiles of the scale parameters. For a sampled fit it also
#' shows R-hat and the effective sample sizes; see [mcmc_control()].
#'
#' @param x,object A fit from [bayes_lm()], or its summary.
#' @param level A number between 0 and 1: the probability in the equal-tailed intervals.
#' @param digits A whole number: the significant digits to show.
#' @param max_rows A whole number: the most coefficients to show. A factor with more is folded into one line.
#' @param ... Must be empty.
#' @return `summary()` returns a list with the matrices `coefficients` and `scales`, `sigma`, and any
#'   smooths' effective degrees of freedom as `edf`.
#' @examples
#' fit <- bayes_lm(mpg ~ wt + hp, mtcars, prior_ridge())
#' fit
#' summary(fit, level = 0.9)
#' coef(summary(fit))
#' @export
summary.bayes_lm <- function(object, level = 0.95, ...) {
  object <- opened(object)
  check_no_dots(...)
  coefficients <- coefficient_table(object, level)
  estimated <- Filter(function(x) is.null(x$fixed), scale_distributions(object))
  diagnostics <- posterior_chains(object)$diagnostics
  scales <- t(vapply(estimated, function(x) x$quantile((1 + c(0, -level, level)) / 2), numeric(3)))
  colnames(scales) <- c("median", interval_labels(level))
  if (!is.null(diagnostics)) {
    p <- nrow(coefficients)
    coefficients <- cbind(coefficients, diagnostics[seq_len(p), , drop = FALSE])
    scales <- cbind(
      scales,
      diagnostics[p + match(rownames(scales), scale_labels(object)), , drop = FALSE]
    )
  }
  if ("sigma" %in% scale_labels(object)) {
    scales <- scales[rownames(scales) != "sigma2", , drop = FALSE]
  }
  rownames(scales) <- scale_names(object, rownames(scales))
  structure(
    list(
      header = fit_header(object),
      coefficients = coefficients,
      scales = scales,
      folded = folded_terms(object),
      edf = smooth_df(object),
      standardize = scale_standardizing(object),
      sigma = sigma(object),
      level = level
    ),
    class = "summary.bayes_lm"
  )
}

coefficient_table <- function(fit, level) {
  check_level(level)
  table <- over_coefficients(fit, seq_along(fit$coefficients), function(x) {
    cbind(
      marginal_mean(x),
      marginal_sd(x),
      marginal_interval(x, level),
      marginal_probability(x, 0, lower = FALSE)
    )
  })
  dimnames(table) <- list(
    names(fit$coefficients),
    c("mean", "sd", interval_labels(level), "P(> 0)")
  )
  table
}

#' @rdname summary.bayes_lm
#' @export
print.bayes_lm <- function(x, digits = 4, max_rows = 50, ...) {
  check_print_dots(...)
  x <- opened(x)
  cat(fit_header(x), "", paste(if (x$prior_only) "Prior" else "Posterior", "means:"), sep = "\n")
  folded <- folded_terms(x, max_rows)
  shown <- x$coefficients[!seq_along(x$coefficients) %in% unlist(folded)]
  print(format(utils::head(shown, max_rows), digits = digits), print.gap = 2, quote = FALSE)
  cat_more(length(shown) - max_rows)
  cat_folded(folded, x$coefficients, digits)
  cat("\nsigma: ", format(sigma(x), digits = digits), "\n", sep = "")
  invisible(x)
}

#' @rdname summary.bayes_lm
#' @export
print.summary.bayes_lm <- function(x, digits = 4, max_rows = 50, ...) {
  check_print_dots(...)
  cat(x$header, "", "Coefficients:", sep = "\n")
  folded <- x$folded[lengths(x$folded) > max_rows]
  shown <- x$coefficients[!seq_len(nrow(x$coefficients)) %in% unlist(folded), , drop = FALSE]
  print_table(utils::head(shown, max_rows), digits)
  cat_more(nrow(shown) - max_rows)
  cat_folded(folded, x$coefficients[, "mean"], digits)
  if (length(x$edf) > 0) {
    cat("\nSmooths:\n")
    print_table(cbind("effective df" = x$edf), 3)
  }
  if (nrow(x$scales) > 0) {
    cat("\nScale parameters:\n")
    print_table(x$scales, digits)
    for (setting in list(TRUE, "balanced")) {
      names <- names(x$standardize)[vapply(x$standardize, identical, NA, setting)]
      if (length(names) == 0) {
        next
      }
      cat(
        some(names, 4),
        if (length(names) == 1) {
          " is for scaled columns: to fix it,"
        } else {
          " are for scaled columns: to fix one,"
        },
        " add `standardize = ",
        deparse(setting),
        "`.\n",
        sep = ""
      )
    }
  }
  invisible(x)
}

# Parameters differ in units, so each number is rounded on its own.
print_table <- function(x, digits) {
  text <- array(vapply(x, format, "", digits = digits), dim(x), dimnames(x))
  decimals <- c("P(> 0)" = 3L, inclusion = 3L, rhat = 3L, ess_bulk = 0L, ess_tail = 0L)
  for (name in intersect(colnames(x), names(decimals))) {
    text[, name] <- sprintf("%.*f", decimals[[name]], x[, name])
  }
  print(text, quote = FALSE, right = TRUE, print.gap = if (ncol(x) > 6) 1 else 2)
}

# The positions of the coefficients of each term with a factor and more than `most` of them.
folded_terms <- function(fit, most = 1) {
  design <- fit$design
  terms <- if (length(factor_names(design)) > 0) {
    intersect(factor_terms(design), which(tabulate(design$assign) > most))
  }
  stats::setNames(
    lapply(terms, function(term) which(design$assign == term)),
    names(design$codings)[terms]
  )
}

cat_folded <- function(folded, means, digits) {
  for (name in names(folded)) {
    ends <- vapply(
      stats::quantile(means[folded[[name]]], 0:1, na.rm = TRUE),
      format,
      "",
      digits = digits
    )
    cat(
      name,
      ": ",
      format_count(length(folded[[name]])),
      " coefficients, with means from ",
      ends[1],
      " to ",
      ends[2],
      "\n",
      sep = ""
    )
  }
}

cat_more <- function(count) {
  if (count > 0) cat("... and ", count, " more: see coef() or raise `max_rows`\n", sep = "")
}

fit_header <- function(fit) {
  aliased <- fit$design$names[aliased_positions(fit)]
  header_lines(
    paste0("Bayesian linear regression", if (fit$prior_only) ", prior only"),
    Formula = format_formula(fit),
    Prior = format(fit$prior),
    Noise = format_noise(fit),
    Data = format_rows(fit),
    method_lines(fit),
    Aliased = if (length(aliased) > 0) paste(some(aliased), "(explained by earlier columns)")
  )
}

header_lines <- function(title, ...) {
  fields <- c(...)
  c(title, paste(format(paste0(names(fields), ":")), fields))
}

format_formula <- function(fit) {
  if (!is.null(fit$design$terms)) {
    cli::ansi_strtrim(
      gsub(" +", " ", deparse1(fit$design$formula %||% stats::formula(fit$design$terms))),
      200
    )
  }
}

format_noise <- function(fit) {
  noise <- posterior_noise(fit)
  if (is.null(noise$prior)) {
    return("p(sigma2) proportional to 1 / sigma2")
  }
  paste0(
    "sigma2 = ",
    format(noise$prior),
    if (noise$replaced) ", since the columns can fit y exactly"
  )
}

format_rows <- function(fit) {
  dropped <- dropped_count(fit)
  paste0(
    format_count(fit$summary$n),
    if (fit$summary$n == 1) " row" else " rows",
    if (!is.null(fit$design$weights)) ", weighted",
    if (dropped > 0) paste0(" (", format_count(dropped), " dropped for missing values)")
  )
}
