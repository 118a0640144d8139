"""Writes volumes with SimpleITK, nibabel and OpenVDB, exports them with shellvox, and reads them back.

Usage: values.py SHELLVOX, in an empty folder. It fails if a number, a vector or a grid has changed or moved.
"""

import itertools
import pathlib
import subprocess
import sys

import nibabel
import numpy as np
import pyopenvdb as vdb
import SimpleITK as sitk

RANDOM = np.random.default_rng(0)
TURN = nibabel.eulerangles.euler2mat(0.3, 0.2, -0.5)
QUARTER = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])
POSE = ["--mesh", "posed.obj", "--rest", "rest.obj", "--align", "none"]


def export(*words):
    subprocess.run([sys.argv[1], "export", *words], check=True)


def write_meshes(centre, reach, turn):
    """A cube, at rest and turned about its centre."""
    corners = reach * np.array(list(itertools.product([-1, 1], repeat=3)))
    faces = ["1 2 4 3", "5 7 8 6", "1 5 6 2", "3 4 8 7", "1 3 7 5", "2 6 8 4"]
    for name, points in [("rest.obj", corners + centre), ("posed.obj", corners @ turn.T + centre)]:
        lines = ["v {} {} {}".format(*point) for point in points] + [f"f {face}" for face in faces]
        pathlib.Path(name).write_text("\n".join(lines) + "\n")


def oblique(array, is_vector=False):
    image = sitk.GetImageFromArray(array, is_vector)
    image.SetSpacing([0.8, 1.1, 2.5])
    image.SetOrigin([5, -6, 7])
    image.SetDirection(TURN.ravel())
    return image


def assert_same(before, after):
    assert before.GetPixelID() == after.GetPixelID(), after.GetPixelIDTypeAsString()
    np.testing.assert_array_equal(sitk.GetArrayFromImage(before), sitk.GetArrayFromImage(after))
    for corner in [(0, 0, 0), before.GetSize()]:
        places = [image.TransformIndexToPhysicalPoint(corner) for image in (before, after)]
        np.testing.assert_allclose(*places, atol=1e-4)


def itk_gets_every_type_back():
    whole = [RANDOM.integers(np.iinfo(kind).min, np.iinfo(kind).max, (6, 7, 8), kind) for kind in "bBhHiIqQ"]
    images = [oblique(array) for array in [*whole, RANDOM.normal(size=(6, 7, 8))]]
    images += [oblique(RANDOM.normal(size=(6, 7, 8, 3)).astype(kind), True) for kind in "fd"]
    for image, (source, target) in itertools.product(images, itertools.product(["nii", "nrrd"], repeat=2)):
        sitk.WriteImage(image, f"a.{source}")
        export(f"a.{source}", "-o", f"b.{target}")
        assert_same(image, sitk.ReadImage(f"b.{target}"))


def a_rigid_pose_is_itks_resampling():
    scan, labels = oblique(RANDOM.normal(size=(14, 24, 30))), oblique(RANDOM.integers(0, 5, (14, 24, 30), "I") * 484682471)
    sitk.WriteImage(scan, "scan.nrrd")
    sitk.WriteImage(labels, "labels.nii")
    centre = np.array(scan.TransformContinuousIndexToPhysicalPoint([14.2, 11.3, 6.4]))
    write_meshes(centre, 15, TURN)
    export("scan.nrrd", "labels.nii", *POSE, "--like", "scan.nrrd", "--fill", "-9", "-o", "out/{name}.nii")
    back = sitk.AffineTransform(TURN.T.ravel(), [0, 0, 0], centre)
    for name, image, method, fill in [("scan", scan, sitk.sitkLinear, -9), ("labels", labels, sitk.sitkNearestNeighbor, 0)]:
        expected = sitk.GetArrayFromImage(sitk.Resample(image, image, back, method, fill))
        found = sitk.GetArrayFromImage(sitk.ReadImage(f"out/{name}.nii"))
        # A voxel that lies within 1/512 of the edge between two may go either way.
        assert found.dtype == expected.dtype and (abs(found - expected.astype(float)) > 0.02).mean() < 0.005, name


def nan_stays_nan_and_surrounds_a_pose():
    distances = np.linalg.norm(np.indices((24, 24, 24)) - 11.5, axis=0)
    values = np.where(distances < 9, RANDOM.normal(size=distances.shape), np.nan).astype("f4")
    nibabel.Nifti1Image(values, np.eye(4)).to_filename("map.nii")
    write_meshes(11.5, 12, TURN)
    export("map.nii", *POSE, "-o", "posed.nii")
    posed = nibabel.load("posed.nii").get_fdata()
    assert posed.shape == values.shape and not (posed == 0).any()
    assert abs(np.isfinite(posed).sum() / np.isfinite(values).sum() - 1) < 0.02


def openvdb_gets_every_grid_back():
    grids = [vdb.FloatGrid(), vdb.FloatGrid(300), vdb.Vec3SGrid(), vdb.BoolGrid()]
    for grid, name, value in zip(grids, ["density", "temperature", "vel", "mask"], [0.5, 900, (-1, 2, -3), True]):
        grid.name, grid["shot"] = name, "sq010"
        grid.fill((-5, -4, -3), (5, 4, 3), value)
    grids[1].getAccessor().setValueOn((1, 0, 0), 0)
    grids[2].vectorType = "contravariant relative"
    vdb.write("pyro.vdb", grids, {"fps": 24})
    write_meshes(0, 6, QUARTER)
    for flags, turn in [([], np.eye(3, dtype=int)), (POSE, QUARTER)]:
        export("pyro.vdb", *flags, "-o", "out.vdb")
        found, metadata = vdb.readAll("out.vdb")
        assert metadata["fps"] == 24 and len(found) == len(grids)
        for after, before in itertools.product(found, grids):
            if after.name != before.name:
                continue
            facts = [
                (type(grid), grid["shot"], grid.background, grid.vectorType, grid.gridClass, grid.activeVoxelCount())
                for grid in (before, after)
            ]
            assert facts[0] == facts[1], facts
            for index in [(1, 0, 0), (5, 4, 3), (6, 0, 0)]:
                value = before.getAccessor().getValue(index)
                moved = after.getAccessor().getValue((turn @ index).tolist())
                assert np.allclose(moved, turn @ value if after.name == "vel" else value, atol=1e-4), after.name


itk_gets_every_type_back()
a_rigid_pose_is_itks_resampling()
nan_stays_nan_and_surrounds_a_pose()
openvdb_gets_every_grid_back()
