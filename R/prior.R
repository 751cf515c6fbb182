new_prior <- function(name, ...) {
  new_specification(name, "conjugate_prior", ...)
}

# Applies a prior to the columns of a design. The result's class chooses the engine. Within
# prior_terms(), the design has a `scope`, which marks the coefficients that this prior has `covered`,
# those that are `flat`, and those that are `shared` with other balanced priors. The others must get no
# penalty.
resolve_prior <- function(prior, design, summary) {
  UseMethod("resolve_prior")
}

# The coefficients are mean + transform u. Coordinate j of u has a fixed `precision` in units of
# 1 / sigma^2, or its block's scale over the root of its `penalty`, or with neither it is flat.
#   form     the `penalty` and `transform`, as from precision_form(). The transform is the identity
#            but for the `columns` of its `changed` coordinates; NULL if there are none.
#   blocks   each a block_scale(). If there are several, `membership` gives that of each coordinate.
resolved_prior <- function(design, form, scale = unit_scale, mean = 0, precision = 0) {
  prior <- list(
    mean = rep_len(as.double(mean), length(design$names)),
    penalty = as.double(form$penalty),
    precision = c(as.double(precision), numeric(length(form$penalty)))[seq_along(form$penalty)],
    transform = form$transform,
    mixed = form$mixed,
    norms = form$norms,
    blocks = list(scale)
  )
  class(prior) <- if (scale$family == "normal") "gaussian_prior" else "local_scale_prior"
  prior
}

# A block's scale is sigma^noise_power * theta^theta_power, where theta is the prior's argument `name`.
# For a normal block that is the standard deviation, so lambda is sigma^2 over its square.
block_scale <- function(theta, name, theta_power, noise_power = 1, family = "normal") {
  list(
    family = family,
    name = name,
    theta = hyperparameter(theta, theta_power),
    theta_power = theta_power,
    noise_power = noise_power
  )
}

ridge_scale <- function(lambda) {
  block_scale(lambda, "lambda", -1 / 2)
}

unit_scale <- list(
  family = "normal",
  name = "lambda",
  theta = list(value = 1, law = NULL),
  theta_power = -1 / 2,
  noise_power = 1
)

is_estimated <- function(block) {
  !is.null(block$theta$law)
}

estimated_names <- function(prior) {
  names <- NULL
  for (block in prior$blocks) {
    names <- c(names, if (!is.null(block$theta$law)) block$name)
  }
  names
}

covered <- function(design) {
  design$scope$covered %||% rep(TRUE, length(design$names))
}

# The coefficients that a shrinkage prior penalises by default.
covered_slopes <- function(design) {
  design$scope$covered %||% (design$assign > 0)
}

# A transform that changes only the coordinates that `which` marks.
partial_transform <- function(x, which) {
  if (any(which)) list(changed = which(which), columns = x[, which, drop = FALSE])
}

# For each coordinate of a resolved_prior().
is_flat <- function(prior) {
  prior$penalty == 0 & prior$precision == 0
}

# A precision vector or matrix as independent coordinates. `mixed` marks those that are not a single
# coefficient.
precision_form <- function(precision, design, arg) {
  if (!is.matrix(precision)) {
    return(list(penalty = precision))
  }
  parts <- scaled_eigen(precision, design, arg)
  if (all(precision[upper.tri(precision)] == 0)) {
    return(list(penalty = diag(precision)))
  }
  transform <- diag(nrow(precision))
  transform[parts$used, parts$used] <- parts$vectors / parts$scale
  penalty <- numeric(nrow(precision))
  penalty[parts$used] <- parts$values
  list(penalty = penalty, transform = partial_transform(transform, parts$used), mixed = parts$used)
}

# The eigendecomposition of a positive semi-definite matrix scaled to a unit diagonal, so that its
# rank does not depend on units. `used` marks the rows that are not zero.
scaled_eigen <- function(x, design, arg) {
  used <- diag(x) > 0
  scale <- sqrt(diag(x)[used])
  scaled <- x[used, used, drop = FALSE] / outer(scale, scale)
  parts <- if (any(used)) {
    cpp_symmetric_eigen(scaled, conjugate_runtime())
  } else {
    list(values = numeric())
  }
  if (any(x[!used, ] != 0, x[, !used] != 0, abs(scaled - t(scaled)) > 1e-8, parts$values < -1e-8)) {
    refuse(c(
      "{.arg {arg}} must be symmetric and positive semi-definite.",
      i = "It needs a row and a column for each coefficient: {some(design$names[covered(design)])}."
    ))
  }
  parts$values[parts$values < 1e-14 * length(scale) * parts$values[1]] <- 0
  c(with_settled_vectors(parts), list(used = used, scale = scale))
}

# Rounding decides an eigenvector's sign, and the basis for equal eigenvalues, and draws would follow.
# So each basis is turned to face some fixed vectors.
with_settled_vectors <- function(parts) {
  values <- parts$values
  for (at in split(
    seq_along(values),
    cumsum(c(TRUE, -diff(values) > 1e-10 * values[-1]))[seq_along(values)]
  )) {
    vectors <- parts$vectors[, at, drop = FALSE]
    facing <- qr(
      crossprod(vectors, matrix(cpp_uniforms(length(vectors), c(0, 2)) - 0.5, nrow(vectors))),
      tol = 0
    )
    parts$vectors[, at] <- multiply(
      vectors,
      qr.Q(facing) * rep(sign(diag(facing$qr)), each = length(at))
    )
  }
  parts
}

# Lines a prior's argument up with the coefficients. Names pick coefficients, and those left out
# keep `default`, if there is one. Unnamed values may cover the coefficients in `span` alone.
per_coefficient <- function(x, design, arg, default = NULL, span = TRUE) {
  if (!is.null(design$scope)) {
    return(per_covered_coefficient(x, design, arg, default))
  }
  p <- length(design$names)
  square <- is.matrix(x) && min(dim(x)) > 1
  given <- if (square) rownames(x) %||% colnames(x) else names(drop(x))
  problem <- function(text) {
    refuse(c("{.arg {arg}} {text}", i = "The coefficients are {some(design$names, 30)}."))
  }
  if (square && nrow(x) != ncol(x)) {
    problem("is a matrix that is not square.")
  }
  at <- coefficient_positions(
    given,
    if (square) nrow(x) else length(x),
    design$names,
    span,
    problem
  )
  if (is.null(default) && length(at) < p) {
    problem(paste0("has no value for ", some(design$names[-at]), "."))
  }
  out <- rep_len(as.double(default %||% 0), p)
  if (square) {
    out <- diag(out, p)
    out[at, at] <- if (is.null(rownames(x)) || !setequal(colnames(x), given)) x else x[, given]
  } else {
    out[at] <- x
  }
  out
}

per_covered_coefficient <- function(x, design, arg, default) {
  at <- covered(design)
  default <- if (!is.null(default)) rep_len(default, length(at))[at]
  own <- per_coefficient(x, list(names = design$names[at]), arg, default)
  if (is.matrix(own)) {
    `[<-`(diag(0, length(at)), at, at, own)
  } else {
    replace(numeric(length(at)), at, own)
  }
}

coefficient_positions <- function(given, size, names, span, problem) {
  if (is.null(given)) {
    span <- seq_along(names)[span]
    if (!size %in% c(1, length(span), length(names))) {
      problem(sprintf(
        "is for %d coefficients, but the model has %d coefficients.",
        size,
        length(names)
      ))
    }
    return(if (size == length(names)) seq_along(names) else span)
  }
  at <- match(given, names)
  wrong <- is.na(at) | duplicated(at)
  if (any(wrong)) {
    problem(paste0("has unknown or repeated names: ", some(dQuote(given[wrong], FALSE)), "."))
  }
  at
}

prior_mean <- function(mean, design) {
  per_coefficient(if (is.matrix(mean)) c(drop(mean)) else mean, design, "mean", default = 0)
}
