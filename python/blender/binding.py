"""The operators that give a mesh its voxels."""

import itertools
import os
import re

import bpy
import numpy as np
import shellvox as sv
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy_extras.io_utils import ImportHelper

from . import models
from .models import Floats

FILTER = "*.vox;*.vdb;*.nvdb;*.nrrd;*.nhdr;*.nii;*.gz;*.hdr;*.binvox;*.svx"
# MagicaVoxel's own exports make a voxel this long.
VOX_METRES = 0.1
RAS_FROM = {"LPS": np.diag([-1.0, -1.0, 1.0, 1.0]), "LAS": np.diag([-1.0, 1.0, 1.0, 1.0])}
Z_UP_FROM_Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])


class VoxelFile(ImportHelper):
    """The choice of a file, and of how its space becomes Blender's."""

    filter_glob: StringProperty(default=FILTER, options={"HIDDEN"})
    is_sequence: BoolProperty(name="Sequence", description="Play the files that differ from this one by their number")
    up: EnumProperty(
        name="Up",
        items=[("AUTO", "By the Format", "Z for MagicaVoxel and scans, and else Y"), ("Y", "Y", ""), ("Z", "Z", "")],
    )
    scale: FloatProperty(name="Scale", description="Multiplies the file's own units", default=1.0, min=1e-6)

    def path(self) -> str:
        folder, name = os.path.split(self.filepath)
        stem, digits, rest = _split_at_number(name)
        return str(os.path.join(folder, stem + "#" * len(digits) + rest) if self.is_sequence else self.filepath)

    def volume(self) -> sv.Volume:
        return models.volume(models.source_at(os.path.normpath(bpy.path.abspath(self.path()))))

    def world_from_volume(self, scene: bpy.types.Scene) -> Floats:
        volume = self.volume()
        is_y_up = self.up == "Y" or (self.up == "AUTO" and volume.up[1] > 0)
        turn = (Z_UP_FROM_Y_UP if is_y_up else np.eye(4)) @ RAS_FROM.get(volume.space or "", np.eye(4))
        length = 1.0
        if volume.millimetres is not None:
            length = 0.001 * volume.millimetres / scene.unit_settings.scale_length
        elif self.filepath.lower().endswith(".vox"):
            length = VOX_METRES / scene.unit_settings.scale_length
        return np.asarray(np.diag([length * self.scale] * 3 + [1.0]) @ turn)


def _split_at_number(name: str) -> tuple[str, str, str]:
    """Before its last number, that, and after it."""
    last = re.search(r"\d+(?=\D*$)", name)
    return (name[: last.start()], last[0], name[last.end() :]) if last else (name, "", "")


def bind(obj: bpy.types.Object, path: str, local_from_volume: Floats) -> None:
    """The mesh as it is, with no modifier or shape key, is the pose that the voxels have."""
    mesh = obj.data
    rest = models.transformed(np.linalg.inv(local_from_volume), models.vectors(mesh.vertices, "co"))
    attribute = mesh.attributes.get(models.REST) or mesh.attributes.new(models.REST, "FLOAT_VECTOR", "POINT")
    attribute.data.foreach_set("vector", rest.astype(np.float32).ravel())
    mesh.update()
    obj.shellvox.filepath = path
    obj.shellvox.placement = local_from_volume.ravel().tolist()


def placement(obj: bpy.types.Object) -> Floats:
    """From a bound object's volume to its own space. It follows the mesh if a transform has been applied to that."""
    matrix = np.reshape(obj.shellvox.placement, (4, 4)).astype(np.float64)
    if models.REST in obj.data.attributes and len(obj.data.vertices) > 0:
        rest = models.vectors(obj.data.attributes[models.REST].data, "vector")
        moves = models.vectors(obj.data.vertices, "co") - models.transformed(matrix, rest)
        # A flat mesh says nothing of the direction across it, and the least change leaves that as it was.
        change = np.linalg.lstsq(rest - rest.mean(axis=0), moves - moves.mean(axis=0), rcond=1e-4)[0].T
        matrix[:3, :3] += change
        matrix[:3, 3] += moves.mean(axis=0) - change @ rest.mean(axis=0)
    return matrix


class Import(bpy.types.Operator, VoxelFile):
    """Add a voxel file as a coarse mesh that carries it"""

    bl_idname = "shellvox.import_voxels"
    bl_label = "Import Voxels"
    bl_options = {"REGISTER", "UNDO"}

    triangles: IntProperty(name="Triangles", description="The most that the mesh may have", default=2000, min=20)

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            vertices, cells = self.volume().coarse_mesh(self.triangles)
        except sv.Error as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        matrix = self.world_from_volume(context.scene)
        name = os.path.basename(os.path.normpath(self.filepath)).split(".")[0]
        mesh = bpy.data.meshes.new(name)
        outward = cells if np.linalg.det(matrix) > 0 else cells[:, ::-1]
        mesh.from_pydata(models.transformed(matrix, vertices).tolist(), [], outward.tolist())
        obj = bpy.data.objects.new(name, mesh)
        bind(obj, self.path(), matrix)
        context.collection.objects.link(obj)
        for other in context.selected_objects:
            other.select_set(False)
        obj.select_set(True)
        context.view_layer.objects.active = obj
        return {"FINISHED"}


class Bind(bpy.types.Operator, VoxelFile):
    """Let this mesh carry a voxel file. Its shape before any modifier is the pose that the voxels have"""

    bl_idname = "shellvox.bind"
    bl_label = "Bind Voxels"
    bl_options = {"REGISTER", "UNDO"}

    place: EnumProperty(
        name="Place",
        items=[
            ("FIT", "Fit to the Mesh", "Turn by right angles, scale and move the volume until it fits"),
            ("BOUNDS", "Fill the Bounds", "Scale and move the volume into the mesh's box, with no turn"),
            ("FILE", "As Imported", "Where importing the file would put it in the world"),
            ("KEEP", "Where It Is", "Keep the voxels that the object has in their place, after the mesh was edited"),
        ],
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.object is not None and context.object.type == "MESH" and context.mode == "OBJECT"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return self.execute(context) if self.place == "KEEP" else set(ImportHelper.invoke(self, context, event))

    def execute(self, context: bpy.types.Context) -> set[str]:
        obj = context.object
        try:
            if self.place == "KEEP":
                if not any(obj.shellvox.placement):
                    raise sv.Error(f"{obj.name}: it has never been bound; choose a file with Bind Voxels")
                bind(obj, obj.shellvox.filepath, np.reshape(obj.shellvox.placement, (4, 4)))
            else:
                bind(obj, self.path(), self._local_from_volume(obj, context.scene))
        except (sv.Error, np.linalg.LinAlgError) as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}

    def _local_from_volume(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> Floats:
        matrix = np.asarray(np.linalg.inv(obj.matrix_world) @ self.world_from_volume(scene))
        if self.place == "FILE":
            return matrix
        vertices = models.transformed(np.linalg.inv(matrix), models.vectors(obj.data.vertices, "co"))
        cells = models.triangles(vertices, *models.faces(obj.data))
        if len(cells) == 0:
            raise sv.Error(f"{obj.name}: it has no faces; choose a mesh that has the shape of the voxels")
        if self.place == "BOUNDS":
            return np.asarray(matrix @ _into_bounds(self.volume(), vertices))
        # The search starts from that place, and stays there if it fits.
        try:
            return np.asarray(matrix @ sv.Model(self.volume(), vertices, cells).mesh_from_volume)
        except sv.Error as error:
            raise sv.Error(f"{obj.name}: {str(error).partition(';')[0]}; choose another Place") from None


def _into_bounds(volume: sv.Volume, points: Floats) -> Floats:
    """Takes a volume's box, evenly scaled, into the middle of that of some points."""
    sides = [(-0.5, side - 0.5) for side in volume.shape]
    corners = models.transformed(volume.affine, np.array(list(itertools.product(*sides))))
    scale = (np.ptp(points, axis=0) / np.ptp(corners, axis=0)).min()
    matrix = np.diag([scale, scale, scale, 1.0])
    matrix[:3, 3] = (points.min(axis=0) + points.max(axis=0)) / 2 - scale * corners.mean(axis=0)
    return matrix


class Unbind(bpy.types.Operator):
    """Make this an ordinary mesh again"""

    bl_idname = "shellvox.unbind"
    bl_label = "Unbind"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return models.has_voxels(context.object) and context.mode == "OBJECT"

    def execute(self, context: bpy.types.Context) -> set[str]:
        obj = context.object
        obj.shellvox.filepath = ""
        if models.REST in obj.data.attributes and obj.data.users == 1:
            obj.data.attributes.remove(obj.data.attributes[models.REST])
        return {"FINISHED"}
