#!/usr/bin/env bash
# Packs the binary and the GPU tests into dist/, for a Linux machine with an NVIDIA driver and no Rust.
# Copy the folder there and run its gpu-tests.sh. With SHELLVOX_CORPUS set, the corpus's pairs and rigs go along.
set -euo pipefail
cd "$(dirname "$0")/.."

profile=${1:-release}
built=$(cargo test --profile "$profile" --test it --no-run --message-format json-render-diagnostics)
executable() { grep -oE "\"executable\":\"[^\"]*/$1\"" <<<"$built" | cut -d'"' -f4; }

rm -rf dist
mkdir dist
strip -o dist/shellvox "$(executable shellvox)"
strip -o dist/tests "$(executable 'it-[0-9a-f]+')"
cp tools/gpu-tests.sh dist/
if [ -n "${SHELLVOX_CORPUS:-}" ]; then
    mkdir -p dist/corpus/rigs
    cp -R "$SHELLVOX_CORPUS/expected.json" "$SHELLVOX_CORPUS/pairs" dist/corpus/
    cp -R "$SHELLVOX_CORPUS/rigs/gltf" dist/corpus/rigs/
    chmod -R u+w dist/corpus
fi
du -sh dist
