# Minus the log posterior of the free parameters on the observations `at`, with its derivatives.
# Where the space allows, a common factor of all the variances is maximised out in closed form.
new_objective <- function(space, kernel, sites, at, tick) {
  at <- sort(at)
  if (length(at) < length(sites$y)) {
    for (i in seq_along(kernel$leaves)) {
      kernel$leaves[[i]]["table"] <- list(kernel$leaves[[i]]$table[at, at])
    }
    sites <- take_sites(sites, at)
    trend <- qr(sites$trend, tol = 1e-11)
    sites$trend <- sites$trend[, trend$pivot[seq_len(trend$rank)], drop = FALSE]
  }
  likelihood <- cpp_likelihood(kernel, sites, noise_floor(sites))
  df <- length(sites$y) - ncol(sites$trend)
  moves <- outer(space$position, seq_along(space$lower), `==`) & !is.na(space$position)
  values_at <- function(theta) {
    replace(space$values, !is.na(space$position), exp(theta)[stats::na.omit(space$position)])
  }
  log_prior <- function(theta) {
    vapply(seq_along(theta), function(i) law_log_density(space$laws[[i]], theta[i]), 0)
  }
  last <- NULL
  evaluate <- function(theta) {
    if (is.null(last) || !identical(theta, last$theta)) {
      tick()
      last <<- c(
        list(theta = theta),
        cpp_likelihood_value(likelihood, values_at(theta), conjugate_runtime())
      )
      last$scale <<- if (space$profiled) max(last$squares / df, 1e-290) else 1
    }
    last
  }
  list(
    value = function(theta) {
      found <- evaluate(unname(theta))
      value <- (found$log_determinant + df * log(found$scale) + found$squares / found$scale) /
        2 -
        sum(log_prior(theta))
      if (isTRUE(is.finite(value))) value else Inf
    },
    slopes = function(theta) {
      found <- evaluate(unname(theta))
      last$slopes <<- found$slopes %||%
        newton_terms(
          cpp_likelihood_derivatives(likelihood, conjugate_runtime()),
          found$scale,
          if (space$profiled) df else Inf,
          moves,
          log_prior,
          theta
        )
    },
    values = function(theta) {
      bound <- ifelse(
        theta <= space$lower + 1e-6,
        "lower",
        ifelse(theta >= space$upper - 1e-6, "upper", NA)
      )
      structure(
        values_at(theta) * evaluate(unname(theta))$scale^space$amplitude,
        bound = bound[space$position]
      )
    },
    release = function() cpp_likelihood_release(likelihood)
  )
}

# The gradient, and the average information in place of the Hessian.
newton_terms <- function(parts, scale, df, moves, log_prior, theta) {
  quadratic <- parts$quadratic / scale
  information <- parts$information / scale - tcrossprod(quadratic) / df
  above <- log_prior(theta + 1e-4)
  below <- log_prior(theta - 1e-4)
  list(
    gradient = drop((parts$trace - quadratic) %*% moves) / 2 - (above - below) / 2e-4,
    hessian = crossprod(moves, information %*% moves) /
      2 +
      diag(1e-8 + pmax(2 * log_prior(theta) - above - below, 0) / 1e-8, length(theta))
  )
}
