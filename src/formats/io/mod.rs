//! What every reader and writer needs: names, bytes, text and safe output.

mod atomic;
pub(super) mod guard;
pub(super) mod gzip;
pub(super) mod input;
pub(super) mod linked;
pub(super) mod pattern;
pub(super) mod sequence;
pub(super) mod text;

use std::fs::{self, File};
use std::path::Path;

pub(super) use self::atomic::{write_atomically, write_atomically_by_path};
use self::guard::InputGuard;
use crate::{Error, Result};

/// Extensions, in lower case, and the function that handles each.
pub(super) type Formats<F> = &'static [(&'static str, F)];
pub(super) type Reader<T> = fn(&Path) -> Result<T>;
pub(super) type Writer<T> = fn(&T, &Path) -> Result<()>;

/// The function for the extension of `path`. `job` completes "cannot … a .xyz file".
pub(super) fn choose<F: Copy>(formats: &[(&str, F)], path: &Path, job: &str) -> Result<F> {
    formats.iter().find(|(extension, _)| has_extension(path, extension)).map(|&(_, function)| function).ok_or_else(
        || {
            let supported: Vec<_> = formats.iter().map(|(extension, _)| format!(".{extension}")).collect();
            Error::input(format!("cannot {job} {}", kind_of(path)), format!("use a {} file", supported.join(" or ")))
                .in_file(path)
        },
    )
}

/// What `path` names, for a message: "a .fbx file".
pub(super) fn kind_of(path: &Path) -> String {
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
pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Opens a file and tells its length. Pipes and devices are refused, as they may block or never end.
pub(super) fn open_file(path: &Path) -> Result<(File, u64)> {
    let failed = |error| Error::reading(path, &error);
    let metadata = fs::metadata(path).map_err(failed)?;
    if !metadata.is_file() {
        return Err(Error::input("this is a folder, a pipe or a device", "name an ordinary file").in_file(path));
    }
    InputGuard::note(path, metadata.len());
    Ok((File::open(path).map_err(failed)?, metadata.len()))
}

/// Text from a file, made short and printable for a message.
pub(super) fn quoted(text: impl AsRef<[u8]>) -> String {
    const MOST: usize = 48;
    let text = text.as_ref();
    let shown = String::from_utf8_lossy(&text[..text.len().min(MOST)]);
    format!("{shown:?}{}", if text.len() > MOST { "…" } else { "" })
}
