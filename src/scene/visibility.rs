//! The parts of a model that users show and hide: a rig's meshes, and a label map's labels.

use std::sync::{Arc, OnceLock};

use crate::{Result, Volume};

/// One of a rig's meshes, or one label of a label map.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Part {
    /// As its file gives it. A label with no name has its number.
    pub name: String,
    /// `None` for a mesh.
    pub label: Option<i64>,
}

impl Part {
    /// What names it alone: a mesh's name, or a label's number.
    pub fn key(&self) -> String {
        self.label.map_or_else(|| self.name.clone(), |label| label.to_string())
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Visibility {
    pub hidden: Vec<Part>,
    /// If some labels are hidden, the voxels with all of them, in their own space.
    pub with_all_labels: Option<Volume>,
    /// Finding them reads the volume.
    pub labels: Arc<OnceLock<Vec<Part>>>,
}

impl Visibility {
    pub fn hides_labels(&self) -> bool {
        self.with_all_labels.is_some()
    }

    /// For a volume that has taken another look, which may have made labels of its values.
    pub fn restyled(&self, old: &Volume, new: &Volume) -> Self {
        let labels = if old.layout() == new.layout() { self.labels.clone() } else { Arc::default() };
        Self { labels, ..self.clone() }
    }
}

impl Volume {
    /// The labels that a label map's voxels have, other than 0. Any other volume has none.
    ///
    /// # Errors
    /// The source could not be read.
    pub fn parts(&self) -> Result<Vec<Part>> {
        let part = |label: i64| {
            let name = self.layout().meaning().swatch(label as i32).map(|swatch| swatch.name.trim());
            Part {
                name: name.filter(|name| !name.is_empty()).map_or(label.to_string(), str::to_owned),
                label: Some(label),
            }
        };
        Ok(self.labels()?.into_iter().map(part).collect())
    }
}
