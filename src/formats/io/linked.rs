//! Finds a file that a mesh names, though the name was written on another machine.
//!
//! A URL or a network share is never opened: only its last part is looked for, beside the mesh.

use std::fs;
use std::path::{Path, PathBuf};

use super::text::decode;
use super::{folder_of, quoted};
use crate::{Error, Result};

/// Tries the name as it stands, and then its last part in any letter case: where the name points, beside
/// `from`, and in a `textures` folder there.
///
/// A name that is not UTF-8 is an error unless that finds it, as the file may well be there.
pub(in crate::formats) fn find_linked(from: &Path, name: &[u8]) -> Result<Option<PathBuf>> {
    let name = decode(name).trim_matches('"').replace('\\', "/");
    match search(from, &name) {
        None if name.rsplit('/').take(1).any(|last| last.contains(char::REPLACEMENT_CHARACTER)) => {
            let cause = format!("it names a file {} in another encoding than UTF-8", quoted(name));
            Err(Error::input(cause, "save it as UTF-8, or give that file a name in ASCII").in_file(from))
        }
        found => Ok(found),
    }
}

fn search(from: &Path, name: &str) -> Option<PathBuf> {
    let folder = folder_of(from);
    let last = name.rsplit('/').next()?;
    let remote = name.starts_with("//") || name.starts_with("/?") || name.contains("://");
    let named = (!remote).then(|| folder.join(name));
    named.clone().filter(|path| path.is_file()).or_else(|| {
        let named_folder = named.as_deref().map(|path| folder_of(path).to_owned());
        let folders = [named_folder, Some(folder.to_owned()), entry_named(folder, "textures")];
        folders.into_iter().flatten().find_map(|folder| entry_named(&folder, last).filter(|path| path.is_file()))
    })
}

/// An exact match comes before one in another letter case.
fn entry_named(folder: &Path, name: &str) -> Option<PathBuf> {
    let lower = name.to_lowercase();
    let names = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.file_name());
    let matches = names.filter(|entry| entry.to_string_lossy().to_lowercase() == lower);
    matches.min_by_key(|entry| (entry != name, entry.clone())).map(|entry| folder.join(entry))
}
