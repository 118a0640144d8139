"""Makes the volumes behind docs/looks.png and the load times in docs/performance.md.

Usage: make_samples.py FOLDER SIDE. Needs numpy, nibabel and pyopenvdb.
"""

import pathlib
import sys

import nibabel
import numpy as np
import pyopenvdb
from numpy.typing import NDArray

Field = NDArray[np.float32]
Points = tuple[Field, Field, Field]


def ellipsoid(at: Points, centre: tuple[float, ...], radii: tuple[float, ...]) -> Field:
    """About the distance to its surface, negative inside."""
    x, y, z = (((axis - middle) / radius) ** 2 for axis, middle, radius in zip(at, centre, radii))
    return np.asarray((np.sqrt(x + y + z) - 1) * min(radii), np.float32)


def ripples(at: Points, frequency: float) -> Field:
    x, y, z = (frequency * axis for axis in at)
    return np.asarray(np.sin(x + np.sin(1.3 * y)) * np.sin(y + np.sin(1.1 * z)) * np.sin(z + np.sin(1.7 * x)))


def head(at: Points) -> dict[str, Field]:
    """The parts of a head that looks along +y, from the outermost in."""
    mirrored = (np.abs(at[0]), at[1], at[2])
    vault, face = ellipsoid(at, (0, -0.05, 0.2), (0.6, 0.75, 0.62)), ellipsoid(at, (0, 0.25, -0.3), (0.42, 0.42, 0.52))
    eyes, nose = ellipsoid(mirrored, (0.22, 0.55, 0), (0.12,) * 3), ellipsoid(at, (0, 0.7, -0.2), (0.09, 0.13, 0.17))
    neck = ellipsoid((at[0], at[1], np.maximum(at[2], -0.5)), (0, -0.15, -0.5), (0.3, 0.3, 0.3))
    shell = np.abs(np.minimum(vault, face) + 0.07) - 0.025
    holes = np.minimum(np.minimum(eyes - 0.03, nose + 0.01), ellipsoid(at, (0, 0.6, -0.53), (0.3, 0.3, 0.04)))
    spine = np.maximum(neck + 0.19 + 0.025 * np.sin(40 * at[2]), at[2] + 0.35)
    brain = np.maximum(vault + 0.13 + 0.05 * np.exp(-40 * ripples(at, 11) ** 2), -0.08 - at[2])
    skin = np.minimum(np.minimum(vault, face), np.minimum(nose, neck))
    bone = np.minimum(np.maximum(shell, -holes), spine)
    return {"skin": skin, "bone": bone, "brain": np.maximum(brain, 0.015 - mirrored[0]), "eyes": eyes}


def save_scans(folder: pathlib.Path, at: Points, side: int) -> None:
    parts = head(at)

    def painted(air: float, values: list[float], noise: float) -> NDArray[np.int16]:
        scan = np.full((side,) * 3, air, np.float32)
        for distance, value in zip(parts.values(), values):
            scan += (value - scan) * np.clip(0.5 - distance * side / 3, 0, 1)
        return (scan + noise * np.random.default_rng(1).random(scan.shape, np.float32)).astype(np.int16)

    labels = np.where(parts["brain"] < 0, 1 + (at[0] > 0) + 2 * np.digitize(at[1], [-0.35, 0.15]), 0)
    labels = np.where(parts["eyes"] < 0, 7, np.where((parts["bone"] < 0) & (at[2] < -0.12), 8, labels))
    scans = {"ct": painted(-1010, [30, 900, 20, 0], 20), "mri": painted(0, [400, 60, 800, 900], 30), "labels": labels}
    for name, scan in scans.items():
        nibabel.save(nibabel.Nifti1Image(scan.astype(np.int16), np.eye(4)), folder / f"{name}.nii.gz")


def save_grid(path: pathlib.Path, name: str, kind: str, values: Field, background: float) -> None:
    grid = pyopenvdb.FloatGrid(background)
    grid.name, grid.gridClass = name, kind
    grid.copyFromArray(values.astype(np.float32))
    pyopenvdb.write(str(path), grid)
    print(f"{path}: {grid.activeVoxelCount()} active voxels")


def save_grids(folder: pathlib.Path, at: Points, side: int) -> None:
    billows = sum(np.abs(ripples(at, 4.3 * 2.1**octave)) / 2**octave for octave in range(4))
    cloud = np.clip(0.45 * billows - 0.35 - 2 * ellipsoid(at, (0, 0, 0), (0.9, 0.55, 0.8)), 0, 1)
    save_grid(folder / "fog.vdb", "density", "fog volume", cloud, 0)
    save_grid(folder / "block.vdb", "density", "fog volume", 1.5 + ripples(at, 9), 0)
    x, y, z = (7 * axis for axis in at)
    gyroid = np.abs(np.sin(x) * np.cos(y) + np.sin(y) * np.cos(z) + np.sin(z) * np.cos(x)) / 10 - 0.035
    distance = np.maximum(gyroid, ellipsoid(at, (0, 0, 0), (0.9,) * 3)) * side / 2
    save_grid(folder / "surface.vdb", "surface", "level set", np.clip(distance, -3, 3), 3)


def main() -> None:
    folder, side = pathlib.Path(sys.argv[1]), int(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    line = np.linspace(-1, 1, side, dtype=np.float32)
    at = (line[:, None, None], line[None, :, None], line[None, None, :])
    save_scans(folder, at, side)
    save_grids(folder, at, side)


if __name__ == "__main__":
    main()
