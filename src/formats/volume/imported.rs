//! DICOM series and TIFF stacks, which another library reads for us.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::OnceLock;

use super::array::VoxelArray;
use super::request::Request;
use crate::formats::io::has_extension;
use crate::{Error, Result, Volume};

const EXTENSIONS: [&str; 5] = ["tif", "tiff", "dcm", "dicom", "ima"];
/// A DICOM file has this after its preamble, whatever its name.
const MAGIC: (usize, &[u8]) = (128, b"DICM");
/// Of a folder, this many files are looked at, and a scanner's folders may be this deep.
const MAX_PROBES: usize = 16;
const MAX_DEPTH: u32 = 4;

static IMPORTER: OnceLock<fn(&Path) -> Result<VoxelArray>> = OnceLock::new();

impl Volume {
    /// From now on, this function reads whatever [`Volume::needs_importer`]. Only the first call counts.
    pub fn set_importer(importer: fn(&Path) -> Result<VoxelArray>) {
        IMPORTER.get_or_init(|| importer);
    }
}

/// Whether it is such a file, or a folder that has some.
pub(super) fn holds_slices(path: &Path) -> bool {
    holds_within(path, MAX_DEPTH)
}

fn holds_within(path: &Path, depth: u32) -> bool {
    let Ok(entries) = path.read_dir() else { return is_slice(path) };
    let shown = entries.flatten().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    depth > 0 && shown.take(MAX_PROBES).any(|entry| holds_within(&entry.path(), depth - 1))
}

fn is_slice(path: &Path) -> bool {
    let mut start = [0; MAGIC.0 + MAGIC.1.len()];
    EXTENSIONS.iter().any(|extension| has_extension(path, extension))
        || (path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok())
            && start.ends_with(MAGIC.1)
}

pub(super) fn read(request: Request) -> Result<Volume> {
    let missing = || {
        Error::input(
            "DICOM and TIFF files are read by SimpleITK, through the Python package",
            "run pip install '.[dicom]' in shellvox's source and use that command, or convert them to NIfTI",
        )
    };
    IMPORTER.get().ok_or_else(missing)?(request.path)?.read(request)
}
