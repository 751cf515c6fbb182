# Regenerates the Rcpp bindings, NAMESPACE and man/ without compiling anything.
Rcpp::compileAttributes()
roxygen2::roxygenise(load_code = "source")
