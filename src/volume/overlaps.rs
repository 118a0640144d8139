//! The labels of a segmentation with layers, of which some stand for several segments at once.

use rustc_hash::FxHashMap;

use super::{Meaning, Swatch, label_color};

impl Meaning {
    pub fn has_layers(&self) -> bool {
        self.palette.iter().any(|swatch| swatch.layer.is_some())
    }

    /// The segments that a label's voxels belong to: itself, unless it stands for an overlap.
    pub fn members(&self, label: i64) -> Vec<i64> {
        let swatch = i32::try_from(label).ok().and_then(|label| self.swatch(label));
        match swatch.map(|swatch| &swatch.members[..]) {
            Some(members @ [_, ..]) => members.iter().map(|&member| member.into()).collect(),
            _ => vec![label],
        }
    }

    /// The swatch of a label for the overlap of some segments. The last of them shows.
    pub fn overlap(&self, label: i32, members: Vec<i32>) -> Swatch {
        let color = members.last().map(|&last| label_color(self, last as f32));
        Swatch { label, color, members, ..Swatch::default() }
    }

    /// It with some labels left out of its overlaps, and the label that takes the place of each that goes.
    pub(super) fn without(&self, hidden: &[i64]) -> (Self, FxHashMap<i64, i32>) {
        let mut replacements: FxHashMap<i64, i32> = hidden.iter().map(|&label| (label, 0)).collect();
        let mut rest = self.clone();
        for overlap in rest.palette.iter_mut().filter(|swatch| !swatch.members.is_empty()) {
            let mut members = overlap.members.clone();
            members.retain(|&member| hidden.binary_search(&member.into()).is_err());
            match members[..] {
                [] | [_] => _ = replacements.insert(overlap.label.into(), members.first().copied().unwrap_or(0)),
                _ => *overlap = self.overlap(overlap.label, members),
            }
        }
        (rest, replacements)
    }
}
