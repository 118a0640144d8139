"""Reads DICOM series and TIFF stacks through SimpleITK. The native module calls `read` for such a path."""

import importlib.util
import logging
import mmap
import os
import pathlib
import re
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Voxels, voxels

TIFF = (".tif", ".tiff")
# A slice may lie this share of the distance between two off its place.
UNEVEN = 0.1

log = logging.getLogger("shellvox")


class Refusal(Exception):
    """Its arguments are a cause and a remedy."""


def read(path: pathlib.Path) -> Voxels | tuple[str, ...]:
    """The voxels, or a cause and a remedy."""
    if importlib.util.find_spec("SimpleITK") is None:
        return "DICOM and TIFF files are read by SimpleITK", "run pip install SimpleITK, or install shellvox[dicom]"
    import SimpleITK as sitk

    warns = sitk.ProcessObject.GetGlobalWarningDisplay()
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    try:
        pages = _tiff_files(path)
        return _tiff_stack(sitk, pages) if pages else _dicom_series(sitk, _dicom_files(sitk, path))
    except Refusal as refusal:
        return refusal.args
    except RuntimeError as error:
        return f"SimpleITK cannot read it: {str(error).strip().splitlines()[-1]}", "export it again"
    finally:
        sitk.ProcessObject.SetGlobalWarningDisplay(warns)


def _tiff_files(path: pathlib.Path) -> list[pathlib.Path]:
    """In the order of the numbers in their names."""
    if path.exists():
        files = list(path.iterdir()) if path.is_dir() else [path]
    else:
        files = list(path.parent.glob(re.sub("[#*]+", "*", path.name)))
        if not files:
            raise Refusal("there is no such file", "check the path")
    pages = [file for file in files if file.suffix.lower() in TIFF and not file.name.startswith(".")]
    return sorted(pages, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name))


def _stacked(sitk: Any, images: list[Any], files: list[pathlib.Path]) -> NDArray[Any]:
    """As [i, j, k], in a type that holds every slice's numbers."""
    arrays = [sitk.GetArrayViewFromImage(image)[... if image.GetDimension() == 3 else None] for image in images]
    for array, file in zip(arrays, files, strict=True):
        if array.shape[1:] != arrays[0].shape[1:]:
            raise Refusal(f"{file.name} is of another size than {files[0].name}", "keep one stack in a folder")
    return np.swapaxes(np.concatenate(arrays), 0, 2)


def _tiff_stack(sitk: Any, files: list[pathlib.Path]) -> Voxels:
    images = [sitk.ReadImage(str(file)) for file in files]
    description = images[0].GetMetaData("ImageDescription") if images[0].HasMetaDataKey("ImageDescription") else ""
    # Writers that are told nothing call the pages of a plain stack channels or frames.
    axes = re.findall(r'(?:^(?:channels|frames|slices)=|\bSize[CTZ]=")(?!1\b)\d+', description, re.MULTILINE)
    if len(axes) > 1 + (images[0].GetNumberOfComponentsPerPixel() > 1):
        raise Refusal("its pages mix depth with channels or time", "save one channel at one time")
    return voxels(_stacked(sitk, images, files), np.diag([*_tiff_spacing(files[0], description), 1.0]), None)


def _tiff_spacing(file: pathlib.Path, description: str) -> list[float]:
    """As OME or ImageJ state it. Any other resolution is for printing, and says nothing of the depth."""
    physical = [re.search(rf'PhysicalSize{axis}="([^"]+)"', description) for axis in "XYZ"]
    if all(physical):
        return [float(found[1]) for found in physical if found]
    if depth := re.search(r"^spacing=(\S+)", description, re.MULTILINE):
        return [*_pixel_size(file), abs(float(depth[1]))]
    return [1.0, 1.0, 1.0]


def _pixel_size(file: pathlib.Path) -> list[float]:
    """From the tags XResolution and YResolution, which SimpleITK drops where they have no unit, as in ImageJ's files."""
    sizes = {282: 1.0, 283: 1.0}
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        order = "<" if data[:2] == b"II" else ">"
        version, first = struct.unpack_from(f"{order}HI", data, 2)
        for entry in range(struct.unpack_from(f"{order}H", data, first)[0] if version == 42 else 0):
            tag, _, _, offset = struct.unpack_from(f"{order}HHII", data, first + 2 + 12 * entry)
            if tag in sizes:
                pixels, length = struct.unpack_from(f"{order}II", data, offset)
                sizes[tag] = length / pixels
    return list(sizes.values())


def _dicom_files(sitk: Any, path: pathlib.Path) -> list[pathlib.Path]:
    """The series of a file, or the longest in a folder and below it, in order along its axis."""
    reader = sitk.ImageSeriesReader
    folders = [folder for folder, _, _ in sorted(os.walk(path))] if path.is_dir() else [str(path.parent)]
    series = [
        [pathlib.Path(name) for name in reader.GetGDCMSeriesFileNames(folder, series_id)]
        for folder in folders
        for series_id in reader.GetGDCMSeriesIDs(folder)
    ]
    if not path.is_dir():
        return next((files for files in series if any(file.name == path.name for file in files)), [path])
    if not series:
        raise Refusal("it holds no DICOM series that can be read", "check the path, or export the series again")
    longest = max(series, key=len)
    if len(series) > 1:
        message = "%s: of its %d series the longest is read, that of %s; for another, name one of its files"
        log.warning(message, path, len(series), longest[0].name)
    return longest


def _dicom_series(sitk: Any, files: list[pathlib.Path]) -> Voxels:
    """The slices' own places give the third axis, so a tilted gantry is not straightened."""
    images = [sitk.ReadImage(str(file), imageIO="GDCMImageIO") for file in files]
    if len(images) > 1 and any(image.GetDepth() > 1 for image in images):
        raise Refusal("several of its files are whole volumes", "put the one that you want in a folder of its own")
    affine = np.eye(4)
    affine[:3, :3] = np.reshape(images[0].GetDirection(), (3, 3)) * images[0].GetSpacing()
    affine[:3, 3] = images[0].GetOrigin()
    if len(images) > 1:
        origins = np.array([image.GetOrigin() for image in images])
        affine[:3, 2] = step = (origins[-1] - origins[0]) / (len(images) - 1)
        strays = np.linalg.norm(origins - origins[0] - np.outer(range(len(images)), step), axis=1)
        if not strays.max() < UNEVEN * np.linalg.norm(step):
            gaps = np.linalg.norm(np.diff(origins, axis=0), axis=1)
            cause = f"its slices are from {gaps.min():.3g} to {gaps.max():.3g} mm apart"
            raise Refusal(cause, "add those that are missing, keep one phase, or resample it, as dcm2niix does")
    return voxels(_stacked(sitk, images, files), affine, "LPS")
