#!/usr/bin/env bash
# Draws docs/smooth.png. Needs shellvox on the PATH, and ImageMagick.
set -euo pipefail
project=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# A striped tube of so many quads around and along, 256 long and 16 in radius.
tube() {
    awk -v around="$1" -v along="$2" 'BEGIN {
        for (j = 0; j <= along; j++) for (i = 0; i < around; i++) {
            turn = 6.2831853 * i / around
            color = int(j / 8) % 2 ? "0.95 0.92 0.85" : "0.9 0.35 0.12"
            print "v", 256 * j / along - 128, 16 * sin(turn), 16 * cos(turn), color
        }
        for (j = 0; j < along; j++) for (i = 0; i < around; i++) {
            a = j * around + i + 1; b = j * around + (i + 1) % around + 1
            print "f", a, a + around, b + around, b
        }
    }'
}
tube 96 256 >fine.obj
tube 6 4 >coarse.obj
shellvox bake fine.obj --resolution 512 -o tube.svx
# Frame 2 is bent by 92.4% of this angle, which is 90°.
python3 "$project/tools/bend.py" coarse.obj bent 97.4
render=(shellvox render tube.svx --mesh bent --rest coarse.obj --frames 2 --size 480x200 --samples 16
    --eye '0,22,500' --target '0,22,0' --ortho 118 --background '#262b33')
"${render[@]}" -o off.png
"${render[@]}" --smooth -o on.png
convert off.png on.png +append -strip "$project/docs/smooth.png"
