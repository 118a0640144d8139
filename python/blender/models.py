"""Turns mesh objects into posed models.

Each vertex keeps its place in the volume as an attribute, as UVs keep one in a texture. Modifiers carry that along, so
an evaluated mesh holds both the rest pose and the pose, whatever has moved or subdivided it.
"""

import contextlib
import functools
import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass

import bpy
import numpy as np
import shellvox as sv
from mathutils.geometry import tessellate_polygon
from numpy.typing import NDArray

REST = "shellvox_rest"

Floats = NDArray[np.float64]
# The final render runs beside the viewport.
_lock = threading.Lock()


@dataclass(frozen=True)
class Source:
    """A voxel file as it is now, with its look."""

    path: str
    modified: float | None
    look: str | None = None
    density: float = 1.0
    as_colors: bool = False


def source_at(path: str, look: str | None = None, density: float = 1.0, as_colors: bool = False) -> Source:
    stamped = path if os.path.exists(path) else os.path.dirname(path)
    return Source(path, os.path.getmtime(stamped) if os.path.exists(stamped) else None, look, density, as_colors)


def source_of(obj: bpy.types.Object, as_colors: bool = False) -> Source:
    voxels = obj.original.shellvox
    path = os.path.normpath(bpy.path.abspath(voxels.filepath, library=obj.original.library))
    return source_at(path, None if voxels.look == "auto" else voxels.look, voxels.density, as_colors)


def has_voxels(obj: bpy.types.Object | None) -> bool:
    return (
        obj is not None and obj.type == "MESH" and obj.original.type == "MESH" and bool(obj.original.shellvox.filepath)
    )


@functools.lru_cache(maxsize=16)
def _opened(path: str, _modified: float | None) -> sv.Volume:
    return sv.Volume.open(path)


def volume(source: Source) -> sv.Volume:
    """With its usual look."""
    return _opened(source.path, source.modified)


def styled(source: Source) -> sv.Model:
    """With its own look, and no mesh."""
    return sv.Model(volume(source), look=source.look, density=source.density)


def vectors(collection: bpy.types.bpy_prop_collection, name: str) -> Floats:
    floats = np.empty((len(collection), 3), np.float32)
    collection.foreach_get(name, floats.ravel())
    return floats.astype(np.float64)


def transformed(matrix: Floats, points: Floats) -> Floats:
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])


def faces(mesh: bpy.types.Mesh) -> tuple[bytes, bytes]:
    """The number of corners of each, and all their vertices."""
    sizes, corners = np.empty(len(mesh.polygons), np.int32), np.empty(len(mesh.loops), np.int32)
    mesh.polygons.foreach_get("loop_total", sizes)
    mesh.loops.foreach_get("vertex_index", corners)
    return sizes.tobytes(), corners.tobytes()


def triangles(rest: Floats, sizes: bytes, corners: bytes) -> NDArray[np.int32]:
    """Blender's own follow the pose, and each change of them would need a new cage."""
    found: list[NDArray[np.int32]] = []
    for face in np.split(np.frombuffer(corners, np.int32), np.cumsum(np.frombuffer(sizes, np.int32)))[:-1]:
        found += (
            [face] if len(face) == 3 else [face[sorted(three)] for three in tessellate_polygon([rest[face].tolist()])]
        )
    return np.array(found, np.int32).reshape(-1, 3)


def rest_of(obj: bpy.types.Object) -> Floats:
    """Of an evaluated object's vertices, in its volume's space."""
    for mesh in (obj.data, obj.original.data):
        if REST in mesh.attributes and len(mesh.vertices) == len(obj.data.vertices):
            return vectors(mesh.attributes[REST].data, "vector")
    raise sv.Error(f"{obj.name}: its mesh is not bound, or a modifier makes a new one; apply that, and bind it again")


@functools.lru_cache(maxsize=128)
def _bound(source: Source, fps: float, rest: bytes, sizes: bytes, corners: bytes) -> sv.Model:
    vertices = np.frombuffer(rest).reshape(-1, 3)
    cells = triangles(vertices, sizes, corners)
    if source.as_colors:
        return sv.Model(styled(source).volume.to_colors(), vertices, cells, align="none", fps=fps)
    return sv.Model(volume(source), vertices, cells, align="none", fps=fps, look=source.look, density=source.density)


@contextlib.contextmanager
def lent(obj: bpy.types.Object, source: Source, fps: float, matrix: Floats) -> Iterator[sv.Model]:
    """An evaluated object's model, with its vertices where `matrix` takes them. The next call poses it again."""
    with _lock:
        model = _bound(source, fps, rest_of(obj).tobytes(), *faces(obj.data))
        model.pose(transformed(matrix, vectors(obj.data.vertices, "co")))
        yield model


def fps_of(scene: bpy.types.Scene) -> float:
    return float(scene.render.fps / scene.render.fps_base)


def forget() -> None:
    _bound.cache_clear()
    _opened.cache_clear()
