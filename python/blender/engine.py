"""The render engine, for F12 and for the rendered viewport."""

import copy
import threading
import time
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
import shellvox as sv
from numpy.typing import NDArray

from . import lights, models, world
from .lens import Lens, depth_of_field, lens_of

# Blender's depth of a pixel that shows nothing.
FAR = 1e10
# While the view changes, it is drawn small enough to take about this long. It is finished after a rest.
MOVING_SECONDS = 0.05
REST_SECONDS = 0.25
# A traced or blurred one then gets a sample at each redraw, up to this many unless the scene says.
VIEWPORT_SAMPLES = 256

# Blender makes an engine for each frame, but the bricks and the cages stay on the device.
_renderer: sv.Renderer | None = None
_lock = threading.Lock()


@dataclass(frozen=True)
class Stage:
    """What a dependency graph holds at one frame."""

    models: list[sv.Model]
    lights: list[sv.Light]
    background: NDArray[np.float64] | None
    time: float
    # Of `Renderer.render`.
    keywords: dict[str, object]


def stage_of(depsgraph: bpy.types.Depsgraph) -> Stage:
    scene = depsgraph.scene_eval
    fps = models.fps_of(scene)
    posed, lamps, places = [], [], []
    for instance in depsgraph.object_instances:
        obj, matrix = instance.object, np.array(instance.matrix_world)
        if obj.type == "LIGHT":
            lamps.append(lights.lamp(obj.data, matrix))
        elif models.has_voxels(obj) and instance.show_self:
            with models.lent(obj, models.source_of(obj), fps, matrix) as model:
                posed.append(copy.copy(model))
            places.append(matrix[:3, 3])
    sky = np.maximum(world.color_of(scene.world), 0)
    shining = [*lights.strongest(lamps, np.mean(places or [np.zeros(3)], axis=0)), sv.Light.sky(sky, up=(0, 0, 1))]
    background = None if scene.render.film_transparent else sky
    own = scene.shellvox
    keywords = {
        **world.environment_of(scene.world),
        "backdrop": background is not None,
        "shadows": own.shadows,
        "shading": "traced" if own.traced else "lit",
        "bounces": own.bounces,
        "anisotropy": round(own.anisotropy, 6),
        "samples": own.samples or "auto",
    }
    return Stage(posed, shining, background, scene.frame_current_final / fps, keywords)


def draw(
    stage: Stage, lens: Lens, changes: dict[str, object], with_depth: bool
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The colours and the depths, in Blender's order of rows. The `changes` are to the stage's keywords."""
    global _renderer
    rgba = np.zeros((len(lens.rows), len(lens.columns), 4), np.float32)
    depth = np.full(rgba.shape[:2], FAR, np.float32)
    if stage.models:
        with _lock:
            _renderer = _renderer or sv.Renderer(stage.models)
            _renderer.models = stage.models
            keywords: dict[str, Any] = stage.keywords | changes
            picture = _renderer.render(lens.camera, size=lens.size, time=stage.time, lights=stage.lights, **keywords)
            rgba = lens.cut(picture.rgba)
            depth = np.minimum(lens.cut(picture.depth), depth) if with_depth else depth
    if stage.background is not None:
        rgba += (1 - rgba[..., 3:]) * np.array([*stage.background, 1], np.float32)
    return rgba, depth


def forget() -> None:
    global _renderer
    _renderer = None


class Engine(bpy.types.RenderEngine):
    bl_idname = "SHELLVOX"
    bl_label = "shellvox"
    bl_use_eevee_viewport = True
    bl_use_postprocess = True
    bl_use_shading_nodes_custom = False

    _stage: Stage | None = None
    # The view that the texture shows, when that last changed, and whether the texture is finished.
    _view: tuple[object, ...] = ()
    _changed_at = 0.0
    _is_finished = False
    _samples = 0
    _texture: object = None
    # While it changes, one pixel stands for this many each way.
    _coarseness = 4.0

    def update_render_passes(self, scene: bpy.types.Scene, layer: bpy.types.ViewLayer) -> None:
        self.register_pass(scene, layer, "Combined", 4, "RGBA", "COLOR")
        if layer.use_pass_z:
            self.register_pass(scene, layer, "Depth", 1, "Z", "VALUE")

    def render(self, depsgraph: bpy.types.Depsgraph) -> None:
        try:
            camera = (self.camera_override or depsgraph.scene_eval.camera).evaluated_get(depsgraph)
            lens, blur = self._lens(depsgraph, camera), depth_of_field(camera)
            rgba, depth = draw(stage_of(depsgraph), lens, blur, with_depth=depsgraph.view_layer.use_pass_z)
        except sv.Error as error:
            self.error_set(str(error))
            self.report({"ERROR"}, str(error))
            return
        result = self.begin_result(
            0, 0, *depth.shape[::-1], layer=depsgraph.view_layer.name, view=self.active_view_get()
        )
        for layer in result.layers[0].passes:
            if layer.name in ("Combined", "Depth"):
                layer.rect.foreach_set((rgba if layer.name == "Combined" else depth).ravel())
        self.end_result(result)

    def _lens(self, depsgraph: bpy.types.Depsgraph, camera: bpy.types.Object) -> Lens:
        settings = depsgraph.scene_eval.render
        if camera.type == "CAMERA" and camera.data.type not in ("PERSP", "ORTHO"):
            raise sv.Error(f"{camera.name}: it is panoramic; use a perspective or an orthographic camera")
        width, height = self.resolution_x, self.resolution_y
        projection = camera.calc_matrix_camera(
            depsgraph, x=width, y=height, scale_x=settings.pixel_aspect_x, scale_y=settings.pixel_aspect_y
        )
        shares = [[settings.border_min_x, settings.border_max_x], [settings.border_min_y, settings.border_max_y]]
        whole = np.array([[width], [height]], np.float32)
        (left, right), (bottom, top) = np.trunc(
            np.array(shares if settings.use_border else (0, 1), np.float32) * whole
        ).tolist()
        border = (left / width, right / width, bottom / height, top / height)
        return lens_of(
            np.array(camera.matrix_world), np.array(projection), (int(right - left), int(top - bottom)), border
        )

    def view_update(self, _context: bpy.types.Context, depsgraph: bpy.types.Depsgraph) -> None:
        self._view = ()
        try:
            self._stage = stage_of(depsgraph)
            self.update_stats("", "")
        except sv.Error as error:
            self._stage = None
            self.update_stats("shellvox", str(error))

    def view_draw(self, context: bpy.types.Context, depsgraph: bpy.types.Depsgraph) -> None:
        import gpu
        from gpu_extras.presets import draw_texture_2d

        try:
            rgba = self._next_view(context) if self._stage else None
        except sv.Error as error:
            self._stage = None
            self.update_stats("shellvox", str(error))
        if self._stage is None:
            return
        if rgba is not None:
            floats = gpu.types.Buffer("FLOAT", rgba.size, rgba.ravel())
            self._texture = gpu.types.GPUTexture(rgba.shape[1::-1], format="RGBA16F", data=floats)
        gpu.state.blend_set("ALPHA_PREMULT")
        self.bind_display_space_shader(depsgraph.scene)
        draw_texture_2d(self._texture, (0, 0), context.region.width, context.region.height)
        self.unbind_display_space_shader()
        gpu.state.blend_set("NONE")
        if not self._is_finished:
            self.tag_redraw()

    def _next_view(self, context: bpy.types.Context) -> NDArray[np.float32] | None:
        """The viewport's pixels, unless it has the right ones."""
        region, eye = context.region, context.region_data
        view_from_world, projection = np.array(eye.view_matrix), np.array(eye.window_matrix)
        view = (view_from_world.tobytes(), projection.tobytes(), region.width, region.height)
        has_changed = view != self._view
        if (
            self._stage is None
            or not has_changed
            and (self._is_finished or time.monotonic() < self._changed_at + REST_SECONDS)
        ):
            return None
        coarseness = self._coarseness if has_changed else 1.0
        width, height = (max(1, round(side / coarseness)) for side in (region.width, region.height))
        lens = lens_of(np.linalg.inv(view_from_world), projection, (width, height))
        if not has_changed:
            return self._refined(self._stage, lens, context)
        began = time.monotonic()
        quick = {"shading": "lit", "samples": 1, "posed_occlusion": False}
        rgba, _ = draw(self._stage, lens, quick, with_depth=False)
        self._view, self._changed_at, self._is_finished, self._samples = view, time.monotonic(), False, 0
        self._coarseness = float(np.clip(coarseness * ((self._changed_at - began) / MOVING_SECONDS) ** 0.25, 1, 8))
        return rgba

    def _refined(self, stage: Stage, lens: Lens, context: bpy.types.Context) -> NDArray[np.float32]:
        """The pixels of a view that rests."""
        camera = context.space_data.camera if context.region_data.view_perspective == "CAMERA" else None
        changes = depth_of_field(camera) if camera else {}
        if changes or stage.keywords["shading"] == "traced":
            self._samples += 1
            changes["samples"] = self._samples
        self._is_finished = not changes or self._samples >= (context.scene.shellvox.samples or VIEWPORT_SAMPLES)
        return draw(stage, lens, changes, with_depth=False)[0]
