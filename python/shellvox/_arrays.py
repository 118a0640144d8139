"""Checks users' arrays, and gives them the layout that the native module takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import Error

MAX_SIDE = 65_536


@dataclass(frozen=True)
class Voxels:
    """Little-endian numbers. A voxel's components change fastest, and then i, j and k."""

    data: NDArray[np.uint8]
    size: tuple[int, ...]
    components: int
    number_type: str
    affine: list[list[float]]
    space: str | None


def _numbers(value: ArrayLike, name: str) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except (ValueError, TypeError) as error:
        raise Error(f"{name} is no array: {error}; give numbers in rows of one length") from None
    if array.dtype.kind not in "biuf":
        raise Error(f"{name} has the type {array.dtype}; give integers or floats")
    return array


def voxels(value: ArrayLike, affine: ArrayLike, space: str | None) -> Voxels:
    array = _numbers(value, "the array")
    if np.ma.is_masked(value):
        array = np.where(np.ma.getmaskarray(value), np.float32("nan"), array)
    if array.ndim not in (3, 4) or array.shape[3:] not in ((), (1,), (3,), (4,)):
        raise Error(f"the array has the shape {array.shape}; give three axes, and perhaps a fourth for RGB or RGBA")
    if not all(1 <= side <= MAX_SIDE for side in array.shape):
        raise Error(f"the array has the shape {array.shape}; keep each side from 1 to {MAX_SIDE}")
    matrix = _numbers(affine, "the affine").astype(np.float64)
    if matrix.shape != (4, 4) or not np.allclose(matrix[3], [0, 0, 0, 1]):
        raise Error(f"the affine is {matrix.tolist()}; give a 4 × 4 matrix whose last row is 0, 0, 0, 1")
    if not isinstance(space, str | None):
        raise Error(f"the space is {space!r}; give 'RAS', 'LAS', 'LPS' or None")

    stored = array.dtype
    if stored.kind == "b":
        stored = np.dtype(np.uint8)
    elif stored.kind == "f":
        stored = np.dtype(np.float32 if stored.itemsize <= 4 else np.float64)
    ordered = np.ascontiguousarray(array.swapaxes(0, 2), dtype=stored.newbyteorder("<"))
    components = array.shape[3] if array.ndim == 4 else 1
    return Voxels(ordered.reshape(-1).view(np.uint8), array.shape[:3], components, stored.name, matrix.tolist(), space)


def indexed(data: NDArray[np.uint8], size: list[int], components: int, number_type: str) -> NDArray[Any]:
    """The reverse of `voxels`, with no copy."""
    array = data.view(np.dtype(number_type).newbyteorder("<")).reshape(*size[::-1], components).swapaxes(0, 2)
    return array[..., 0] if components == 1 else array


def points(value: ArrayLike) -> NDArray[np.float64]:
    array = _numbers(value, "the list of vertices")
    if array.ndim != 2 or array.shape[1] != 3:
        raise Error(f"the vertices have the shape {array.shape}; give n × 3 numbers")
    return np.require(array, np.float64, ["C", "A"])


def corners(value: ArrayLike) -> NDArray[np.uint32]:
    array = _numbers(value, "the list of cells")
    if array.ndim != 2 or array.shape[1] not in (3, 4):
        raise Error(f"the cells have the shape {array.shape}; give n × 3 for triangles, or n × 4 for tetrahedra")
    is_index = (array >= 0) & (array < 2.0**32) & (array == np.floor(array))
    if not is_index.all():
        raise Error(f"a cell uses vertex {array[~is_index][0]}; count vertices from 0, in whole numbers")
    return np.require(array, np.uint32, ["C", "A"])


def triple(value: ArrayLike, name: str) -> tuple[float, ...]:
    array = _numbers(value, name)
    if array.shape != (3,):
        raise Error(f"{name} has the shape {array.shape}; give three numbers")
    return tuple(float(part) for part in array)
