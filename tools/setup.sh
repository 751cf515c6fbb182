#!/usr/bin/env bash
# Usage: tools/setup.sh build|test|current|sanitize|lint|bench LIBRARY
# Installs what a make target lacks: system packages on Debian and Ubuntu, then from CRAN into LIBRARY.
set -euo pipefail

case "$1" in
  build)
    system="r-base-core g++ ccache"
    built="Rcpp RcppEigen BH cli globals nlme rlang parallelly withr"
    cran=""
    ;;
  test)
    system="r-base-dev"
    built="testthat bit64 callr data.table tibble glmnet posterior foreach doParallel future RSQLite dbplyr haven lme4 loo MASS mgcv"
    cran="bayesreg lars"
    ;;
  current)
    system=""
    built=""
    cran="BAS bayesreg BGLR nanoarrow"
    ;;
  sanitize)
    system="qemu-user"
    built=""
    cran=""
    ;;
  lint)
    system="clang-format clang-tidy pandoc qpdf"
    built="knitr lintr rmarkdown roxygen2"
    cran=""
    ;;
  bench)
    system="r-base-dev libopenblas0-pthread"
    built="callr coda glmnet lme4 loo mlmRev MCMCpack mgcv posterior rstanarm withr"
    cran="Rcpp RcppEigen fixest collapse rrBLUP lars BayesianLasso BGLR bayesreg bayeslm Mhorseshoe hetGP biglm BAS"
    ;;
esac

if command -v apt-get >/dev/null; then
  absent=()
  for package in $system $(for name in ${built,,}; do echo "r-cran-$name"; done); do
    # An R that is already there need not be the distribution's.
    if [[ $package == r-* ]] && command -v R >/dev/null && [ "$(R RHOME)" != /usr/lib/R ]; then continue; fi
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || absent+=("$package")
  done
  if [ ${#absent[@]} -gt 0 ]; then
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${absent[@]}"
  fi
elif ! command -v Rscript >/dev/null; then
  echo "Install R 4.2 or later and a C++17 compiler, then run make again." >&2
  exit 1
fi

mkdir -p "$2"
Rscript "$(dirname "$0")/setup.R" "$2" "$built" "$cran"
