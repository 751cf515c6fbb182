.onLoad <- function(libname, pkgname) {
  hooks <- list(parsnip = register_parsnip, marginaleffects = register_marginaleffects)
  for (package in names(hooks)) {
    setHook(packageEvent(package, "onLoad"), hooks[[package]])
    if (isNamespaceLoaded(package)) hooks[[package]]()
  }
}

# When the system itself refuses the core memory or a thread, the error says so in plain words. The
# one binding left out needs neither, and is called too often to wrap.
for (name in setdiff(ls(pattern = "^cpp_"), "cpp_is_plain")) {
  binding <- get(name)
  body(binding) <- bquote(withCallingHandlers(.(body(binding)), "C++Error" = explain_core_error))
  assign(name, binding)
}
rm(name, binding)
