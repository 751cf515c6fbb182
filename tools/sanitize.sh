#!/usr/bin/env bash
# Usage: tools/sanitize.sh address|thread|torture|emulated
# The first two build their own copy of the package, with Eigen's assertions; the others use the one on R_LIBS.
set -euo pipefail

build_with() {
  library=$PWD/out/$1
  mkdir -p "$library/source"
  cp -r DESCRIPTION NAMESPACE R src "$library/source"
  flags="-fsanitize=$2 -fno-sanitize-recover=all"
  printf 'include %s\nCXX17FLAGS += -O1 -g1 -UNDEBUG %s\nLDFLAGS += %s\n' "$PWD/tools/Makevars" "$flags" "$flags" >"$library/Makevars"
  R_MAKEVARS_USER=$library/Makevars R CMD INSTALL --preclean --no-test-load --library="$library" "$library/source"
  export R_LIBS=$library:${R_LIBS:-}
}

# Starts R itself, not its shell wrapper, under the given command.
run_r() {
  local script=$1 argument=$2
  shift 2
  R CMD "$@" "$(R RHOME)/bin/exec/R" --no-echo --no-restore --file="$script" ${argument:+--args "$argument"}
}
runtime() { echo "$(g++ -print-file-name="$1") $(g++ -print-file-name=libstdc++.so)"; }

# cli's timer thread crashes qemu at exit, and is not ours to check.
export CLI_NO_THREAD=1

case "$1" in
  address)
    build_with address address,undefined
    # R frees little at exit, so leaks are not reported.
    ASAN_OPTIONS=detect_leaks=0 run_r tools/test.R "${FILTER:-}" env LD_PRELOAD="$(runtime libasan.so)"
    ;;
  thread)
    build_with thread thread
    OPENBLAS_NUM_THREADS=1 TSAN_OPTIONS=halt_on_error=1 run_r tools/workout.R 1 setarch -R env LD_PRELOAD="$(runtime libtsan.so)"
    ;;
  torture) Rscript tools/workout.R 0 ;;
  emulated) OPENBLAS_NUM_THREADS=1 run_r tools/workout.R 1 qemu-x86_64 -cpu Nehalem ;;
esac
