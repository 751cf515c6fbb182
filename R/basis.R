#' Bases for formulas
#'
#' Features of one or more inputs, for the formula of [bayes_lm()]. Their centres and scales are
#' frozen at the fit, as those of `poly()` are.
#'
#' `basis_rbf()` gives Gaussian bumps. `basis_kernel()` gives the Nyström features of a [kernel]:
#' with independent standard normal coefficients, they are that Gaussian process as seen through `k`
#' centres. The fit then takes time in proportion to the rows, so it reaches millions of them. The
#' default [prior_ridge()] scales these columns together, and so learns the kernel's variance. Compare
#' length scales by [log_evidence()].
#'
#' @param ... Numeric vectors or matrices: the inputs.
#' @param k A whole number: how many centres to choose. They are evenly spaced for one input, and
#'   spread over the data for several.
#' @param centres A numeric vector, or a matrix with a column for each input, to use in their place.
#' @param width A positive number, or one for each input: the standard deviation of a bump. The
#'   default is about the distance between centres.
#' @param kernel A [kernel], whose inputs are named after the arguments. A length scale left `NULL`
#'   is about twice the distance between centres, and any other hyperparameter 1.
#' @return A matrix with a column for each centre.
#' @examples
#' plot(bayes_lm(dist ~ basis_rbf(speed, k = 6), cars, prior_ridge()))
#'
#' heights <- data.frame(expand.grid(east = 1:87, north = 1:61), height = c(volcano))
#' fit <- bayes_lm(height ~ basis_kernel(east, north), heights, prior_ridge())
#' plot(fit, "map")
#' @export
basis_rbf <- function(..., k = 10, centres = NULL, width = NULL) {
  x <- basis_inputs(...)
  centres <- basis_centres(x, k, centres)
  check_that(!is_hyper(width), width, "width", "positive numbers")
  check_per_input(width, "width")
  width <- width %||% centre_spacing(centres)
  kernel <- bind_kernel(kernel_se(width, 1), list(leaf_inputs(NULL, colnames(x))))
  new_basis(
    cpp_kernel_matrix(kernel, value_sites(x), value_sites(centres), conjugate_runtime()),
    x,
    "basis_rbf",
    centres = centres,
    width = width
  )
}

#' @rdname basis_rbf
#' @export
basis_kernel <- function(..., kernel = kernel_matern(), k = 100, centres = NULL) {
  check_kernel(kernel)
  x <- basis_inputs(...)
  centres <- basis_centres(x, k, centres)
  for (i in seq_along(kernel$leaves)) {
    leaf <- kernel$leaves[[i]]
    if (inherits(leaf, "kernel_features")) {
      refuse("{.fn kernel_features} is a basis already. Put that basis in the formula.")
    }
    if (
      "lengthscale" %in%
        names(leaf) &&
        is.null(leaf$lengthscale) &&
        !inherits(leaf, "kernel_periodic")
    ) {
      kernel$leaves[[i]]$lengthscale <- 2 * centre_spacing(centres)[leaf_inputs(leaf, colnames(x))]
    }
  }
  bound <- bind_kernel(kernel, lapply(kernel$leaves, leaf_inputs, colnames(x)))
  at <- value_sites(centres)
  own <- with_tables(bound, at, at, diagonal = TRUE)
  # A fixed nugget, unlike a choice of rank, gives the same features on every machine.
  nugget <- rep(1e-10 * mean(cpp_kernel_variances(own, at, conjugate_runtime())), nrow(centres))
  found <- cpp_gp_factor(own, at, nugget, matrix(0, 0, 0), 0 * nugget, conjugate_runtime())
  if (!is.finite(found$jitter)) {
    refuse_indefinite()
  }
  features <- cpp_nystroem(
    with_tables(bound, at, value_sites(x)),
    at,
    found$factor,
    value_sites(x),
    conjugate_runtime()
  )
  new_basis(features, x, "basis_kernel", centres = centres, kernel = kernel)
}

basis_inputs <- function(...) {
  inputs <- list(...)
  labels <- names(rlang::exprs_auto_name(as.list(substitute(list(...)))[-1]))
  sizes <- vapply(inputs, NROW, 0)
  ok <- length(inputs) > 0 &&
    all(sizes == sizes[1], vapply(inputs, function(x) is.numeric(unclass(x)) && !is.factor(x), NA))
  check_that(ok, inputs, "...", "numeric inputs of one length")
  widths <- vapply(inputs, NCOL, 0)
  names <- paste0(rep(labels, widths), ifelse(rep(widths, widths) > 1, sequence(widths), ""))
  matrix(
    unlist(lapply(inputs, function(x) as.double(plain_values(x)))),
    sizes[1],
    sum(widths),
    dimnames = list(NULL, names)
  )
}

# For several inputs, each centre is the point farthest from those before it.
basis_centres <- function(x, k, centres) {
  if (!is.null(centres)) {
    centres <- as_numeric_matrix(centres, "centres")
    check_that(
      ncol(centres) == ncol(x) && nrow(centres) > 0 && all(is.finite(centres)),
      centres,
      "centres",
      "finite, with a column for each input"
    )
    k <- nrow(centres)
  }
  check_count(k, "k")
  check_memory(
    (nrow(x) + 3 * k) * as.double(k),
    sprintf("A basis of %.0f columns", k),
    "Use a smaller `k`."
  )
  if (!is.null(centres)) {
    return(matrix(as.double(centres), k))
  }
  x <- x[is.finite(rowSums(x)), , drop = FALSE]
  check_that(nrow(x) > 0, x, "...", "inputs with some finite values")
  if (ncol(x) == 1) {
    return(matrix(unique(seq(min(x), max(x), length.out = k))))
  }
  x <- x[utils::head(spread_order(nrow(x)), max(10 * k, 10000)), , drop = FALSE]
  points <- t(scale(
    x,
    scale = pmax(apply(x, 2, function(values) diff(range(values))), .Machine$double.xmin)
  ))
  chosen <- which.min(colSums(points^2))
  distance <- colSums((points - points[, chosen])^2)
  while (length(chosen) < k && max(distance) > 0) {
    chosen <- c(chosen, which.max(distance))
    distance <- pmin(distance, colSums((points - points[, chosen[length(chosen)]])^2))
  }
  unname(x[chosen, , drop = FALSE])
}

centre_spacing <- function(centres) {
  spans <- apply(centres, 2, function(values) diff(range(values)))
  replace(spans, spans == 0, 1) / max(nrow(centres)^(1 / ncol(centres)) - 1, 1)
}

new_basis <- function(features, x, name, ...) {
  if (!is.finite(sum(x))) {
    features[rowSums(is.infinite(x)) > 0, ] <- Inf
    features[rowSums(is.na(x)) > 0, ] <- NA
  }
  attributes(features) <- list(
    dim = dim(features),
    dimnames = list(NULL, seq_len(ncol(features))),
    name = name,
    frozen = list(...),
    class = c("conjugate_basis", "matrix", "array")
  )
  features
}

#' @export
makepredictcall.conjugate_basis <- function(var, call) {
  if (rlang::is_call(call, attr(var, "name"))) {
    call[[1]] <- call("::", quote(conjugate), as.name(attr(var, "name")))
    call$k <- NULL
    for (name in names(attr(var, "frozen"))) {
      call[[name]] <- attr(var, "frozen")[[name]]
    }
  }
  call
}
