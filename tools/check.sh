#!/usr/bin/env bash
# Builds the tarball and fails on any error or warning from R CMD check.
set -euo pipefail
rm -rf out/check
mkdir -p out/check
cd out/check
R CMD build ../..
_R_CHECK_FORCE_SUGGESTS_=false R CMD check --no-manual "$@" conjugate_*.tar.gz
! grep -E '^Status:.*(WARNING|ERROR)' conjugate.Rcheck/00check.log
