//! The key/value pairs of an NRRD header that shellvox has no use for, and puts back when it writes one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::axes::is_series_key;
use super::header::Header;
use super::segments;
use crate::formats::volume::content::NOTE_KEY;
use crate::volume::Swatch;

pub(super) type Pairs = BTreeMap<String, String>;

/// 3D Slicer's keys that count voxels from the first, and so would be wrong on a grid that has grown.
const OF_THE_GRID: [&str; 2] = ["Extent", "Segmentation_ReferenceImageExtentOffset"];

/// `.svx` files keep these names.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Metadata {
    pub content: Option<String>,
    pub pairs: Pairs,
    /// By each segment's label, its keys without `SegmentN_`.
    pub segments: BTreeMap<i32, Pairs>,
}

impl Metadata {
    /// `None` if there is nothing to keep. The keys of a series do not hold for its first volume alone.
    pub fn of(header: &Header, segments: &[Swatch], is_series: bool) -> Option<Self> {
        let mut kept = Self { content: header.get("content").map(|field| field.value.clone()), ..Self::default() };
        let is_of_series = |key: &str| is_series && (is_series_key(key) || key == "modality");
        for (key, value) in &header.pairs {
            let (pairs, key) = match segments::split_key(key) {
                Some((index, key)) => {
                    (segments.get(index).map(|swatch| kept.segments.entry(swatch.label).or_default()), key)
                }
                None => (Some(&mut kept.pairs), key.as_str()),
            };
            if let Some(pairs) = pairs.filter(|_| key != NOTE_KEY && !OF_THE_GRID.contains(&key) && !is_of_series(key))
            {
                pairs.insert(key.to_owned(), value.clone());
            }
        }
        (kept != Self::default()).then_some(kept)
    }
}
