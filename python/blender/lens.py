"""Draws what one of Blender's projections sees.

Our lens is symmetric and has square pixels. A shifted one, a border or a zoomed camera view is cut from a larger picture.
"""

import math
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
import shellvox as sv
from numpy.typing import NDArray

MAX_SIDE = 16_384


@dataclass(frozen=True)
class Lens:
    camera: sv.Camera
    size: tuple[int, int]
    # For each of Blender's columns and rows, ours. Blender's rows run from the bottom.
    columns: NDArray[np.intp]
    rows: NDArray[np.intp]

    def cut(self, layer: NDArray[Any]) -> NDArray[np.float32]:
        return np.ascontiguousarray(layer[np.ix_(self.rows, self.columns)], np.float32)


def lens_of(
    world_from_view: NDArray[np.float64],
    projection: NDArray[np.float64],
    size: tuple[int, int],
    border: tuple[float, float, float, float] = (0, 1, 0, 1),
) -> Lens:
    """`size` is that of the `border`, which is the least and greatest x and then y, as shares of the whole picture."""
    is_perspective = projection[3, 3] == 0
    # The edges, at a depth of 1 or anywhere.
    offset = projection[:2, 2] if is_perspective else -projection[:2, 3]
    edges = (2 * np.reshape(border, (2, 2)) - 1 + offset[:, None]) / projection.diagonal()[:2, None]
    pixels = (edges[:, 1] - edges[:, 0]) / size
    right, up, back = (world_from_view[:3, :3] / np.linalg.norm(world_from_view[:3, :3], axis=0)).T
    eye = world_from_view[:3, 3]
    if not is_perspective:
        middle = edges.mean(axis=1)
        # An orthographic viewport sees what lies behind its origin too.
        behind = max(-(projection[2, 3] + 1) / projection[2, 2], 0)
        eye, edges = eye + middle[0] * right + middle[1] * up + behind * back, edges - middle[:, None]

    # Whole pixels of ours come within a quarter of a pixel of Blender's.
    reach = np.abs(edges).max(axis=1)
    pixel = max(pixels.min(), 2 * reach.max() / MAX_SIDE)
    width, height = (max(1, round(2 * side / pixel)) for side in reach)
    across, upward = (edges[axis, 0] + (np.arange(size[axis]) + 0.5) * pixels[axis] for axis in (0, 1))
    columns = np.clip(np.floor(width / 2 + across / pixel), 0, width - 1).astype(np.intp)
    rows = np.clip(np.floor(height / 2 - upward / pixel), 0, height - 1).astype(np.intp)
    if is_perspective:
        camera = sv.Camera(eye, eye - back, up, fov=math.degrees(2 * math.atan(height * pixel / 2)))
    else:
        camera = sv.Camera(eye, eye - back, up, ortho=height * pixel)
    return Lens(camera, (width, height), columns, rows)


def depth_of_field(camera: bpy.types.Object) -> dict[str, object]:
    """The keywords for the blur that Cycles gives a camera, with a round aperture."""
    if camera.type != "CAMERA" or not camera.data.dof.use_dof:
        return {}
    dof, matrix = camera.data.dof, camera.matrix_world
    focus = dof.focus_distance
    if dof.focus_object:
        focus = abs(
            (dof.focus_object.matrix_world.translation - matrix.translation).dot(matrix.col[2].xyz.normalized())
        )
    focal_length = 1.0 if camera.data.type == "ORTHO" else camera.data.lens / 1000
    return {"aperture": focal_length / max(dof.aperture_fstop, 1e-5), "focus": max(focus, 1e-5)}
