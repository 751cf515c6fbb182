#' @export
plot_types.bayes_mean <- function(fit) {
  types <- NextMethod()
  c(
    list(update = plot_update, sequence = plot_sequence),
    types[c("marginals", "residuals", "predictive")]
  )
}

# The prior, likelihood and posterior of the mean.
mean_distributions <- function(fit) {
  views <- Filter(
    Negate(is.null),
    list(prior = prior_view(fit), likelihood = likelihood_view(fit), posterior = fit)
  )
  Filter(has_density, lapply(views, function(view) parameter_distributions(view, 1)[[1]]))
}

plot_update <- function(fit, level = 0.95, ...) {
  check_level(level)
  label <- paste("mean of", response_name(fit))
  distributions <- mean_distributions(fit)
  invisible(draw_densities(
    distributions,
    label,
    level,
    density_window(distributions, names(distributions)),
    extra = list(...)
  ))
}

plot_sequence <- function(fit, n = NULL, ...) {
  x <- unlist(lapply(stored_rows(fit), row_response))
  if (length(x) != nobs(fit)) {
    refuse("This fit does not hold all its observations, so their sequence cannot be shown.")
  }
  n <- n %||% unique(ceiling(length(x)^(c(0, 1, 2, 3) / 3) - 1e-9))
  check_that(
    is.numeric(n) && length(n) %in% 1:12 && all(n %in% seq_along(x)),
    n,
    "n",
    paste("up to 12 whole numbers from 1 to", length(x))
  )
  fits <- lapply(n, function(count) {
    unless_refused(bayes_mean(x[seq_len(count)], fit$prior, fit$sigma2))
  })
  n <- n[lengths(fits) > 0]
  fits <- fits[lengths(fits) > 0]
  if (length(n) == 0) {
    refuse("There is no posterior for so few observations. Raise {.arg n}, or give {.arg sigma2}.")
  }
  panels <- lapply(fits, mean_distributions)
  window <- range(vapply(
    panels,
    function(panel) density_window(panel, names(panel), 0.01),
    numeric(2)
  ))
  top <- max(unlist(lapply(unlist(panels, recursive = FALSE), function(d) {
    d$density(d$quantile(0.5))
  })))
  local_panels(length(n), key = TRUE)
  curves <- Map(
    function(panel, count, step) {
      extra <- utils::modifyList(list(ylim = c(0, top)), list(...))
      out <- draw_densities(
        panel,
        paste("mean of", response_name(fit)),
        NULL,
        window,
        extra = extra,
        alone = length(n) == 1
      )
      draw_note(
        sprintf("n = %d, w = %.2f", as.integer(count), step$weight),
        line = if (length(n) == 1) 1.9 else 0.1
      )
      graphics::rug(x[seq_len(count)], quiet = TRUE)
      cbind(n = count, out)
    },
    panels,
    n,
    fits
  )
  curves <- do.call(rbind, curves)
  if (length(n) > 1) {
    draw_density_key(curves$curve, NULL, outer = TRUE)
  }
  curves
}
