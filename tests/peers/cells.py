"""Writes one block of cells with meshio, in each of its encodings, and poses a volume by it.

Usage: cells.py SHELLVOX, in an empty folder. It fails unless each file moves every voxel to the same place.
"""

import itertools
import subprocess
import sys

import meshio
import nibabel
import numpy as np

RANDOM = np.random.default_rng(0)
SHIFT = np.array([2.0, -1.0, 3.0])

values = RANDOM.random((12, 12, 12), np.float32) + 1
nibabel.save(nibabel.Nifti1Image(values, np.eye(4)), "noise.nii")
points = np.array(list(itertools.product([-1.0, 5.3, 12.0], repeat=3)))
# In VTK's order, from a cube's first corner.
CORNERS = np.array([0, 9, 12, 3, 1, 10, 13, 4])
cubes = np.array([9 * x + 3 * y + z + CORNERS for x, y, z in itertools.product([0, 1], repeat=3)])
wedges = cubes[:, [[0, 1, 2, 4, 5, 6], [0, 2, 3, 4, 6, 7]]].reshape(-1, 6)

encodings = [("vtu", {"binary": False}), *(("vtu", {"compression": name}) for name in [None, "zlib", "lzma"])]
encodings += [("vtk", {"binary": binary, "fmt_version": it}) for binary in [False, True] for it in ["4.2", "5.1"]]
for cells, (extension, options) in itertools.product([("hexahedron", cubes), ("wedge", wedges)], encodings):
    mesh = meshio.Mesh(points, [cells], point_data={"heat": points[:, 0], "u": 0 * points + SHIFT})
    getattr(meshio, extension).write(f"block.{extension}", mesh, **options)
    pose = ["--mesh", f"block.{extension}", "--displacement", "u", "--like", "noise.nii"]
    subprocess.run([sys.argv[1], "export", "noise.nii", *pose, "-o", "posed.nii"], check=True)
    assert np.array_equal(nibabel.load("posed.nii").get_fdata()[2:, :-1, 3:], values[:-2, 1:, :-3]), options
