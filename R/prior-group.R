#' The prior of group effects
#'
#' For a term such as `(1 | g)` or `(x | g)` in [bayes_lm()], the effects of each level are normal around
#' zero, with standard deviations and correlations that the data inform. Name the grouping factor in
#' [prior_terms()]. Given alone, this prior covers every grouping factor.
#'
#' By default each standard deviation, over \eqn{\sigma}, is half-Cauchy(0, 1). That is for the covariate
#' scaled to unit standard deviation, and centred too if it is correlated with an intercept, so the default
#' depends on neither units nor origins. With weights, \eqn{\sigma} is that of a row of average weight.
#'
#' For a meta-analysis, give each study a row and the weight `1 / variance`, and set `sigma2 = 1`.
#'
#' @param sd `NULL`, a [hyper] prior, or numbers that fix the standard deviations: one, or one for each
#'   effect of a level, in order or by name. A prior or a number is in the effect's own units.
#' @param correlation A positive number: the shape of the LKJ prior on the effects' correlations, where 1 is
#'   uniform. Or a correlation matrix, which fixes them.
#' @param cov A symmetric matrix, such as a kinship or phylogenetic one, that multiplies the variance of each
#'   effect. Its dimnames must include every level, and any others can be predicted.
#' @return A prior.
#' @seealso [groups]
#' @examples
#' studies <- data.frame(
#'   school = LETTERS[1:8],
#'   effect = c(28, 8, -3, 7, -1, 1, 18, 12),
#'   se = c(15, 10, 16, 11, 9, 11, 10, 18)
#' )
#' prior <- prior_group(sd = hyper_half_cauchy(5))
#' summary(bayes_lm(effect ~ (1 | school), studies, prior, sigma2 = 1, weights = 1 / se^2))
#' @export
prior_group <- function(sd = NULL, correlation = 1, cov = NULL) {
  if (!is.null(sd) && !is_hyper(sd)) {
    check_numbers(sd, "sd", least = 0)
  }
  if (is.matrix(correlation)) {
    ok <- is_symmetric(correlation) && all(abs(diag(correlation) - 1) < 1e-8)
    check_that(ok, correlation, "correlation", "a correlation matrix")
  } else {
    check_positive(correlation, "correlation")
  }
  if (!is.null(cov)) {
    cov <- if (isS4(cov) || is.data.frame(cov)) as.matrix(cov) else cov
    labels <- rownames(cov) %||% colnames(cov)
    ok <- is.matrix(cov) &&
      !is.null(labels) &&
      !anyDuplicated(labels) &&
      setequal(colnames(cov) %||% labels, labels)
    check_that(ok, cov, "cov", "a square matrix whose dimnames are the levels")
    if (!is.null(colnames(cov))) {
      cov <- cov[, labels, drop = FALSE]
    }
    check_that(is_symmetric(cov), cov, "cov", "symmetric and finite")
    cov <- matrix(as.double(cov), nrow(cov), dimnames = list(labels, labels))
  }
  new_prior("prior_group", sd = sd, correlation = correlation, cov = cov)
}

is_symmetric <- function(x) {
  is.numeric(x) &&
    nrow(x) == ncol(x) &&
    all(is.finite(x)) &&
    all(abs(x - t(x)) <= 1e-8 * max(abs(x)))
}

#' @export
resolve_prior.prior_group <- function(prior, design, summary) {
  refuse(
    "{.fn prior_group} is for a grouping factor, as in {.code y ~ x + (1 | g)}. Name one in {.fn prior_terms}."
  )
}

#' @export
prior_distributions.prior_group <- function(prior, sigma2) {
  refuse("{.fn prior_group} has no plot of its own. Fit a model with {.code prior_only = TRUE}.")
}

# Applies the prior to one of a design's groups, whose part of the summary is `grouping`. The model's
# effects are those of standardised covariates:
#   effects   the user's effects, for a unit of each of the model's
#   map       the model's covariates, in the summary's
#   scales    the block_scale() of each of the model's effects, then of each partial correlation
#   blocks, partials   their positions, as src/core/models/group_prior.h takes them
#   pairs, labels      the user's effects that are correlated, and the names of their sds and correlations
#   root      for a known covariance, its root, with a named row for each level
resolved_group <- function(prior, group, name, grouping, summary) {
  r <- length(group$columns)
  is_intercept <- group$columns == "(Intercept)"
  covariates <- matrix(0, length(grouping$shift), r)
  covariates[1, ] <- replace(rep(1, r), !is_intercept, grouping$shift[-1])
  covariates[-1, !is_intercept] <- diag(sum(!is_intercept))
  pairs <- which(outer(group$set, group$set, `==`) & lower.tri(diag(r)), arr.ind = TRUE)
  labels <- effect_labels(name, group$columns, pairs)
  out <- list(
    effects = diag(r),
    pairs = pairs,
    baseline = 0L,
    labels = labels,
    is_fixed = is.numeric(prior$sd) || is.matrix(prior$correlation)
  )
  fixed <- fixed_correlation(prior$correlation, group, name)
  if (is.numeric(prior$sd)) {
    sd <- per_coefficient(prior$sd, list(names = group$columns), "sd")
    out$effects <- diag(sd, r)
    scales <- rep(list(block_scale(1, "", 1, noise_power = 0)), r)
  } else if (is_hyper(prior$sd)) {
    scales <- rep(list(block_scale(prior$sd, "", 1, noise_power = 0)), r)
  } else {
    moments <- crossprod(covariates, matrix(rowSums(grouping$own), nrow(covariates))) /
      summary$weight
    out$effects <- standardising_effects(moments, covariates, group, centred = is.null(fixed))
    scales <- rep(
      list(block_scale(default_hyper(hyper_half_cauchy(sqrt(summary$n / summary$weight))), "", 1)),
      r
    )
  }
  # With nothing to estimate, even a singular covariance is a change of coordinates.
  if (is.numeric(prior$sd) && !is.null(fixed)) {
    root <- checked_root(fixed, "correlation")
    out$effects <- out$effects %*% cbind(root, matrix(0, r, r - ncol(root)))
    pairs <- pairs[0, , drop = FALSE]
  }
  out$scales <- c(scales, partial_scales(prior$correlation, fixed, pairs, group$set))
  out$blocks <- seq_len(r)
  out$partials <- rbind(t(pairs), r + seq_len(nrow(pairs)))
  out$map <- covariates %*% out$effects
  out$root <- if (!is.null(prior$cov)) known_root(prior$cov, grouping, name)
  out
}

effect_labels <- function(name, columns, pairs) {
  suffix <- ifelse(columns == "(Intercept)", "", paste0("_", gsub("`", "", columns)))
  c(
    paste0("sd_", name, suffix),
    paste0("cor_", name, suffix[pairs[, 2]], suffix[pairs[, 1]], recycle0 = TRUE)
  )
}

# `moments` are the means of each effect's covariate times each of the summary's.
standardising_effects <- function(moments, covariates, group, centred) {
  means <- moments[, 1]
  # The summary's covariates are near their means, so this does not cancel.
  own <- cbind(seq_along(means), pmax(apply(covariates != 0, 2, function(x) max(which(x))), 1))
  variances <- moments[own] - means * (means - covariates[1, ])
  is_constant <- own[, 2] == 1 | variances <= 1e-24 * means^2
  sd <- ifelse(is_constant, ifelse(means == 0, 1, abs(means)), sqrt(abs(variances)))
  effects <- diag(1 / sd, length(sd))
  intercept <- which(group$columns == "(Intercept)")
  beside <- if (centred) which(group$set %in% group$set[intercept] & !is_constant)
  effects[intercept, beside] <- -means[beside] / sd[beside]
  effects
}

# NULL unless the prior fixes the correlations.
fixed_correlation <- function(correlation, group, name) {
  if (!is.matrix(correlation)) {
    return(NULL)
  }
  fixed <- if (length(group$columns) > 1) {
    per_coefficient(correlation, list(names = group$columns), "correlation")
  } else {
    correlation
  }
  if (nrow(fixed) != length(group$columns) || any(fixed[outer(group$set, group$set, `!=`)] != 0)) {
    refuse(
      "{.arg correlation} must fit the terms for {.var {name}}: a row for each of {some(group$columns)},
      and zeros between separate terms."
    )
  }
  unname(fixed)
}

checked_root <- function(x, arg) {
  root <- cpp_low_rank_root(x + 0, conjugate_runtime())
  if (!isTRUE(max(abs(multiply(root, t(root)) - x)) <= 1e-6 * max(abs(x))) || ncol(root) == 0) {
    refuse(
      "{.arg {arg}} must be positive semi-definite, and not zero. If it was rounded, add a little to its diagonal."
    )
  }
  root
}

# Under an LKJ prior, the partial correlations are independent, with symmetric beta laws.
partial_scales <- function(shape, fixed, pairs, set) {
  if (nrow(pairs) > 0 && !is.null(fixed)) {
    if (ncol(checked_root(fixed, "correlation")) < nrow(fixed)) {
      refuse("A singular {.arg correlation} needs numbers for {.arg sd} too.")
    }
    root <- t(chol(fixed))
    left <- sqrt(1 - t(apply(root^2, 1, cumsum)) + root^2)
    return(lapply(exp(atanh(root[pairs] / left[pairs])), ridge_scale))
  }
  lapply(pairs[, 2], function(column) {
    later <- sum(set == set[column] & seq_along(set) > column)
    law <- list(shape = -(shape + (later - 1) / 2), power = 1, location = 0)
    replace(unit_scale, "theta", list(list(value = 1, law = law, is_default = shape == 1)))
  })
}

known_root <- function(cov, grouping, name) {
  absent <- setdiff(key_labels(grouping$keys), rownames(cov))
  if (length(absent) > 0) {
    refuse(
      "{.arg cov} lacks some levels of {.var {name}}: {some(absent)}. Its dimnames must include them all."
    )
  }
  `rownames<-`(checked_root(cov, "cov"), rownames(cov))
}

# Refuses a group whose variance the data cannot inform at all.
check_group_informed <- function(prior, group, name, grouping, fit) {
  if (!is.null(prior$sd) || fit$prior_only) {
    return(invisible())
  }
  levels <- ncol(grouping$own)
  if (levels == 1) {
    refuse(c(
      "{.var {name}} has only one level in these rows, so its effect cannot be told apart from the ordinary terms.",
      i = "Remove its term from the formula, or give {.fn prior_group} an {.arg sd}."
    ))
  }
  if (
    levels == fit$summary$n &&
      is.null(fit$sigma2) &&
      is.null(prior$cov) &&
      "(Intercept)" %in% group$columns
  ) {
    refuse(c(
      "Each level of {.var {name}} has one row, so the data cannot tell its variance apart from the noise.",
      i = "Remove its term from the formula. For a meta-analysis, give {.code weights = 1 / variance}
      and {.code sigma2 = 1}."
    ))
  }
}
