# A bound kernel is a kernel applied to the columns of a matrix of sites, as the core reads it:
#   leaves      for each, its shape, order, columns and first parameter
#   terms, values
#   parameters  a data frame with each value's leaf, role, input, and what the user gave

# `columns` gives, for each leaf, its named positions among the sites' columns.
bind_kernel <- function(kernel, columns) {
  parameters <- do.call(rbind, Map(leaf_parameters, kernel$leaves, columns, seq_along(columns)))
  leaves <- Map(
    function(leaf, at, first) {
      list(
        shape = leaf_kinds[[class(leaf)[1]]]$shape,
        order = leaf[["nu"]] %||% leaf[["degree"]] %||% 1,
        columns = unname(at),
        first = first,
        fun = leaf[["fun"]],
        vectorised = leaf[["vectorised"]],
        table = NULL,
        diagonal = NULL
      )
    },
    kernel$leaves,
    columns,
    match(seq_along(columns), parameters$leaf)
  )
  values <- vapply(
    seq_len(nrow(parameters)),
    function(i) hyperparameter(parameters$given[[i]], parameters$sd_power[i])$value,
    0
  )
  list(leaves = leaves, terms = kernel$terms, values = values, parameters = parameters)
}

leaf_parameters <- function(leaf, columns, index) {
  do.call(
    rbind,
    lapply(c("variance", leaf_kinds[[class(leaf)[1]]]$roles), function(role) {
      given <- if (role %in% names(leaf)) leaf[[role]] else 0
      if (!role %in% c("lengthscale", "period")) {
        return(parameter_rows(index, role, NA, "", list(given), shown = role %in% names(leaf)))
      }
      shared <- role == "lengthscale" && leaf$isotropic && !is.numeric(given)
      given <- if (is.numeric(given)) {
        as.list(per_input(given, names(columns), role))
      } else {
        rep(list(given), length(columns))
      }
      parameter_rows(
        index,
        role,
        unname(columns),
        if (shared || length(columns) == 1) "" else names(columns),
        given
      )
    })
  )
}

parameter_rows <- function(leaf, role, column, input, given, shown = TRUE) {
  columns <- list(
    leaf = leaf,
    role = role,
    column = column,
    input = input,
    given = given,
    shown = shown,
    sd_power = if (role %in% c("variance", "offset", "sigma2")) 1 / 2 else 1
  )
  list2DF(lapply(columns, rep_len, length(given)))
}

per_input <- function(x, inputs, arg) {
  at <- if (is.null(names(x))) rep_len(seq_along(x), length(inputs)) else match(inputs, names(x))
  if (anyNA(at) || !length(x) %in% c(1, length(inputs))) {
    refuse("{.arg {arg}} must be one number, or one for each of the inputs {some(inputs)}.")
  }
  unname(x[at])
}

# The named positions of a leaf's inputs among columns called `names`, which belong to `terms`.
leaf_inputs <- function(leaf, names, terms = names) {
  plain <- function(x) gsub("[` ]", "", x)
  wanted <- plain(leaf$inputs %||% names)
  unknown <- !wanted %in% plain(c(names, terms))
  if (any(unknown)) {
    refuse(
      "The kernel's {.arg inputs} name {.val {leaf$inputs[unknown]}}, but the inputs are
      {some(names)}."
    )
  }
  which(stats::setNames(plain(names) %in% wanted | plain(terms) %in% wanted, names))
}

# Sites that are values alone.
value_sites <- function(x) {
  list(x = x, direction = matrix(0, 0, 0), derivative = logical(nrow(x)))
}

# The kernel with its R functions evaluated between two sets of sites, and on the second's diagonal.
with_tables <- function(kernel, a, b, diagonal = FALSE) {
  for (i in which(!vapply(kernel$leaves, function(leaf) is.null(leaf$fun), NA))) {
    leaf <- kernel$leaves[[i]]
    points <- b$x[, leaf$columns, drop = FALSE]
    kernel$leaves[[i]]$table <- function_table(leaf, a$x[, leaf$columns, drop = FALSE], points)
    if (diagonal) {
      own <- function(j) function_table(leaf, points[j, , drop = FALSE], points[j, , drop = FALSE])
      kernel$leaves[[i]]$diagonal <- vapply(seq_len(nrow(points)), own, 0)
    }
  }
  kernel
}

function_table <- function(leaf, a, b) {
  out <- matrix(NA_real_, nrow(a), nrow(b))
  known <- which(stats::complete.cases(b))
  if (nrow(a) > 0 && length(known) > 0) {
    values <- withCallingHandlers(
      if (leaf$vectorised) {
        leaf$fun(a, b[known, , drop = FALSE])
      } else {
        points <- lapply(seq_len(nrow(a)), function(i) a[i, ])
        vapply(known, function(j) vapply(points, leaf$fun, 0, b[j, ]), numeric(nrow(a)))
      },
      error = function(e) {
        refuse(
          "The kernel's {.arg fun} must return one number for each pair of points.",
          parent = e
        )
      }
    )
    ok <- is.numeric(values) && length(values) == nrow(a) * length(known) && all(is.finite(values))
    check_that(
      ok,
      values,
      "fun",
      "a function that returns one finite number for each pair of points"
    )
    out[, known] <- values
  }
  out
}
