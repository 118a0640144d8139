"""Makes what the last jobs of docs/jobs.md begin with: a solver's cells, a registration's field and a burning plume.

Usage: make_motions.py FOLDER SIDE, for the scans that make_samples.py has made. Needs numpy, nibabel and pyopenvdb.
"""

import pathlib
import sys

import nibabel
import numpy as np
import pyopenvdb

CELLS = 12
FRAMES = 6


def save_cells(path: pathlib.Path, side: int) -> None:
    """A block of hexahedra around the scans, with a twist in the array U."""
    count = CELLS + 1
    points = np.indices((count,) * 3).reshape(3, -1).T * side / CELLS - 0.5
    flat = (points[:, 0] - side / 2) + 1j * (points[:, 1] - side / 2)
    moved = flat * np.exp(1.2j * (points[:, 2] / side - 0.5)) - flat
    numbers = np.arange(count**3).reshape((count,) * 3)
    corners = numbers[(0, 1, 1, 0) * 2, (0, 0, 1, 1) * 2, (0,) * 4 + (1,) * 4]
    cells = numbers[:-1, :-1, :-1].reshape(-1, 1) + corners
    sections = {
        f"POINTS {len(points)} double": points,
        f"CELLS {len(cells)} {9 * len(cells)}": np.insert(cells, 0, 8, axis=1),
        f"CELL_TYPES {len(cells)}": np.full(len(cells), 12),
        f"POINT_DATA {len(points)}\nVECTORS U double": np.stack([moved.real, moved.imag, 0 * moved.real], axis=1),
    }
    with path.open("w") as file:
        file.write("# vtk DataFile Version 3.0\nA twist\nASCII\nDATASET UNSTRUCTURED_GRID\n")
        for heading, rows in sections.items():
            np.savetxt(file, rows, "%.10g", header=heading, comments="")


def save_field(path: pathlib.Path, side: int) -> None:
    x, y, z = np.indices((side,) * 3) * (7 / side)
    vectors = 0.04 * side * np.stack([np.sin(z), np.sin(z + x), np.cos(y)], axis=-1)
    image = nibabel.Nifti1Image(vectors[:, :, :, None].astype(np.float32), np.eye(4))
    image.header.set_intent("vector")
    nibabel.save(image, path)


def save_plume(folder: pathlib.Path, side: int) -> None:
    x, y, z = np.indices((side, 2 * side, side)) / side
    for frame in range(1, FRAMES + 1):
        rise = 9 * y - 2 * np.pi * frame / FRAMES
        billows = sum(
            np.sin(k * (rise + 2 * np.sin(7 * k * x))) * np.sin(k * (11 * z + np.sin(k * rise))) / k for k in (1, 2, 4)
        )
        away = np.hypot(x - 0.5 + 0.05 * y * np.sin(rise), z - 0.5) / (0.12 + 0.13 * y) + 0.25 * billows
        inside = np.clip(1 - away, 0, 1) * np.clip(8 * y, 0, 1) * np.clip(4 * (1.9 - y), 0, 1)
        grids = []
        for name, values in {"density": inside * y, "temperature": np.clip(inside * (1.4 - y) - 0.1, 0, None)}.items():
            grids.append(pyopenvdb.FloatGrid())
            grids[-1].name = name
            grids[-1].copyFromArray(values.astype(np.float32))
        pyopenvdb.write(str(folder / f"fire.{frame:04}.vdb"), grids)


def main() -> None:
    folder, side = pathlib.Path(sys.argv[1]), int(sys.argv[2])
    (folder / "fire").mkdir(parents=True, exist_ok=True)
    save_cells(folder / "twist.vtk", side)
    save_field(folder / "warp.nii.gz", side)
    save_plume(folder / "fire", side // 2)


if __name__ == "__main__":
    main()
