//! All the volumes of a file that may hold several, and conversion from one file to another.

use std::path::{Path, PathBuf};

use super::request::Request;
use super::table::{GridReader, grid_reader, is_dense, read, writer};
use super::vdb;
use crate::formats::io::has_extension;
use crate::{Error, OpenOptions, Result, Volume};

/// The volumes that an export carries from one file to another: every grid of a VDB, or else one.
#[derive(Clone, Debug)]
pub struct Grids {
    pub(crate) path: PathBuf,
    pub(crate) volumes: Vec<Volume>,
    /// The position of the one that is drawn.
    pub(crate) main: usize,
    /// Whether a frame of a sequence is to have every grid of its file.
    pub(crate) keeps_all: bool,
}

impl Grids {
    /// Opens all that a file named like `output` can hold of a voxel file. `options` may choose one grid.
    ///
    /// # Errors
    /// As [`Volume::open_with`], or one of the grids is of a type that is not read.
    pub fn open(path: impl AsRef<Path>, options: &OpenOptions, output: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let keeps_all = Self::are_all_kept(path, options, output.as_ref());
        match grid_reader(path).filter(|_| keeps_all && !Volume::is_sequence(path)) {
            Some(reader) => Self::open_every(reader, path),
            None => {
                Volume::open_frames(path, options, false).map(|volume| Self { keeps_all, ..Self::single(volume, path) })
            }
        }
    }

    fn open_every(reader: GridReader, path: &Path) -> Result<Self> {
        let (volumes, main) = reader(path).and_then(|file| file.volumes(path)).map_err(|e| e.in_file(path))?;
        Ok(Self { path: path.to_owned(), volumes, main, keeps_all: true })
    }

    /// One of its main volume's [`Volume::frames`], by its position; or itself, if that has none.
    ///
    /// # Errors
    /// The frame can no longer be read.
    ///
    /// # Panics
    /// It has frames, but not that many.
    pub fn frame(&self, index: usize) -> Result<Self> {
        let file = self.main().file_of_frame(index).filter(|_| self.keeps_all);
        match file.and_then(|file| grid_reader(file)).zip(file) {
            Some((reader, file)) => Self::open_every(reader, file),
            None => self.clone().map_main(|main| main.frame(index)),
        }
    }

    /// Whether [`Grids::open`] reads every grid of a file, and not just the one that is drawn.
    pub fn are_all_kept(path: &Path, options: &OpenOptions, output: &Path) -> bool {
        options.grid.is_none() && (grid_reader(path).is_some() || path.is_dir()) && has_extension(output, "vdb")
    }

    /// Whether a file of this name holds every voxel of its box. The frames of a sequence then need one grid.
    pub fn is_dense(output: &Path) -> bool {
        is_dense(output)
    }

    /// One volume, and the name by which errors call it.
    pub fn single(volume: Volume, path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().to_owned(), volumes: vec![volume], main: 0, keeps_all: false }
    }

    /// In the file's order.
    pub fn volumes(&self) -> &[Volume] {
        &self.volumes
    }

    /// The one that a picture would show.
    pub fn main(&self) -> &Volume {
        &self.volumes[self.main]
    }

    /// Changes the one that a picture would show.
    ///
    /// # Errors
    /// Those of `change`.
    pub fn map_main(mut self, change: impl FnOnce(&Volume) -> Result<Volume>) -> Result<Self> {
        self.volumes[self.main] = change(self.main()).map_err(|error| error.in_file(&self.path))?;
        Ok(self)
    }

    /// As [`Volume::save_with_progress`].
    ///
    /// # Errors
    /// As that, or there are several volumes and the file is no `.vdb`.
    pub fn save(&self, path: impl AsRef<Path>, progress: impl Fn(f64) + Sync) -> Result<()> {
        let path = path.as_ref();
        match &self.volumes[..] {
            [volume] => volume.save_with_progress(path, progress),
            volumes if has_extension(path, "vdb") => vdb::write_all(volumes, path, &progress),
            _ => Err(Error::input("this format holds one grid", "write a .vdb file").in_file(path)),
        }
    }
}

impl Volume {
    /// Like [`Volume::open`] and then [`Volume::save_with_progress`]. A `.vdb` gets every grid of a VDB, and a `.svx`
    /// its heat.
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
        } else if grid_reader(input.as_ref()).is_some() && has_extension(output, "svx") {
            return Self::open_all(input, options)?.save_with_progress(output, progress);
        }
        // A .vox file shows the volume's look, which needs its mips.
        let only_for = Some(output).filter(|output| !has_extension(output, "vox"));
        let volume = read(Request { path: input.as_ref(), output: only_for, grid: options.grid.as_deref() })?;
        write(&volume, output, &progress)
    }
}
