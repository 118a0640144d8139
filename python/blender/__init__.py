"""The Blender add-on: voxels that follow a mesh."""

import bpy

from . import bake, binding, engine, models, panels, properties

CLASSES = (
    properties.Voxels,
    properties.Rendering,
    binding.Import,
    binding.Bind,
    binding.Unbind,
    bake.Bake,
    engine.Engine,
    panels.VoxelsPanel,
    panels.RenderPanel,
)


def register() -> None:
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    bpy.types.Object.shellvox = bpy.props.PointerProperty(type=properties.Voxels)
    bpy.types.Scene.shellvox = bpy.props.PointerProperty(type=properties.Rendering)
    bpy.types.TOPBAR_MT_file_import.append(panels.import_item)
    for panel in panels.borrowed():
        panel.COMPAT_ENGINES.add(engine.Engine.bl_idname)


def unregister() -> None:
    for panel in panels.borrowed():
        panel.COMPAT_ENGINES.discard(engine.Engine.bl_idname)
    bpy.types.TOPBAR_MT_file_import.remove(panels.import_item)
    del bpy.types.Scene.shellvox
    del bpy.types.Object.shellvox
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
    engine.forget()
    models.forget()
