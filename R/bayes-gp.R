#' Gaussian-process regression
#'
#' Fits \eqn{y = h(x)'\beta + f(x) + \varepsilon}, where \eqn{f} is a Gaussian process with the
#' given [kernel]. The trend's coefficients have a flat prior and are integrated out.
#' Hyperparameters that are not fixed are set by the marginal likelihood, and predictions are exact
#' given their values.
#'
#' The search starts from many length scales and noise levels, and does not depend on units or on
#' the random seed. An estimated noise variance can fall to about \eqn{n \times 2 \times 10^{-16}}
#' of the signal's. Jitter is added only if the covariance cannot be factored without it, and is
#' reported.
#'
#' Time grows as \eqn{n^3} and memory as \eqn{n^2}, where \eqn{n} counts values and gradients.
#' Beyond about 18,000 the fit is refused: use [basis_kernel()] in [bayes_lm()]. [add_data()] keeps
#' the hyperparameters, and takes \eqn{n^2} time.
#'
#' @inheritParams bayes_lm
#' @param formula A formula whose right side gives the kernel's inputs, and any offset. Each level
#'   of a factor is an input.
#' @param data A data frame, list or environment.
#' @param kernel A [kernel].
#' @param sigma2 The noise variance: a number of at least 0, a [hyper] prior, `NULL` to estimate it,
#'   or a numeric vector, such as a column of `data`, with the known variance of each observation.
#' @param trend A one-sided formula for the mean. `~0` is the lecture's zero mean, which a `0 +` in
#'   `formula` also gives.
#' @param ... Must be empty, so the arguments after it need their full names.
#' @param gradients A named list of numeric vectors, evaluated in `data`: the observed derivative of
#'   the response in each named variable, `NA` where there is none. Forces are minus the gradient,
#'   so write `list(x = -fx, y = -fy)`. The chain rule carries them through terms such as `I(1 /
#'   r)`.
#' @param gradient_sigma2 The noise variance of the gradients: a number of at least 0, a [hyper]
#'   prior, or `NULL` to estimate one for each variable.
#' @param prior_only `TRUE` or `FALSE`: whether to describe the prior, which needs `trend = ~0`.
#'   Hyperparameters that are not fixed then take values typical of the data's scales.
#' @return A fit of class `bayes_gp`. It has [predict()][predict.bayes_fit], also for gradients,
#'   [draws()], [plot()][plot.bayes_fit], [log_evidence()], [extremum()] and the other usual verbs.
#'   [hyperparameters()] gives the kernel's values, and [coef()] the trend's.
#' @examples
#' fit <- bayes_gp(dist ~ speed, cars)
#' fit
#' plot(fit)
#'
#' # Energies with forces
#' bond <- data.frame(r = seq(0.8, 3, length.out = 6))
#' decay <- exp(1.2 - bond$r)
#' bond <- cbind(bond, energy = (1 - decay)^2, force = -2 * (1 - decay) * decay)
#' surface <- bayes_gp(energy ~ r, bond, kernel_se(), gradients = list(r = -force))
#' predict(surface, data.frame(r = 1.2), "credible", gradient = "r")
#' @export
bayes_gp <- function(
  formula,
  data,
  kernel = kernel_matern(),
  sigma2 = NULL,
  trend = ~1,
  ...,
  gradients = NULL,
  gradient_sigma2 = NULL,
  weights,
  subset,
  na.action,
  prior_only = FALSE
) {
  check_no_dots(...)
  check_not_sigma(sys.call())
  check_kernel(kernel)
  check_flag(prior_only, "prior_only")
  check_hyperparameter(gradient_sigma2, "gradient_sigma2", zero = TRUE)
  data <- if (!missing(data) && !is.null(data)) check_data(data, "data")
  selection <- new_selection(
    if (!missing(weights)) rlang::enquo(weights),
    if (!missing(subset)) rlang::enquo(subset),
    if (!missing(na.action)) list(na.action)
  )
  noise <- read_noise(rlang::enquo(sigma2), selection$weights, data)
  selection["weights"] <- list(noise$weights)
  if (missing(trend) && !parse_formula(formula, data)$intercept) {
    trend <- ~0
  }
  read <- read_gp(formula, data, kernel, trend, selection)
  fit <- new_gp(match.call(), read, kernel, noise$sigma2, gradient_sigma2, prior_only)
  fit$known_noise <- noise$known
  gradients <- rlang::enquo(gradients)
  # The arguments that update() cannot recover from the rest.
  fit$given <- list(trend = `environment<-`(trend, fit$design$env))
  fit$given$sigma2 <- noise$each
  fit$given$gradients <- evaluate_in(gradients, data)
  values <- gradient_values(fit, fit$given$gradients, read$rows)
  fit$gradients <- gradient_columns(gradients, fit$given$gradients, data)
  check_gp_size(row_count(read$rows) + sum(!is.na(unlist(values))))
  if (prior_only && length(fit$design$parts[[2]]$names) > 0) {
    refuse(
      "{.code prior_only = TRUE} needs a proper prior, but the trend's is flat. Use
      {.code trend = ~0}."
    )
  }
  sites <- observed_sites(fit, read$rows, values)
  check_observations(fit, sites)
  fit$posterior <- choose_hyperparameters(fit, sites)
  observe(fit, if (prior_only) take_sites(sites, integer()) else sites)
}

new_gp <- function(call, read, kernel, sigma2, gradient_sigma2, prior_only) {
  rows <- read$rows
  rows$checksum <- rows_checksum(read$design, rows)
  # The design has frozen the formulas of any features, so the kernel need not keep their
  # environments.
  for (i in which(vapply(kernel$leaves, function(leaf) rlang::is_formula(leaf[["basis"]]), NA))) {
    environment(kernel$leaves[[i]]$basis) <- read$design$env
  }
  structure(
    list(
      format = saved_format,
      call = tidy_call(call, "bayes_gp"),
      design = read$design,
      summary = list(n = as.double(row_count(learning_rows(rows)))),
      rows = list(rows),
      kernel = kernel,
      sigma2 = sigma2,
      gradient_sigma2 = gradient_sigma2,
      prior_only = prior_only,
      seed = new_seed()
    ),
    class = c("bayes_gp", "bayes_fit")
  )
}

# Known variances for each row become their mean, and weights.
read_noise <- function(quosure, weights, data) {
  sigma2 <- evaluate_in(quosure, data)
  if (!is.numeric(sigma2) || length(sigma2) == 1) {
    check_hyperparameter(sigma2, "sigma2", zero = TRUE)
    return(list(sigma2 = sigma2, weights = weights))
  }
  check_numbers(sigma2[!is.na(sigma2)], "sigma2", least = 0)
  if (!is.null(weights)) {
    refuse(
      "A known {.arg sigma2} for each row leaves nothing for {.arg weights} to say. Give one of
      them."
    )
  }
  typical <- max(mean(sigma2, na.rm = TRUE), 1e-200)
  env <- if (rlang::quo_is_symbolic(quosure)) rlang::quo_get_env(quosure) else baseenv()
  expression <- bquote(.(typical) / pmax(.(rlang::quo_get_expr(quosure)), .(typical * 1e-100)))
  list(
    sigma2 = typical,
    weights = rlang::new_quosure(expression, env),
    known = TRUE,
    each = sigma2
  )
}

check_gp_size <- function(n) {
  check_memory(
    3 * as.double(n)^2,
    sprintf(
      "An exact Gaussian process for %s observations",
      format_count(n)
    ),
    "Use its Nystr\u00f6m features instead, as in bayes_lm(y ~ basis_kernel(x), data, prior_ridge())."
  )
}

check_observations <- function(fit, sites) {
  if (length(sites$y) == 0) {
    refuse("Every row has weight zero, so there is nothing to fit. Check {.arg weights}.")
  }
  trend <- qr(sites$trend, tol = 1e-11)
  if (trend$rank < ncol(sites$trend)) {
    aliased <- fit$design$parts[[2]]$names[trend$pivot[seq_along(trend$pivot) > trend$rank]]
    refuse("These rows cannot determine the trend's {some(aliased)}. Simplify {.arg trend}.")
  }
  noise <- c(list(fit$sigma2), rep(list(fit$gradient_sigma2), length(fit$gradients)))
  exact <- which(
    vapply(noise, function(x) is.numeric(x) && x == 0, NA)[sites$group] | sites$share < 1e-90
  )
  if (length(exact) > 1) {
    key <- do.call(
      paste,
      c(
        asplit(matrix(sprintf("%a", cbind(sites$x, sites$trend)[exact, ] + 0), length(exact)), 2),
        list(sites$group[exact])
      )
    )
    first <- exact[match(key, key)]
    clash <- which(abs(sites$y[exact] - sites$y[first]) > 1e-13 * abs(sites$y[first]))
    if (length(clash) > 0) {
      refuse(c(
        "Rows {sites$row[first[clash[1]]]} and {sites$row[exact[clash[1]]]} have the same inputs
        but different responses, which is impossible without noise.",
        i = "Correct one of them, or leave {.arg sigma2} as {.code NULL} to estimate the noise."
      ))
    }
  }
}

#' @export
add_data.bayes_gp <- function(fit, newdata, weights = NULL) {
  fit <- opened(fit)
  selection <- new_selection(rlang::enquo(weights), NULL, NULL)
  rows <- read_further_rows(
    fit$design,
    newdata,
    later_selection(fit$design, selection, names(newdata))
  )
  check_levels_seen(fit$design, rows)
  gradients <- NULL
  if (length(fit$gradients) > 0) {
    gradients <- frozen_value(fit$gradients[[1]], newdata)
    if (is.null(gradients)) {
      refuse(c(
        "The fit has the gradients {.code {names(fit$gradients[[1]]$expressions)}}, which
        {.arg newdata} does not provide.",
        i = "Add their columns, with {.code NA} where a gradient was not observed."
      ))
    }
  }
  sites <- observed_sites(fit, rows, gradient_values(fit, gradients, rows))
  check_gp_size(length(fit$posterior$sites$y) + length(sites$y))
  check_observations(fit, join_sites(fit$posterior$sites, sites))
  if (fit$prior_only) {
    fit[c("summary", "rows", "prior_only")] <- list(list(n = 0), list(), FALSE)
    fit$call$prior_only <- NULL
  }
  fit$continued <- TRUE
  rows$checksum <- rows_checksum(fit$design, rows)
  fit$rows <- append_batch(fit$rows, rows, fit$design)
  fit$summary$n <- fit$summary$n + row_count(learning_rows(rows))
  observe(fit, sites)
}
