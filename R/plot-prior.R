#' Plot a prior
#'
#' For a prior on coefficients, draws the density of each of the first few, with any hyperprior
#' integrated out. The coefficients belong to columns of unit norm; for [prior_polynomial()], to the
#' first three powers; and the default g is taken as 100. For a hyperprior, draws the density of its
#' parameter, which for [hyper_half_cauchy()] is a standard deviation.
#'
#' @param x A prior or hyperprior.
#' @param sigma2 A positive number: the noise variance that the prior is drawn for.
#' @param ... Arguments for [plot.default()], such as `xlim` or `main`.
#' @return The plotted numbers, invisibly, as a data frame.
#' @examples
#' plot(prior_normal(mean = 50, sd = 5))
#' plot(prior_polynomial(lambda = 1))
#' plot(hyper_inv_chisq(df = 4, scale = 1))
#' @export
plot.conjugate_prior <- function(x, sigma2 = 1, ...) {
  check_positive(sigma2, "sigma2")
  distributions <- Filter(has_density, prior_distributions(x, sigma2))
  if (length(distributions) == 0) {
    distributions <- list(
      flat = distribution(function(p) 10 * p - 5, NULL, function(x) rep(1, length(x)))
    )
  }
  draw_prior(distributions, "coefficient", format(x), list(...))
}

#' @rdname plot.conjugate_prior
#' @export
plot.conjugate_hyper <- function(x, ...) {
  law <- hyper_law(x, 1)
  quantile <- function(p) {
    if (law$power < 0) {
      p <- 1 - p
    }
    exp(
      (log(if (law$shape > 0) stats::qgamma(p, law$shape) else tan(pi * p / 2)) + law$location) /
        law$power
    )
  }
  density <- function(value) exp(law_log_density(law, log(value))) / value
  window <- c(0, min(quantile(0.99), 6 * quantile(0.5)))
  label <- if (law$shape == 0) "standard deviation" else "parameter"
  draw_prior(
    list(prior = distribution(quantile, NULL, density)),
    label,
    format(x),
    list(...),
    window
  )
}

prior_distributions <- function(prior, sigma2) {
  UseMethod("prior_distributions")
}

# The prior applied to a made-up design of the size that its arguments imply.
#' @export
prior_distributions.default <- function(prior, sigma2) {
  polynomial <- inherits(prior, "prior_polynomial")
  arguments <- Filter(is.numeric, unclass(prior))
  names <- unique(unlist(lapply(arguments, function(x) rownames(x) %||% names(x))))
  p <- max(if (polynomial) 3 else 1, vapply(arguments, NROW, 0), length(names))
  x <- rbind(diag(p), 0)
  colnames(x) <- if (polynomial) {
    paste("degree", 1:3)
  } else {
    c(names, paste("coefficient", seq_len(p)))[seq_len(p)]
  }
  if (inherits(prior, "prior_g")) {
    prior$g <- given_g(prior$g, 100)
  }
  fit <- bayes_lm_fit(x, numeric(p + 1), no_prior(), sigma2, intercept = FALSE)
  fit$design$variables$x$degree <- seq_len(p)
  fit$prior <- prior
  view <- solve_prior(fit)
  if (!is.null(view)) parameter_distributions(view, seq_len(min(p, 5)))
}

#' @export
prior_distributions.prior_fit <- function(prior, sigma2) {
  fit <- solve_fit(new_fit(quote(bayes_lm()), prior, NULL, FALSE, mcmc_control()))
  parameter_distributions(fit, seq_len(min(length(fit$coefficients), 5)))
}

draw_prior <- function(distributions, label, note, extra, window = NULL) {
  if (is.null(window)) {
    quartiles <- vapply(distributions, function(d) d$quantile(c(0.25, 0.75)), numeric(2))
    window <- range(quartiles + c(-2.2, 2.2) %o% (quartiles[2, ] - quartiles[1, ]))
  }
  window <- extra$xlim %||% window
  # An even count of points steps over a pole at the centre or the edge.
  x <- window[1] + diff(window) * (seq_len(400) - 0.5) / 400
  heights <- vapply(distributions, function(d) d$density(x), x)
  flat <- identical(names(distributions), "flat")
  local_margins(extra$ylim %||% c(0, heights))
  open_panel(x, c(0, if (flat) 2 else heights), label, "", extra, yaxt = if (flat) "n" else "s")
  label_y(if (flat) "density (constant, improper)" else "prior density", extra)
  colours <- if (ncol(heights) == 1) inks[["prior"]] else group_inks(ncol(heights))
  graphics::matlines(x, heights, col = colours, lty = seq_along(colours), lwd = 2)
  if (ncol(heights) > 1) {
    draw_key(names(distributions), col = colours, lty = seq_along(colours), lwd = 2)
  }
  draw_note(cli::ansi_strtrim(note, 90), extra)
  invisible(data.frame(
    x = x,
    density = c(heights),
    curve = rep(names(distributions), each = length(x))
  ))
}

# The distribution of unit * theta^power * x, where x is symmetric with `density`.
scale_mixture <- function(theta, power, unit, density) {
  theta <- hyperparameter(theta, power)
  t <- log(theta$value)
  weight <- 1
  if (!is.null(theta$law)) {
    rule <- cpp_law_rule(theta$law, t)
    t <- rule$node[rule$weight > 1e-8]
    weight <- rule$weight[rule$weight > 1e-8]
  }
  scales <- unit * exp(power * t)
  mixed <- function(x) vapply(abs(x), function(at) sum(weight * density(at / scales) / scales), 0)
  # Plots use the quantiles only to choose a window, so a normal's of the same typical scale will
  # do.
  list(
    coefficient = distribution(
      function(p) stats::qnorm(p, sd = unit * theta$value^power),
      NULL,
      mixed
    )
  )
}
