import copy
import io
import re
import runpy
import shlex

import numpy as np
import PIL.Image
import pytest
import shellvox as sv
import SimpleITK as sitk

SIZE = (48, 32)
CAMERA = sv.Camera((12, 10, 80), (12, 10, 8), up=(0, 1, 0), fov=30)


def test_the_readmes_example_gives_the_command_lines_picture(project, tmp_path, monkeypatch, command):
    readme = (project / "README.md").read_text()
    (tmp_path / "example.py").write_text(re.search("```python\n(.*?)```", readme, re.DOTALL)[1])
    (tmp_path / "data").symlink_to(project / "data")
    monkeypatch.chdir(tmp_path)
    runpy.run_path("example.py")
    flags = "--mesh data/koi/swim.##.obj --rest data/koi/rest.obj --size 320x180 --time 0.25 -o same.png"
    command("render", "data/koi/koi.nrrd", *shlex.split(flags))
    assert (tmp_path / "koi.png").read_bytes() == (tmp_path / "same.png").read_bytes()
    assert (tmp_path / "koi.png").read_bytes() != (tmp_path / "tall.png").read_bytes()


@pytest.mark.parametrize("name", ["a.png", "a.exr"])
def test_keywords_are_the_flags(name, scan, backend, tmp_path, command):
    scan.save(tmp_path / "ct.nii")
    flags = "--look ct-skin --window=-100,900 --size 48x32 --cut 1,0,0,14 --cut 0,1,0,12 --ground --shadows off"
    flags += f" --samples 2 --background 203040 --exposure 0.5 --eye 12,60,30 --fov 40 --backend {backend}"
    command("render", "ct.nii", *flags.split(), "-o", "flags" + name)
    picture = sv.Renderer(sv.Model(scan, look="ct-skin", window=(-100, 900)), backend).render(
        sv.Camera(np.array([12, 60, 30]), fov=40),
        size=SIZE,
        cut=[(1, 0, 0, 14), (0, 1, 0, 12)],
        ground=True,
        shadows=False,
        samples=np.int64(2),
        background="#203040",
        exposure=0.5,
    )
    picture.save(tmp_path / name)
    assert (tmp_path / name).read_bytes() == (tmp_path / f"flags{name}").read_bytes()


def test_a_traced_picture_goes_on_from_the_last_and_has_an_albedo(scan):
    model = sv.Model(scan, look="ct-skin")

    def traced(renderer, samples, angle=30):
        lights = [sv.Light.sun((1, 2, 3), angle=angle)]
        return renderer.render(CAMERA, size=SIZE, shading="traced", bounces=3, samples=samples, lights=lights)

    renderer, whole = sv.Renderer(model, "cpu"), traced(sv.Renderer(model, "cpu"), 4)
    for angle in (30, 0):
        traced(renderer, 2, angle)
        assert np.array_equal(traced(renderer, 4).rgba, whole.rgba)
    assert not np.array_equal(traced(renderer, 4, 0).rgba, whole.rgba)
    assert np.array_equal(whole.albedo, renderer.render(CAMERA, size=SIZE, shading="unlit", samples=4).rgba[..., :3])
    with pytest.raises(sv.Error, match="no albedo"):
        _ = renderer.render(CAMERA, size=SIZE, shading="mip").albedo


def test_a_picture_keeps_the_pose_that_it_had(scan, box, backend):
    model = sv.Model(scan, *box, look="ct-skin")
    renderer = sv.Renderer(model, backend)
    at_rest = renderer.render(CAMERA, size=SIZE)
    model.pose(box[0] + (0, 0, 10))
    nearer = renderer.render(CAMERA, size=SIZE)
    assert at_rest.rgba.shape == (32, 48, 4) and at_rest.rgba.dtype == np.float32
    assert at_rest.depth[16, 24] == pytest.approx(65, abs=1) and at_rest.depth[0, 0] == np.inf
    assert nearer.depth[16, 24] == pytest.approx(at_rest.depth[16, 24] - 10, abs=0.3)
    assert nearer.normal[16, 24, 2] > 0.9 and nearer.rest[16, 24] == pytest.approx((12, 10, 15), abs=1)
    assert PIL.Image.open(io.BytesIO(nearer._repr_png_())).size == SIZE


def test_several_models_are_drawn_under_the_given_lights(scan, backend):
    left = sv.Model(scan, *scan.coarse_mesh(100), look="ct-skin")
    right = copy.copy(left)
    left.pose(left.vertices - (12, 0, 0))
    right.pose(left.vertices + (12, 0, 0))
    rgba = (
        sv.Renderer([left, right], backend).render(CAMERA, size=SIZE, lights=[sv.Light.sun((0, 0, 1), (1, 0, 0))]).rgba
    )
    assert list(rgba[16, [14, 24, 34], 3].round()) == [1, 0, 1]
    assert rgba[..., 0].max() > 0.3 and rgba[..., 1:3].max() == 0


def test_a_pose_is_resampled_as_by_simpleitk(scan, box, backend, tmp_path):
    matrix, shift = np.array([[1.1, 0.1, 0], [-0.05, 0.9, 0.1], [0, 0.02, 1]]), np.array([-2, 0.7, 0.4])
    model = sv.Model(scan, *box)
    assert np.array_equal(model.resample(scan, backend=backend).array, scan.array)
    model.pose(box[0] @ matrix.T + shift)
    posed = model.resample(like=scan, backend=backend)
    transform = sitk.AffineTransform(matrix.ravel(), shift).GetInverse()
    image = sitk.GetImageFromArray(scan.array.T.astype(float))
    expected = sitk.GetArrayFromImage(sitk.Resample(image, transform, sitk.sitkLinear, -1000)).T
    # A place within 1/512 voxel of a centre is taken for that.
    assert posed.array.dtype == np.int16 and np.abs(posed.array - expected).max() < 0.5 + 1900 / 512
    model.export(tmp_path / "posed.nii", like=scan)
    assert np.abs(sv.Volume.open(tmp_path / "posed.nii").array - posed.array).max() <= 1


def test_a_shell_and_colours_are_resampled_too(project):
    koi = project / "data" / "koi"
    model = sv.Model.open(koi / "koi.nrrd", mesh=koi / "rest.obj")
    model.pose(model.vertices + model.volume.affine[:3, 0])
    assert np.array_equal(model.resample(model.volume).array[1:], model.volume.array[:-1])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda vertices, cells: (vertices[:, :2], cells), "n × 3"),
        (lambda vertices, cells: (vertices, cells[:, :2]), "n × 4"),
        (lambda vertices, cells: (vertices, cells + 1), "point 8"),
        (lambda vertices, cells: (vertices, cells[:, 1:] + 1), "vertex 8"),
        (lambda vertices, cells: (vertices, cells - 1), "vertex -1"),
        (lambda vertices, cells: (vertices, cells + 2**32), "vertex 4294967296"),
        (lambda vertices, cells: (vertices, cells + 0.5), "whole numbers"),
        (lambda vertices, cells: (vertices * np.nan, cells), "finite"),
        (lambda vertices, cells: (vertices, cells[:0]), "no cell"),
        (lambda vertices, cells: (vertices, cells[:0, 1:]), "no faces"),
        (lambda vertices, cells: (vertices, None), "give both"),
    ],
)
def test_a_bad_mesh_is_refused(change, words, scan, box):
    with pytest.raises(sv.Error, match=words):
        sv.Model(scan, *change(*box))


def test_bad_calls_are_refused_and_change_nothing(scan, box, backend, tmp_path):
    model = sv.Model(scan, *box)
    renderer = sv.Renderer(model, backend)
    before = renderer.render(CAMERA, size=SIZE)
    calls = {
        "7 vertices": lambda: model.pose(box[0][:7]),
        "finite": lambda: model.pose(box[0] + np.inf),
        "write --shadows": lambda: renderer.render(shadow=False),
        "1 to 16384": lambda: renderer.render(size=(0, 4)),
        "three numbers": lambda: renderer.render(sv.Camera((np.nan, 0, 0))),
        "looks at": lambda: renderer.render(sv.Camera((1, 2, 3), (1, 2, 3))),
        "the time is NaN": lambda: renderer.render(time=np.nan),
        "no camera": lambda: renderer.render("Front"),
        "no direction": lambda: renderer.render(lights=[sv.Light.sun((0, 0, 0))]),
        "background": lambda: renderer.render(background="red"),
        "unknown .* `gpu`": lambda: sv.Renderer(model, "gpu"),
        "only models": lambda: sv.Renderer(scan),
        "0 models": lambda: sv.Renderer([]),
        "cannot hold": lambda: model.resample(fill=1e9),
        "a .txt file": lambda: before.save(tmp_path / "a.txt"),
    }
    for words, call in calls.items():
        with pytest.raises(sv.Error, match=words):
            call()
    assert np.array_equal(renderer.render(CAMERA, size=SIZE).rgba, before.rgba)


@pytest.mark.parametrize("factor", [0, 1e-30, 1e30, 1e300, (1, 1, 0), (-1, 1, 1)])
def test_an_absurd_pose_gives_a_picture_or_an_error(factor, scan, box, backend):
    model = sv.Model(scan, *box)
    model.pose(box[0] * factor)
    for result in (
        lambda: sv.Renderer(model, backend).render(CAMERA, size=SIZE).rgba,
        lambda: model.resample(scan, backend=backend).array,
    ):
        try:
            assert np.isfinite(result()).all()
        except sv.Error as error:
            assert "please report" not in str(error)


def test_warnings_go_to_the_log(scan, box, caplog):
    sv.Model(scan, box[0], box[1][:3], align="none")
    assert "lie outside the tetrahedra" in caplog.text
