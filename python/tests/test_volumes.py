import nibabel
import numpy as np
import pytest
import shellvox as sv

AFFINE = np.array([[0, -2, 0, 5], [1.5, 0, 0, -7], [0, 0, 3, 1], [0, 0, 0, 1]])
NUMBERS = np.random.default_rng(1).integers(0, 100, (5, 6, 14))


@pytest.mark.parametrize("kind", ["i1", "u1", "i2", ">i2", "u2", "i4", "u4", "i8", "u8", "f4", ">f4", "f8"])
def test_every_type_is_saved_as_nibabel_reads_it(kind, tmp_path):
    array = NUMBERS.astype(kind)
    array[0, 0, 0] = np.iinfo(array.dtype).max if array.dtype.kind in "iu" else np.nan
    sv.Volume(array, AFFINE).save(tmp_path / "a.nii")
    theirs, ours = nibabel.load(tmp_path / "a.nii"), sv.Volume.open(tmp_path / "a.nii")
    for found, affine in [(np.asarray(theirs.dataobj), theirs.affine), (ours.array, ours.affine)]:
        np.testing.assert_array_equal(found, array)
        assert found.dtype.name == array.dtype.name and np.array_equal(affine, AFFINE)


@pytest.mark.parametrize(
    "array",
    [
        np.asfortranarray(NUMBERS),
        NUMBERS[::-1, :, ::2],
        NUMBERS.transpose(2, 0, 1),
        np.broadcast_to(NUMBERS[:1], (3, 6, 14)),
        NUMBERS > 50,
        NUMBERS.astype(np.float16),
        NUMBERS.tolist(),
        np.stack([NUMBERS, NUMBERS + 1, NUMBERS + 2], -1).astype(np.uint8),
        np.stack([NUMBERS + n for n in range(4)]).transpose(1, 2, 3, 0).astype(np.float32) / 128,
    ],
)
def test_any_layout_comes_back_from_a_file(array, tmp_path):
    sv.Volume(array).save(tmp_path / "a.nrrd")
    np.testing.assert_array_equal(sv.Volume.open(tmp_path / "a.nrrd").array, array)


def test_a_volume_shares_nothing_that_can_change():
    array = NUMBERS.copy(order="F")
    found = sv.Volume(array).array
    array[:] = 0
    np.testing.assert_array_equal(found, NUMBERS)
    with pytest.raises(ValueError):
        found[0] = 1
    with pytest.raises(ValueError):
        found.flags.writeable = True


def test_masked_values_are_empty():
    assert np.array_equal(np.isnan(sv.Volume(np.ma.masked_less(NUMBERS, 9)).array), NUMBERS < 9)


def test_a_series_has_its_frames_on_the_fourth_axis(tmp_path):
    series = np.stack([NUMBERS, NUMBERS * 2], -1).astype(np.int16)
    nibabel.save(nibabel.Nifti1Image(series, AFFINE), tmp_path / "a.nii.gz")
    volume = sv.Volume.open(tmp_path / "a.nii.gz")
    assert volume.frames == [0, 1] and np.array_equal(volume.array, series)
    assert np.array_equal(volume.frame(1).to_colors().array, volume.to_colors().frame(1).array)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((NUMBERS[0],), "three axes"),
        ((np.zeros((2, 2, 2, 2)),), "RGB"),
        ((np.zeros((0, 2, 2)),), "from 1 to"),
        ((NUMBERS * 1j,), "complex"),
        (([[[1, 2], [3]]],), "no array"),
        ((None,), "object"),
        ((NUMBERS, np.eye(3)), "4 × 4"),
        ((NUMBERS, np.diag([1, 0, 1, 1])), "span space"),
        ((NUMBERS, np.diag([1, np.nan, 1, 1])), "finite"),
        ((np.full((2, 2, 2, 3), 300),), "0 to 255"),
    ],
)
def test_a_bad_array_is_refused(arguments, words):
    with pytest.raises(sv.Error, match=words):
        sv.Volume(*arguments)


def test_a_bad_file_has_the_command_lines_message(tmp_path, command):
    (tmp_path / "a.nrrd").write_text("NRRD0004\ntype: short\n")
    with pytest.raises(sv.Error) as raised:
        sv.Volume.open(tmp_path / "a.nrrd")
    assert command("info", tmp_path / "a.nrrd", code=2).stderr == f"error: {raised.value}\n"
