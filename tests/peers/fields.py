"""Poses scans by displacement fields, in shellvox and in SimpleITK, on oblique grids.

Usage: fields.py SHELLVOX, in an empty folder. It fails if the two differ.
"""

import itertools
import pathlib
import subprocess
import sys

import nibabel
import numpy as np
import SimpleITK as sitk

RANDOM = np.random.default_rng(0)
INNER = (slice(1, -1),) * 3
AIR = -1000


def export(*words):
    subprocess.run([sys.argv[1], "export", *words], check=True)


def placed(array, spacing, angles, is_vector=False):
    """An image whose middle lies at one place."""
    image = sitk.GetImageFromArray(array, is_vector)
    turn = nibabel.eulerangles.euler2mat(*angles)
    image.SetSpacing(spacing)
    image.SetDirection(turn.ravel())
    image.SetOrigin([5, -6, 7] - turn @ (spacing * (np.array(image.GetSize()) - 1) / 2))
    return image


def resampled(image, field, like, interpolator, fill):
    transform = sitk.DisplacementFieldTransform(sitk.Cast(sitk.ReadImage(field), sitk.sitkVectorFloat64))
    return sitk.GetArrayFromImage(sitk.Resample(image, like, transform, interpolator, fill))


def compare(field, what):
    """The posed files must be what SimpleITK makes of the scan and its labels, by a field."""
    posed = [sitk.ReadImage(f"posed-{name}.nii") for name in ["ct", "labels"]]
    found, found_labels = (sitk.GetArrayFromImage(image) for image in posed)
    error = np.abs(resampled(ct, field, posed[0], sitk.sitkLinear, AIR) - found.astype(float))[INNER].max() / 2000
    same = np.mean(resampled(labels, field, posed[1], sitk.sitkNearestNeighbor, 0) == found_labels)
    print(f"{what}: values within {error:.3%} of their range, and {same:.4%} of the labels")
    assert error <= 0.005 and same >= 0.999 and np.mean(found_labels > 0) > 0.1, what


# Noise shows any shift. It lies in a border of air, as a voxel on the very edge may fall either way.
grid = (np.array([0.8, 1.1, 1.7]), (0.3, 0.2, -0.5))
ct = placed(np.pad(RANDOM.integers(AIR, 1000, (26, 36, 46), np.int16), 2, constant_values=AIR), *grid)
labels = placed(np.pad(RANDOM.integers(0, 9, (26, 36, 46), np.uint8), 2), *grid)
sitk.WriteImage(ct, "ct.nii.gz")
sitk.WriteImage(labels, "labels.nrrd")
BOTH = ["ct.nii.gz", "labels.nrrd", "-o", "posed-{name}.nii", "--fill", str(AIR)]

z, y, x = np.indices((24, 26, 28))
vectors = np.stack([3 * np.sin(y / 4) + 1, 2 * np.cos(z / 5 + x / 7), 2.5 * np.sin(x / 6)], axis=-1)
field = placed(vectors, np.array([2.0, 2.2, 2.4]), (-0.2, 0.4, 0.1), is_vector=True)
for name in ["field.nii.gz", "field.nrrd"]:
    sitk.WriteImage(field, name)
saved = nibabel.load("field.nii.gz")
data = np.asarray(saved.dataobj, np.float32)
nibabel.save(nibabel.Nifti1Image(data[:, :, :, 0], saved.affine), "flat.nii")
ras = nibabel.Nifti1Image(data * np.float32([-1, -1, 1]), saved.affine)
ras.header.set_intent(1006)
nibabel.save(ras, "ras.nii")
for name in ["field.nii.gz", "field.nrrd", "flat.nii", "ras.nii"]:
    export(*BOTH, "--field", name)
    compare("field.nrrd" if name == "flat.nii" else name, name)
export(*BOTH, "--field", "field.nrrd", "--like", "field.nii.gz", "--write-field", "again.nii")
assert np.allclose(sitk.GetArrayFromImage(sitk.ReadImage("again.nii")), vectors, atol=1e-3)

corners = 30 * np.array(list(itertools.product([-1, 1], repeat=3))) + [-5, 6, 7]
faces = ["1 2 4 3", "5 7 8 6", "1 5 6 2", "3 4 8 7", "1 3 7 5", "2 6 8 4"]
for name, points in [("rest.obj", corners), ("posed.obj", corners + RANDOM.uniform(-6, 6, (8, 3)))]:
    lines = ["v {} {} {}".format(*point) for point in points] + [f"f {face}" for face in faces]
    pathlib.Path(name).write_text("\n".join(lines) + "\n")
for name in ["ours.nii.gz", "ours.nrrd"]:
    export(*BOTH, "--mesh", "posed.obj", "--rest", "rest.obj", "--align", "none", "--write-field", name)
    compare(name, name)
