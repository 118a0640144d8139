"""What a .blend file keeps."""

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, IntProperty, StringProperty

LOOKS = ("auto", "ct", "ct-bone", "ct-skin", "ct-lung", "mri", "signed", "labels", "fog", "fire", "grey")
# Blender 4.5 warns of a relative path unless the property allows it, and earlier ones do not know that option.
RELATIVE = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


def _redraw(self: bpy.types.PropertyGroup, _context: bpy.types.Context) -> None:
    self.id_data.update_tag()


class Voxels(bpy.types.PropertyGroup):
    """Of a mesh object."""

    filepath: StringProperty(
        name="File",
        description="A voxel file, or a sequence with # for each digit of the frame",
        subtype="FILE_PATH",
        options=RELATIVE,
        update=_redraw,
    )
    look: EnumProperty(
        name="Look",
        description="How a scan, a label map or fog shows",
        items=[(look, look, "") for look in LOOKS],
        options=set(),
        update=_redraw,
    )
    density: FloatProperty(
        name="Density",
        description="Multiplies the optical depth of fog, scans and glass",
        default=1.0,
        min=1e-6,
        max=1e6,
        soft_max=30.0,
        options=set(),
        update=_redraw,
    )
    # By rows: from the volume's own space to the object's, when it was bound.
    placement: FloatVectorProperty(size=16, options={"HIDDEN"})


class Rendering(bpy.types.PropertyGroup):
    """Of a scene."""

    samples: IntProperty(
        name="Samples",
        description="Rays a pixel. 0 leaves their number to the picture",
        min=0,
        max=4096,
        update=_redraw,
    )
    shadows: BoolProperty(name="Shadows", default=True, update=_redraw)
    traced: BoolProperty(
        name="Path Tracing", description="Let light bounce, and scatter many times in fog", update=_redraw
    )
    bounces: IntProperty(
        name="Bounces", description="How often a path may scatter", default=1024, min=0, max=65536, update=_redraw
    )
    anisotropy: FloatProperty(
        name="Anisotropy", description="How much fog scatters forwards", min=-0.99, max=0.99, update=_redraw
    )
