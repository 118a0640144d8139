//! Keywords, which come as the names and the texts of the library's options.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use shellvox::options::Options;
use shellvox::{ModelFiles, Result};

#[derive(FromPyObject)]
pub struct Keywords(BTreeMap<String, OsString>);

impl Keywords {
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// `base` with those that are its options. The others are left.
    pub fn take<T: Options>(&mut self, mut base: T) -> Result<T> {
        for option in T::options() {
            self.0.remove(option.info.name).into_iter().try_for_each(|text| option.set(&mut base, text))?;
        }
        Ok(base)
    }

    /// The same, but it refuses any other.
    pub fn finish<T: Options>(mut self, base: T) -> Result<T> {
        let mut options = self.take(base)?;
        self.0.iter().try_for_each(|(name, text)| options.set(name, text)).map(|()| options)
    }

    /// All of them as the choices with which `volume` is opened.
    pub fn files_of(self, volume: PathBuf) -> Result<ModelFiles> {
        let mut files = self.finish(ModelFiles::default())?;
        files.volume = volume;
        Ok(files)
    }
}
