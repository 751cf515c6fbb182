.onLoad <- function(libname, pkgname) {
  hooks <- list(parsnip = register_parsnip, marginaleffects = register_marginaleffects)
  for (package in names(hooks)) {
    setHook(packageEvent(package, "onLoad"), hooks[[package]])
    if (isNamespaceLoaded(package)) hooks[[package]]()
  }
}
