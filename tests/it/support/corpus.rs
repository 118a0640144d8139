//! The corpus: real files from other programs, which are not part of this repository.

use std::path::{Path, PathBuf};

use serde_json::Value;
use shellvox::glam::DVec3;

/// The folder that `SHELLVOX_CORPUS` names. Panics without one, so that a test cannot pass by doing nothing.
pub fn corpus() -> PathBuf {
    let folder = PathBuf::from(std::env::var_os("SHELLVOX_CORPUS").expect("set SHELLVOX_CORPUS to the corpus folder"));
    assert!(folder.join("expected.json").is_file(), "{} has no expected.json", folder.display());
    folder
}

pub fn json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// The files with one of these endings, at least one, and their facts.
pub fn files(endings: &[&str]) -> Vec<(PathBuf, Value)> {
    let expected = json(&corpus().join("expected.json"));
    let all = expected["files"].as_object().unwrap().iter();
    let wanted = all.filter(|(name, _)| endings.iter().any(|ending| name.ends_with(ending)));
    let files: Vec<_> = wanted.map(|(name, facts)| (corpus().join(name), facts.clone())).collect();
    assert!(!files.is_empty());
    files
}

pub fn vector(value: &Value) -> DVec3 {
    DVec3::from_array([0, 1, 2].map(|axis| value[axis].as_f64().unwrap()))
}

#[track_caller]
pub fn assert_near(found: DVec3, expected: &Value, tolerance: f64, path: &Path) {
    assert!(found.abs_diff_eq(vector(expected), tolerance), "{}: {found} is not {expected}", path.display());
}
