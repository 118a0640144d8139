//! Finds a file that a mesh names, though the name was written on another machine.
//!
//! A URL or a network share is never opened: only its last part is looked for, beside the mesh.

use std::fs;
use std::path::{Path, PathBuf};

use super::folder_of;

/// Tries the name as it stands, and then its last part in any letter case: where the name points, beside
/// `from`, and in a `textures` folder there.
pub(in crate::formats) fn find_linked(from: &Path, name: &[u8]) -> Option<PathBuf> {
    let name = decoded(name).trim_matches('"').replace('\\', "/");
    let (folder, last) = (folder_of(from), name.rsplit('/').next()?);
    let remote = name.starts_with("//") || name.starts_with("/?") || name.contains("://");
    let named = (!remote).then(|| folder.join(&name));
    named.clone().filter(|path| path.is_file()).or_else(|| {
        let named_folder = named.as_deref().map(|path| folder_of(path).to_owned());
        let folders = [named_folder, Some(folder.to_owned()), entry_named(folder, "textures")];
        folders.into_iter().flatten().find_map(|folder| entry_named(&folder, last).filter(|path| path.is_file()))
    })
}

/// UTF-8, or else Latin-1.
fn decoded(name: &[u8]) -> String {
    String::from_utf8(name.to_vec()).unwrap_or_else(|_| name.iter().copied().map(char::from).collect())
}

/// An exact match comes before one in another letter case.
fn entry_named(folder: &Path, name: &str) -> Option<PathBuf> {
    let lower = name.to_lowercase();
    let names = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.file_name());
    let matches = names.filter(|own| own.to_string_lossy().to_lowercase() == lower);
    matches.min_by_key(|own| (own != name, own.clone())).map(|own| folder.join(own))
}
