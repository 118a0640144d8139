//! Opening and saving volumes, in the format that a name's extension chooses.

use std::path::Path;

use super::dense::Dense;
use super::request::Request;
use super::sparse::{Extras, GridFile};
use super::{binvox, imported, nifti, nrrd, nvdb, svx, vdb, vox};
use crate::formats::io::sequence::Sequences;
use crate::formats::io::{Formats, choose, has_extension, kind_of};
use crate::options::{option, options};
use crate::volume::Frames;
use crate::{Error, Result, Volume};

type VolumeReader = fn(Request) -> Result<Volume>;
pub(super) type GridReader = fn(&Path) -> Result<GridFile>;
type VolumeWriter = fn(&Volume, &Path, &(dyn Fn(f64) + Sync)) -> Result<()>;

#[derive(Clone, Copy)]
enum Reader {
    One(VolumeReader),
    Dense(fn(&Path) -> Result<Dense>),
    Vox,
    /// It lists a file's named grids.
    Grids(GridReader),
}

/// By their extensions, in lower case and without the first dot.
const READERS: Formats<Reader> = &[
    ("nrrd", Reader::Dense(nrrd::open)),
    ("nhdr", Reader::Dense(nrrd::open)),
    ("svx", Reader::One(|request| svx::read(request.path))),
    ("vox", Reader::Vox),
    ("vdb", Reader::Grids(vdb::open)),
    ("nvdb", Reader::Grids(nvdb::open)),
    ("nii", Reader::Dense(nifti::open)),
    ("nii.gz", Reader::Dense(nifti::open)),
    ("hdr", Reader::Dense(nifti::open)),
    ("hdr.gz", Reader::Dense(nifti::open)),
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
pub(super) const VOLUMES: Sequences = Sequences {
    extensions: &["vdb", "nvdb", "svx", "nrrd", "nhdr", "nii", "nii.gz", "hdr", "hdr.gz", "vox", "binvox"],
    frame: "volume",
    formats: "voxel",
    whole: "a volume",
    remedy: "give a voxel file, a folder of them, or a pattern such as smoke.####.vdb",
    in_gaps: "the nearest frame is shown there",
};

options! {
    /// Choices for [`Volume::open_with`].
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct OpenOptions in "Model" {
        /// Which grid of a .vdb or .nvdb file. The second of one name is `NAME[1]`.
        grid: Option<String> = None => option("grid").by_default("density, or else the first that can be drawn");
    }
}

impl Volume {
    /// Opens a voxel file, in the file's own space. `docs/volumes.md` lists the formats and their limits. Of a file
    /// with several frames it gives the first, and [`Volume::open_all`] gives them all.
    ///
    /// A `.svx` file opens at once and is read as its voxels are needed, so damage may show only then.
    /// The others are read into memory. Signed bytes are shown as `i16`, doubles and 32- and 64-bit
    /// integers as `f32`, and a scalar's NaN as `f32::MIN`. [`Volume::save`] still writes the file's own numbers.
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

    /// Whether a name is that of DICOM or TIFF files, or of a folder that has some and no voxel file. They open once a
    /// program has called [`Volume::set_importer`], as the Python package does.
    pub fn needs_importer(path: &Path) -> bool {
        let is_ours = |path: &Path| VOLUMES.extensions.iter().any(|extension| has_extension(path, extension));
        let holds_ours = || path.read_dir().into_iter().flatten().flatten().any(|entry| is_ours(&entry.path()));
        !is_ours(path) && !holds_ours() && imported::holds_slices(path)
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
        self.check_is_still("write each by itself, with #### in the name of an export")
            .map_err(|error| error.in_file(path.as_ref()))?;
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

fn reader(request: Request) -> Result<Reader> {
    let path = request.path;
    let is_imported = Volume::needs_importer(path);
    let found = if is_imported { Reader::One(imported::read) } else { choose(READERS, path, "read a volume from")? };
    let error = match found {
        _ if !is_imported && VOLUMES.is_pattern(path) => {
            Error::input("one volume is needed here", "name one frame's file")
        }
        reader if request.grid.is_none() || matches!(reader, Reader::Grids(_)) => return Ok(reader),
        _ => Error::input(format!("{} has no named grids", kind_of(path)), "leave out `grid`"),
    };
    Err(error.in_file(path))
}

/// The first volume of a file.
pub(super) fn read(request: Request) -> Result<Volume> {
    let path = request.path;
    let warn = |count: u64, noun: &str| {
        if count > 1 {
            log::warn!("{}: it holds {count} {noun}, and the first is read", path.display());
        }
    };
    let outcome = match reader(request)? {
        Reader::One(read) => read(request),
        Reader::Dense(open) => {
            open(path).inspect(|file| warn(file.volumes, "volumes")).and_then(|file| file.volume(request))
        }
        Reader::Vox => {
            vox::File::open(path).inspect(|file| warn(file.frames.into(), "frames")).and_then(|file| file.volume(0))
        }
        Reader::Grids(open) => {
            open(path).and_then(|file| file.volumes_to_draw(request, Extras::default())).map(|mut all| all.remove(0))
        }
    };
    outcome.map_err(|error| error.in_file(path))
}

/// All that a file holds for a picture.
pub(super) enum Moments {
    /// The volume that is drawn, and perhaps its heat.
    One(Vec<Volume>),
    Several(Frames),
}

pub(super) fn read_moments(request: Request, extras: Extras) -> Result<Moments> {
    let (path, one) = (request.path, |volume| Moments::One(vec![volume]));
    let outcome = match reader(request)? {
        Reader::One(read) => read(request).map(one),
        Reader::Dense(open) => open(path).and_then(|file| match file.volumes {
            1 => file.volume(request).map(one),
            _ => file.into_frames(path).map(Moments::Several),
        }),
        Reader::Vox => vox::File::open(path).and_then(|file| match file.frames {
            1 => file.volume(0).map(one),
            count => Ok(Moments::Several(Frames::of_one_file(count.into(), move |index| file.volume(index as u32)))),
        }),
        Reader::Grids(open) => open(path).and_then(|file| file.volumes_to_draw(request, extras)).map(Moments::One),
    };
    outcome.map_err(|error| error.in_file(path))
}

pub(super) fn open_dense(path: &Path) -> Result<Dense> {
    let dense = |&(extension, reader): &(&'static str, Reader)| match reader {
        Reader::Dense(open) => Some((extension, open)),
        _ => None,
    };
    choose(&Vec::from_iter(READERS.iter().filter_map(dense)), path, "read a field from")?(path)
}
