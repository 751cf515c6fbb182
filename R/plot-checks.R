# Plots that check a model against its data.

checked_rows <- function(fit, newdata) {
  thin_rows(lapply(observed_rows(fit, newdata), learning_rows), 5000)
}

plot_residuals <- function(fit, newdata = NULL, ...) {
  batches <- checked_rows(fit, newdata)
  fitted <- join_batches(lapply(batches, predict_rows, fit, "none", NULL, FALSE))
  residual <- (unlist(lapply(batches, row_response)) - c(fitted)) *
    sqrt(unlist(lapply(batches, row_weights)))
  table <- data.frame(
    row = rownames(fitted),
    fitted = c(fitted),
    residual = if (sigma(fit) > 0) residual / sigma(fit) else 0
  )
  table$quantile <- stats::qqnorm(table$residual, plot.it = FALSE)$x
  extra <- list(...)
  heights <- c(-2, 2, table$residual)
  local_panels(2)
  local_margins(heights, top = 2)

  open_panel(table$fitted, heights, paste("fitted", response_name(fit)), "", extra)
  label_y("standardised residual", extra)
  graphics::abline(h = 0, lty = 3, col = inks[["guide"]])
  draw_points(table$fitted, table$residual)
  if (length(unique(table$fitted)) > 9) {
    graphics::lines(stats::lowess(table$fitted, table$residual), col = inks[["mark"]], lwd = 2)
  }

  open_panel(table$quantile, heights, "normal quantile", "", extra)
  label_y("standardised residual", extra)
  graphics::abline(0, 1, col = inks[["posterior"]], lwd = 2)
  draw_points(table$quantile, table$residual)
  table
}

plot_predictive <- function(fit, n = 50, newdata = NULL, ...) {
  check_count(n, "n")
  batches <- checked_rows(fit, newdata)
  y <- unlist(lapply(batches, row_response))
  check_that(length(y) > 1, y, "newdata", "at least two rows")
  replicates <- response_draws(
    posterior_noise(fit),
    function_draws(fit, batches, n, new_seed()),
    batches
  )
  window <- grDevices::extendrange(c(y, quantile(replicates, c(0.01, 0.99))), f = 0.15)
  smooth <- function(values) stats::density(values, from = window[1], to = window[2], n = 256)
  observed <- smooth(y)
  simulated <- apply(replicates, 2, function(values) smooth(values)$y)
  extra <- list(...)
  heights <- c(0, observed$y, pmin(simulated, 3 * max(observed$y)))
  local_margins(heights)
  open_panel(window, heights, response_name(fit), "", extra)
  label_y("density", extra)
  role <- if (fit$prior_only) "prior" else "posterior"
  graphics::matlines(observed$x, simulated, lty = 1, col = tint(inks[[role]], 0.25))
  graphics::lines(observed, lwd = 2.5, col = inks[["data"]])
  draw_key(
    c("observed", paste("simulated from the", role)),
    col = inks[c("data", role)],
    lty = 1,
    lwd = c(2.5, 1)
  )
  data.frame(y = observed$x, observed = observed$y, simulated = simulated)
}
