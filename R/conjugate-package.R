#' @section Options:
#' * `conjugate.threads`: the number of threads. The default is what
#'   [parallelly::availableCores()] allows. Results do not depend on it.
#' * `conjugate.build`: the instruction set, one of `"baseline"`, `"avx2"` and `"avx512"`. The
#'   default is the fastest that the processor runs. Builds differ only by rounding.
#' * `conjugate.memory`: the gigabytes of working memory above which a job is refused, 8 by default.
#'
#' [conjugate_runtime()] reports the settings in force.
#' @keywords internal
#' @useDynLib conjugate, .registration = TRUE
#' @importFrom Rcpp evalCpp
#' @importFrom rlang %||%
#' @importFrom stats coef confint fitted formula model.frame model.matrix nobs predict quantile
#' @importFrom stats anova extractAIC logLik
#' @importFrom stats makepredictcall residuals sigma simulate terms update vcov weights
"_PACKAGE"

# State that lasts for the R process and that no result depends on.
the <- new.env(parent = emptyenv())
