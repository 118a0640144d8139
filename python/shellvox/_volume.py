"""Voxels."""

import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native
from ._errors import Error
from ._keywords import Path, path_of, spelt

READING = ("grid", "resolution", "look", "window", "density")


class Volume:
    """A voxel volume. It never changes."""

    def __init__(self, array: ArrayLike, affine: ArrayLike | None = None, *, space: str | None = "RAS") -> None:
        """Copies an array of any layout, whose numbers are booleans, integers or floats.

        A fourth axis of 3 or 4 holds colours. NaN and masked values are empty space. `space` names the anatomical
        directions of the affine's world: 'RAS' as in nibabel, 'LPS' as in ITK, 'LAS', or None for what is no scan.
        With no affine, the indices are the world, and it is no scan.
        """
        affine, space = (np.eye(4), None) if affine is None else (affine, space)
        self._native = _native.Volume(_arrays.voxels(array, affine, space))

    @classmethod
    def _of(cls, native: _native.Volume) -> "Volume":
        volume = cls.__new__(cls)
        volume._native = native
        return volume

    @classmethod
    def open(cls, path: Path, **keywords: object) -> "Volume":
        """Opens a voxel file, a sequence of them, a DICOM folder or a TIFF stack, in its own space.

        The keywords are `grid`, `resolution`, `look`, `window` and `density`.
        """
        for name in keywords.keys() - READING:
            raise Error(f"a volume has no option {name}; give one of {', '.join(READING)}, or open a Model")
        return cls._of(_native.Volume.open(path_of(path), spelt(keywords)))

    @property
    def array(self) -> NDArray[Any]:
        """Every voxel, in the type that its file has. It cannot be written.

        The fourth axis holds the frames of a volume that has several, and the last one the channels.
        """
        if self.frames:
            return np.stack([self.frame(number).array for number in self.frames], axis=3)
        data, components, number_type = self._native.array()
        return _arrays.indexed(data, self._native.size(), components, number_type)

    @property
    def affine(self) -> NDArray[np.float64]:
        """The 4 × 4 matrix that takes `[i, j, k, 1]` to the centre of that voxel, in `space`."""
        return np.array(self._native.affine())

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of voxels along i, j and k."""
        return tuple(self._native.size())

    @property
    def space(self) -> str | None:
        """A scan's anatomical directions: 'RAS', 'LAS' or 'LPS'."""
        return self._native.space()

    @property
    def millimetres(self) -> float | None:
        """The length of one unit of its world, if that is known."""
        return self._native.millimetres()

    @property
    def up(self) -> tuple[float, ...]:
        """The direction that is up by the custom of its format."""
        return tuple(self._native.up())

    @property
    def frames(self) -> list[int]:
        """The numbers of its frames. It has none unless it changes with time."""
        return self._native.frames()

    def frame(self, number: int) -> "Volume":
        """One of its `frames`."""
        if number not in self.frames:
            raise Error(f"the volume has no frame {number!r}; choose one of its frames")
        return self._of(self._native.frame(self.frames.index(number)))

    def is_opaque(self) -> bool:
        """Whether it is sure to be all surface, with nothing that is translucent."""
        return self._native.is_opaque()

    def to_colors(self) -> "Volume":
        """What its look shows, as linear RGBA. Alpha is 1 in a surface, and else the opacity of one voxel's length."""
        return self._of(self._native.to_colors())

    def coarse_mesh(self, triangles: int = 2000) -> tuple[NDArray[np.float64], NDArray[np.uint32]]:
        """The vertices and triangles of a closed mesh around what shows, as `shellvox cage` makes it."""
        if not isinstance(triangles, numbers.Integral) or not 0 <= triangles < 2**32:
            raise Error(f"triangles is {triangles!r}; give a whole number, such as 2000")
        return self._native.coarse_mesh(triangles)

    def save(self, path: Path) -> None:
        """Writes a .nii, .nii.gz, .nrrd, .vdb, .vox or .svx file."""
        self._native.save(path_of(path))

    def __repr__(self) -> str:
        return f"<shellvox.Volume of {' × '.join(map(str, self.shape))} voxels>"
