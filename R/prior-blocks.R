# Puts a resolved prior's blocks in the form that is quickest to solve.

# A normal block whose lambda is the same at every node becomes a fixed precision, which one QR
# decomposition solves, unless it has more coordinates than there are rows. Of the fixed blocks that
# are left, those that scale alike with sigma become one. A block that `is_kept` stays as it is.
with_simplest_blocks <- function(prior, sigma2, n) {
  if (identical(prior$blocks, list(unit_scale)) && all(prior$penalty == 0)) {
    return(prior)
  }
  block <- prior$membership %||% 1L
  kept <- list()
  place <- integer(length(prior$blocks))
  for (b in seq_along(prior$blocks)) {
    scale <- prior$blocks[[b]]
    if (scale$family == "normal" && !is_estimated(scale) && is.null(scale$is_kept)) {
      at <- which(rep_len(block == b, length(prior$penalty)))
      lambda <- block_lambda(scale, scale$theta$value, if (is.numeric(sigma2)) sigma2 else 1)
      if (is.numeric(sigma2)) {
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

block_lambda <- function(block, theta, sigma2) {
  sigma2^(1 - block$noise_power) * theta^(-2 * block$theta_power)
}

# From rows of sigma^2 and then each estimated theta: the `variance`, and a named column of `lambda` for each block.
block_values <- function(prior, scales) {
  estimated <- cumsum(vapply(prior$blocks, is_estimated, NA))
  lambda <- Map(
    function(block, k) {
      block_lambda(
        block,
        if (is_estimated(block)) scales[, 1 + k] else block$theta$value,
        scales[, 1]
      )
    },
    prior$blocks,
    estimated
  )
  list(
    lambda = matrix(unlist(lambda), nrow(scales), dimnames = list(NULL, block_names(prior))),
    variance = scales[, 1]
  )
}

block_names <- function(prior) {
  vapply(prior$blocks, `[[`, "", "name")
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
