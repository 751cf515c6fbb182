#' Summarise data once, and fit it many times
#'
#' A linear model sees its data only through a small summary, of about \eqn{p^2} numbers for \eqn{p}
#' coefficients. `data_summary()` makes it from a data frame or from data too large for memory, and
#' [bayes_lm()] takes it in place of a formula, under any prior. A summary is plain data, so it can
#' be saved. `merge()` joins two into the summary of all their rows.
#'
#' @section Sources:
#' Here, in [bayes_lm()] and in [add_data()], the data can be:
#'
#' * [chunks()], read by a function of your own;
#' * an Arrow dataset, table, query or record batch reader;
#' * a dbplyr table or query, or the result of `DBI::dbSendQuery()`, which is read and then cleared;
#' * a sparklyr table, whose partitions are summarised where they lie, so this package must be
#'   installed on the executors. The driver sees their summaries, and the first 100 rows for their
#'   types.
#'
#' Only the columns that the model uses are read, where the source lets them be chosen. A reader, a
#' result or an Arrow join gives its rows once, so those columns wait in temporary files between
#' passes. DuckDB holds a whole result in memory, unless it is a dbplyr table, duckdb has DBI's Arrow
#' methods (from version 1.5.4) and nanoarrow is installed.
#'
#' @section Any chunking gives the same fit:
#' Factor levels take one extra pass over the data, though [groups] take none. So do smooths, `poly()`,
#' `scale()`, the boundaries of
#' splines, and a `mean()`, `sum()`, `length()`, `sd()`, `var()`, `min()`, `max()` or `range()` in a
#' term or weight. What cannot be made exact is refused, with what to write instead: quantiles,
#' including the default knots of a spline, and terms like `rank(x)`.
#'
#' Summaries made apart can be merged if their terms are the same, even where their factor levels
#' differ. What the terms and weights took from the data, such as the basis of `poly()`, must also be
#' the same, so make the second summary with the first as its `formula`.
#'
#' @inheritParams bayes_lm
#' @param formula A formula; or a summary or fit, whose terms, bases, weights and contrasts are
#'   used.
#' @param data A data frame, or one of the sources below.
#' @param x,y Summaries.
#' @param ... Must be empty.
#' @return A summary, of class `data_summary`.
#' @examples
#' first <- data_summary(mpg ~ poly(wt, 2) + factor(cyl), mtcars[1:20, ])
#' both <- merge(first, data_summary(first, mtcars[21:32, ]))
#' both
#' log_evidence(bayes_lm(both, prior = prior_ridge()))
#' log_evidence(bayes_lm(both, prior = prior_g()))
#' @export
data_summary <- function(formula, data, weights, subset, na.action, offset, contrasts = NULL) {
  selection <- new_selection(
    if (!missing(weights)) rlang::enquo(weights),
    if (!missing(subset)) rlang::enquo(subset),
    if (!missing(na.action)) list(na.action)
  )
  summarise_data(
    formula,
    if (!missing(data)) data,
    selection,
    if (!missing(offset)) substitute(offset),
    contrasts
  )
}

summarise_data <- function(formula, data, selection, offset, contrasts) {
  if (inherits(formula, c("data_summary", "bayes_lm"))) {
    check_that(
      is.null(offset) && is.null(contrasts),
      offset %||% contrasts,
      "offset` and `contrasts",
      "left out, since `formula` brings its own"
    )
    return(summarise_like(opened(formula)$design, data, selection))
  }
  if (is_source(data)) {
    source <- local_source(
      data,
      c(
        if (is.character(formula)) "." else all.vars(formula),
        all.vars(offset),
        selection_names(selection)
      )
    )
    return(summarise_source(stream_design(formula, source, selection, offset), source, contrasts))
  }
  if (!is.null(data)) {
    data <- check_data(data, "data")
  }
  read <- read_design(parse_formula(formula, data, offset), data)
  rows <- apply_selection(read$rows, selection, data)
  design <- with_selection(freeze_design(read$design, rows, contrasts), selection, data, rows)
  new_summary(design, summarise_rows(design, rows)$summary, length(rows$omitted))
}

new_summary <- function(design, summary, dropped) {
  structure(
    list(
      format = saved_format,
      design = with_group_labels(design, summary),
      summary = summary,
      dropped = as.double(dropped)
    ),
    class = "data_summary"
  )
}

# The summary of further data on an earlier design's basis.
summarise_like <- function(design, data, selection, inherited = c("weights", "subset")) {
  if (is.null(design$terms)) {
    refuse("A fit from {.fn bayes_lm_fit} has no formula to read further data with.")
  }
  source <- if (is_source(data)) {
    local_source(data, c(design_inputs(design), selection_names(selection)))
  } else {
    chunk_source(list(check_data(data, "data")), identity, parallel = FALSE)
  }
  selection <- later_selection(design, selection, source$names(), inherited)
  summarise_source(with_stream_selection(design, selection, source), source, known = TRUE)
}

selection_names <- function(selection) {
  c(all.vars(selection$weights), all.vars(selection$subset))
}

# The data columns that a design reads, with those of its weights and subset.
design_inputs <- function(design) {
  unique(c(names(design$inputs), names(design$weights$inputs), names(design$subset$inputs)))
}

#' @export
print.data_summary <- function(x, ...) {
  check_print_dots(...)
  x <- opened(x)
  cat(
    header_lines(
      "Summary of data",
      Formula = format_formula(x),
      Data = format_rows(x),
      Columns = some(x$design$names)
    ),
    sep = "\n"
  )
  invisible(x)
}

#' @export
nobs.data_summary <- function(object, ...) {
  check_no_dots(..., .harmless = "use.fallback")
  opened(object)$summary$n
}

# A fit that has learnt from a summary, and so no longer holds all its rows.
learn_summary <- function(fit, summary) {
  summary <- opened(summary)
  if (!is.null(fit$summary)) {
    summary <- merge(new_summary(fit$design, fit$summary, dropped_count(fit)), summary)
  }
  fit[c("design", "summary", "dropped", "rows")] <- list(
    summary$design,
    summary$summary,
    summary$dropped,
    list()
  )
  solve_fit(fit)
}

dropped_count <- function(fit) {
  fit$dropped %||% sum(fit$earlier$dropped, lengths(lapply(fit$rows, `[[`, "omitted")))
}
