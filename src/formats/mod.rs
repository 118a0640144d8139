//! Readers and writers. A file's extension, in any letter case, chooses its format.
//!
//! A reader gives the file's content or an error that names the file. It never panics, and it
//! allocates only for bytes that the file really has.

mod atomic;
mod binvox;
mod content;
mod conversion;
mod cubes;
mod dense;
mod detailed;
mod export;
mod grids;
mod guard;
mod gzip;
mod image;
mod input;
mod linked;
mod nifti;
mod nrrd;
mod nvdb;
mod obj;
mod pattern;
mod picture;
mod ply;
mod polygon;
mod quantize;
mod rig;
mod sequence;
mod sparse;
mod stl;
mod svx;
mod transfer;
mod vdb;
mod volumes;
mod vox;

use std::fs::{self, File};
use std::path::Path;

pub(crate) use atomic::write_atomically;
pub(crate) use content::Content;
pub(crate) use conversion::Conversion;
pub(crate) use detailed::vertex_colors;
pub(crate) use export::Export;
pub use grids::Grids;
pub use guard::InputGuard;
pub(crate) use obj::scan::read_text;
pub use pattern::FramePattern;
pub(crate) use rig::is_rig;
pub(crate) use sequence::open_mapped;
pub(crate) use sparse::is_color_name;
pub use volumes::OpenOptions;

use crate::{Error, Mesh, Result};

/// Extensions, in lower case, and the function that handles each.
type Formats<F> = &'static [(&'static str, F)];
type Reader<T> = fn(&Path) -> Result<T>;
type Writer<T> = fn(&T, &Path) -> Result<()>;

const MESH_READERS: Formats<Reader<Mesh>> = &[
    ("obj", obj::read),
    ("ply", ply::read),
    ("stl", stl::read),
    ("gltf", rig::read_mesh),
    ("glb", rig::read_mesh),
    ("fbx", rig::read_mesh),
    ("dae", rig::read_mesh),
];
const MESH_WRITERS: Formats<Writer<Mesh>> = &[("obj", obj::write)];

impl Mesh {
    /// Reads an OBJ, PLY or STL file, or the bind pose of a glTF, FBX or Collada file. A face of n corners becomes n − 2 triangles.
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

/// The function for the extension of `path`. `job` completes "cannot … a .xyz file".
fn choose<F: Copy>(formats: &[(&str, F)], path: &Path, job: &str) -> Result<F> {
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

/// In any letter case. The extension may have several parts, as `nii.gz` has.
pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    let stem = name.len().saturating_sub(extension.len() + 1);
    stem > 0 && name[stem] == b'.' && name[stem + 1..].eq_ignore_ascii_case(extension.as_bytes())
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
    InputGuard::note(path, metadata.len());
    Ok((File::open(path).map_err(failed)?, metadata.len()))
}

/// Text from a file, made short and printable for a message.
fn quoted(text: impl AsRef<[u8]>) -> String {
    const MOST: usize = 48;
    let text = text.as_ref();
    let shown = String::from_utf8_lossy(&text[..text.len().min(MOST)]);
    format!("{shown:?}{}", if text.len() > MOST { "…" } else { "" })
}
