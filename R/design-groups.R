# A design's `groups` has an entry for each grouping factor, under lme4's name for it:
#   keys      the variables whose values together identify a level
#   terms     for each of its terms: `codings` and `intercept` as in a design, and `is_independent`
#   columns   the name of each effect; `term` is its term, and effects of one `set` are correlated
#   omitted   TRUE, or which effects a prediction leaves out
# The levels themselves are in the summary, so that new ones can arrive with any rows.
#
# The design's `absorbed` names any large factors among the ordinary terms. The summary keeps those as
# it does groups.

# Up to this many levels, a factor is quicker as dense columns.
most_dense_levels <- 250

parse_groups <- function(calls) {
  out <- list()
  for (call in calls) {
    left <- parse_terms(stats::terms(stats::as.formula(call("~", quote(`(response)`), call[[2]]))))
    if (length(left$offsets) > 0 || length(left$codings) + left$intercept == 0) {
      refuse(
        "{.code ({deparse1(call)})} needs an intercept or a slope before its bar, and no offset."
      )
    }
    term <- c(left[c("codings", "intercept")], is_independent = rlang::is_call(call, "||"))
    out$expressions <- c(out$expressions, left$expressions[-1])
    for (keys in grouping_keys(call[[3]])) {
      keys <- named_expressions(keys)
      name <- gsub("`", "", paste(names(keys), collapse = ":"))
      name <- Find(
        function(other) setequal(out$groups[[other]]$keys, names(keys)),
        names(out$groups)
      ) %||%
        name
      label <- paste(deparse1(call[[2]]), as.character(call[[1]]), name)
      out$groups[[name]]$keys <- out$groups[[name]]$keys %||% names(keys)
      out$groups[[name]]$terms[[label]] <- term
      out$expressions <- c(out$expressions, keys)
    }
  }
  out
}

# For each grouping factor that the right side of a bar gives, the expressions of its keys.
grouping_keys <- function(x) {
  if (rlang::is_call(x, "(")) {
    return(grouping_keys(x[[2]]))
  }
  if (is.numeric(x) || rlang::is_call(x, c("+", "*", "-", "^", "%in%"))) {
    refuse(
      "A group must be written {.code g}, {.code a:b} or {.code a/b}, not {.code {deparse1(x)}}. Give
      each its own term."
    )
  }
  if (!rlang::is_call(x, c("/", ":"))) {
    return(list(list(x)))
  }
  outer <- grouping_keys(x[[2]])
  inner <- grouping_keys(x[[3]])
  if (rlang::is_call(x, ":")) {
    list(c(outer[[1]], inner[[1]]))
  } else {
    c(lapply(inner, c, outer[[1]]), outer)
  }
}

kept_groups <- function(design) {
  Filter(function(group) !identical(group$omitted, TRUE), design$groups)
}

key_names <- function(groups) {
  unique(unlist(lapply(groups, `[[`, "keys"), use.names = FALSE))
}

# Text as a factor, without the time that sorting would take.
as_key <- function(x) {
  if (!is.character(x)) {
    return(x)
  }
  levels <- unique(x[!is.na(x)])
  structure(match(x, levels), levels = levels, class = "factor")
}

# The order in which the first data declare the levels of any keys.
key_levels <- function(design, values) {
  if (!is.null(design$groups)) lapply(values[key_names(design$groups)], levels)
}

group_predictors <- function(groups) {
  unlist(
    lapply(groups, function(group) lapply(group$terms, function(term) lapply(term$codings, names))),
    use.names = FALSE
  )
}

# A term's covariates, as a design of their own.
term_design <- function(term, design) {
  if (!term$intercept) {
    term$codings <- absorb_intercept(term$codings, factor_names(design))
  }
  c(term, design["variables"])
}

with_group_columns <- function(group, name, design) {
  columns <- lapply(group$terms, function(term) {
    c(if (term$intercept) "(Intercept)", unlist(column_names(term_design(term, design))))
  })
  group$columns <- unlist(columns, use.names = FALSE)
  for (column in group$columns[duplicated(group$columns)]) {
    refuse(c(
      "Two terms give each level of {.var {name}} the effect {.var {column}}.",
      i = "For a slope without an intercept, write {.code (0 + x | g)}."
    ))
  }
  group$term <- rep(seq_along(columns), lengths(columns))
  alone <- vapply(group$terms, `[[`, NA, "is_independent", USE.NAMES = FALSE)[group$term]
  group$set <- cumsum(alone | !duplicated(group$term))
  group
}

# The columns of a grouping's effects, or of its slopes alone.
group_covariates <- function(group, design, rows, intercept = TRUE) {
  terms <- lapply(unname(group$terms), function(term) {
    design_columns(term_design(term, design), rows, intercept && term$intercept)$terms
  })
  as_columns(rows, c(list(), unlist(terms, recursive = FALSE)))
}

# The main effects of large factors that are coded by indicators and are in no other term.
absorbed_terms <- function(design) {
  sizes <- lengths(lapply(design$variables, `[[`, "levels"), FALSE)
  if (any(sizes > most_dense_levels)) {
    Filter(
      function(name) can_absorb(name, design),
      intersect(names(design$codings), names(design$variables)[sizes > most_dense_levels])
    )
  }
}

can_absorb <- function(name, design) {
  variable <- design$variables[[name]]
  name %in%
    names(design$codings) &&
    sum(unlist(lapply(design$codings, names)) == name) == 1 &&
    identical(
      variable$contrasts %||% getOption("contrasts")[[1 + variable$ordered]],
      "contr.treatment"
    )
}

# The design, with the positions of the ordinary columns that a summary holds densely.
with_dense_positions <- function(design) {
  is_dense <- c(TRUE, !names(design$codings) %in% design$absorbed)
  design$dense <- if (!all(is_dense)) which(is_dense[design$assign + 1L])
  design
}

# The design of those columns.
dense_design <- function(design) {
  if (length(design$absorbed) == 0) {
    return(design)
  }
  kept <- which(!names(design$codings) %in% design$absorbed)
  at <- design$dense
  design$codings <- design$codings[kept]
  design$names <- design$names[at]
  design$assign <- match(design$assign[at], kept, nomatch = 0L)
  design$absorbed <- NULL
  design
}

# The absorbed factors and then the groups, as a summary orders them. Two of the same name differ in kind.
all_groupings <- function(design) {
  absorbed <- lapply(design$absorbed, function(name) list(keys = name, is_absorbed = TRUE))
  c(absorbed, unname(design$groups))
}

has_layers <- function(design) {
  has_special_terms(design) || length(design$absorbed) > 0
}

# The fit, with only the group effects that `re.form` asks for in its predictions.
with_groups_of <- function(fit, re.form) {
  if (is.null(re.form)) {
    return(fit)
  }
  ok <- identical(re.form, NA) || rlang::is_formula(re.form)
  check_that(ok, re.form, "re.form", "NULL, NA or a formula such as ~ (1 | g)")
  bars <- if (is.call(re.form)) {
    Filter(
      function(x) rlang::is_call(x, c("|", "||")),
      as.list(attr(stats::terms(re.form), "variables"))[-1]
    )
  }
  wanted <- special_labels(parse_groups(bars))
  for (label in setdiff(wanted, special_labels(fit$design))) {
    refuse(
      "{.arg re.form} has {.code {label}}, which is not among the fit's terms: {some(special_labels(fit$design))}."
    )
  }
  for (name in names(fit$design$groups)) {
    group <- fit$design$groups[[name]]
    omitted <- !(paste0("(", names(group$terms), ")") %in% wanted)[group$term]
    fit$design$groups[[name]]$omitted <- if (all(omitted)) TRUE else omitted
  }
  fit
}
