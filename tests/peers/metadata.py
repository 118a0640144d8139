"""Writes scans with nibabel and pynrrd, exports them with shellvox, and reads them back.

Usage: metadata.py SHELLVOX, in an empty folder. It fails if an export has changed what was not asked for.
"""

import itertools
import pathlib
import subprocess
import sys

import nibabel
import nrrd
import numpy as np

VALUES = np.random.default_rng(0).integers(1, 900, (6, 7, 8)).astype("i2")
TURN = nibabel.eulerangles.euler2mat(0.3, 0.2, -0.5)
TILTED = nibabel.affines.from_matvec(TURN @ [[0.8, 0, 0], [0, 0.8, 1.1], [0, 0, 2.5]], [5, 6, 7])


def export(*names):
    for source, target in itertools.pairwise(names):
        subprocess.run([sys.argv[1], "export", source, "-o", target], check=True)


def a_nifti_keeps_its_header(image_type):
    image = image_type(VALUES, TILTED)
    image.set_sform(TILTED, 4)
    image.set_qform(nibabel.affines.from_matvec(TURN.T * 2, [1, 2, 3]), 1)
    image.header["descrip"], image.header["aux_file"], image.header["cal_max"] = b"Mrs \xd6", b"colours", 800
    image.header.set_intent("t test", (12,), "contrast")
    image.header.set_xyzt_units("micron", "msec")
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension(6, b"label names"))
    image.to_filename("a.nii")
    export("a.nii", "b.svx", "c.nii.gz", "d.nii")
    before, after = nibabel.load("a.nii").header, nibabel.load("d.nii").header
    codes = ["sform_code", "qform_code", "xyzt_units", "intent_code"]
    for key in [*codes, "descrip", "aux_file", "cal_max", "intent_p1", "intent_name"]:
        assert before[key] == after[key], key
    assert np.allclose(after.get_sform(), TILTED, atol=1e-5)
    assert np.allclose(after.get_qform(), before.get_qform(), atol=1e-5)
    assert [extension.get_content()[:8] for extension in after.extensions] == [b"label na", b"shellvox"]
    export("a.nii", "e.nrrd")
    assert b"nii.header" not in pathlib.Path("e.nrrd").read_bytes()


def units_survive():
    for unit, side, expected in [("um", 25, (25, "micron")), ("m", 2, (2, "meter")), ("cm", 2, (20, "mm"))]:
        nrrd.write("a.nrrd", VALUES, {"space": "LPS", "space directions": np.eye(3) * side, "space units": [unit] * 3})
        export("a.nrrd", "b.vdb", "c.nrrd", "d.nii", "e.nrrd", "f.nii")
        assert nrrd.read_header("c.nrrd")["space units"] == [unit] * 3
        header = nibabel.load("f.nii").header
        assert (header.get_zooms()[0], header.get_xyzt_units()[0]) == expected


def a_colour_scan_keeps_its_space():
    place = {"space directions": [[np.nan] * 3, *np.eye(3)], "space origin": [10, 20, 30]}
    header = {"space": "left-posterior-superior", "kinds": ["RGB-color"] + ["domain"] * 3, **place}
    nrrd.write("a.nrrd", np.full((3, 4, 5, 6), 99, "u1"), header)
    export("a.nrrd", "b.nii", "c.nrrd")
    assert np.allclose(nibabel.load("b.nii").affine[:3], [[-1, 0, 0, -10], [0, -1, 0, -20], [0, 0, 1, 30]])
    after = nrrd.read_header("c.nrrd")
    assert (after["space"], list(after["space origin"])) == (header["space"], [10, 20, 30])


def a_segment_keeps_its_id_and_its_tags():
    tags = {"ID": "2.25.1234", "Name": "part", "Color": "0.501 0 0", "LabelValue": "5", "Tags": "Terminology:a~99X|"}
    header = {f"Segment0_{key}": value for key, value in tags.items()} | {"content": "a leg", "scanner": "mine"}
    nrrd.write("a.seg.nrrd", (VALUES > 400).astype("u1") * 5, dict(header))
    export("a.seg.nrrd", "b.svx", "c.seg.nrrd")
    after = nrrd.read_header("c.seg.nrrd")
    assert {key: after.get(key) for key in header} == header


a_nifti_keeps_its_header(nibabel.Nifti1Image)
a_nifti_keeps_its_header(nibabel.Nifti2Image)
units_survive()
a_colour_scan_keeps_its_space()
a_segment_keeps_its_id_and_its_tags()
