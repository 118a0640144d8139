//! Writes a file whole or not at all. Until the last byte is on the disk, the target's name keeps
//! whatever it held before. On Linux the new file has no name at all until then, so even a killed
//! process leaves nothing behind.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use tempfile::TempPath;

use crate::{Error, InputGuard, Result};

/// Creates the folders of `path`, lets `write` fill a temporary file beside it, and renames that to `path`.
pub(crate) fn write_atomically(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
    replace(path, |file, _| {
        let mut writer = BufWriter::with_capacity(1 << 16, file);
        write(&mut writer)?;
        writer.flush().map_err(|error| Error::writing(path, &error))
    })
}

/// The same for another program, which gets a path by which it can open the temporary file.
pub(crate) fn write_atomically_by_path(path: &Path, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    replace(path, |file, name| write(&name.map_or_else(|| nameless::handle(file), Path::to_owned)))
}

fn replace(path: &Path, write: impl FnOnce(&File, Option<&Path>) -> Result<()>) -> Result<()> {
    InputGuard::check(path)?;
    let failed = |error: io::Error| Error::writing(path, &error);
    let folder = super::folder_of(path);
    fs::create_dir_all(folder).map_err(failed)?;
    let (file, name) = create_in(folder).map_err(failed)?;
    write(&file, name.as_deref())?;
    // A network share may report a full disk only now.
    file.sync_data().map_err(failed)?;
    // A link cannot replace a file, so a nameless one also goes by way of a hidden name.
    let name = name.map_or_else(|| hidden(folder, |name| nameless::link(&file, name)).map(|((), name)| name), Ok);
    name.map_err(failed)?.persist(path).map_err(|error| failed(error.error))
}

/// A file in the target's folder, as a rename cannot cross file systems, and its name if it must have one.
fn create_in(folder: &Path) -> io::Result<(File, Option<TempPath>)> {
    match nameless::create(folder) {
        Some(file) => Ok((file, None)),
        // tempfile's own way of opening makes a file that only its owner can read.
        None => hidden(folder, |name| File::create_new(name)).map(|(file, name)| (file, Some(name))),
    }
}

/// Lets `make` put a file under a new hidden name. Dropping the name removes the file.
fn hidden<T>(folder: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    Ok(tempfile::Builder::new().prefix(".shellvox-").suffix(".part").make_in(folder, make)?.into_parts())
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    /// `None` where the file system has no such files, or where /proc is not there to link them through.
    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        handle(&file).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    /// Other processes of the same user can open it too.
    pub fn handle(file: &File) -> PathBuf {
        let process = Path::new("/proc/self");
        process.canonicalize().unwrap_or(process.into()).join(format!("fd/{}", file.as_raw_fd()))
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::path::{Path, PathBuf};

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn handle(_: &File) -> PathBuf {
        unreachable!("no nameless file is made here")
    }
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
