# Puts a resolved prior's blocks in the form that is quickest to solve.

# A normal block whose lambda is the same at every node becomes a fixed precision, which one QR
# decomposition solves, unless it has more coordinates than there are rows. Of the fixed blocks that
# are left, those that scale alike with sigma become one.
with_simplest_blocks <- function(prior, sigma2, n) {
  if (identical(prior$blocks, list(unit_scale)) && all(prior$penalty == 0)) {
    return(prior)
  }
  block <- prior$membership %||% 1L
  kept <- list()
  place <- integer(length(prior$blocks))
  for (b in seq_along(prior$blocks)) {
    scale <- prior$blocks[[b]]
    if (scale$family == "normal" && !is_estimated(scale)) {
      at <- which(rep_len(block == b, length(prior$penalty)))
      lambda <- scale$theta$value^(-2 * scale$theta_power)
      if (is.numeric(sigma2)) {
        lambda <- lambda * sigma2^(1 - scale$noise_power)
        scale$noise_power <- 1
      }
      prior$penalty[at] <- prior$penalty[at] * lambda
      if (scale$noise_power == 1 && length(at) <= n) {
        prior$precision[at] <- prior$precision[at] + prior$penalty[at]
        prior$penalty[at] <- 0
      }
      if (all(prior$penalty[at] == 0)) {
        next
      }
      scale <- replace(unit_scale, "noise_power", scale$noise_power)
      place[b] <- Position(function(other) identical(other, scale), kept, nomatch = 0L)
    }
    if (place[b] == 0) {
      kept <- c(kept, list(scale))
      place[b] <- length(kept)
    }
  }
  prior$blocks <- if (length(kept) > 0) kept else list(unit_scale)
  prior$membership <- if (length(kept) > 1) pmax(place[block], 1L)
  prior
}

# The prior of sigma^2, as a hyperparameter(). It is conjugate, and so has the `df` and `squares` of
# an inverse chi-squared, only if every block scales with sigma.
noise_prior <- function(sigma2, prior) {
  noise <- hyperparameter(sigma2, 1 / 2)
  conjugate <- is.null(sigma2) || inherits(sigma2, "hyper_inv_chisq")
  for (block in prior$blocks) {
    conjugate <- conjugate && block$noise_power == 1
  }
  if (!conjugate) {
    noise
  } else if (is.null(sigma2)) {
    c(noise, df = 0, squares = 0)
  } else {
    c(noise, list(df = sigma2$df, squares = sigma2$df * sigma2$scale))
  }
}
