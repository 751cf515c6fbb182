# Each smooth's effective degrees of freedom: the trace of its block of the hat matrix.
smooth_df <- function(fit) {
  if (length(fit$posterior$smooths) > 0) {
    inner <- inner_fit(fit)
    each <- if (is.null(posterior_chains(inner))) df_from_prior else df_from_draws
    vapply(fit$posterior$smooths, each, 0, fit$design, inner)
  }
}

# Its coordinates, less the share of each one's prior variance that remains.
df_from_prior <- function(part, design, inner) {
  free <- ncol(part$transform) - sum(part$positions %in% aliased_positions(inner))
  if (length(part$scales) == 0) {
    return(free)
  }
  coordinates <- design$smooths[[part$smooth]]$coordinates
  x <- combination_marginals(inner, placed_columns(inner, coordinates, part$positions))
  scales <- component_scales(inner)
  labels <- vapply(inner$posterior$prior$blocks, function(block) block$label %||% block$name, "")
  lambda <- scales$lambda[, match(vapply(part$scales, `[[`, "", "name"), labels), drop = FALSE]
  precision <- tcrossprod(utils::tail(part$penalties, nrow(coordinates)), lambda / scales$variance)
  free - sum(colSums(precision * x$scale^2) * x$weight)
}

# The covariances of its fitted values with the whole model's, over sigma^2. They are those given the
# scales, so what the scales explain of the draws is taken out.
df_from_draws <- function(part, design, inner) {
  summary <- observed_summary(inner)
  x <- rbind(sqrt(summary$weight) * summary$mean, summary$factor)[,
    seq_along(inner$coefficients),
    drop = FALSE
  ]
  own <- x
  own[, -part$positions] <- 0
  draws <- combination_draws(
    inner,
    list(matrix_columns(x), matrix_columns(own)),
    component_count(inner),
    inner$seed,
    TRUE
  )
  ranks <- apply(draws$scales, 2, rank) / nrow(draws$scales)
  given <- qr(cbind(1, ranks, ranks^2, ranks^3))
  gaps <- lapply(draws$f, function(f) qr.resid(given, t(f)))
  mean(rowSums(gaps[[1]] * gaps[[2]]) / draws$scales[, 1])
}
