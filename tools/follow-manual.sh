#!/usr/bin/env bash
# Runs the `sh` blocks of a page of the manual, in a folder of its own that has only tools/ and data/.
# Usage: follow-manual.sh PAGE FOLDER, with shellvox on the PATH.
set -euo pipefail
page=$(realpath "$1")
project=$(realpath "$(dirname "$0")/..")
mkdir -p "$2"
cd "$2"
ln -sfn "$project/tools" "$project/data" .
awk '/^```/ { inside = ($0 == "```sh"); next } inside' "$page" >commands.sh
test -s commands.sh
bash -euxo pipefail commands.sh
