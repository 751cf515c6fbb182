plot_trace <- function(fit, parameters = NULL, ...) {
  chains <- posterior_chains(fit)
  p <- length(fit$coefficients)
  at <- if (is.null(parameters)) {
    worst <- order(chains$diagnostics[, "ess_bulk"], na.last = NA)
    utils::head(c(sort(worst[worst > p]), worst[worst <= p]), 4)
  } else {
    parameter_positions(fit, parameters, "parameters")
  }
  check_that(
    length(at) <= 16 && !any(at %in% aliased_positions(fit)),
    parameters,
    "parameters",
    "at most 16 names, none of them aliased"
  )
  draws <- parameter_draws(fit, chains$draws, fit$seed)[, at, drop = FALSE]
  each <- nrow(draws) / chains$count
  colours <- group_inks(chains$count)
  extra <- list(...)
  local_panels(length(at), key = TRUE)
  local_margins(left = 5.2, top = if (length(at) > 1) 1.4 else 3.6)
  for (k in seq_along(at)) {
    open_panel(c(1, each), draws[, k], "draw", "", extra, log = if (at[k] > p) "y" else "")
    label_y(axis_name(colnames(draws)[k]), extra)
    graphics::matlines(matrix(draws[, k], each), lty = 1, lwd = 0.6, col = tint(colours, 0.55))
    note <- sprintf(
      "R-hat %.3f, bulk ESS %.0f",
      chains$diagnostics[at[k], 1],
      chains$diagnostics[at[k], 2]
    )
    draw_note(note, extra, if (length(at) > 1) 0.1 else 1.9)
  }
  draw_key(paste("chain", seq_along(colours)), 1, 2, col = colours, outer = length(at) > 1)
  keyed_frame(list(chain = rep(seq_len(chains$count), each = each), draw = seq_len(each)), draws)
}
