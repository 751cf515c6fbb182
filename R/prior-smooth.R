# The prior of a smooth is a ridge on its penalised coordinates, with a lambda for each penalty.

# A design's smooths, one for each level of any factor `by`. Each has its `label`, the `smooth` and
# `level` that it comes from, its `positions` among the summary's columns, and its `transform`. As in mgcv,
# the first level of an ordered factor has none.
smooth_parts <- function(design, summary) {
  first <- length(dense_design(design)$names)
  parts <- list()
  for (name in names(design$smooths)) {
    smooth <- design$smooths[[name]]
    levels <- seq_len(max(length(smooth$levels), 1))
    positions <- lapply(levels, function(level) first + level_positions(smooth, level))
    transform <- smooth$transform
    if (isTRUE(smooth$awaits_centring)) {
      transform <- centred_transform(
        transform,
        Reduce(`+`, lapply(positions, function(at) summary$mean[at]))
      )
    }
    is_ordered <- length(smooth$by) > 0 && isTRUE(design$variables[[smooth$by]]$ordered)
    for (level in levels[levels > is_ordered]) {
      label <- paste0(name, smooth$levels[level])
      parts[[label]] <- list(
        label = label,
        smooth = name,
        level = level,
        positions = positions[[level]],
        transform = transform
      )
    }
    first <- first + smooth_size(smooth)
  }
  parts
}

# mgcv's names for the smoothing parameters of a part.
penalty_labels <- function(part, design) {
  count <- ncol(design$smooths[[part$smooth]]$penalties)
  if (count == 1) part$label else paste0(part$label, seq_len(count), recycle0 = TRUE)
}

# Adds to a part its `penalties`, their block_scale()s as `scales`, and `flat`, which describes its flat
# columns. `priors` are the user's, by name.
resolved_smooth <- function(part, priors, design, summary) {
  smooth <- design$smooths[[part$smooth]]
  labels <- penalty_labels(part, design)
  lambdas <- lapply(seq_along(labels), function(k) {
    given <- priors[intersect(c(labels[k], part$label, part$smooth), names(priors))]
    smooth_lambda(if (length(given) > 0) given[[1]], smooth, k)
  })
  used <- !vapply(lambdas, identical, NA, 0)
  part$penalties <- smooth$penalties[, used, drop = FALSE]
  is_flat <- rowSums(part$penalties) == 0
  columns <- rbind(
    sqrt(summary$weight) * summary$mean[part$positions],
    summary$factor[, part$positions, drop = FALSE]
  )
  columns <- multiply(columns, part$transform)
  flat <- columns[, is_flat, drop = FALSE]
  # The line of a spline is its covariate, so the evidence compares with that of the ordinary term.
  part$flat <- if (!is.null(smooth$spline) && length(smooth$by) == 0 && sum(is_flat) == 1) {
    stats::setNames(sum(flat[-1]^2), smooth$covariates)
  } else if (any(is_flat)) {
    stats::setNames(sum(flat^2), paste("the unpenalised part of", part$label))
  }
  if (length(smooth$by) == 0) {
    flat <- cbind(seq_len(nrow(flat)) == 1, flat)
  }
  curved <- colSums(
    (columns - flat %*% cpp_least_squares(flat + 0, columns, conjugate_runtime()))^2
  )
  part$scales <- Map(
    function(lambda, label, penalty) {
      # By default the curve, beyond its flat part, is as large as the noise times a half-Cauchy.
      share <- (penalty / rowSums(part$penalties))[!is_flat]
      variance <- sum(share * curved[!is_flat] / rowSums(part$penalties)[!is_flat]) / summary$n
      lambda <- lambda %||%
        default_hyper(hyper_half_cauchy(if (variance > 0) 0.5 / sqrt(variance) else 1))
      c(block_scale(lambda, paste0("lambda_", label), -1 / 2), is_kept = TRUE)
    },
    lambdas[used],
    labels[used],
    asplit(part$penalties, 2)
  )
  part
}

# A number, a hyperprior or NULL, for penalty k.
smooth_lambda <- function(prior, smooth, k) {
  if (is.null(prior)) {
    sp <- rep_len(smooth$options[["sp"]] %||% -1, k)[k]
    check_that(is_number(sp) && is.finite(sp), sp, "sp", paste0("numbers in `", smooth$call, "`"))
    return(
      if (isTRUE(rep_len(smooth$options$fx %||% FALSE, k)[k])) {
        0
      } else if (sp >= 0) {
        as.double(sp)
      }
    )
  }
  if (inherits(prior, "prior_flat")) {
    return(0)
  }
  if (!inherits(prior, "prior_ridge") || !is.null(prior$penalty) || isTRUE(prior$standardize)) {
    refuse(
      "{.code {smooth$call}} brings its own penalty. Give it {.code prior_ridge(lambda)} or {.fn prior_flat}."
    )
  }
  if (is.numeric(prior$lambda)) {
    as.double(prior$lambda)
  } else if (!is_default_hyper(prior$lambda)) {
    prior$lambda
  }
}
