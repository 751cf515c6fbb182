# An environment with only the constants and functions that `names` refer to, so that a fit neither
# drags its caller's objects along nor changes when they do.
capture_environment <- function(names, env, functions = character(), seen = character()) {
  kept <- new.env(hash = FALSE, parent = topenv(env))
  for (name in names) {
    if (exists(name, env)) kept[[name]] <- get(name, env)
  }
  for (name in setdiff(functions, seen)) {
    found <- get0(name, env, mode = "function")
    ours <- !is.null(found) && identical(environment(found), environment(capture_environment))
    if (!is.null(found) && !ours && !identical(found, get0(name, asNamespace("stats")))) {
      kept[[name]] <- detach_function(found, c(seen, name))
    }
  }
  kept
}

detach_function <- function(f, seen) {
  home <- environment(f)
  if (is.null(home) || isNamespace(home)) {
    return(f)
  }
  code <- as.call(c(quote(list), formals(f), body(f)))
  free <- setdiff(all.vars(code), c(names(formals(f)), assigned_names(code), "..."))
  environment(f) <- capture_environment(free, home, setdiff(all.names(code), all.vars(code)), seen)
  environment(f)[[seen[length(seen)]]] <- f
  utils::removeSource(f)
}

assigned_names <- function(code) {
  if (!is.call(code)) {
    return(character())
  }
  own <- if (
    rlang::is_call(code, c("<-", "=")) &&
      is.name(code[[2]]) &&
      !as.character(code[[2]]) %in% all.vars(code[[3]])
  ) {
    as.character(code[[2]])
  }
  c(own, unlist(lapply(as.list(code)[-1], assigned_names)))
}
