# The default smooth, which is mgcv's cubic regression spline: a natural spline with knots at quantiles
# of the distinct values, penalised by the integral of its squared second derivative. Here its columns
# are B-splines, which are sparse, with a constant in place of the first and put last.

spline_basis <- function(smooth, design, sample, is_centred) {
  if (!is.null(design$variables[[smooth$covariates]]$levels)) {
    refuse(
      "{.code {smooth$call}} needs numbers, but {.var {smooth$covariates}} holds categories. For those,
      write {.code (1 | {smooth$covariates})}."
    )
  }
  knots <- spline_knots(smooth, unique(sort(sample$values[, 1], method = "radix")))
  k <- length(knots)
  at_knots <- natural_b_splines(knots)
  spline <- natural_spline(knots, at_knots)
  # The coefficients of the columns, for the splines that are 1 at one knot and 0 at the others.
  cardinal <- solve(cbind(at_knots$value[, -1], 1))
  # The second derivative is linear between knots.
  h <- diff(knots)
  products <- diag((h[-1] + h[-(k - 1)]) / 3, k - 2)
  products[col(products) == row(products) + 1] <- h[-c(1, k - 1)] / 6
  root <- chol(products) %*% cbind(at_knots$second[-c(1, k), -1, drop = FALSE], 0)
  # mgcv's scaling, so that lambda is its smoothing parameter.
  columns <- list(
    terms = list(list(list(sample$values[, 1], spline)), list()),
    size = nrow(sample$values),
    rows = NULL
  )
  basis <- cpp_multiply(columns, cardinal, conjugate_runtime())
  root <- root * max(rowSums(abs(basis))) / sqrt(norm(crossprod(root %*% cardinal)))

  curved <- cardinal[, -c(1, k), drop = FALSE]
  curved <- curved %*% solve(root %*% curved, tol = 0)
  constant <- c(numeric(k - 1), 1)
  line <- c(cardinal %*% (knots - knots[1]))
  transform <- cbind(if (!is_centred) constant, line, curved, deparse.level = 0)
  out <- list(
    spline = spline,
    width = k,
    penalties = cbind(rep(c(0, 1), c(2 - is_centred, k - 2))),
    coordinates = root
  )
  if (is_centred && sample$zeros == 0) {
    transform <- centred_transform(
      transform,
      solve(t(cardinal), crossprod(basis, sample$count) / sum(sample$count))
    )
  }
  # A sample of the rows would not centre them all, so their summary will.
  c(out, list(transform = transform, awaits_centring = is_centred && sample$zeros > 0))
}

centred_transform <- function(transform, means) {
  transform[nrow(transform), ] <- transform[nrow(transform), ] - c(crossprod(means, transform))
  transform
}

# By default there is a knot for every four distinct values, from 10 to 40.
spline_knots <- function(smooth, distinct) {
  given <- unlist(smooth$options$knots, use.names = FALSE)
  if (!is.null(given)) {
    ok <- is.numeric(given) && all(is.finite(given)) && length(unique(given)) >= 3
    check_that(ok, given, "knots", paste0("three or more different numbers in `", smooth$call, "`"))
    return(as.double(sort(unique(given))))
  }
  k <- smooth$options[["k"]]
  if (is.null(k) || identical(k, -1)) {
    k <- max(
      min(
        if (is.null(smooth$options[["bs"]])) max(min(length(distinct) %/% 4, 40), 10) else 10,
        length(distinct)
      ),
      3
    )
  }
  check_that(
    is_number(k) && k >= 3 && k <= 2000 && k == round(k),
    k,
    "k",
    paste0("a whole number from 3 to 2,000 in `", smooth$call, "`")
  )
  if (k > length(distinct)) {
    refuse(c(
      "{.code {smooth$call}} needs {k} distinct values of {.var {smooth$covariates}}, but the data have
      only {length(distinct)}.",
      i = if (length(distinct) < 3) {
        "Use it as an ordinary term."
      } else {
        "Lower {.arg k}, or leave it out."
      }
    ))
  }
  position <- 1 + (length(distinct) - 1) * seq.int(0, 1, length.out = k)
  below <- distinct[floor(position)]
  below + (position - floor(position)) * (distinct[ceiling(position)] - below)
}

# The `value` and `second` derivative at each knot, in rows. The outermost B-spline at each end is shared
# out so that no second derivative is left there.
natural_b_splines <- function(knots) {
  k <- length(knots)
  span <- knots[k] - knots[1]
  unit <- (knots - knots[1]) / span
  b <- splines::splineDesign(
    c(0, 0, 0, unit, 1, 1, 1),
    c(unit, unit),
    derivs = rep(c(0, 2), each = k)
  )
  b[, 2:3] <- b[, 2:3] - b[, 1] %o% (b[k + 1, 2:3] / b[k + 1, 1])
  b[, k + 0:1] <- b[, k + 0:1] - b[, k + 2] %o% (b[2 * k, k + 0:1] / b[2 * k, k + 2])
  list(value = b[seq_len(k), 1 + seq_len(k)], second = b[k + seq_len(k), 1 + seq_len(k)] / span^2)
}

# As src/core/data/spline.h reads it. Beyond the knots, each function goes on as a line.
natural_spline <- function(knots, at_knots) {
  k <- length(knots)
  h <- diff(knots)
  value <- at_knots$value
  second <- at_knots$second
  chord <- diff(value) / h
  slope <- rbind(
    chord - h * (2 * second[-k, ] + second[-1, ]) / 6,
    chord[k - 1, ] + h[k - 1] * second[k - 1, ] / 6
  )
  powers <- list(
    value[c(1, seq_len(k)), ],
    slope[c(1, seq_len(k)), ],
    rbind(0, second[-k, ] / 2, 0),
    rbind(0, diff(second) / (6 * h), 0)
  )
  piece <- rep(seq_len(k + 1), each = 4)
  at <- cbind(piece, piece + 0:3)
  list(
    knots = knots,
    cubics = t(vapply(powers, function(x) cbind(0, 0, x, 0, 0)[at], numeric(length(piece))))
  )
}
