"""The zipped add-on, which SHELLVOX_ADDON names, in the `bpy` wheel. Cycles is the reference."""

import math
import os
import tempfile
import types

import numpy as np
import pytest
import shellvox as sv

os.environ["BLENDER_USER_RESOURCES"] = tempfile.mkdtemp()
import bpy  # noqa: E402

SIZE = (64, 48)


@pytest.fixture(scope="module", autouse=True)
def addon():
    bpy.ops.extensions.package_install_files(filepath=os.environ["SHELLVOX_ADDON"], repo="user_default")
    yield
    bpy.ops.preferences.addon_disable(module="bl_ext.user_default.shellvox")


@pytest.fixture
def scene():
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    scene.render.film_transparent = True
    scene.view_layers[0].use_pass_z = True
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.filter_width = 16, False, 1
    bpy.ops.object.camera_add(location=(0.5, -9, 0.3), rotation=(math.pi / 2, 0, 0))
    scene.camera = bpy.context.object
    bpy.ops.object.light_add(type="SUN", rotation=(1.2, 0, 0.3))
    return scene


@pytest.fixture(scope="module")
def vox(tmp_path_factory):
    """A red post, 3.2 m high, with a green arm towards +X at its top."""
    voxels = np.zeros((16, 8, 32, 4), np.uint8)
    voxels[:8] = (200, 30, 30, 255)
    voxels[8:, :, 24:] = (30, 200, 30, 255)
    path = tmp_path_factory.mktemp("post") / "post.vox"
    sv.Volume(voxels, np.eye(4)).save(path)
    # The note that would bring it back to our own space is not one that MagicaVoxel writes.
    path.write_bytes(path.read_bytes().replace(b"SVXN", b"XXXX"))
    return path


def imported(path, **choices):
    assert bpy.ops.shellvox.import_voxels(filepath=str(path), triangles=200, **choices) == {"FINISHED"}
    obj = bpy.context.object
    obj.location = -np.mean(obj.bound_box, axis=0)
    return obj


def rendered(engine, folder, layer="Image"):
    """Rows from the bottom."""
    scene = bpy.context.scene
    scene.render.engine, scene.use_nodes = engine, True
    nodes = scene.node_tree.nodes
    scene.node_tree.links.new(nodes["Render Layers"].outputs[layer], nodes["Composite"].inputs[0])
    scene.render.image_settings.file_format, scene.render.image_settings.color_mode = "OPEN_EXR", "RGBA"
    scene.render.filepath = str(folder / "picture.exr")
    bpy.ops.render.render(write_still=True)
    image = bpy.data.images.load(scene.render.filepath)
    return np.reshape(image.pixels[:], (*image.size[:][::-1], 4))


def agreement(first, second):
    """The intersection of two outlines over their union."""
    first, second = first[..., 3] > 0.5, second[..., 3] > 0.5
    assert first.sum() > 40
    return (first & second).sum() / (first | second).sum()


def rig(obj):
    """Two bones up the post, with Blender's own weights. The upper one has turned by frame 3."""
    bpy.ops.object.armature_add(enter_editmode=True, location=(-0.4, 0, -1.6))
    armature = bpy.context.object
    lower = armature.data.edit_bones[0]
    lower.tail = (0, 0, 1.6)
    upper = armature.data.edit_bones.new("upper")
    upper.head, upper.tail, upper.parent = lower.tail, (0, 0, 3.2), lower
    bpy.ops.object.mode_set(mode="OBJECT")
    obj.select_set(True)
    bpy.ops.object.parent_set(type="ARMATURE_AUTO")
    bone = armature.pose.bones["upper"]
    bone.rotation_mode = "XYZ"
    for frame, angle in [(1, 0), (3, 0.9)]:
        bone.rotation_euler.z = angle
        bone.keyframe_insert("rotation_euler", frame=frame)
    bpy.context.view_layer.objects.active = obj


def test_a_rigged_vox_has_the_outline_that_cycles_gives_its_bake(scene, vox, tmp_path):
    obj = imported(vox)
    assert obj.dimensions[:] == pytest.approx((1.6, 0.8, 3.2), abs=0.35)
    rig(obj)
    at_rest = rendered("SHELLVOX", tmp_path)
    assert at_rest[12, 26, 0] > 5 * at_rest[12, 26, 1] and at_rest[33, 32, 1] > 5 * at_rest[33, 32, 0]
    assert rendered("SHELLVOX", tmp_path, "Depth")[12, 26, 0] == pytest.approx(8.6, abs=0.1)

    assert bpy.ops.shellvox.bake(directory=str(tmp_path), start=2, end=3) == {"FINISHED"}
    scene.frame_set(3)
    ours, theirs = rendered("SHELLVOX", tmp_path), rendered("CYCLES", tmp_path)
    assert agreement(ours, theirs) > 0.9 and agreement(ours, at_rest) < 0.7
    assert theirs[12, 26, 0] > 3 * theirs[12, 26, 1]


def bind_cube(folder):
    """A white cube of voxels that fills Blender's own."""
    sv.Volume(np.full((16, 16, 16, 4), 255, np.uint8)).save(folder / "cube.vox")
    bpy.ops.mesh.primitive_cube_add(size=2)
    assert bpy.ops.shellvox.bind(filepath=str(folder / "cube.vox"), place="BOUNDS") == {"FINISHED"}
    return bpy.context.object


def test_a_volume_is_turned_to_fit_its_mesh_unless_that_is_a_guess(scene, vox, tmp_path):
    obj = imported(vox)
    obj.rotation_euler.y, obj.scale, obj.location = math.pi / 2, (0.8,) * 3, (0, 0, 0)
    bpy.ops.object.transform_apply()
    carried = rendered("SHELLVOX", tmp_path)
    bpy.ops.shellvox.unbind()
    assert not rendered("SHELLVOX", tmp_path).any()
    bpy.ops.shellvox.bind(filepath=str(vox))
    assert agreement(rendered("SHELLVOX", tmp_path), carried) > 0.8
    bind_cube(tmp_path)
    with pytest.raises(RuntimeError, match="several turns; choose another Place"):
        bpy.ops.shellvox.bind(filepath=str(tmp_path / "cube.vox"), place="FIT")


def by_shape_key(obj, _folder):
    obj.shape_key_add()
    key = obj.shape_key_add()
    key.value = 1
    for point in key.data:
        point.co.x += 0.8 * point.co.z


def by_lattice(obj, _folder):
    bpy.ops.object.add(type="LATTICE", radius=2.5)
    for point in bpy.context.object.data.points:
        point.co_deform.x += point.co.z
    obj.modifiers.new("", "SUBSURF").subdivision_type = "SIMPLE"
    obj.modifiers.new("", "LATTICE").object = bpy.context.object


def by_cloth(obj, _folder):
    obj.modifiers.new("", "CLOTH")
    for frame in range(1, 13):
        bpy.context.scene.frame_set(frame)


def by_transform(obj, _folder):
    obj.scale, obj.rotation_euler.y = (-0.5, 1, 1.2), 0.6
    bpy.ops.object.transform_apply(scale=False)


def by_cache(suffix, export):
    def move(obj, folder):
        by_shape_key(obj, folder)
        key = obj.data.shape_keys.key_blocks[1]
        for frame in (1, 2):
            key.value = frame - 1
            key.keyframe_insert("value", frame=frame)
        bpy.context.scene.frame_end = 2
        export(str(folder / f"cache.{suffix}"))
        obj.shape_key_clear()
        bpy.ops.cachefile.open(filepath=str(folder / f"cache.{suffix}"))
        cache = obj.modifiers.new("", "MESH_SEQUENCE_CACHE")
        cache.cache_file, cache.object_path = bpy.data.cache_files[0], "/Cube/Cube"
        bpy.context.scene.frame_set(2)

    return move


def write_usd(path):
    bpy.ops.wm.usd_export(filepath=path, export_animation=True, export_shapekeys=False, root_prim_path="")


MOTIONS = {
    "shape key": by_shape_key,
    "lattice": by_lattice,
    "cloth": by_cloth,
    "mirror": by_transform,
    "alembic": by_cache("abc", lambda path: bpy.ops.wm.alembic_export(filepath=path)),
    "usd": by_cache("usdc", write_usd),
}


@pytest.mark.parametrize("motion", MOTIONS)
def test_the_voxels_follow_whatever_moves_their_mesh(motion, scene, tmp_path):
    obj = bind_cube(tmp_path)
    at_rest = rendered("SHELLVOX", tmp_path)
    MOTIONS[motion](obj, tmp_path)
    ours = rendered("SHELLVOX", tmp_path)
    assert agreement(ours, rendered("CYCLES", tmp_path)) > 0.9 and agreement(ours, at_rest) < 0.8


CAMERAS = {
    "shifted": ({"shift_x": 0.2, "shift_y": -0.13}, {}),
    "orthographic": ({"type": "ORTHO", "ortho_scale": 7, "shift_x": 0.1}, {}),
    "tall pixels": ({"sensor_fit": "VERTICAL"}, {"pixel_aspect_y": 1.5}),
    "border": ({}, {"use_border": True, "use_crop_to_border": True, "border_min_x": 0.4, "border_max_y": 0.6}),
}


@pytest.mark.parametrize("name", CAMERAS)
def test_the_camera_is_blenders(name, scene, tmp_path):
    bind_cube(tmp_path).rotation_euler = (0.3, 0.5, 0.2)
    for owner, settings in zip((scene.camera.data, scene.render), CAMERAS[name], strict=True):
        for setting, value in settings.items():
            setattr(owner, setting, value)
    assert agreement(rendered("SHELLVOX", tmp_path), rendered("CYCLES", tmp_path)) > 0.92


@pytest.mark.parametrize("kind", ["SUN", "POINT", "AREA"])
def test_a_light_is_as_bright_as_in_cycles(kind, scene, tmp_path):
    """From so high that our highlight is out of sight."""
    lamp = bpy.context.object
    lamp.data.type, lamp.location, lamp.rotation_euler = kind, (0, -4, 5.2), (math.pi / 6, 0, 0)
    lamp.data.energy = 2 if kind == "SUN" else 200
    bind_cube(tmp_path)
    # Cycles' usual surface is this grey.
    ours, theirs = 0.8 * rendered("SHELLVOX", tmp_path)[21, 27, 0], rendered("CYCLES", tmp_path)[21, 27, 0]
    assert ours == pytest.approx(theirs, rel=0.15)


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_traced_picture_has_the_world_and_the_blur_that_cycles_gives_it(is_packed, scene, tmp_path):
    bpy.data.objects.remove(bpy.context.object)
    bind_cube(tmp_path).rotation_euler = (0.3, 0.5, 0.2)
    up, across = np.mgrid[0:1:32j, 0:1:64j]
    image = bpy.data.images.new("sky", 64, 32, float_buffer=True)
    image.pixels = np.stack([across**4, up, np.sin(np.pi * across) ** 2, np.ones_like(up)], 2).ravel()
    image.filepath_raw, image.file_format = str(tmp_path / "sky.exr"), "OPEN_EXR"
    image.save()
    scene.world = bpy.data.worlds.new("World")
    scene.world.use_nodes = True
    nodes, links = scene.world.node_tree.nodes, scene.world.node_tree.links
    place, mapping, texture = (nodes.new(f"ShaderNode{kind}") for kind in ("TexCoord", "Mapping", "TexEnvironment"))
    texture.image = bpy.data.images.load(image.filepath_raw)
    if is_packed:
        texture.image.pack()
        (tmp_path / "sky.exr").unlink()
    links.new(place.outputs["Generated"], mapping.inputs["Vector"])
    links.new(mapping.outputs[0], texture.inputs["Vector"])
    links.new(texture.outputs[0], nodes["Background"].inputs["Color"])
    mapping.inputs["Rotation"].default_value[2], nodes["Background"].inputs["Strength"].default_value = 0.7, 2
    scene.shellvox.traced, scene.cycles.samples = True, 64
    dof = scene.camera.data.dof
    dof.use_dof, dof.aperture_fstop, dof.focus_distance = True, 0.1, 3

    ours, theirs = rendered("SHELLVOX", tmp_path), rendered("CYCLES", tmp_path)
    blurred = (theirs[..., 3] > 0.1) & (theirs[..., 3] < 0.9)
    assert blurred.sum() > 200 and np.abs(ours - theirs)[blurred, 3].mean() < 0.05
    # Cycles' usual surface is this grey.
    assert 0.8 * ours[..., :3].sum((0, 1)) == pytest.approx(theirs[..., :3].sum((0, 1)), rel=0.08)
    scene.render.film_transparent = False
    assert np.abs(rendered("SHELLVOX", tmp_path) - rendered("CYCLES", tmp_path))[:, :8].max() < 0.03


@pytest.mark.parametrize(
    ("name", "space", "corner"),
    [("a.nrrd", "LPS", (-0.1, -0.2, 0.3)), ("a.nii", "RAS", (0.1, 0.2, 0.3)), ("a.vdb", None, (100, -300, 200))],
)
def test_a_file_comes_in_blenders_axes_and_units(name, space, corner, scene, tmp_path):
    affine = np.eye(4)
    affine[:3, 3] = np.subtract((100, 200, 300), 5.5)
    sv.Volume(np.pad(np.ones((8, 8, 8), np.float32), 2), affine, space=space).save(tmp_path / name)
    assert (-imported(tmp_path / name).location)[:] == pytest.approx(corner, rel=0.01)


def test_a_saved_blend_renders_the_same_and_a_lost_file_is_named(scene, tmp_path):
    bind_cube(tmp_path)
    before = rendered("SHELLVOX", tmp_path)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.data.objects["Cube"].shellvox.filepath = "//cube.vox"
    assert np.array_equal(rendered("SHELLVOX", tmp_path), before)
    (tmp_path / "cube.vox").unlink()
    with pytest.raises(RuntimeError, match="cube.vox: cannot be read"):
        rendered("SHELLVOX", tmp_path)


@pytest.mark.parametrize("suffix", ["glb", "fbx"])
@pytest.mark.parametrize("lens", ["PERSP", "ORTHO"])
def test_an_exported_camera_sees_what_it_does_in_blender(suffix, lens, scene, tmp_path):
    bpy.ops.mesh.primitive_cube_add(size=2, rotation=(0.3, 0.5, 0.2))
    camera, scene.frame_end = scene.camera, 9
    camera.data.type, camera.data.ortho_scale = lens, 7
    for frame, x, roll, length in [(1, 0.5, 0, 50), (9, -1, 0.5, 35)]:
        camera.location.x, camera.rotation_euler.y, camera.data.lens = x, roll, length
        camera.keyframe_insert("location", frame=frame)
        camera.keyframe_insert("rotation_euler", frame=frame)
        camera.data.keyframe_insert("lens", frame=frame)
    path = str(tmp_path / f"a.{suffix}")
    if suffix == "glb":
        bpy.ops.export_scene.gltf(
            filepath=path, export_cameras=True, export_pointer_animation=True, export_animation_mode="SCENE"
        )
    else:
        bpy.ops.export_scene.fbx(filepath=path, bake_anim_use_all_actions=False, bake_anim_use_nla_strips=False)
    scene.frame_set(9)
    model = sv.Model.open(path, resolution=32)
    picture = sv.Renderer(model, "cpu").render("Camera", size=SIZE, time=model.frames[-1] / model.fps)
    assert agreement(picture.rgba[::-1], rendered("CYCLES", tmp_path)) > 0.85


def test_a_traced_viewport_is_lit_while_it_moves_and_then_converges(scene, tmp_path, monkeypatch):
    from bl_ext.user_default.shellvox import engine

    monkeypatch.setattr(engine, "REST_SECONDS", 0)
    bind_cube(tmp_path)
    scene.shellvox.traced, scene.shellvox.samples = True, 3
    depsgraph = bpy.context.evaluated_depsgraph_get()
    eye = types.SimpleNamespace(
        view_matrix=scene.camera.matrix_world.inverted(),
        window_matrix=scene.camera.calc_matrix_camera(depsgraph, x=SIZE[0], y=SIZE[1]),
        view_perspective="PERSP",
    )
    context = types.SimpleNamespace(region=types.SimpleNamespace(width=64, height=48), region_data=eye, scene=scene)
    # Only Blender's window can make an engine, so this takes its members.
    viewport = type("Viewport", (), {name: member for name, member in vars(engine.Engine).items() if name[1] != "_"})()
    viewport._stage = engine.stage_of(depsgraph)
    moving, *resting, done = (viewport._next_view(context) for _ in range(5))
    assert moving.shape == (12, 16, 4) and done is None and not np.array_equal(resting[0], resting[2])
    assert np.abs(resting[2] - rendered("SHELLVOX", tmp_path)).mean() < 1e-3


def test_the_panels_name_only_what_exists(scene, tmp_path):
    class Layout:
        def prop(self, owner, name, **_):
            shown.append(owner.bl_rna.properties[name].name)

        def operator(self, name, **_):
            shown.append(getattr(bpy.ops.shellvox, name.split(".")[1]).get_rna_type().name)
            return types.SimpleNamespace()

        def row(self):
            return self

    shown = []
    bind_cube(tmp_path)
    scene.shellvox.traced = True
    for panel in (bpy.types.SHELLVOX_PT_voxels, bpy.types.SHELLVOX_PT_render):
        panel.draw(types.SimpleNamespace(layout=Layout()), bpy.context)
    assert {"Look", "Bake to VDB", "Samples", "Bounces"} <= set(shown)
