# Splits groups and smooths from a formula's ordinary terms. The design gains:
#   formula   the whole formula
#   groups    see design-groups.R
#   smooths   see design-smooths.R
# Their variables join the design's expressions, so they are read and conformed like any others.

special_names <- c("|", "||", "s", "te", "ti", "t2")

# NULL if the formula has only ordinary terms.
parse_special_formula <- function(formula, data) {
  env <- environment(formula) %||% globalenv()
  check_not_absorbing(formula[[3]], data)
  terms <- stats::terms(formula, data = data)
  whole <- parse_terms(terms)
  is_group <- vapply(whole$expressions, is_grouping, NA, data, env)
  is_special <- is_group | vapply(whole$expressions, is_smooth, NA, env)
  if (!any(is_special)) {
    return(NULL)
  }
  used <- lapply(whole$codings, names)
  special <- vapply(used, function(names) any(is_special[names]), NA)
  for (label in names(used)[special & lengths(used) > 1]) {
    refuse(c(
      "{.code {label}} has a group or a smooth inside an interaction.",
      i = "Write {.code (x | g)} for a slope in each group, or {.code s(x, by = g)} for a smooth in each."
    ))
  }
  calls <- whole$expressions[names(used)[special]]
  groups <- parse_groups(calls[is_group[names(calls)]])
  smooths <- parse_smooths(calls[!is_group[names(calls)]], env)

  products <- lapply(used[!special], function(names) joined_by(":", whole$expressions[names]))
  right <- joined_by(
    "+",
    c(list(as.double(whole$intercept)), products, whole$expressions[whole$offsets])
  )
  # Subtracting a variable keeps it among those of the terms, where other packages look for it.
  others <- c(whole$expressions[!is_special], smooths$expressions)
  others <- others[!duplicated(names(others))][-1]
  right <- joined_by(
    "-",
    c(list(right), others[!names(others) %in% c(unlist(used), whole$offsets)])
  )
  design <- parse_terms(stats::terms(in_order(
    formula,
    right,
    whole$expressions[unlist(used[!special])],
    whole
  )))
  added <- c(smooths$expressions, groups$expressions)
  for (name in intersect(names(added), names(design$expressions)[1])) {
    refuse("The response {.var {name}} is on both sides of the formula. Remove it from the right.")
  }
  design$expressions[names(added)] <- added
  design$formula <- `attributes<-`(terms, NULL)
  design$groups <- groups$groups
  design$smooths <- smooths$smooths
  design
}

# terms() names an interaction by the order in which its variables first appear, so they are first
# subtracted in the order that the user wrote them.
in_order <- function(formula, right, variables, whole) {
  variables <- whole$expressions[names(whole$expressions) %in% names(variables)]
  formula[[3]] <- call("+", joined_by("-", c(list(1), variables)), right)
  formula
}

joined_by <- function(operator, expressions) {
  Reduce(function(a, b) call(operator, a, b), unname(expressions))
}

named_expressions <- function(expressions) {
  stats::setNames(expressions, vapply(expressions, deparse1, "", backtick = TRUE))
}

# R would compute a bar as a logical "or", and that is what it is between conditions.
is_grouping <- function(expression, data, env) {
  is_condition <- function(x) {
    if (is.name(x)) {
      is.logical(find_objects(as.character(x), data, env)[[as.character(x)]])
    } else {
      rlang::is_call(
        x,
        c("<", ">", "<=", ">=", "==", "!=", "!", "&", "|", "%in%", "is.na", "grepl")
      ) ||
        rlang::is_call(x, "(") && is_condition(x[[2]])
    }
  }
  rlang::is_call(expression, c("|", "||")) &&
    !(is_condition(expression[[3]]) &&
      !is.numeric(expression[[2]]) &&
      is_condition(expression[[2]]))
}

# A function of the user's own keeps its meaning.
is_smooth <- function(expression, env) {
  if (!rlang::is_call(expression, c("s", "te", "ti", "t2"), ns = c("", "mgcv"))) {
    return(FALSE)
  }
  own <- if (is.name(expression[[1]])) get0(as.character(expression[[1]]), env, "function")
  is.null(own) || isNamespace(environment(own))
}

check_not_absorbing <- function(right, data) {
  if (is_grouping(right, data, emptyenv())) {
    refuse(c(
      "{.code {deparse1(right)}} has a bar outside any brackets.",
      i = "Write {.code x + (1 | g)} for group effects that are pooled, or {.code x + factor(g)} for a
      separate one of each."
    ))
  }
}

has_special_terms <- function(design) {
  !is.null(design$formula)
}

# For the functions that have no place for them.
check_ordinary_terms <- function(design, where) {
  for (label in special_labels(design)) {
    refuse("{.fn {where}} cannot take the term {.code {label}}. Use {.fn bayes_lm}.")
  }
}

special_labels <- function(design) {
  c(
    unlist(
      lapply(design$groups, function(group) paste0("(", names(group$terms), ")")),
      use.names = FALSE
    ),
    vapply(design$smooths, `[[`, "", "call", USE.NAMES = FALSE)
  )
}

# The variables that a row needs, given the groups that its prediction includes.
needed_variables <- function(design) {
  if (is.null(design$groups)) {
    return(names(design$variables))
  }
  union(predictor_names(design, kept_groups(design)), key_names(kept_groups(design)))
}
