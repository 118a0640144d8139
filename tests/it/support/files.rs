//! Input files that a test builds, and the errors that they cause.

use std::fmt::Debug;
use std::fs;
use std::path::PathBuf;

use shellvox::{ErrorKind, Result};
use tempfile::TempDir;

/// A temporary folder whose name has a space and another script in it.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::with_prefix("狐 test ").unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }
}

/// Asserts that the input was blamed, in a message that holds every one of `parts`.
#[track_caller]
pub fn assert_refused(result: Result<impl Debug>, parts: &[&str]) {
    let error = result.expect_err(&format!("expected an error with {parts:?}"));
    let message = error.to_string();
    assert_eq!(error.kind(), ErrorKind::Input, "{message}");
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}
