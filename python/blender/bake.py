"""Bakes a pose to a VDB sequence, and loads that as a Volume object for Cycles."""

import os

import bpy
import numpy as np
import shellvox as sv
from bpy.props import BoolProperty, IntProperty, StringProperty
from mathutils import Matrix

from . import models
from .binding import placement

# In a solid, one voxel lets this share of the light through.
SOLID_TRANSMITTANCE = 1e-3
RAYS = ("camera", "diffuse", "glossy", "transmission", "volume_scatter", "shadow")


class Bake(bpy.types.Operator):
    """Write the posed voxels as a VDB sequence, and add a Volume object that shows it in the same place"""

    bl_idname = "shellvox.bake"
    bl_label = "Bake to VDB"
    bl_options = {"REGISTER", "UNDO"}

    directory: StringProperty(name="Folder", subtype="DIR_PATH")
    start: IntProperty(name="Start", description="The first frame. By default it is the scene's", min=0)
    end: IntProperty(name="End", description="The last frame. By default it is the scene's", min=0)
    keep_values: BoolProperty(
        name="Keep Values", description="Write the file's own numbers and grids, and not its look's colours"
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return models.has_voxels(context.object) and context.mode == "OBJECT"

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        self.start, self.end = context.scene.frame_start, context.scene.frame_end
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        obj, scene = context.object, context.scene
        start = self.start if self.properties.is_property_set("start") else scene.frame_start
        end = self.end if self.properties.is_property_set("end") else scene.frame_end
        stem = os.path.join(self.directory or "//", f"{bpy.path.clean_name(obj.name)}_posed")
        paths = {frame: f"{stem}_{frame:04}.vdb" for frame in range(start, max(start, end) + 1)}
        try:
            self._write(context, paths)
        except sv.Error as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}

        volume = _volume_object(obj, os.path.basename(stem))
        volume.data.filepath = paths[start]
        volume.data.is_sequence = True
        volume.data.frame_start, volume.data.frame_offset, volume.data.frame_duration = start, start - 1, len(paths)
        volume.data.materials.clear()
        if not self.keep_values:
            volume.data.materials.append(_material(volume.name, models.styled(models.source_of(obj)).volume))
        # Cycles is to show the volume, and not the mesh around it.
        for ray in RAYS:
            setattr(obj, f"visible_{ray}", False)
        return {"FINISHED"}

    def _write(self, context: bpy.types.Context, paths: dict[int, str]) -> None:
        """Each file is in the volume's own space, so its voxels keep their size and their axes."""
        obj, scene, manager = context.object, context.scene, context.window_manager
        source, fps = models.source_of(obj, as_colors=not self.keep_values), models.fps_of(scene)
        volume_from_local = np.linalg.inv(placement(obj))
        now = (scene.frame_current, scene.frame_subframe)
        manager.progress_begin(0, len(paths))
        try:
            for done, (frame, path) in enumerate(paths.items()):
                scene.frame_set(frame)
                with models.lent(
                    obj.evaluated_get(context.evaluated_depsgraph_get()), source, fps, volume_from_local
                ) as model:
                    model.export(bpy.path.abspath(path), time=frame / fps)
                manager.progress_update(done + 1)
        finally:
            manager.progress_end()
            scene.frame_set(now[0], subframe=now[1])


def _volume_object(obj: bpy.types.Object, name: str) -> bpy.types.Object:
    """The child of an earlier bake, or a new one."""
    volume = next((child for child in obj.children if child.type == "VOLUME" and child.get("shellvox_bake")), None)
    if volume is None:
        volume = bpy.data.objects.new(name, bpy.data.volumes.new(name))
        volume["shellvox_bake"] = True
        volume.parent = obj
        for collection in obj.users_collection:
            collection.objects.link(volume)
    volume.data.grids.unload()
    volume.data.render.space = "OBJECT"
    # Before 5.0, Blender takes a VDB's index for a voxel's corner, and not for its centre.
    to_corner = np.eye(4)
    if bpy.app.version < (5, 0):
        to_corner[:3, 3] = -0.5 * models.volume(models.source_of(obj)).affine[:3, :3].sum(axis=1)
    # Unlike an object's own transform, this one may shear.
    volume.matrix_parent_inverse = Matrix((placement(obj) @ to_corner).tolist())
    return volume


def _material(name: str, voxels: sv.Volume) -> bpy.types.Material:
    """The grid `density` holds the opacity of one voxel's length, and `Cd` the colour."""
    material = bpy.data.materials.get(name) or bpy.data.materials.new(name)
    material.use_nodes = True
    nodes, links = material.node_tree.nodes, material.node_tree.links
    nodes.clear()

    def added(kind: str, **settings: object) -> bpy.types.Node:
        node = nodes.new(kind)
        node.location = (200 * len(nodes), 0)
        for setting, value in settings.items():
            setattr(node, setting, value)
        return node

    def math(operation: str, *inputs: object) -> object:
        node = added("ShaderNodeMath", operation=operation)
        for socket, value in zip(node.inputs, inputs, strict=False):
            if isinstance(value, float):
                socket.default_value = value
            else:
                links.new(value, socket)
        return node.outputs[0]

    opacity = added("ShaderNodeAttribute", attribute_name="density").outputs["Fac"]
    if voxels.is_opaque():
        # Cycles blends the voxels, which would make a solid half a voxel fatter.
        opacity = math("GREATER_THAN", opacity, 0.5)
    voxel_edge = float(np.linalg.norm(voxels.affine[:3, :3], axis=0).min())
    transmittance = math("MAXIMUM", math("SUBTRACT", 1.0, opacity), SOLID_TRANSMITTANCE)
    density = math("DIVIDE", math("LOGARITHM", transmittance, float(np.e)), -voxel_edge)
    shader = added("ShaderNodeVolumePrincipled")
    shader.inputs["Color"].default_value = (1, 1, 1, 1)
    shader.inputs["Color Attribute"].default_value = "Cd"
    shader.inputs["Density Attribute"].default_value = ""
    links.new(density, shader.inputs["Density"])
    links.new(shader.outputs[0], added("ShaderNodeOutputMaterial").inputs["Volume"])
    return material
