//! The corpus: real files from other programs, which are not part of this repository.

use std::path::PathBuf;

/// The folder that `SHELLVOX_CORPUS` names. Panics without one, so that a test cannot pass by doing nothing.
pub fn corpus() -> PathBuf {
    let folder = PathBuf::from(std::env::var_os("SHELLVOX_CORPUS").expect("set SHELLVOX_CORPUS to the corpus folder"));
    assert!(folder.join("expected.json").is_file(), "{} has no expected.json", folder.display());
    folder
}
