#!/usr/bin/env bash
# Installs shellvox outside the checkout, as a new user would, and runs its main job in an empty folder.
# Usage: install-test.sh package|git [flags of cargo install]. `git` takes the last commit.
set -euo pipefail
project=$(realpath "$(dirname "$0")/..")
source=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/source" "$work/empty"
cd "$project"

if [ "$source" = package ]; then
    cargo package --quiet --locked --no-verify --allow-dirty --target-dir "$work/target"
    tar -xf "$work"/target/package/shellvox-*.crate -C "$work/source" --strip-components 1
    from=(--path "$work/source")
else
    from=(--git "file://$project" shellvox)
fi
cargo install --quiet --locked --root "$work" "${from[@]}" "$@"

cd "$work/empty"
export PATH=$work/bin:$PATH
shellvox bake builtin:koi --resolution 64 -o koi.svx
shellvox render koi.svx --mesh builtin:koi --frames 1,12 --size 160x90 -o 'out/koi.##.png'
test -s out/koi.01.png
if cmp -s out/koi.01.png out/koi.12.png; then
    echo "The koi did not move." >&2
    exit 1
fi
