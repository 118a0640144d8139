//! Readers and writers. A file's extension, in any letter case, chooses its format.
//!
//! A reader gives the file's content or an error that names the file. It never panics, and it
//! allocates only for bytes that the file really has.

mod atomic;
mod detailed;
mod gzip;
mod image;
mod linked;
mod nrrd;
mod obj;
mod pattern;
mod ply;
mod png;
mod polygon;
mod sequence;
mod slab;
mod stl;
mod svx;

use std::fs::{self, File};
use std::path::Path;

pub(crate) use atomic::write_atomically;
pub use pattern::FramePattern;

use crate::{Error, Mesh, Picture, Result, Volume};

/// Extensions, in lower case, and the function that handles each.
type Formats<F> = &'static [(&'static str, F)];
type Reader<T> = fn(&Path) -> Result<T>;
type Writer<T> = fn(&T, &Path) -> Result<()>;
/// Takes the file, and the output that the volume is only going to be saved to, if that is so.
type VolumeReader = fn(&Path, Option<&Path>) -> Result<Volume>;
type VolumeWriter = fn(&Volume, &Path, &(dyn Fn(f64) + Sync)) -> Result<()>;
type AnimationWriter = fn(&Path, f64, &mut dyn ExactSizeIterator<Item = Result<Picture>>) -> Result<()>;

const VOLUME_READERS: Formats<VolumeReader> =
    &[("nrrd", nrrd::read), ("nhdr", nrrd::read), ("svx", |path, _| svx::read(path))];
const VOLUME_WRITERS: Formats<VolumeWriter> = &[("nrrd", nrrd::write), ("svx", svx::write)];
const MESH_READERS: Formats<Reader<Mesh>> = &[("obj", obj::read), ("ply", ply::read), ("stl", stl::read)];
const MESH_WRITERS: Formats<Writer<Mesh>> = &[("obj", obj::write)];
const PICTURE_WRITERS: Formats<Writer<Picture>> = &[("png", png::write)];
const ANIMATION_WRITERS: Formats<AnimationWriter> = &[("apng", png::write_animation), ("png", png::write_animation)];

impl Volume {
    /// Opens a `.svx` file or reads an NRRD file (`.nrrd` or `.nhdr`), in the file's own space.
    ///
    /// A `.svx` file opens at once and is read as its voxels are needed, so damage may show only then.
    /// NRRD is read into memory. Its signed bytes are stored as `i16`, and its doubles and 32- and 64-bit
    /// integers are rounded to `f32`.
    ///
    /// # Errors
    /// The file is of another format, is broken, or cannot be read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        read_volume(path.as_ref(), None)
    }

    /// Like [`Volume::open`] and then [`Volume::save_with_progress`], in memory that does not grow with the volume.
    ///
    /// An NRRD file's non-zero bricks wait in a temporary file on the output's disk.
    ///
    /// # Errors
    /// As for those two.
    pub fn convert(input: impl AsRef<Path>, output: impl AsRef<Path>, progress: impl Fn(f64) + Sync) -> Result<()> {
        read_volume(input.as_ref(), Some(output.as_ref()))?.save_with_progress(output, progress)
    }

    /// Writes a `.svx` or a `.nrrd` file.
    ///
    /// A `.svx` file keeps every channel of the finest level exactly, with mips made from it. It is written
    /// on all cores, and the volume may be far larger than memory.
    ///
    /// A `.nrrd` file holds the finest level: as RGBA if the volume has an opacity, else its first scalar.
    /// Alpha is full where the coverage reaches a half. Elsewhere it is the density, kept below full.
    ///
    /// # Errors
    /// The extension is another, the volume could not be read, or the file could not be written.
    /// An older file of that name is then unchanged.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_with_progress(path, |_| ())
    }

    /// As [`Volume::save`], and tells `progress` the share that is done. It never falls, and ends at 1.
    ///
    /// # Errors
    /// As [`Volume::save`].
    pub fn save_with_progress(&self, path: impl AsRef<Path>, progress: impl Fn(f64) + Sync) -> Result<()> {
        let path = path.as_ref();
        choose(VOLUME_WRITERS, path, "write a volume to")?(self, path, &progress)
    }
}

impl Mesh {
    /// Reads an OBJ, PLY or STL file. A face of n corners becomes n − 2 triangles.
    ///
    /// OBJ and PLY vertices keep the file's order. In an STL, corners at one position are one vertex.
    ///
    /// # Errors
    /// The file is of another format, is broken, has no faces, or cannot be read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        choose(MESH_READERS, path, "read a mesh from")?(path).map_err(|error| error.in_file(path))
    }

    /// Writes an OBJ file. Coordinates are rounded by at most 10⁻⁸ of the mesh's diagonal.
    ///
    /// # Errors
    /// The extension is another, or the file could not be written. An older file of that name is then unchanged.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        choose(MESH_WRITERS, path, "write a mesh to")?(self, path)
    }
}

impl Picture {
    /// Writes a `.png` file: 8-bit sRGB with straight alpha.
    ///
    /// # Errors
    /// The extension is another, or the file could not be written. An older file of that name is then unchanged.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        choose(PICTURE_WRITERS, path, "write a picture to")?(self, path)
    }

    /// Writes an animated PNG that loops, to an `.apng` or `.png` file. It takes the pictures one at a time.
    ///
    /// # Errors
    /// As [`Picture::save`]; or there is no picture, one of them is an error, or they differ in size.
    pub fn save_animation(
        path: impl AsRef<Path>,
        fps: f64,
        pictures: impl IntoIterator<Item = Result<Self>, IntoIter: ExactSizeIterator>,
    ) -> Result<()> {
        let path = path.as_ref();
        choose(ANIMATION_WRITERS, path, "write an animation to")?(path, fps, &mut pictures.into_iter())
    }
}

fn read_volume(path: &Path, output: Option<&Path>) -> Result<Volume> {
    choose(VOLUME_READERS, path, "read a volume from")?(path, output).map_err(|error| error.in_file(path))
}

/// The function for the extension of `path`. `job` completes "cannot … a .xyz file".
fn choose<F: Copy>(formats: Formats<F>, path: &Path, job: &str) -> Result<F> {
    formats.iter().find(|(extension, _)| has_extension(path, extension)).map(|&(_, function)| function).ok_or_else(
        || {
            let supported: Vec<_> = formats.iter().map(|(extension, _)| format!(".{extension}")).collect();
            Error::input(format!("cannot {job} {}", kind_of(path)), format!("use a {} file", supported.join(" or ")))
                .in_file(path)
        },
    )
}

/// What `path` names, for a message: "a .fbx file".
fn kind_of(path: &Path) -> String {
    match path.extension() {
        _ if path.is_dir() => "a folder".to_owned(),
        Some(extension) => format!("a .{} file", extension.display()),
        None => "a file with no extension".to_owned(),
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// The folder that holds `path`, which is `.` for a bare name.
fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Opens a file and tells its length. Pipes and devices are refused, as they may block or never end.
fn open_file(path: &Path) -> Result<(File, u64)> {
    let failed = |error| Error::reading(path, &error);
    let metadata = fs::metadata(path).map_err(failed)?;
    if !metadata.is_file() {
        return Err(Error::input("this is a folder, a pipe or a device", "name an ordinary file").in_file(path));
    }
    Ok((File::open(path).map_err(failed)?, metadata.len()))
}

/// Text from a file, made short and printable for a message.
fn quoted(text: impl AsRef<[u8]>) -> String {
    const MOST: usize = 48;
    let text = text.as_ref();
    let shown = String::from_utf8_lossy(&text[..text.len().min(MOST)]);
    format!("{shown:?}{}", if text.len() > MOST { "…" } else { "" })
}
