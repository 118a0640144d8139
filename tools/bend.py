"""Stands in for an animator in docs/jobs.md: writes frames in which an OBJ mesh sways to and fro.

Usage: bend.py REST.obj FOLDER DEGREES. The mesh bends along its longest side, towards its shortest.
"""

import math
import pathlib
import sys

FRAMES = 8


def main() -> None:
    lines, folder = pathlib.Path(sys.argv[1]).read_text().splitlines(), pathlib.Path(sys.argv[2])
    points = [[float(word) for word in line.split()[1:4]] for line in lines if line.startswith("v ")]
    faces = [line for line in lines if line.startswith("f ")]
    spans = [(min(values), max(values)) for values in zip(*points)]
    across, _, along = sorted(range(3), key=lambda axis: spans[axis][1] - spans[axis][0])
    middle, length = [sum(span) / 2 for span in spans], spans[along][1] - spans[along][0]

    def bent(point: list[float], radius: float) -> str:
        angle, reach = (point[along] - middle[along]) / radius, radius - (point[across] - middle[across])
        moved = {along: middle[along] + reach * math.sin(angle), across: middle[across] + radius - reach * math.cos(angle)}
        return "v " + " ".join(str(moved.get(axis, point[axis])) for axis in range(3))

    folder.mkdir(parents=True, exist_ok=True)
    for frame in range(1, FRAMES + 1):
        radius = length / (math.radians(float(sys.argv[3])) * math.sin(math.tau * (frame - 0.5) / FRAMES))
        (folder / f"{frame}.obj").write_text("\n".join([bent(point, radius) for point in points] + faces) + "\n")


if __name__ == "__main__":
    main()
