# A design's `smooths` has an entry for each, under mgcv's label for it:
#   call, kind, options   as the user wrote it: its text, "s", "te" or "ti", and its constant arguments
#   covariates, by        the names of its variables
# Its first data add:
#   spline or mgcv   the basis, of `width` columns for each level of `by`
#   transform        the coefficients of coordinates in which every penalty is diagonal
#   penalties        those diagonals, in columns; a row of zeros is a flat coordinate
#   coordinates      the inverse of the transform, for the penalised coordinates
#   levels, range    those of a factor `by`, and of each covariate

# Knots are placed on at most this many distinct rows of the covariates.
most_smooth_rows <- 20000

parse_smooths <- function(calls, env) {
  out <- list()
  for (call in calls) {
    text <- deparse1(call)
    arguments <- as.list(call)[-1]
    named <- nzchar(rlang::names2(arguments))
    for (name in setdiff(
      names(arguments)[named],
      c("k", "bs", "by", "m", "d", "fx", "sp", "xt", "pc", "np", "mc", "knots")
    )) {
      refuse("{.code {text}} has the argument {.arg {name}}, which smooths here do not take.")
    }
    if (rlang::is_call(call, "t2")) {
      refuse("{.fn t2} is not among the smooths here. Use {.fn te}.")
    }
    if (all(named)) {
      refuse("{.code {text}} needs a covariate.")
    }
    protect <- function(x) {
      if (rlang::is_call(x, c("+", "-", "*", "/", "^", ":", "%in%", "==", "("))) call("I", x) else x
    }
    covariates <- named_expressions(lapply(arguments[!named], protect))
    by <- named_expressions(lapply(
      Filter(is.language, arguments[names(arguments) == "by"]),
      protect
    ))
    kind <- rlang::call_name(call)
    label <- gsub(
      "`",
      "",
      paste(
        c(paste0(kind, "(", paste(names(covariates), collapse = ","), ")"), names(by)),
        collapse = ":"
      )
    )
    if (!is.null(out$smooths[[label]])) {
      refuse("{.code {label}} is in the formula twice. Keep one.")
    }
    options <- in_smooth(text, lapply(arguments[named & names(arguments) != "by"], eval, env))
    out$smooths[[label]] <- list(
      call = text,
      kind = kind,
      options = options,
      covariates = names(covariates),
      by = names(by)[1][length(by) > 0]
    )
    out$expressions <- c(out$expressions, covariates, by)
  }
  out
}

in_smooth <- function(text, code) {
  withCallingHandlers(code, error = function(e) {
    if (!inherits(e, "conjugate_error")) refuse("{.code {text}} could not be made.", parent = e)
  })
}

smooth_predictors <- function(smooths) {
  unlist(lapply(smooths, `[`, c("covariates", "by")), use.names = FALSE)
}

# For each smooth, the distinct values of its covariates in these rows, with a factor as its level's number.
smooth_samples <- function(design, rows) {
  lapply(design$smooths, function(smooth) {
    for (name in intersect(
      c(smooth$covariates, smooth$by),
      setdiff(matrix_names(design), factor_names(design))
    )) {
      refuse("{.var {name}} in {.code {smooth$call}} is a matrix. Give its columns one by one.")
    }
    found <- cpp_distinct_rows(
      as_columns(rows, smooth_values(smooth, design, rows)),
      NULL,
      most_smooth_rows,
      0,
      conjugate_runtime()
    )
    if (!all(is.finite(found$values))) {
      check_finite(rows)
    }
    found
  })
}

smooth_values <- function(smooth, design, rows) {
  lapply(smooth$covariates, function(name) {
    value <- rows$values[[name]]
    levels <- design$variables[[name]]$levels
    if (is.null(levels)) as.double(value) else match(as.character(value), levels)
  })
}

merge_smooth_samples <- function(a, b, job = NULL) {
  Map(
    function(x, y) {
      columns <- matrix_columns(rbind(x$values, y$values))
      cpp_distinct_rows(
        columns,
        c(x$count, y$count),
        most_smooth_rows,
        max(x$zeros, y$zeros),
        conjugate_runtime()
      )
    },
    a,
    b
  )
}

with_smooth_bases <- function(design, samples) {
  for (label in names(design$smooths)) {
    smooth <- design$smooths[[label]]
    if (length(smooth$by) > 0) {
      smooth$levels <- design$variables[[smooth$by]]$levels
    }
    is_centred <- length(smooth$by) == 0 || !is.null(smooth$levels)
    is_own <- smooth$kind == "s" &&
      length(smooth$covariates) == 1 &&
      identical(smooth$options[["bs"]] %||% "cr", "cr") &&
      !any(c("m", "xt", "pc") %in% names(smooth$options))
    basis <- (if (is_own) spline_basis else mgcv_basis)(
      smooth,
      design,
      samples[[label]],
      is_centred
    )
    design$smooths[[label]] <- c(
      smooth,
      basis,
      list(range = apply(samples[[label]]$values, 2, range))
    )
  }
  design
}

mgcv_basis <- function(smooth, design, sample, is_centred) {
  rlang::check_installed("mgcv", paste0("for `", smooth$call, "`."))
  symbols <- paste0("v", seq_along(smooth$covariates))
  options <- smooth$options[!names(smooth$options) %in% c("knots", "sp", "fx")]
  knots <- smooth$options$knots
  if (is.list(knots)) {
    names(knots) <- symbols[match(names(knots) %||% smooth$covariates, smooth$covariates)]
  } else if (!is.null(knots)) {
    knots <- list(v1 = knots)
  }
  repeats <- pmax(ceiling(sample$count * min(1e5 / sum(sample$count), 1)), 1)
  values <- lapply(seq_along(symbols), function(j) rep(sample$values[, j], repeats))
  built <- in_smooth(smooth$call, {
    specification <- do.call(
      getExportedValue("mgcv", smooth$kind),
      c(lapply(symbols, as.name), options)
    )
    mgcv::smoothCon(
      specification,
      mgcv_frame(smooth, design, values),
      knots,
      absorb.cons = is_centred
    )[[1]]
  })
  basis <- c(list(width = ncol(built$X)), diagonal_penalties(built$S, ncol(built$X), smooth$call))
  built[c("X", "S")] <- NULL
  for (k in seq_along(built$margin)) {
    built$margin[[k]]$X <- NULL
  }
  c(basis, list(mgcv = built))
}

mgcv_frame <- function(smooth, design, values) {
  columns <- Map(
    function(x, name) {
      levels <- design$variables[[name]]$levels
      if (is.null(levels)) x else structure(as.integer(x), levels = levels, class = "factor")
    },
    values,
    smooth$covariates
  )
  list2DF(stats::setNames(columns, paste0("v", seq_along(columns))))
}

# Whitened by their sum, the penalties of a tensor product commute, so the eigenvectors of a mixture of
# them serve for each.
diagonal_penalties <- function(penalties, width, text) {
  if (length(penalties) == 0) {
    return(list(
      transform = diag(width),
      penalties = matrix(0, width, 0),
      coordinates = matrix(0, 0, width)
    ))
  }
  balanced <- lapply(penalties, function(x) x / norm(x, "F"))
  whole <- cpp_symmetric_eigen(Reduce(`+`, balanced), conjugate_runtime())
  penalised <- whole$values > 1e-12 * whole$values[1]
  root <- sqrt(whole$values[penalised])
  vectors <- whole$vectors[, penalised, drop = FALSE]
  white <- vectors / rep(root, each = width)
  mixture <- Reduce(`+`, Map(`*`, balanced, sqrt(seq_along(balanced) + 1)))
  turn <- if (length(penalties) > 1) {
    cpp_symmetric_eigen(crossprod(white, mixture %*% white), conjugate_runtime())$vectors
  } else {
    diag(length(root))
  }
  white <- white %*% turn
  forms <- lapply(balanced, function(x) crossprod(white, x %*% white))
  if (max(vapply(forms, function(x) max(abs(x[upper.tri(x)]), 0), 0)) > 1e-3) {
    refuse(
      "The penalties of {.code {text}} overlap in a way that cannot be used here. Choose another {.arg bs}."
    )
  }
  diagonals <- matrix(vapply(forms, diag, root), length(root))
  diagonals <- diagonals *
    (diagonals > 1e-12) *
    rep(vapply(penalties, norm, 0, "F"), each = length(root))
  list(
    transform = cbind(whole$vectors[, !penalised, drop = FALSE], white),
    penalties = rbind(matrix(0, sum(!penalised), length(penalties)), diagonals),
    coordinates = crossprod(turn, t(vectors) * root)
  )
}

# The terms that the core reads for every smooth.
smooth_terms <- function(design, rows) {
  terms <- lapply(unname(design$smooths), function(smooth) {
    by <- lapply(smooth$by, function(name) {
      variable <- design$variables[[name]]
      value <- if (is.null(variable$levels)) rows$values[[name]] else as_factor(rows$values[[name]])
      list(value, if (!is.null(variable$levels)) coding_table(variable, value, 2))
    })
    values <- smooth_values(smooth, design, rows)
    if (is.null(smooth$spline)) {
      list(c(list(list(mgcv_columns(smooth, design, values, rows), NULL)), by))
    } else {
      list(c(list(list(values[[1]], smooth$spline)), by), by)
    }
  })
  unlist(terms, recursive = FALSE)
}

mgcv_columns <- function(smooth, design, values, rows) {
  check_memory(
    3 * as.double(rows$size) * smooth$width,
    sprintf("The basis of `%s`", smooth$call),
    "Read the data with chunks()."
  )
  at <- rows$index %||% seq_len(rows$size)
  at <- at[is.finite(Reduce(`+`, lapply(values, `[`, at)))]
  out <- matrix(NA_real_, rows$size, smooth$width)
  if (length(at) > 0) {
    out[at, ] <- in_smooth(
      smooth$call,
      mgcv::PredictMat(smooth$mgcv, mgcv_frame(smooth, design, lapply(values, `[`, at)))
    )
  }
  out
}

smooth_size <- function(smooth) {
  smooth$width * max(length(smooth$levels), 1)
}

# The positions among a smooth's columns of those for one level of `by`.
level_positions <- function(smooth, level) {
  if (is.null(smooth$spline)) {
    return((level - 1) * smooth$width + seq_len(smooth$width))
  }
  each <- smooth$width - 1
  c((level - 1) * each + seq_len(each), max(length(smooth$levels), 1) * each + level)
}
