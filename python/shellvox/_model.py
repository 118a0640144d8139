"""A volume with the mesh that deforms it."""

import pathlib

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native
from ._errors import Error
from ._keywords import Path, number_of, path_of, spelt
from ._volume import Volume


class Model:
    """Voxels in a cage. `copy.copy` gives one that shares both, and has a pose of its own."""

    def __init__(
        self, volume: Volume, vertices: ArrayLike | None = None, cells: ArrayLike | None = None, **keywords: object
    ) -> None:
        """Builds a cage around a mesh in the pose that the voxels have.

        `vertices` is n × 3. `cells` is m × 3 for triangles, or m × 4 for tetrahedra, which are the cage as they are.
        The keywords are the model's flags, such as `look`, `cage` and `align`; with no vertices, `mesh` and `field` too.
        """
        if not isinstance(volume, Volume):
            raise Error(f"the volume is a {type(volume).__name__}; give a Volume, or use Model.open for a file")
        if (vertices is None) != (cells is None):
            raise Error("a mesh has vertices and cells; give both")
        for name in keywords.keys() & {"grid", "resolution"}:
            raise Error(f"the volume is open already; give {name} to Volume.open")
        mesh = None if vertices is None or cells is None else (_arrays.points(vertices), _arrays.corners(cells))
        self._start(_native.Scene(volume._native, mesh, spelt(keywords)))

    def _start(self, scene: _native.Scene) -> None:
        self._scene = scene
        # The last poser, which is prepared for one grid and one set of keywords.
        self._poser: tuple[object, _native.Poser] | None = None

    @classmethod
    def open(cls, volume: Path, **keywords: object) -> "Model":
        """Opens what `shellvox render` does, with the model's flags as keywords: `mesh`, `rest`, `field` and the rest."""
        model = cls.__new__(cls)
        model._start(_native.Scene.open(path_of(volume), spelt(keywords)))
        return model

    @property
    def volume(self) -> Volume:
        """The voxels at rest, in their own space."""
        return Volume._of(self._scene.volume())

    @property
    def vertices(self) -> NDArray[np.float64]:
        """The mesh's vertices at rest."""
        return self._scene.geometry()[0]

    @property
    def cells(self) -> NDArray[np.uint32]:
        """Its triangles or tetrahedra. Their order may not be the one that was given."""
        return self._scene.geometry()[1]

    @property
    def mesh_from_volume(self) -> NDArray[np.float64]:
        """The 4 × 4 matrix that brought the volume from its own space into the mesh's."""
        return np.array(self._scene.mesh_from_volume())

    @property
    def frames(self) -> list[int]:
        """The numbers of its frames. Frame n is at n / `fps` seconds."""
        return self._scene.frames()

    @property
    def fps(self) -> float:
        """Frames a second."""
        return self._scene.fps()

    def pose(self, vertices: ArrayLike) -> None:
        """Holds the mesh's vertices at these places, in place of any animation. It is cheap, as the cage stays."""
        self._scene = self._scene.posed(_arrays.points(vertices))

    def resample(self, like: Volume | Path | None = None, *, time: float | None = None, **keywords: object) -> Volume:
        """The pose as a volume, in its own space and type of numbers: on the grid of `like`, or on one that holds it.

        `time` is in seconds, and by default the first frame, or all of a field. The keywords are `interpolation`,
        `fill`, `preserve_mass`, `backend`, `device` and `cache`. Later calls with the same choices are much faster.
        """
        return Volume._of(self._poser_for(None, like, keywords).resample(self._scene, _seconds(time)))

    def export(
        self, path: Path, like: Volume | Path | None = None, *, time: float | None = None, **keywords: object
    ) -> None:
        """Writes the pose as `shellvox export` does: in little memory, and from a VDB to a VDB with all its grids."""
        poser = self._poser_for(pathlib.PurePath(path_of(path)).suffix.lower(), like, keywords)
        poser.export(self._scene, _seconds(time), path_of(path))

    def _poser_for(self, suffix: str | None, like: Volume | Path | None, keywords: dict[str, object]) -> _native.Poser:
        grid = like if isinstance(like, Volume) or like is None else Volume.open(like)
        texts = spelt(keywords)
        key = (suffix, texts, grid and (grid.shape, grid.affine.tobytes(), grid.space, grid.millimetres))
        known = self._poser
        if known is None or known[0] != key:
            known = self._poser = (key, _native.Poser(grid._native if grid else None, texts))
        return known[1]

    def __repr__(self) -> str:
        return f"<shellvox.Model of {' × '.join(map(str, self.volume.shape))} voxels>"


def _seconds(time: float | None) -> float | None:
    return None if time is None else number_of(time, "time")
