"""Blender's world: the colour of its Background node, or the Environment Texture on that."""

import hashlib
import math
import pathlib

import bpy
import numpy as np
import shellvox as sv
from numpy.typing import NDArray

SUFFIXES = {"HDR": ".hdr", "OPEN_EXR": ".exr", "OPEN_EXR_MULTILAYER": ".exr"}


def _background(world: bpy.types.World | None) -> bpy.types.Node | None:
    nodes = world.node_tree.nodes if world and world.node_tree and world.use_nodes else ()
    return next((node for node in nodes if node.type == "BACKGROUND" and node.outputs[0].is_linked), None)


def _source(node: bpy.types.Node | None, socket: str, kind: str) -> bpy.types.Node | None:
    links = node.inputs[socket].links if node else ()
    return links[0].from_node if links and links[0].from_node.type == kind else None


def color_of(world: bpy.types.World | None) -> NDArray[np.float64]:
    node = _background(world)
    if node:
        return np.asarray(np.array(node.inputs["Color"].default_value[:3]) * node.inputs["Strength"].default_value)
    return np.array(world.color) if world else np.zeros(3)


def environment_of(world: bpy.types.World | None) -> dict[str, object]:
    """The keywords for its picture, if it has one. Of a Mapping node, the turn about Z counts."""
    background = _background(world)
    texture = _source(background, "Color", "TEX_ENVIRONMENT")
    if not (background and texture and texture.image):
        return {}
    mapping = _source(texture, "Vector", "MAPPING")
    turn = math.degrees(mapping.inputs["Rotation"].default_value[2]) if mapping else 0.0
    return {
        "environment": _file_of(texture.image),
        "environment_strength": max(background.inputs["Strength"].default_value, 0),
        # Most kinds of mapping turn the direction that is looked up, and so the picture the other way.
        "environment_rotation": math.fmod(turn if mapping and mapping.vector_type == "TEXTURE" else -turn, 360),
        "environment_up": (0, 0, 1),
    }


def _file_of(image: bpy.types.Image) -> pathlib.Path:
    path = pathlib.Path(bpy.path.abspath(image.filepath, library=image.library))
    suffix = path.suffix.lower() or SUFFIXES.get(image.file_format)
    if image.source != "FILE" or suffix not in SUFFIXES.values():
        raise sv.Error(f"{image.name}: the world's picture is no .exr or .hdr file; save it as one, and open that")
    if not image.packed_file:
        return path
    data = image.packed_file.data
    path = pathlib.Path(bpy.app.tempdir, f"{hashlib.sha256(data).hexdigest()}{suffix}")
    if not path.exists():
        path.write_bytes(data)
    return path
