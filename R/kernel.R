#' Kernels
#'
#' Covariance functions for [bayes_gp()] and [basis_kernel()]. Join them with `+` and `*`. With
#' \eqn{v} the `variance` and \eqn{r^2 = \sum_i (x_i - x'_i)^2 / \ell_i^2}:
#'
#' * `kernel_se()` is \eqn{v \exp(-r^2/2)}, for very smooth functions.
#' * `kernel_matern()` has paths with 0, 1 or 2 derivatives for `nu` of 1/2, 3/2 or 5/2.
#' * `kernel_rq()` is \eqn{v (1 + r^2 / (2\alpha))^{-\alpha}}, a mixture of length scales.
#' * `kernel_periodic()` is \eqn{v \exp(-2 \sum_i \sin^2(\pi (x_i - x'_i) / p_i) / \ell_i^2)}.
#' * `kernel_linear()` is \eqn{v\, x \cdot x'}, and `kernel_polynomial()` is
#'   \eqn{v (c + x \cdot x')^d}.
#' * `kernel_features()` is \eqn{v\, \phi(x)' \Sigma \phi(x')}: the model [bayes_lm()] fits with
#'   that basis and `prior_normal(cov = )`.
#' * `kernel_function()` is \eqn{v} times any R function.
#'
#' For each hyperparameter, a number fixes it, `NULL` estimates it by maximum marginal likelihood,
#' and a [hyper] prior gives its posterior mode on the log scale. In a product, a variance that
#' would only duplicate another is held fixed.
#'
#' @param lengthscale A positive number, a vector with one for each input, a [hyper] prior or
#'   `NULL`. It is in the input's units, except in the periodic kernel, where it has none.
#' @param variance A positive number, a [hyper] prior or `NULL`.
#' @param inputs A character vector of the formula's terms or columns to act on, or `NULL` for all.
#' @param isotropic `TRUE` or `FALSE`: whether the inputs share one estimated length scale.
#' @param nu A number: 0.5, 1.5 or 2.5.
#' @param alpha,offset Positive numbers, [hyper] priors or `NULL`: \eqn{\alpha} and \eqn{c} above.
#' @param period Like `lengthscale`: the period of each input.
#' @param degree A whole number: \eqn{d} above.
#' @param basis A one-sided formula, with an intercept unless it is removed; or a function that
#'   takes the inputs, as a matrix or for a single input a vector, and returns a matrix of features.
#' @param cov A number, a numeric vector of variances, or a positive semi-definite matrix:
#'   \eqn{\Sigma} above.
#' @param fun A function of two points, each a numeric vector, that returns their covariance.
#' @param vectorised `TRUE` if `fun` instead takes two matrices of points in rows, and returns the
#'   matrix of their covariances, which is much faster.
#' @return A kernel.
#' @seealso [kernel_matrix()] to evaluate and plot one.
#' @examples
#' kernel_se(lengthscale = 0.3, variance = 1)
#' kernel_matern(inputs = "time") * kernel_periodic(period = 12, inputs = "time") + kernel_linear()
#' kernel_features(~ poly(x, 3, raw = TRUE))
#' kernel_function(function(a, b) min(a, b))
#' @name kernel
NULL

#' @rdname kernel
#' @export
kernel_se <- function(lengthscale = NULL, variance = NULL, inputs = NULL, isotropic = FALSE) {
  new_kernel(
    "kernel_se",
    lengthscale = lengthscale,
    variance = variance,
    inputs = inputs,
    isotropic = isotropic
  )
}

#' @rdname kernel
#' @export
kernel_matern <- function(
  lengthscale = NULL,
  variance = NULL,
  nu = 2.5,
  inputs = NULL,
  isotropic = FALSE
) {
  check_that(is_number(nu) && nu %in% c(0.5, 1.5, 2.5), nu, "nu", "0.5, 1.5 or 2.5")
  new_kernel(
    "kernel_matern",
    lengthscale = lengthscale,
    variance = variance,
    nu = nu,
    inputs = inputs,
    isotropic = isotropic
  )
}

#' @rdname kernel
#' @export
kernel_rq <- function(
  lengthscale = NULL,
  variance = NULL,
  alpha = NULL,
  inputs = NULL,
  isotropic = FALSE
) {
  check_hyperparameter(alpha, "alpha")
  new_kernel(
    "kernel_rq",
    lengthscale = lengthscale,
    variance = variance,
    alpha = alpha,
    inputs = inputs,
    isotropic = isotropic
  )
}

#' @rdname kernel
#' @export
kernel_periodic <- function(
  lengthscale = NULL,
  variance = NULL,
  period = NULL,
  inputs = NULL,
  isotropic = FALSE
) {
  check_per_input(period, "period")
  new_kernel(
    "kernel_periodic",
    lengthscale = lengthscale,
    variance = variance,
    period = period,
    inputs = inputs,
    isotropic = isotropic
  )
}

#' @rdname kernel
#' @export
kernel_linear <- function(variance = NULL, inputs = NULL) {
  new_kernel("kernel_linear", variance = variance, inputs = inputs)
}

#' @rdname kernel
#' @export
kernel_polynomial <- function(degree = 2, offset = NULL, variance = NULL, inputs = NULL) {
  check_count(degree, "degree")
  check_that(degree <= 30, degree, "degree", "at most 30")
  check_hyperparameter(offset, "offset", zero = TRUE)
  new_kernel(
    "kernel_polynomial",
    degree = degree,
    offset = offset,
    variance = variance,
    inputs = inputs
  )
}

#' @rdname kernel
#' @export
kernel_features <- function(basis, cov = 1, variance = 1, inputs = NULL) {
  check_that(
    is.function(basis) || rlang::is_formula(basis, lhs = FALSE),
    basis,
    "basis",
    "a one-sided formula or a function"
  )
  check_numbers(cov, "cov", least = if (NCOL(cov) > 1) -Inf else 0)
  if (is.function(basis)) {
    basis <- copy_object(basis)
  }
  new_kernel("kernel_features", basis = basis, cov = cov, variance = variance, inputs = inputs)
}

#' @rdname kernel
#' @export
kernel_function <- function(fun, variance = 1, inputs = NULL, vectorised = FALSE) {
  check_that(is.function(fun), fun, "fun", "a function of two points")
  check_flag(vectorised, "vectorised")
  new_kernel(
    "kernel_function",
    fun = copy_object(fun),
    variance = variance,
    inputs = inputs,
    vectorised = vectorised
  )
}

# A kernel is a sum of products: `leaves` are the specifications, and `terms` lists those in each
# product.
new_kernel <- function(name, ...) {
  leaf <- new_specification(name, "kernel_leaf", ...)
  check_per_input(leaf[["lengthscale"]], "lengthscale")
  check_hyperparameter(leaf$variance, "variance")
  check_that(
    is.null(leaf$inputs) || is.character(leaf$inputs) && length(leaf$inputs) > 0,
    leaf$inputs,
    "inputs",
    "names of inputs"
  )
  if ("isotropic" %in% names(leaf)) {
    check_flag(leaf$isotropic, "isotropic")
  }
  structure(
    list(leaves = list(leaf), terms = list(1L)),
    class = c("conjugate_kernel", "conjugate_specification")
  )
}

check_per_input <- function(x, arg) {
  ok <- is.null(x) ||
    is_hyper(x) ||
    is.numeric(x) && length(x) > 0 && all(x > 1 / largest_value & x < largest_value)
  check_that(ok, x, arg, "positive numbers, a hyper_*() prior or NULL")
}

check_kernel <- function(kernel) {
  check_that(inherits(kernel, "conjugate_kernel"), kernel, "kernel", "a kernel such as kernel_se()")
}

#' @export
Ops.conjugate_kernel <- function(e1, e2) {
  operator <- get(".Generic")
  if (
    !operator %in% c("+", "*") ||
      nargs() != 2 ||
      !inherits(e1, "conjugate_kernel") ||
      !inherits(e2, "conjugate_kernel")
  ) {
    refuse(
      "Kernels join other kernels, by {.code +} and {.code *}. To scale one, set its
      {.arg variance}."
    )
  }
  right <- lapply(e2$terms, `+`, length(e1$leaves))
  e1$terms <- if (operator == "+") {
    c(e1$terms, right)
  } else {
    Map(c, rep(e1$terms, each = length(right)), right)
  }
  e1$leaves <- c(e1$leaves, e2$leaves)
  e1
}

#' @export
format.conjugate_kernel <- function(x, ...) {
  leaves <- vapply(
    x$leaves,
    function(leaf) {
      leaf[vapply(leaf, isFALSE, NA)] <- NULL
      format(leaf)
    },
    ""
  )
  paste(vapply(x$terms, function(term) paste(leaves[term], collapse = " * "), ""), collapse = " + ")
}

# How the core computes each kind of leaf: the position of its Shape, and its parameters after the
# variance.
leaf_kinds <- list(
  kernel_se = list(shape = 0L, roles = "lengthscale"),
  kernel_matern = list(shape = 1L, roles = "lengthscale"),
  kernel_rq = list(shape = 2L, roles = c("lengthscale", "alpha")),
  kernel_periodic = list(shape = 3L, roles = c("lengthscale", "period")),
  kernel_polynomial = list(shape = 4L, roles = "offset"),
  kernel_linear = list(shape = 4L, roles = "offset"),
  kernel_features = list(shape = 4L, roles = "offset"),
  kernel_function = list(shape = 5L, roles = character())
)
