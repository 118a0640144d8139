//! Writes a file whole or not at all. Until the last byte is on the disk, the target's name keeps
//! whatever it held before.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// Creates the folders of `path`, lets `write` fill a temporary file beside it, and renames that to `path`.
pub(crate) fn write_atomically(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
    let failed = |error: io::Error| Error::writing(path, &error);
    let temporary = create_beside(path).map_err(failed)?;
    let mut writer = BufWriter::with_capacity(1 << 16, temporary.as_file());
    write(&mut writer)?;
    writer.flush().map_err(failed)?;
    drop(writer);
    // A network share may report a full disk only now.
    temporary.as_file().sync_data().map_err(failed)?;
    temporary.persist(path).map(drop).map_err(|error| failed(error.error))
}

/// A hidden file in the target's folder, as a rename cannot cross file systems. Dropping it removes it.
fn create_beside(path: &Path) -> io::Result<NamedTempFile> {
    let folder = super::folder_of(path);
    fs::create_dir_all(folder)?;
    // tempfile's own way of opening makes a file that only its owner can read.
    tempfile::Builder::new().prefix(".shellvox-").suffix(".part").make_in(folder, |name| File::create_new(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write_text(path: &Path, text: &str, outcome: Result<()>) -> Result<()> {
        write_atomically(path, |writer| {
            writer.write_all(text.as_bytes()).and_then(|()| writer.flush()).unwrap();
            outcome
        })
    }

    #[test]
    fn a_failure_keeps_the_older_file_and_leaves_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/folder/out.txt");
        write_text(&path, "old", Ok(())).unwrap();
        write_text(&path, "half", Err(Error::input("stopped", "try again"))).unwrap_err();
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
        write_text(&path, "new", Ok(())).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
    }

    #[test]
    fn the_file_has_the_permissions_of_any_other() {
        let folder = tempfile::tempdir().unwrap();
        let (ours, plain) = (folder.path().join("ours"), folder.path().join("plain"));
        write_text(&ours, "", Ok(())).unwrap();
        fs::write(&plain, "").unwrap();
        assert_eq!(fs::metadata(ours).unwrap().permissions(), fs::metadata(plain).unwrap().permissions());
    }
}
