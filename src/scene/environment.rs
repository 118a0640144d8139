//! Keeps the environment that the last frame named, for as long as its file stays the same.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use crate::Result;
use crate::formats::read_environment;
use crate::render::Environment;

/// A file's path, and its length and the time of its last change if those can be had.
type Version = (PathBuf, Option<(u64, SystemTime)>);

#[derive(Default)]
pub(super) struct LastEnvironment(Option<(Version, Arc<Environment>)>);

fn version_of(path: &Path) -> Version {
    (path.to_owned(), path.metadata().and_then(|metadata| Ok((metadata.len(), metadata.modified()?))).ok())
}

impl LastEnvironment {
    /// Whether it was read from this file, as that is now.
    pub fn is(&self, path: &Path) -> bool {
        self.0.as_ref().is_some_and(|(last, _)| *last == version_of(path))
    }

    pub fn open(&mut self, path: &Path) -> Result<Arc<Environment>> {
        let version = version_of(path);
        let environment = match self.0.take().filter(|(last, _)| *last == version) {
            Some((_, environment)) => environment,
            None => Arc::new(read_environment(path)?),
        };
        self.0 = Some((version, environment.clone()));
        Ok(environment)
    }
}
