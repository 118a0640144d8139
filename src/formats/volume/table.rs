//! Opening and saving volumes, in the format that a name's extension chooses.

use std::path::Path;

use super::request::Request;
use super::sparse::GridFile;
use super::{binvox, nifti, nrrd, nvdb, svx, vdb, vox};
use crate::formats::io::{Formats, choose, has_extension, kind_of};
use crate::options::{option, options};
use crate::{Error, Result, Volume};

type VolumeReader = fn(Request) -> Result<Volume>;
type GridReader = fn(&Path) -> Result<GridFile>;
type VolumeWriter = fn(&Volume, &Path, &(dyn Fn(f64) + Sync)) -> Result<()>;

#[derive(Clone, Copy)]
enum Reader {
    One(VolumeReader),
    /// It lists a file's named grids.
    Grids(GridReader),
}

/// By their extensions, in lower case and without the first dot.
const READERS: Formats<Reader> = &[
    ("nrrd", Reader::One(nrrd::read)),
    ("nhdr", Reader::One(nrrd::read)),
    ("svx", Reader::One(|request| svx::read(request.path))),
    ("vox", Reader::One(vox::read)),
    ("vdb", Reader::Grids(vdb::open)),
    ("nvdb", Reader::Grids(nvdb::open)),
    ("nii", Reader::One(nifti::read)),
    ("nii.gz", Reader::One(nifti::read)),
    ("hdr", Reader::One(nifti::read)),
    ("hdr.gz", Reader::One(nifti::read)),
    ("binvox", Reader::One(binvox::read)),
];
const WRITERS: Formats<VolumeWriter> = &[
    ("nrrd", nrrd::write),
    ("svx", svx::write),
    ("vox", vox::write),
    ("vdb", |volume, path, progress| vdb::write_all(std::slice::from_ref(volume), path, progress)),
    ("nii", nifti::write),
    ("nii.gz", nifti::write),
];
/// These hold every voxel of their box.
const DENSE: [&str; 3] = ["nrrd", "nii", "nii.gz"];

options! {
    /// Choices for [`Volume::open_with`].
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct OpenOptions in "Model" {
        /// Which grid of a .vdb or .nvdb file.
        grid: Option<String> = None => option("grid").by_default("density, or else the first that can be drawn");
    }
}

impl Volume {
    /// Opens a voxel file, in the file's own space. `docs/volumes.md` lists the formats and their limits.
    ///
    /// A `.svx` file opens at once and is read as its voxels are needed, so damage may show only then.
    /// The others are read into memory. Signed bytes are shown as `i16`, doubles and 32- and 64-bit
    /// integers as `f32`, and NaN as 0. [`Volume::save`] still writes the file's own numbers.
    ///
    /// # Errors
    /// The file is of another format, is broken, or cannot be read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &OpenOptions::default())
    }

    /// As [`Volume::open`], with a choice of grid.
    ///
    /// # Errors
    /// As [`Volume::open`], or the file has no such grid.
    pub fn open_with(path: impl AsRef<Path>, options: &OpenOptions) -> Result<Self> {
        read(Request { path: path.as_ref(), output: None, grid: options.grid.as_deref() })
    }

    /// Writes a voxel file. `docs/volumes.md` says what each format keeps.
    ///
    /// A `.svx` file keeps every channel of the finest level exactly, with mips made from it. It is written
    /// on all cores, and the volume may be far larger than memory.
    ///
    /// The others hold the finest level: as colour and alpha if the volume has an opacity, else its first scalar.
    /// Alpha is full where the coverage reaches a half. Elsewhere it is the density, kept below full.
    ///
    /// # Errors
    /// The extension is another, the volume could not be read, or the file could not be written.
    /// An older file of that name is then unchanged.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_with_progress(path, |_| ())
    }

    /// Tells whether [`Volume::save`] knows the format of this name, before any work is spent on it.
    ///
    /// # Errors
    /// It does not.
    pub fn check_output(path: impl AsRef<Path>) -> Result<()> {
        writer(path.as_ref()).map(drop)
    }

    /// As [`Volume::save`], and tells `progress` the share that is done. It never falls, and ends at 1.
    ///
    /// # Errors
    /// As [`Volume::save`].
    pub fn save_with_progress(&self, path: impl AsRef<Path>, progress: impl Fn(f64) + Sync) -> Result<()> {
        writer(path.as_ref())?(self, path.as_ref(), &progress)
    }
}

pub(super) fn grid_reader(path: &Path) -> Option<GridReader> {
    match READERS.iter().find(|(extension, _)| has_extension(path, extension))? {
        (_, Reader::Grids(open)) => Some(*open),
        _ => None,
    }
}

pub(super) fn is_dense(path: &Path) -> bool {
    DENSE.iter().any(|extension| has_extension(path, extension))
}

pub(super) fn writer(path: &Path) -> Result<VolumeWriter> {
    choose(WRITERS, path, "write a volume to")
}

pub(super) fn read(request: Request) -> Result<Volume> {
    let outcome = match choose(READERS, request.path, "read a volume from")? {
        Reader::Grids(open) => open(request.path).and_then(|file| file.volume(request)),
        Reader::One(_) if request.grid.is_some() => {
            Err(Error::input(format!("{} has no named grids", kind_of(request.path)), "leave out `grid`"))
        }
        Reader::One(read) => read(request),
    };
    outcome.map_err(|error| error.in_file(request.path))
}
