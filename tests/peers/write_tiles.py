"""Writes a grid with tiles of every level into a folder, as a file and as a stream, and prints its count of voxels."""

import pathlib
import sys

import pyopenvdb

grid = pyopenvdb.FloatGrid()
grid.name = "density"
grid.fill((-4096, 0, 4096), (-1, 4095, 8191), 1.0)
grid.fill((-3, -137, 120), (131, 5, 260), 0.5)
folder = pathlib.Path(sys.argv[1])
pyopenvdb.write(str(folder / "file.vdb"), grid)
# A pickled grid is a stream, which has no offsets.
(folder / "stream.vdb").write_bytes(grid.__getstate__()[1])
print(grid.activeVoxelCount())
