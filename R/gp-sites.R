# Sites are the rows of a Gaussian process as the core reads them: values or derivatives.

# The trend's columns, the inputs, and then the features of any kernel_features(). The attribute
# "columns" gives each leaf's positions after the trend's.
site_matrix <- function(fit, rows) {
  design <- fit$design
  inputs <- design$parts[[1]]
  x <- part_matrix(design, inputs, rows)
  columns <- lapply(
    fit$kernel$leaves,
    leaf_inputs,
    inputs$names,
    names(inputs$codings)[inputs$assign]
  )
  for (i in which(vapply(fit$kernel$leaves, inherits, NA, "kernel_features"))) {
    leaf <- fit$kernel$leaves[[i]]
    part <- design$parts[[i + 2]]
    features <- if (is.null(part)) {
      function_features(leaf$basis, x[, columns[[i]], drop = FALSE])
    } else {
      part_matrix(design, part, rows)
    }
    features <- times_covariance_root(features, leaf$cov, part$names)
    columns[[i]] <- ncol(x) + seq_len(ncol(features))
    x <- cbind(x, features)
  }
  structure(cbind(part_matrix(design, design$parts[[2]], rows), x), columns = columns)
}

function_features <- function(basis, x) {
  features <- basis(if (ncol(x) == 1) c(x) else x)
  if (nrow(x) == 1 && is.null(dim(features))) {
    features <- t(features)
  }
  check_that(
    is.numeric(features) && NROW(features) == nrow(x),
    features,
    "basis",
    "a function that returns a row for each point"
  )
  matrix(as.double(features), nrow(x), NCOL(features))
}

times_covariance_root <- function(features, cov, names) {
  design <- list(names = names %||% paste("feature", seq_len(ncol(features))))
  cov <- per_coefficient(cov, design, "cov")
  if (!is.matrix(cov)) {
    return(features * rep(sqrt(cov), each = nrow(features)))
  }
  parts <- scaled_eigen(cov, design, "cov")
  multiply(
    features[, parts$used, drop = FALSE],
    parts$scale * parts$vectors * rep(sqrt(parts$values), each = length(parts$scale))
  )
}

# Sites for some rows: their values or, if the rows ask for a `gradient`, their derivatives.
new_sites <- function(fit, rows) {
  all <- site_matrix(fit, rows)
  trend <- seq_len(ncol(all)) <= length(fit$design$parts[[2]]$names)
  sites <- value_sites(all[, !trend, drop = FALSE])
  if (!is.null(rows$gradient)) {
    slopes <- differentiate(fit, rows, rows$gradient, function(moved) site_matrix(fit, moved))
    sites$direction <- slopes[, !trend, drop = FALSE]
    sites$derivative[] <- TRUE
  }
  sites$trend <- (if (is.null(rows$gradient)) all else slopes)[, trend, drop = FALSE]
  structure(sites, columns = attr(all, "columns"))
}

take_sites <- function(sites, at) {
  sites[] <- lapply(sites, function(x) if (NROW(x) == length(sites$derivative)) take(x, at) else x)
  sites
}

join_sites <- function(a, b) {
  if (any(a$derivative, b$derivative)) {
    if (length(a$direction) == 0) {
      a$direction <- array(0, dim(a$x))
    }
    if (length(b$direction) == 0) b$direction <- array(0, dim(b$x))
  } else {
    a$direction <- b$direction <- matrix(0, 0, 0)
  }
  a[names(b)] <- Map(function(x, y) if (is.matrix(y)) rbind(x, y) else c(x, y), a[names(b)], b)
  a
}

# The sites that some rows observe: their values, then each gradient that is not missing. They gain
# the observation `y`, its noise `group` and `share`, and the `row` that it came from.
observed_sites <- function(fit, rows, gradients) {
  if (!is.null(rows$weights)) {
    gradients <- lapply(gradients, `[`, rows$weights > 0)
  }
  rows <- learning_rows(rows)
  check_finite(rows)
  batch <- function(rows, y, group) {
    sites <- new_sites(fit, rows)
    sites[c("y", "group", "share", "row")] <- list(
      y - (row_offset(fit, rows) %||% 0),
      rep(group, length(y)),
      1 / row_weights(rows),
      row_labels(rows)
    )
    sites
  }
  sites <- batch(rows, row_response(rows), 1L)
  for (name in names(gradients)) {
    known <- which(!is.na(gradients[[name]]))
    if (length(known) == 0) {
      next
    }
    some_rows <- c(slice_rows(rows, known), list(gradient = name))
    sites <- join_sites(
      sites,
      batch(some_rows, gradients[[name]][known], 1L + match(name, names(fit$gradients)))
    )
  }
  broken <- !is.finite(
    sites$y + rowSums(sites$x) + if (any(sites$derivative)) rowSums(sites$direction) else 0
  )
  broken <- which(broken | abs(sites$y) > largest_value)
  if (length(broken) > 0) {
    refuse(
      "Row {sites$row[broken[1]]} gives a gradient, feature or response that is not finite or is
      too large. Correct or rescale it."
    )
  }
  sites
}
