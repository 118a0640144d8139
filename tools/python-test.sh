#!/usr/bin/env bash
# Builds the wheel, installs it in a fresh environment outside the checkout, zips the add-on, and tests them all.
# Usage: python-test.sh [flags of pytest]. It needs Python 3.11, as bpy does. MATURIN_PEP517_ARGS may choose a profile.
set -euo pipefail
project=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"${SHELLVOX_PYTHON:-python3}" -m venv env
unset PYTHONPATH
export PATH=$work/env/bin:$PATH PYTHONDONTWRITEBYTECODE=1 SHELLVOX_ADDON=$work/addon.zip
pip wheel --quiet --no-deps "$project" &
pip install --quiet --no-compile --requirement "$project/python/tests/requirements.txt"
wait $!
wheel=$(echo shellvox-*-abi3-*.whl)
pip install --quiet --no-compile "${wheel}[dicom]"
python "$project/tools/pack_addon.py" --wheel "$wheel" --output "$SHELLVOX_ADDON" >/dev/null
# bpy may hang as it exits.
timeout 600 pytest --quiet -p no:cacheprovider "$project/python/tests" "$@"
