# Copies of the objects that code refers to, so that a fit neither drags its caller's objects along
# nor changes when they do.

# An environment in which the expressions in the list `code` mean what they now mean in `env`, but
# for the variables in `supplied`.
capture_environment <- function(code, env, supplied = character()) {
  code <- as.call(c(quote(list), unname(code)))
  names <- all.names(code)
  kept <- new.env(hash = FALSE, parent = fixed_scope(env))
  if (length(names) > 1) {
    variables <- if ("function" %in% names) free_names(code, env) else variable_names(code, env)
    capture_into(kept, code, setdiff(variables, supplied), unique(names), env, new.env())
  }
  kept
}

# Where the rest is found: in a package, whose bindings are locked and come before the workspace's.
fixed_scope <- function(env) {
  top <- topenv(env)
  if (isNamespace(top) && !isBaseNamespace(top)) top else asNamespace("stats")
}

free_names <- function(code, env) {
  globals::findGlobals(code, env, method = "ordered", dotdotdot = "ignore")
}

# all.vars() passes over `tools` in tools$f(x).
variable_names <- function(code, env) {
  others <- setdiff(all.names(code), all.vars(code))
  c(all.vars(code), others[!vapply(others, exists, NA, env, mode = "function")])
}

capture_into <- function(kept, code, variables, functions, env, copies) {
  # Code can also name an object in a string, as do.call("f") and get("k") do.
  strings <- strings_in(code)
  if (any(c("get", "get0", "mget") %in% functions)) {
    variables <- c(variables, strings)
  }
  scope <- parent.env(kept)
  keep <- function(name, mode, into) {
    value <- get0(name, env, mode)
    given <- get0(name, scope, mode, FALSE) %||% get0(name, baseenv(), mode)
    if (exists(name, env, mode = mode) && (is.null(value) || !identical(value, given))) {
      assign(name, copy_object(value, copies), into)
    }
  }
  for (name in variables) {
    keep(name, "any", kept)
  }
  for (name in c(functions, strings)) {
    if (!exists(name, kept, inherits = FALSE)) {
      keep(name, "function", kept)
    } else if (!is.function(kept[[name]]) && exists(name, env, mode = "function")) {
      # A call passes over a variable of the same name.
      parent.env(kept) <- new.env(hash = FALSE, parent = parent.env(kept))
      keep(name, "function", parent.env(kept))
    }
  }
  held <- as.list(kept, all.names = TRUE)
  # A variable can hold the name of a function, or code.
  for (name in setdiff(unlist(lapply(held, names_held)), names(held))) {
    keep(name, if (is_short_constant(name, env)) "any" else "function", kept)
  }
  if (!all(vapply(held, function(x) is.atomic(x) && !is.object(x), NA))) {
    workspace <- workspace_names(env)
    for (method in unlist(lapply(paste0(functions, "."), function(x) {
      workspace[startsWith(workspace, x)]
    }))) {
      keep(method, "function", kept)
    }
  }
}

names_held <- function(x) {
  if (is.language(x)) all.names(x) else strings_in(x)
}

is_short_constant <- function(name, env) {
  is.atomic(get0(name, env)) && length(get0(name, env)) %in% 1:100
}

strings_in <- function(code) {
  if (is.call(code) || is.pairlist(code)) {
    unlist(lapply(as.list(code), strings_in))
  } else if (rlang::is_string(code) && nchar(code, "bytes") %in% 1:256) {
    code
  }
}

workspace_names <- function(env) {
  if (identical(env, emptyenv()) || isNamespace(env)) {
    return(character())
  }
  c(names(env), if (!identical(env, globalenv())) workspace_names(parent.env(env)))
}

# `copies` records the functions and environments copied so far, since these can refer to each other.
copy_object <- function(x, copies = new.env()) {
  if (isS4(x) || is.primitive(x)) {
    return(x)
  }
  if (inherits(x, "formula") && is.environment(environment(x))) {
    return(copy_formula(x, copies))
  }
  if (!is.function(x) && !is.environment(x)) {
    # data.table changes vectors in place.
    nested <- typeof(x) == "list" && !is.data.frame(x)
    return(
      if (nested) rapply(x, copy_object, how = "replace", copies = copies) else rlang::duplicate(x)
    )
  }
  copy_scoped(x, copies)
}

# Another model's formula, with the functions and constants that its terms use.
copy_formula <- function(x, copies) {
  home <- environment(x)
  environment(x) <- new.env(hash = FALSE, parent = fixed_scope(home))
  constants <- Filter(function(name) is_short_constant(name, home), all.vars(x))
  capture_into(environment(x), x, constants, setdiff(all.names(x), all.vars(x)), home, copies)
  x
}

# A function or an environment. Those of packages are shared.
copy_scoped <- function(x, copies) {
  home <- if (is.function(x)) environment(x) else x
  if (isNamespace(home) || is.environment(x) && nzchar(environmentName(x))) {
    return(x)
  }
  for (pair in copies$pairs) {
    if (identical(pair$original, x)) {
      return(pair$copy)
    }
  }
  kept <- new.env(hash = FALSE, parent = fixed_scope(home))
  copy <- if (is.function(x)) {
    `environment<-`(utils::removeSource(x), kept)
  } else {
    `attributes<-`(kept, attributes(x))
  }
  copies$pairs <- c(copies$pairs, list(list(original = x, copy = copy)))
  if (is.function(x)) {
    capture_for_function(kept, x, copies)
  } else {
    list2env(lapply(as.list.environment(x, all.names = TRUE), copy_object, copies), kept)
  }
  copy
}

capture_for_function <- function(kept, f, copies) {
  home <- environment(f)
  code <- as.call(c(quote(list), formals(f), body(f)))
  names <- free_names(f, home)
  used <- variable_names(code, home)
  # A variable that only some branches assign is not seen to be free, so short constants of its name
  # are kept too.
  variables <- union(
    intersect(names, used),
    Filter(function(name) is_short_constant(name, home), setdiff(used, c(names(formals(f)), "...")))
  )
  capture_into(kept, code, variables, names, home, copies)
  if ("..." %in% all.names(body(f)) && !"..." %in% names(formals(f)) && exists("...", home)) {
    dots <- lapply(eval(quote(list(...)), home), copy_object, copies)
    holder <- function(...) {
      list(...)
      environment()
    }
    environment(holder) <- parent.env(kept)
    parent.env(kept) <- do.call(holder, dots, quote = TRUE, envir = baseenv())
  }
}
