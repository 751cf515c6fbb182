#!/usr/bin/env bash
# Runs the tests in the conda-forge environment of current-r.yml, and fails if any is skipped.
set -euo pipefail
command -v micromamba >/dev/null || { echo "Install micromamba, then run make again." >&2; exit 1; }

prefix=${CURRENT_R:-$HOME/.cache/conjugate/current-r}
if ! cmp -s tools/current-r.yml "$prefix/current-r.yml"; then
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --file tools/current-r.yml
  cp tools/current-r.yml "$prefix/"
fi

export R_LIBS=$prefix/cran CONJUGATE_NO_SKIPS=true SPARK_LOCAL_IP=127.0.0.1
SPARK_HOME=$(realpath "$prefix"/lib/python3*/site-packages/pyspark | head -n 1)
export SPARK_HOME
run() { micromamba run --prefix "$prefix" "$@"; }
run tools/setup.sh current "$R_LIBS"
MAKEFLAGS=-j${JOBS:-2} run R CMD INSTALL --preclean --clean --library="$R_LIBS" .
run Rscript tools/test.R "$@"
