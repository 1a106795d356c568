#!/usr/bin/env bash
# The whole suite, with the Python given as the first argument.
set -euo pipefail
python=$(cd "$(dirname "${1:-$(command -v python)}")" && pwd)/$(basename "${1:-python}")
cd "$(dirname "$0")/.."
export OPENBLAS_NUM_THREADS=1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export COVERAGE_FILE=$scratch/coverage

# Beside the main run, the kernels are interpreted, so that coverage sees their lines.
NUMBA_DISABLE_JIT=1 "$python" -m coverage run -m pytest -q tests -m "not compiled" \
    -p no:cacheprovider >"$scratch/log" 2>&1 &
interpreted=$!
status=0
"$python" -m pytest -q -n 2 --dist worksteal || status=1
wait $interpreted || status=1
cat "$scratch/log"
"$python" -m coverage combine -q
"$python" -m coverage report || status=1
exit $status
