//! The names and colours of labels, as 3D Slicer keeps them in a `.seg.nrrd`.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::header::Header;
use crate::volume::{Meaning, Swatch, label_color};

/// The segments, in the header's order, of a file with some layers. With several, each has a label of its own, which is
/// its value unless an earlier segment has that.
pub(super) fn swatches(header: &Header, layers: usize) -> Vec<Swatch> {
    let swatch = |index: u32| {
        let get = |key: &str| header.pairs.get(&format!("Segment{index}_{key}"));
        let parts = get("Color").into_iter().flat_map(|color| color.split_whitespace());
        let parts = parts.filter_map(|part| Some((255.0 * part.replace(',', ".").parse::<f32>().ok()?).round() as u8));
        let label = get("LabelValue").and_then(|label| label.parse().ok()).unwrap_or(1);
        // Before 3D Slicer 4.11, each segment had the layer of its own number.
        let layer = get("Layer").and_then(|layer| layer.parse().ok()).unwrap_or(index);
        Some(Swatch {
            label,
            name: get("Name").or(get("ID"))?.clone(),
            color: <[u8; 3]>::try_from(Vec::from_iter(parts)).ok().map(|[r, g, b]| [r, g, b, u8::MAX]),
            layer: (layers > 1 && (layer as usize) < layers).then_some((layer, label)),
            ..Swatch::default()
        })
    };
    let mut all: Vec<Swatch> = (0..).map_while(swatch).collect();
    let mut last = all.iter().map(|swatch| swatch.label).fold(0, i32::max);
    let mut taken = FxHashSet::default();
    for swatch in all.iter_mut().filter(|swatch| layers > 1 && !taken.insert(swatch.label)) {
        last = last.saturating_add(1);
        swatch.label = last;
    }
    all
}

/// The segment's number in a key such as `Segment3_Tags`, and the rest.
pub(super) fn split_key(key: &str) -> Option<(usize, &str)> {
    let (index, rest) = key.strip_prefix("Segment")?.split_once('_')?;
    Some((index.parse().ok()?, rest))
}

/// `kept` has, by label, the keys that a segment came with.
pub(super) fn pairs(meaning: &Meaning, kept: &BTreeMap<i32, BTreeMap<String, String>>) -> Vec<(String, String)> {
    let segment = |(index, Swatch { label, name, layer, .. }): (usize, &Swatch)| {
        let [r, g, b, _] = label_color(meaning, *label as f32).map(|byte| f32::from(byte) / 255.0);
        let name = if name.is_empty() { label.to_string() } else { name.clone() };
        let (layer, value) = layer.unwrap_or((0, *label));
        let values = [format!("Segment_{label}"), name, format!("{r} {g} {b}"), value.to_string(), layer.to_string()];
        let keys = ["ID", "Name", "Color", "LabelValue", "Layer"].map(str::to_owned);
        let mut pairs: BTreeMap<String, String> = keys.into_iter().zip(values).collect();
        pairs.extend(kept.get(label).cloned().unwrap_or_default());
        pairs.into_iter().map(move |(key, value)| (format!("Segment{index}_{key}"), value))
    };
    meaning.palette.iter().filter(|swatch| swatch.members.is_empty()).enumerate().flat_map(segment).collect()
}
