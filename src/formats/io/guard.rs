//! Keeps a process from overwriting a file that it has read.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::{Error, Result};

/// By their lengths, so that few have to be compared with an output.
type Inputs = HashMap<u64, HashSet<PathBuf>>;

static INPUTS: OnceLock<Mutex<Inputs>> = OnceLock::new();

fn inputs() -> Option<MutexGuard<'static, Inputs>> {
    INPUTS.get().map(|inputs| inputs.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Protects every file that shellvox reads in this process: volumes, their detached data, meshes, textures and looks.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct InputGuard;

impl InputGuard {
    /// From now on, saving over such a file is an error, under any of its names. The command line does this first.
    pub fn enable() {
        INPUTS.get_or_init(Mutex::default);
    }

    /// Tells whether a file may be written, before any work is spent on it.
    ///
    /// # Errors
    /// It has been read since [`InputGuard::enable`].
    pub fn check(output: impl AsRef<Path>) -> Result<()> {
        let output = output.as_ref();
        let Some((inputs, metadata)) = inputs().zip(output.metadata().ok()) else { return Ok(()) };
        let is_output = |input: &&PathBuf| same_file::is_same_file(input, output).unwrap_or(false);
        let Some(input) = inputs.get(&metadata.len()).into_iter().flatten().find(is_output) else { return Ok(()) };
        let cause = format!("writing it would overwrite the input {}", input.display());
        Err(Error::input(cause, "give the output another name or folder").in_file(output))
    }

    /// Protects a file that will only be read later.
    pub fn protect(input: impl AsRef<Path>) {
        input.as_ref().metadata().into_iter().for_each(|metadata| Self::note(input.as_ref(), metadata.len()));
    }

    pub(in crate::formats) fn note(input: &Path, length: u64) {
        if let Some(mut inputs) = inputs() {
            inputs.entry(length).or_default().insert(input.to_owned());
        }
    }
}
