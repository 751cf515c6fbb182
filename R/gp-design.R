# A Gaussian process has one design for all its variables, so that their rows stay aligned, and
# `parts` of it for the inputs, the trend and each kernel_features() formula.

read_gp <- function(formula, data, kernel, trend, selection) {
  check_that(
    rlang::is_formula(trend, lhs = FALSE),
    trend,
    "trend",
    "a one-sided formula, such as ~1 or ~0"
  )
  design <- parse_formula(formula, data)
  if (length(design$codings) == 0) {
    refuse("The formula has no inputs for the kernel. Put them on its right, as in {.code y ~ x}.")
  }
  bases <- lapply(kernel$leaves, function(leaf) if (rlang::is_formula(leaf[["basis"]])) leaf$basis)
  others <- lapply(c(list(trend), bases), function(side) {
    if (!is.null(side)) {
      parse_formula(rlang::new_formula(design$expressions[[1]], side[[2]], design$env), data)
    }
  })
  parts <- c(list(design), others)
  expressions <- do.call(c, lapply(parts, `[[`, "expressions"))
  design$expressions <- expressions[!duplicated(names(expressions))]
  design$offsets <- unique(unlist(lapply(parts, `[[`, "offsets")))
  variables <- unique(unlist(lapply(parts, predictor_names)))
  design$codings <- lapply(stats::setNames(nm = variables), function(name) {
    stats::setNames(1L, name)
  })
  design$env <- with_objects_of(design$env, c(list(trend), bases))

  read <- read_design(design, data)
  rows <- apply_selection(read$rows, selection, data)
  design <- freeze_design(read$design, rows)
  # Each level of a factor is an input of its own, so that no level is special.
  parts[[1]]$codings <- lapply(parts[[1]]$codings, replace, TRUE, 2L)
  parts[[1]]$intercept <- FALSE
  design$parts <- lapply(parts, function(part) {
    if (!is.null(part)) freeze_part(design, part, row_count(rows))
  })
  design$spans <- vapply(
    Filter(is.numeric, input_frame(list(design = design), list(rows))),
    function(x) diff(range(x)),
    0
  )
  design <- with_selection(design, selection, data, rows)
  list(design = design, rows = rows)
}

# The other formulas may come from other environments, whose objects they must still see.
with_objects_of <- function(env, formulas) {
  for (formula in Filter(function(x) !is.null(x) && !identical(environment(x), env), formulas)) {
    env <- list2env(
      find_objects(all.names(formula[[2]]), NULL, environment(formula) %||% env),
      parent = env
    )
  }
  env
}

freeze_part <- function(design, part, n) {
  design$intercept <- part$intercept
  design$codings <- if (part$intercept) {
    part$codings
  } else {
    absorb_intercept(part$codings, factor_names(design))
  }
  design$names <- design$assign <- NULL
  if (design$intercept || length(design$codings) > 0) {
    design <- with_columns(design, n)
  }
  list(
    codings = design$codings,
    intercept = design$intercept,
    names = as.character(design$names),
    assign = design$assign
  )
}

part_matrix <- function(design, part, rows) {
  design[names(part)] <- part
  cpp_design_matrix(design_columns(design, rows))
}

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
  features[, parts$used, drop = FALSE] %*%
    (parts$scale * parts$vectors * rep(sqrt(parts$values), each = length(parts$scale)))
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

# The derivative of f(rows) in one data column, by extrapolated central differences. This carries a
# gradient through terms such as I(1 / r), and is exact for the column itself.
differentiate <- function(fit, rows, name, f) {
  frame <- input_frame(fit, list(rows))
  x <- frame[[name]]
  span <- fit$design$spans[[name]]
  if (span == 0) {
    span <- max(abs(x), 1, na.rm = TRUE)
  }
  step <- pmax(2e-4 * pmin(span, pmax(abs(x), 1e-2 * span)), 1e-12 * abs(x))
  slope <- function(step) {
    at <- function(values) f(read_new_rows(fit$design, replace(frame, name, list(values))))
    (at(x + step) - at(x - step)) / ((x + step) - (x - step))
  }
  fine <- slope(step)
  fine + (fine - slope(2 * step)) / 3
}

check_gradient_names <- function(fit, names, arg) {
  frame <- input_frame(fit, thin_rows(fit$rows[1], 1))
  allowed <- setdiff(
    intersect(names(fit$design$spans), plain_inputs(frame)),
    discrete_inputs(fit$design, frame)
  )
  check_that(
    is.character(names) && all(names %in% allowed),
    names,
    arg,
    paste0("for numeric variables of the formula (", some(allowed), ")")
  )
  check_differentiable(fit$kernel)
}

check_gradient_request <- function(fit, gradient, interval) {
  if (!inherits(fit, "bayes_gp")) {
    refuse("{.arg gradient} needs a fit from {.fn bayes_gp}.")
  }
  check_that(length(gradient) == 1, gradient, "gradient", "the name of one variable")
  check_gradient_names(fit, gradient, "gradient")
  if (interval == "prediction") {
    refuse('A gradient has a band for the function only. Use {.code interval = "credible"}.')
  }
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
  if (any(broken | abs(sites$y) > largest_value)) {
    refuse(
      "Row {sites$row[which.max(broken + (abs(sites$y) %in% max(abs(sites$y))) / 2)]} gives a gradient, feature or response that is not finite or is too large. Correct or rescale it."
    )
  }
  sites
}
