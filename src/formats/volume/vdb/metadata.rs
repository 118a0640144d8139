//! The metadata of an OpenVDB file that shellvox has no use for, and puts back when it writes one.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use crate::formats::volume::content::NOTE_KEY;
use crate::volume::Variance;

/// A name, a type and a value.
pub(super) type Entry = (String, String, Vec<u8>);

pub(super) const VARIANCES: [(Variance, &str); 5] = [
    (Variance::Invariant, "invariant"),
    (Variance::Covariant, "covariant"),
    (Variance::CovariantNormalize, "covariant normalize"),
    (Variance::ContravariantRelative, "contravariant relative"),
    (Variance::ContravariantAbsolute, "contravariant absolute"),
];

/// `.svx` files keep these names. Values are in Base64.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Metadata {
    /// The grid's type, such as `bool`.
    pub value_type: String,
    pub is_half: bool,
    grid: Vec<(String, String, String)>,
    file: Vec<(String, String, String)>,
}

impl Metadata {
    pub fn new(value_type: &str, is_half: bool, grid: &[Entry], file: &[Entry]) -> Self {
        // The writer works these out anew.
        let is_derived =
            |name: &str| name.starts_with("file_") || [NOTE_KEY, "name", "is_saved_as_half_float"].contains(&name);
        let encode = |(name, kind, value): &Entry| (name.clone(), kind.clone(), BASE64_STANDARD.encode(value));
        Self {
            value_type: value_type.to_owned(),
            is_half,
            grid: grid.iter().filter(|entry| !is_derived(&entry.0)).map(encode).collect(),
            file: file.iter().map(encode).collect(),
        }
    }

    pub fn grid_entries(&self) -> Vec<Entry> {
        decode(&self.grid)
    }

    pub fn file_entries(&self) -> Vec<Entry> {
        decode(&self.file)
    }
}

fn decode(entries: &[(String, String, String)]) -> Vec<Entry> {
    let decode = |(name, kind, text): &(String, String, String)| {
        Some((name.clone(), kind.clone(), BASE64_STANDARD.decode(text).ok()?))
    };
    entries.iter().filter_map(decode).collect()
}
