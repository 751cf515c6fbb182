#!/usr/bin/env bash
# Usage: tools/lint-cpp.sh JOBS FILE...
# The compiler's warnings and clang-tidy's checks, on our source alone. The core is compiled without
# R's headers, so that it cannot come to depend on them.
set -euo pipefail
jobs=$1
shift

include() { Rscript -e "cat('-isystem', system.file('include', package = '$1'), '')"; }
core="-std=gnu++17 -DNDEBUG -Wall -Wextra -Werror -Isrc/core $(sed -n 's/^PKG_CPPFLAGS = //p' src/Makevars) $(include RcppEigen)"
boost=$(Rscript -e "cat(system.file('include', package = 'BH'))")
core="$core ${boost:+-isystem $boost}"
bindings="$core $(include Rcpp) -isystem $(Rscript -e "cat(R.home('include'))")"

for file in "$@"; do
  flags=$([[ $file == src/core/* ]] && echo "$core" || echo "$bindings")
  echo "g++ -fsyntax-only $flags $file && clang-tidy --quiet $file -- $flags"
done | xargs -d '\n' -n 1 -P "$jobs" sh -c 2>&1 | { grep -v ' generated\.$' || true; }
