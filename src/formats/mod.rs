//! Readers and writers, one format a file.

mod atomic;
mod pattern;

use std::path::Path;

pub(crate) use atomic::write_atomically;
pub use pattern::FramePattern;

/// The folder that holds `path`, which is `.` for a bare name.
fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
