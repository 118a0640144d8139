#!/usr/bin/env bash
# Runs the GPU tests that tools/pack-gpu.sh packed beside this script.
# With `memcheck` or `racecheck` as the argument, they run under that tool of compute-sanitizer.
set -euo pipefail
cd "$(dirname "$0")"

export SHELLVOX_BIN=$PWD/shellvox
tests=(./tests --ignored cuda)
if [ -d corpus ]; then
    export SHELLVOX_CORPUS=$PWD/corpus
else
    echo "No corpus was packed, so its tests are left out." >&2
    tests+=(--skip corpus)
fi
if [ $# -eq 0 ]; then
    exec "${tests[@]}"
fi

# The sanitizer loses track of launches from several threads, so each test gets a process of its own.
"${tests[@]}" --list --format terse | sed 's/: test$//' |
    xargs -P 12 -I{} compute-sanitizer --tool "$1" --error-exitcode 1 ./tests --ignored --exact {} --test-threads 1
