"""DICOM as pydicom writes it, and TIFF as tifffile does."""

import json
import sys

import numpy as np
import pydicom
import pytest
import shellvox as sv
import tifffile

VALUES = np.random.default_rng(2).integers(0, 2000, (7, 6, 12)).astype(np.uint16)


def write_series(folder, places, first_name=0):
    """Named against their order. Each slice has a slope of its own, as in PET."""
    folder.mkdir(parents=True, exist_ok=True)
    series = pydicom.uid.generate_uid()
    for k, place in enumerate(places):
        data = pydicom.Dataset()
        data.SOPClassUID, data.SOPInstanceUID = pydicom.uid.CTImageStorage, pydicom.uid.generate_uid()
        data.SeriesInstanceUID, data.Modality = series, "CT"
        data.ImagePositionPatient, data.ImageOrientationPatient = list(place), [1, 0, 0, 0, 1, 0]
        data.PixelSpacing, data.RescaleIntercept, data.RescaleSlope = [0.5, 0.75], -1024, 1 + k / 4
        data.set_pixel_data(VALUES[..., k].T.copy(), "MONOCHROME2", 16)
        data.save_as(folder / f"IM{first_name + 99 - k}", enforce_file_format=True)


def test_a_tilted_series_has_its_values_and_its_place(tmp_path, command, caplog):
    write_series(tmp_path / "disc" / "study", [(10, 20 + 0.5 * k, 30 + 2 * k) for k in range(12)])
    write_series(tmp_path / "disc" / "study", [(0, 0, k) for k in range(2)], first_name=100)
    volume = sv.Volume.open(tmp_path / "disc")
    np.testing.assert_array_equal(volume.array, VALUES * (1 + np.arange(12) / 4) - 1024)
    np.testing.assert_allclose(volume.affine[:3], [[0.75, 0, 0, 10], [0, 0.5, 0.5, 20], [0, 0, 2, 30]])
    assert volume.space == "LPS" and "of its 2 series" in caplog.text
    assert sv.Volume.open(tmp_path / "disc" / "study" / "IM199").shape == (7, 6, 2)

    assert json.loads(command("info", "disc", "--json").stdout)["size"] == [7, 6, 12]
    command("export", "disc", "-o", "ct.nrrd")
    np.testing.assert_array_equal(sv.Volume.open(tmp_path / "ct.nrrd").array, volume.array)
    command("render", "disc", "--size", "16x16", "-o", "ct.png")


def test_a_missing_slice_is_refused(tmp_path):
    write_series(tmp_path, [(0, 0, k) for k in (0, 1, 2, 4, 5)])
    with pytest.raises(sv.Error, match="from 1 to 2 mm apart"):
        sv.Volume.open(tmp_path)


def test_tiff_stacks_have_their_order_and_spacing(tmp_path):
    (tmp_path / "pages").mkdir()
    for k in range(12):
        tifffile.imwrite(tmp_path / "pages" / f"z{k}.tif", VALUES[..., k].T, resolution=(72, 72), resolutionunit="INCH")
    tifffile.imwrite(
        tmp_path / "j.tif", VALUES.T, imagej=True, resolution=(4, 2), metadata={"axes": "ZYX", "spacing": 3}
    )
    sizes = {"axes": "ZYX", "PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 3}
    tifffile.imwrite(tmp_path / "o.ome.tiff", VALUES.T, metadata=sizes)
    for name, spacing in [("pages", 1), ("pages/z#.tif", 1), ("j.tif", (0.25, 0.5, 3)), ("o.ome.tiff", (0.25, 0.5, 3))]:
        volume = sv.Volume.open(tmp_path / name)
        assert np.array_equal(volume.array, VALUES) and np.allclose(volume.affine.diagonal()[:3], spacing), name


def test_what_is_no_one_stack_is_refused(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", VALUES.T.reshape(6, 2, 6, 7), imagej=True, metadata={"axes": "ZCYX"})
    (tmp_path / "b.tif").write_text("no picture")
    for name, words in [("a.tif", "channels or time"), ("b.tif", "b.tif: SimpleITK cannot"), ("c.tif", "no such file")]:
        with pytest.raises(sv.Error, match=words):
            sv.Volume.open(tmp_path / name)


def test_without_simpleitk_the_error_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "SimpleITK", None)
    with pytest.raises(sv.Error, match=r"shellvox\[dicom\]"):
        sv.Volume.open(tmp_path / "a.tif")
