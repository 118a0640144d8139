"""Prints, as JSON, what a format's own library finds in a file. tests/it/peers.rs describes the keys."""

import json
import sys

import nibabel
import nrrd
import numpy
import pyopenvdb


def dense(array, affine):
    """The array's axes are x, y, z and the voxel's numbers."""
    voxels = [
        [(affine @ [*index, 1])[:3].tolist(), array[tuple(index)].tolist()]
        for index in numpy.argwhere(array.any(axis=3))
    ]
    return [{"name": "", "kind": array.dtype.name, "voxels": voxels}]


def read_nrrd(path):
    array, header = nrrd.read(path)
    array = numpy.moveaxis(array, 0, 3) if array.ndim == 4 else array[..., None]
    return dense(array, numpy.column_stack([*header["space directions"][-3:], header["space origin"]]))


def read_nifti(path):
    image = nibabel.load(path)
    qform, code = image.get_qform(coded=True)
    assert code and numpy.allclose(qform, image.affine, atol=1e-5)
    array = numpy.asanyarray(image.dataobj)
    if array.dtype.names:
        array = numpy.stack([array[name] for name in array.dtype.names], axis=3)
    return dense(array.reshape(*array.shape[:3], -1), image.affine)


def read_vdb(path):
    def voxels(grid):
        for item in grid.citerAllValues():
            if item.active or item.value != grid.background:
                for step in numpy.ndindex(*(numpy.subtract(item.max, item.min) + 1)):
                    index = numpy.add(item.min, step).tolist()
                    yield [grid.transform.indexToWorld(index), numpy.atleast_1d(item.value).tolist()]

    grids, _ = pyopenvdb.readAll(path)
    return [{"name": grid.name, "kind": grid.gridClass, "voxels": list(voxels(grid))} for grid in grids]


if __name__ == "__main__":
    reader = {"nrrd": read_nrrd, "gz": read_nifti, "vdb": read_vdb}[sys.argv[1].rsplit(".", 1)[1]]
    json.dump(reader(sys.argv[1]), sys.stdout)
