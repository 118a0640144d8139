//! Opening and saving volumes, in the format that a name's extension chooses.

use std::path::Path;

use super::sparse::GridFile;
use super::{binvox, nifti, nrrd, nvdb, svx, vdb, vox};
use crate::formats::Grids;
use crate::formats::io::{choose, has_extension};
use crate::{Error, Result, Volume};

/// What a reader is asked for.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub path: &'a Path,
    /// The file that the volume is only going to be saved to, if that is so.
    pub output: Option<&'a Path>,
    /// The grid that the user named.
    pub grid: Option<&'a str>,
}

pub(super) type VolumeReader = fn(Request) -> Result<Volume>;
pub(super) type GridReader = fn(&Path) -> Result<GridFile>;
pub(super) type VolumeWriter = fn(&Volume, &Path, &(dyn Fn(f64) + Sync)) -> Result<()>;

/// One extension, and what handles it.
pub(super) struct VolumeFormat {
    /// In lower case, without the first dot.
    pub extension: &'static str,
    pub read: VolumeReader,
    pub write: Option<VolumeWriter>,
    /// Lists a file's named grids, if it may hold several.
    pub grids: Option<GridReader>,
}

fn formats() -> impl Iterator<Item = &'static VolumeFormat> {
    [nrrd::FORMATS, svx::FORMATS, vox::FORMATS, vdb::FORMATS, nvdb::FORMATS, nifti::FORMATS, binvox::FORMATS]
        .into_iter()
        .flatten()
}

/// Choices for [`Volume::open_with`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct OpenOptions {
    /// Which grid of an OpenVDB or NanoVDB file to read. The default is `density`, or else the first that can be drawn.
    pub grid: Option<String>,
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

    /// Like [`Volume::open`] and then [`Volume::save_with_progress`]. A `.vdb` gets every grid of a VDB.
    ///
    /// A dense file is baked to `.svx` in memory that does not grow with the volume: its non-zero bricks wait
    /// in a temporary file on the output's disk.
    ///
    /// # Errors
    /// As for those two.
    pub fn convert(input: impl AsRef<Path>, output: impl AsRef<Path>, progress: impl Fn(f64) + Sync) -> Result<()> {
        Self::convert_with(input, &OpenOptions::default(), output, progress)
    }

    /// As [`Volume::convert`], with a choice of grid.
    ///
    /// # Errors
    /// As [`Volume::convert`], or the file has no such grid.
    pub fn convert_with(
        input: impl AsRef<Path>,
        options: &OpenOptions,
        output: impl AsRef<Path>,
        progress: impl Fn(f64) + Sync,
    ) -> Result<()> {
        let output = output.as_ref();
        let write = writer(output)?;
        if Grids::are_all_kept(input.as_ref(), options, output) {
            return Grids::open(input, options, output)?.save(output, progress);
        }
        // A .vox file shows the volume's look, which needs its mips.
        let only_for = Some(output).filter(|output| !has_extension(output, "vox"));
        let volume = read(Request { path: input.as_ref(), output: only_for, grid: options.grid.as_deref() })?;
        write(&volume, output, &progress)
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
    formats().find(|format| has_extension(path, format.extension))?.grids
}

pub(super) fn is_dense(path: &Path) -> bool {
    nrrd::FORMATS.iter().chain(nifti::FORMATS).any(|format| has_extension(path, format.extension))
}

fn writer(path: &Path) -> Result<VolumeWriter> {
    let writers: Vec<_> = formats().filter_map(|format| Some((format.extension, format.write?))).collect();
    choose(&writers, path, "write a volume to")
}

fn read(request: Request) -> Result<Volume> {
    let formats: Vec<_> = formats().map(|format| (format.extension, format)).collect();
    let format = choose(&formats, request.path, "read a volume from")?;
    let outcome = match request.grid {
        Some(_) if format.grids.is_none() => {
            Err(Error::input(format!("a .{} file has no named grids", format.extension), "leave out --grid"))
        }
        _ => (format.read)(request),
    };
    outcome.map_err(|error| error.in_file(request.path))
}
