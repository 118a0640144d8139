"""Times the Python package: `resample` beside SimpleITK, and a new pose for each frame, as examples/simulate.rs does.

Usage: time_python.py BACKEND..., such as `cpu cuda`. Needs the package with its extra `dicom`.
"""

import functools
import pathlib
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import shellvox as sv
import SimpleITK as sitk
from numpy.typing import NDArray

SIDE = 256
AIR = -1000


def median_ms(work: Callable[[int], object], rounds: int) -> float:
    """Without the first round, which prepares."""
    times = []
    for number in range(rounds + 1):
        began = time.perf_counter()
        work(number)
        times.append(1e3 * (time.perf_counter() - began))
    return statistics.median(times[1:])


def noisy_ct() -> NDArray[np.int16]:
    x, y, z = np.ogrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]  # type: ignore[misc]
    radius = np.sqrt(x**2 / 0.5 + y**2 / 0.4 + z**2 / 0.8)
    values = np.where(radius < 0.4, 900, np.where(radius < 1, 40, AIR))
    return np.asarray(values + np.random.default_rng(0).normal(0, 15, values.shape), np.int16)


def sway(points: NDArray[Any]) -> NDArray[Any]:
    """It moves x by z alone, so its inverse is its negative."""
    return np.asarray(np.multiply.outer(12 * np.sin(points[..., 2] / 40), (1, 0, 0)))


def time_resampling(backends: list[str], folder: pathlib.Path) -> None:
    array = noisy_ct()
    volume, image = sv.Volume(array, np.eye(4), space="LPS"), sitk.GetImageFromArray(array.T)
    field = sitk.GetImageFromArray(-sway(np.indices(array.shape).T), isVector=True)
    sitk.WriteImage(sitk.Cast(field, sitk.sitkVectorFloat32), folder / "field.nrrd")
    transform = sitk.DisplacementFieldTransform(field)

    def theirs(_: int) -> Any:
        return sitk.Resample(image, transform, sitk.sitkLinear, AIR)

    print(f"SimpleITK, {sitk.ProcessObject.GetGlobalDefaultNumberOfThreads()} threads: {median_ms(theirs, 7):.1f} ms")
    expected = sitk.GetArrayFromImage(theirs(0)).T
    vertices, cells = sv.Model(volume, look="ct-skin").volume.coarse_mesh()
    meshed, moved = sv.Model(volume, vertices, cells), vertices + sway(vertices)
    models = {"mesh": meshed, "field": sv.Model(volume, field=folder / "field.nrrd")}

    def ours(model: sv.Model, backend: str, _: int) -> NDArray[Any]:
        if model is meshed:
            model.pose(moved)
        return model.resample(like=volume, backend=backend).array

    for backend in backends:
        for name, model in models.items():
            ms = median_ms(functools.partial(ours, model, backend), 15)
            error = np.abs(ours(model, backend, 0) - expected)[16:-16].mean()
            print(f"{backend}, through a {name}: {ms:.1f} ms, {error:.2f} HU from SimpleITK's in the mean")


def time_poses() -> None:
    model = sv.Model.open("builtin:scan")
    renderer, rest = sv.Renderer(model, "cuda"), model.vertices
    size = np.linalg.norm(np.ptp(rest, axis=0))
    poses = [rest + np.outer(0.02 * size * np.sin(9 * rest[:, 1] / size + 0.1 * n), (1, 0, 0)) for n in range(200)]

    def frame(number: int) -> object:
        model.pose(poses[number])
        return renderer.render(samples=1).rgba

    print(f"posed, drawn and fetched: {median_ms(frame, 199):.2f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_resampling(sys.argv[1:], pathlib.Path(scratch))
    if "cuda" in sys.argv:
        time_poses()
