# The schema of the data columns that frozen expressions read:
#   inputs       the type of each
#   prototypes   for each whose representation can matter, its first data with no rows. A factor's
#                is marked `coded` if a term uses the order of its levels.
# Every later row passes through conformed_inputs() before any expression sees it.

with_schema <- function(frozen, inputs) {
  frozen$inputs <- input_types(inputs)
  computed <- frozen$expressions[lengths(frozen$expressions) > 1]
  plain <- cpp_is_plain(inputs)
  if (length(computed) == 0 && all(plain)) {
    return(frozen)
  }
  wanted <- names(inputs) %in% names_in(computed)
  wanted[!plain] <- wanted[!plain] | !vapply(inputs[!plain], is_categorical, NA)
  frozen$prototypes <- lapply(Filter(is.atomic, inputs[wanted]), prototype_of)
  for (name in names(Filter(is.factor, frozen$prototypes))) {
    attr(frozen$prototypes[[name]], "coded") <- uses_level_order(name, computed, inputs, frozen$env)
  }
  frozen
}

prototype_of <- function(x) {
  x <- take(x, integer())
  names(x) <- NULL
  if (inherits(x, "POSIXct") && !nzchar(c(attr(x, "tzone"), "")[1])) {
    zone <- Sys.getenv("TZ")
    zone <- if (nzchar(zone)) zone else suppressWarnings(Sys.timezone())
    attr(x, "tzone") <- if (is.na(zone)) "" else zone
  }
  x
}

input_type <- function(x) {
  if (is.logical(x)) {
    "logical"
  } else if (is_categorical(x)) {
    "text"
  } else if (inherits(x, c("Date", "POSIXt"))) {
    if (inherits(x, "Date")) "date" else "date-time"
  } else if (inherits(x, "difftime")) {
    units(x)
  } else {
    if (is.numeric(x) || is_sparse(x)) "numeric" else "other"
  }
}

input_types <- function(inputs) {
  types <- rep("numeric", length(inputs))
  names(types) <- names(inputs)
  for (i in seq_along(inputs)[!cpp_is_plain(inputs)]) {
    types[i] <- input_type(inputs[[i]])
  }
  types
}

# The columns `names` of later data, each as the first data would have held it.
conformed_inputs <- function(frozen, data, names) {
  inputs <- find_objects(names, data, emptyenv())
  for (name in names(inputs)[which(input_types(inputs) != frozen$inputs[names(inputs)])]) {
    inputs[[name]] <- conform_type(inputs[[name]], name, frozen)
  }
  for (name in names(inputs)[names(inputs) %in% names(frozen$prototypes)]) {
    inputs[[name]] <- match_prototype(inputs[[name]], frozen$prototypes[[name]], name)
  }
  inputs
}

conform_type <- function(x, name, frozen) {
  type <- frozen$inputs[[name]]
  uses <- Filter(function(use) name %in% all.vars(use), frozen$expressions)
  as_labels <- vapply(uses, function(use) is.name(use) || is_relabelling(use), NA) &
    names(uses) %in%
      c(factor_names(frozen), setdiff(key_names(frozen$groups), names(frozen$variables)))
  known <- unique(c(
    unlist(design_levels(frozen)[names(uses)[as_labels]], use.names = FALSE),
    unlist(frozen$group_labels[names(uses)[as_labels]], use.names = FALSE),
    levels(frozen$prototypes[[name]])
  ))
  converted <- if (!is.atomic(x)) {
    NULL
  } else if (all(is.na(x))) {
    as_missing(x, type, known, frozen$prototypes[[name]])
  } else if (inherits(x, "difftime") && type %in% c("secs", "mins", "hours", "days", "weeks")) {
    `units<-`(x, type)
  } else if (type == "logical") {
    as_flags(x)
  } else if (type == "text") {
    as_known_labels(x, known)
  } else if (all(as_labels) && is_categorical(x) && !is.logical(x)) {
    from_labels(as.character(x), type, known)
  }
  converted %||% refuse_type(x, name, type, known)
}

# Each of these four is NULL where it would have to guess.

# A reader gives a column of empty cells as logical NA, but keeps "" where there is other text.
as_missing <- function(x, type, known, prototype) {
  if (type == "text") {
    if (!"" %in% known) as.character(x)
  } else if (is.object(prototype) && is.null(dim(x))) {
    prototype[rep(NA_integer_, length(x))]
  } else {
    structure(rep(if (type == "logical") NA else NA_real_, length(x)), dim = dim(x))
  }
}

as_flags <- function(x) {
  allowed <- if (is.numeric(x)) 0:1 else c("FALSE", "TRUE")
  if (all(x %in% allowed | is.na(x))) x == allowed[2]
}

# A reader turns "01" into 1 and "F" into FALSE, so a value stands for a label only if it is written
# as that label is and could have come from no other. New numbers can join labels that are all plain
# numbers.
as_known_labels <- function(x, known) {
  known <- known[!is.na(known)]
  values <- unique(x[!is.na(x)])
  if (!is.numeric(x)) {
    rivals <- if (is.logical(x)) setdiff(known[!is.na(as.logical(known))], c("FALSE", "TRUE"))
    return(if (all(as.character(values) %in% known) && length(rivals) == 0) as.character(x))
  }
  numbers <- label_numbers(known)
  rivals <- suppressWarnings(as.numeric(known[is.na(numbers)]))
  at <- match(values, numbers)
  if (!any(values %in% rivals) && !(anyNA(at) && (anyNA(numbers) || length(known) == 0))) {
    ifelse(is.na(at), as.character(values), known[at])[match(x, values)]
  }
}

from_labels <- function(x, type, known) {
  labels <- unique(x[!is.na(x)])
  numbers <- label_numbers(labels)
  if (type == "numeric" && !anyNA(numbers)) {
    numbers[match(x, labels)]
  } else if (all(labels %in% known)) {
    x
  }
}

# The number for which R itself would write each label, or NA.
label_numbers <- function(labels) {
  numbers <- suppressWarnings(as.numeric(labels))
  written <- grepl("^-?(0|[1-9][0-9]*)([.][0-9]*[1-9])?(e[-+][0-9]{2,3})?$", labels)
  replace(numbers, !written, NA)
}

refuse_type <- function(x, name, type, known) {
  text <- as.character(utils::head(x[!is.na(x)], 1e4))
  example <- c(text[is.na(suppressWarnings(as.numeric(text)))], setdiff(text, known), text, NA)[1]
  refuse(c(
    "Column {.var {name}} was {type} in the fit, but is {input_type(x)} here, with the value
    {.val {example}}.",
    i = "Convert it, or read the file again with the right {.arg dec}, {.arg na.strings} or
    {.arg colClasses}."
  ))
}

match_prototype <- function(x, prototype, name) {
  if (is.factor(prototype)) {
    match_levels(x, prototype, name)
  } else if (is.character(prototype) && is.factor(x)) {
    as.character(x)
  } else if (is.matrix(prototype)) {
    at <- match(colnames(prototype), colnames(x))
    if (is.unsorted(at, TRUE) && setequal(at, seq_len(NCOL(x)))) x[, at, drop = FALSE] else x
  } else if (inherits(prototype, "POSIXct") && inherits(x, "POSIXct")) {
    structure(x, tzone = attr(prototype, "tzone"))
  } else if (inherits(prototype, "units") && inherits(x, "units")) {
    `units<-`(x, units(prototype))
  } else if (all(cpp_is_plain(list(x, prototype))) && typeof(x) != typeof(prototype)) {
    match_storage(x)
  } else {
    x
  }
}

# R writes the integer 100000 and the double 1e+05 differently, which would give two levels.
match_storage <- function(x) {
  other <- suppressWarnings(`storage.mode<-`(x, if (is.integer(x)) "double" else "integer"))
  if (anyNA(other[!is.na(x)]) || any(other != x, na.rm = TRUE)) x else other
}

match_levels <- function(x, prototype, name) {
  x <- as_factor(x)
  levels <- union(levels(prototype), levels(x))
  unseen <- setdiff(levels_in_use(x, NULL), levels(prototype))
  if (attr(prototype, "coded") && length(unseen) > 0) {
    refuse(c(
      "Column {.var {name}} has the new level {.val {unseen[1]}}, but the formula uses the order of
      its levels.",
      i = "These were {some(levels(prototype))}. Declare them all from the first rows on, as in
      {.code factor(x, levels = c(...))}."
    ))
  }
  if (attr(prototype, "coded")) {
    levels <- levels(prototype)
  }
  structure(match(levels(x), levels)[as.integer(x)], levels = levels, class = class(prototype))
}

# Labels made from numbers, written as the design's own levels are. How R writes a number depends on
# its storage and on options(scipen).
as_own_labels <- function(labels, name, design) {
  inputs <- predictor_inputs(design, name)
  known <- design$variables[[name]]$levels
  new <- which(!labels %in% known)
  if (
    length(new) == 0 ||
      !is.call(design$expressions[[name]]) ||
      any(design$inputs[inputs] != "numeric")
  ) {
    return(labels)
  }
  numbers <- label_numbers(labels[new])
  at <- match(numbers, label_numbers(known), incomparables = NA)
  if (all(vapply(design$prototypes[inputs], is.integer, NA))) {
    whole <- which(numbers == round(numbers))
    labels[new[whole]] <- sprintf("%.0f", numbers[whole])
  }
  replace(labels, new[!is.na(at)], known[at[!is.na(at)]])
}

# Whether two schemas give a column the same meaning, so that rows read by each can be joined.
same_representation <- function(a, b) {
  if (is.null(a) || is.null(b)) {
    return(TRUE)
  }
  if (isTRUE(attr(a, "coded")) || isTRUE(attr(b, "coded"))) {
    return(identical(levels(a), levels(b)))
  }
  identical(attr(a, "tzone")[1], attr(b, "tzone")[1]) &&
    identical(attr(a, "units"), attr(b, "units"))
}
