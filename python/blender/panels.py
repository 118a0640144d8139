"""The add-on's places in Blender's interface."""

import bpy

from . import models
from .bake import Bake
from .binding import Bind, Import, Unbind
from .engine import Engine


def import_item(menu: bpy.types.Menu, _context: bpy.types.Context) -> None:
    menu.layout.operator(Import.bl_idname, text="Voxels (.vox, .vdb, .nii, .nrrd)")


def borrowed() -> list[type[bpy.types.Panel]]:
    """Blender's panels for any engine, and EEVEE's for a light's colour and strength."""
    return [
        panel
        for panel in bpy.types.Panel.__subclasses__()
        if "BLENDER_RENDER" in getattr(panel, "COMPAT_ENGINES", ())
        and panel.__name__ != "DATA_PT_light"
        or panel.__name__ in ("DATA_PT_EEVEE_light", "EEVEE_WORLD_PT_surface")
    ]


class VoxelsPanel(bpy.types.Panel):
    bl_idname = "SHELLVOX_PT_voxels"
    bl_label = "Voxels"
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "object"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.object is not None and context.object.type == "MESH"

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.use_property_split = True
        if not models.has_voxels(context.object):
            layout.operator(Bind.bl_idname).place = "FIT"
            return
        for name in ("filepath", "look", "density"):
            layout.prop(context.object.shellvox, name)
        row = layout.row()
        row.operator(Bind.bl_idname, text="Bind Again").place = "KEEP"
        row.operator(Unbind.bl_idname)
        layout.operator(Bake.bl_idname)


class RenderPanel(bpy.types.Panel):
    bl_idname = "SHELLVOX_PT_render"
    bl_label = "shellvox"
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "render"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(context.engine == Engine.bl_idname)

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.use_property_split = True
        layout.prop(context.scene.shellvox, "samples")
        layout.prop(context.scene.shellvox, "shadows")
        layout.prop(context.scene.shellvox, "traced")
        if context.scene.shellvox.traced:
            layout.prop(context.scene.shellvox, "bounces")
            layout.prop(context.scene.shellvox, "anisotropy")
        layout.prop(context.scene.render, "film_transparent")
        layout.prop(context.view_layer, "use_pass_z", text="Depth Pass")
