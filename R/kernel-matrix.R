#' Evaluate or plot a kernel
#'
#' `kernel_matrix()` gives the covariances between two sets of points. `plot()` draws the covariance
#' with one point, and random functions from the prior, along a single input. In both, a
#' hyperparameter left `NULL` is taken as 1, and one with a prior as that prior's mode.
#'
#' @param kernel A [kernel].
#' @param x,y Numeric vectors of points, or matrices or data frames with a row for each. A single
#'   unnamed input is called `x`, and several `x1`, `x2` and so on. For `plot()`, `x` is the kernel.
#' @param range A numeric vector with the two ends of the input. By default, a few length scales.
#' @param n A whole number of random functions.
#' @param ... Arguments for [plot.default()].
#' @return A matrix with a row for each point of `x` and a column for each of `y`. `plot()` returns
#'   the plotted numbers invisibly.
#' @examples
#' kernel_matrix(kernel_se(lengthscale = 2, variance = 1), 1:3)
#' plot(kernel_matern(nu = 1.5))
#' plot(kernel_se(lengthscale = 3) * kernel_periodic(period = 1))
#' @export
kernel_matrix <- function(kernel, x, y = x) {
  check_kernel(kernel)
  points <- as_points(x, "x")
  check_that(nrow(points) > 0, x, "x", "at least one point")
  check_memory(NROW(x) * as.double(NROW(y)), "This kernel matrix")
  fit <- prior_process(kernel, points)
  sites <- lapply(list(points, as_points(y, "y", names(points))), function(data) {
    new_sites(fit, read_new_rows(fit$design, data, arg = "y"))
  })
  bound <- with_tables(fit$posterior$kernel, sites[[1]], sites[[2]])
  cpp_kernel_matrix(bound, sites[[1]], sites[[2]], conjugate_runtime())
}

as_points <- function(x, arg, names = NULL) {
  if (!is.data.frame(x)) {
    x <- as_numeric_matrix(x, arg)
  }
  if (is.null(colnames(x))) {
    check_that(
      is.null(names) || length(names) == ncol(x),
      x,
      arg,
      paste("points with", length(names), "inputs")
    )
    colnames(x) <- names %||% if (ncol(x) == 1) "x" else paste0("x", seq_len(ncol(x)))
  }
  as.data.frame(x)
}

# The process of mean zero and no noise, before any data, with the kernel's hyperparameters as
# given.
prior_process <- function(kernel, points) {
  points[["(response)"]] <- numeric(nrow(points))
  read <- read_gp(`(response)` ~ ., points, kernel, ~0, list(na_action = "na.fail"))
  fit <- new_gp(quote(bayes_gp()), read, kernel, 0, NULL, TRUE)
  sites <- new_sites(fit, read$rows)
  fit$posterior <- list(kernel = bind_kernel(kernel, attr(sites, "columns")), noise = 0, centre = 0)
  observe(fit, take_sites(sites, integer()))
}

#' @rdname kernel_matrix
#' @export
plot.conjugate_kernel <- function(x, range = NULL, n = 5, ...) {
  check_range(range)
  check_count(n, "n")
  names <- unique(unlist(lapply(x$leaves, function(leaf) {
    c(leaf$inputs, if (rlang::is_formula(leaf[["basis"]])) all.vars(leaf$basis))
  })))
  lengths <- Filter(
    is.numeric,
    lapply(x$leaves, function(leaf) {
      leaf[[if (inherits(leaf, "kernel_periodic")) "period" else "lengthscale"]]
    })
  )
  if (length(names) == 0) {
    names <- unique(unlist(lapply(lengths, base::names))) %||%
      paste0("x", c("", seq_len(max(lengths(lengths), 1))[-1]))
  }
  # A function's domain is unknown, and positive values are the safest guess.
  positive <- any(vapply(x$leaves, inherits, NA, "kernel_function"))
  range <- range %||%
    (c(if (positive) 0 else -3, 3) *
      if (length(lengths) > 0) max(vapply(lengths, `[`, 0, 1)) else 1)
  points <- list2DF(stats::setNames(rep(list(rep(mean(range), 301)), length(names)), names))
  at <- points[[1]] <- seq(range[1], range[2], length.out = 301)
  anchor <- if (all(vapply(x$leaves, function(leaf) "lengthscale" %in% names(leaf), NA))) {
    151
  } else {
    201
  }
  covariance <- c(kernel_matrix(x, points, points[anchor, , drop = FALSE]))
  paths <- t(draws(prior_process(x, points), n, points))

  extra <- list(...)
  local_panels(2)
  draw_curves(at, NULL, c(0, covariance), NULL, names[1], "covariance", extra)
  graphics::lines(at, covariance, col = inks[["posterior"]], lwd = 2)
  draw_key(
    paste("with", names[1], "=", format(at[anchor], digits = 3)),
    1,
    2,
    col = inks[["posterior"]]
  )
  draw_curves(at, paths, paths, group_inks(min(n, 7)), names[1], "f", extra)
  draw_key(paste(n, "paths from the prior"))
  invisible(list(x = at, covariance = covariance, paths = unname(paths)))
}
