# A design is a parsed formula with all that it took from the data frozen, so that any later rows
# give the same columns. Beside the fields in design-freeze.R, it has:
#   variables       the description of each predictor
#   names, assign   each coefficient's name and term
#   weights, subset   their frozen expressions, if any

# Evaluates a parsed formula on its first data. Returns the design, as yet without levels, and the
# rows.
read_design <- function(design, data) {
  objects <- own_copy(find_objects(names_in(design$expressions), data, design$env), data)
  env <- if (is.environment(data)) data else design$env
  values <- evaluate_variables(design$expressions, objects, env)
  size <- NROW(values[[1]])
  check_variables(values, size)
  check_response(values[[1]], design$expressions[[1]], names(values)[1])
  design <- freeze_expressions(design, values, objects, data, env)
  environment(design$terms) <- design$env
  computed <- which(lengths(design$expressions) > 1)
  inputs <- if (length(computed) > 0) objects[predictor_inputs(design, computed)]
  rows <- new_rows(values, inputs, size, data)
  if (!all(cpp_is_plain(values))) {
    design$text <- names(values)[vapply(values, is.character, NA)]
    design$key_levels <- key_levels(design, values)
    rows <- with_factors(rows, design)
  }
  list(design = design, rows = rows)
}

# Turns text into factors, after making sure that it is not numbers gone wrong.
with_factors <- function(rows, design) {
  predictors <- NULL
  for (i in seq_along(rows$values)) {
    if (!is.character(rows$values[[i]]) && !inherits(rows$values[[i]], "factor")) {
      next
    }
    predictors <- predictors %||% predictor_names(design)
    name <- names(rows$values)[i]
    if (is.name(design$expressions[[i]]) && name %in% predictors) {
      check_not_numbers(rows$values[[i]], name, rows$size)
    }
    if (is.null(dim(rows$values[[i]]))) {
      rows$values[[i]] <- (if (name %in% predictors) as_factor else as_key)(rows$values[[i]])
    }
  }
  rows
}

predictor_names <- function(design, groups = design$groups) {
  labels <- names(design$expressions)
  used <- unlist(lapply(design$codings, names), use.names = FALSE)
  if (has_special_terms(design)) {
    used <- c(used, smooth_predictors(design$smooths), group_predictors(groups))
  }
  labels[match(labels, used, 0) > 0]
}

# Fixes the levels, contrasts and coefficient names from the rows in use.
freeze_design <- function(design, rows, contrasts = NULL) {
  if (row_count(rows) == 0) {
    refuse(c(
      "There are no rows to fit.",
      i = if (length(rows$omitted) > 0) {
        "Every row has a missing value. Leave out the variables that are mostly missing."
      },
      i = if (length(rows$omitted) == 0) "Check {.arg data} and {.arg subset}."
    ))
  }
  names <- predictor_names(design)
  design$variables <- describe_variables(design, rows$values[names], rows$index)
  design$text <- NULL
  if (!is.null(design$smooths)) {
    design <- with_smooth_bases(design, smooth_samples(design, rows))
  }
  code_design(design, row_count(rows), contrasts)
}

code_design <- function(design, n, contrasts) {
  factors <- if (!is.null(contrasts) || !design$intercept) factor_names(design)
  check_that(
    is.null(contrasts) || is.list(contrasts) && rlang::is_named2(contrasts),
    contrasts,
    "contrasts",
    "a named list"
  )
  for (name in names(contrasts)) {
    at <- factors[factors == name | factors == paste0("`", name, "`")]
    if (length(at) == 0) {
      refuse("{.arg contrasts} names {.var {name}}, which is not a factor in the formula.")
    }
    design$variables[[at]]$contrasts <- contrasts[[name]]
  }
  if (!design$intercept) {
    design$codings <- absorb_intercept(design$codings, factors)
  }
  design$absorbed <- absorbed_terms(design)
  with_columns(design, n)
}

factor_names <- function(design) {
  names(design$variables)[lengths(lapply(design$variables, `[[`, "levels"), FALSE) > 0]
}

design_levels <- function(design) {
  lapply(design$variables[factor_names(design)], `[[`, "levels")
}

# With no intercept, the first factor takes a column for every level.
absorb_intercept <- function(codings, factors) {
  for (i in seq_along(codings)) {
    first <- which(names(codings[[i]]) %in% factors)[1]
    if (!is.na(first)) {
      codings[[i]][first] <- 2L
      break
    }
  }
  codings
}

# Codes the factors and names the columns, unless there would be too many to fit.
with_columns <- function(design, n) {
  factors <- factor_names(design)
  if (length(factors) > 0) {
    check_design_size(design, n)
    design$variables[factors] <- Map(with_coding, design$variables[factors], factors)
  }
  for (name in names(design$groups)) {
    design$groups[[name]] <- with_group_columns(design$groups[[name]], name, design)
  }
  names <- column_names(design)
  design$assign <- c(if (design$intercept) 0L, rep(seq_along(names), lengths(names)))
  design$names <- c(if (design$intercept) "(Intercept)", unlist(names, use.names = FALSE))
  if (anyDuplicated.default(design$names)) {
    design$names <- unique_names(
      design$names,
      design$names == c("", names(design$codings))[design$assign + 1]
    )
  }
  if (length(design$names) == 0) {
    refuse("The model has no coefficients. Add an intercept or a predictor.")
  }
  if (length(design$absorbed) > 0) with_dense_positions(design) else design
}

# A list with those of each term.
column_names <- function(design) {
  over_terms(
    design,
    function(variable, name, code) {
      labels <- if (code == 2 && !is.null(variable$levels)) variable$levels else variable$labels
      if (identical(labels, "")) name else paste0(name, labels, recycle0 = TRUE)
    },
    function(a, b) paste(a, b, sep = ":")
  )
}

# Level 2 of `q` has the name of a column `q2`. Those marked `first` keep theirs, and the others gain
# a suffix.
unique_names <- function(names, first) {
  order <- order(!first)
  replace(names, order, make.unique(names[order]))
}

# For each term, one value for each of its columns: `each` gives those of a variable, and `join`
# combines them across an interaction, the first variable changing fastest.
over_terms <- function(design, each, join) {
  at <- term_variables(design)
  out <- vector("list", length(design$codings))
  for (k in seq_along(at$term)) {
    part <- each(design$variables[[at$variable[k]]], at$name[k], at$code[k])
    before <- out[[at$term[k]]]
    out[[at$term[k]]] <- if (is.null(before)) {
      part
    } else {
      join(rep(before, length(part)), rep(part, each = length(before)))
    }
  }
  out
}

# Each variable of each term in turn: its term, name, position in the design, and code.
term_variables <- function(design) {
  code <- unlist(unname(design$codings))
  list(
    term = rep.int(seq_along(design$codings), lengths(design$codings, FALSE)),
    name = names(code),
    variable = match(names(code), names(design$variables)),
    code = code
  )
}

check_design_size <- function(design, n) {
  width <- function(variable, ...) length(variable$levels %||% variable$labels)
  widths <- as.double(unlist(over_terms(design, function(...) as.double(width(...)), `*`)))
  widths[names(design$codings) %in% design$absorbed] <- 0
  dense <- design$variables[!names(design$variables) %in% design$absorbed]
  levels <- max(lengths(lapply(dense, `[[`, "levels")), 0)
  p <- sum(widths)
  widest <- c(names(design$codings)[which.max(widths)], factor_names(design))[1]
  check_memory(
    3 * min(n, p) * p + 2 * levels^2,
    sprintf(
      "A fit of about %s coefficients to %s rows",
      format(p, big.mark = ","),
      format(n, big.mark = ",")
    ),
    sprintf(
      "`%s` alone gives %s columns. If it identifies rows, leave it out; otherwise pool its levels.",
      widest,
      max(widths, 0)
    )
  )
}
