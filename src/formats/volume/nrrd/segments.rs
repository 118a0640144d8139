//! The names and colours of labels, as 3D Slicer keeps them in a `.seg.nrrd`.

use std::collections::BTreeMap;

use super::header::Header;
use crate::volume::{Meaning, Swatch, label_color};

/// The segments of the first layer, each after its number in the header.
pub(super) fn swatches(header: &Header) -> impl Iterator<Item = (usize, Swatch)> {
    let swatch = |index: usize| {
        let get = |key: &str| header.pairs.get(&format!("Segment{index}_{key}"));
        let parts = get("Color").into_iter().flat_map(|color| color.split_whitespace());
        let parts: Vec<u8> = parts.filter_map(|part| Some((255.0 * part.parse::<f32>().ok()?).round() as u8)).collect();
        let swatch = Swatch {
            label: get("LabelValue").and_then(|label| label.parse().ok()).unwrap_or(1),
            name: get("Name").or(get("ID"))?.clone(),
            color: <[u8; 3]>::try_from(parts).ok().map(|[r, g, b]| [r, g, b, u8::MAX]),
            ..Swatch::default()
        };
        Some(get("Layer").is_none_or(|layer| layer == "0").then_some((index, swatch)))
    };
    (0..).map_while(swatch).flatten()
}

/// The segment's number in a key such as `Segment3_Tags`, and the rest.
pub(super) fn split_key(key: &str) -> Option<(usize, &str)> {
    let (index, rest) = key.strip_prefix("Segment")?.split_once('_')?;
    Some((index.parse().ok()?, rest))
}

/// `kept` has, by label, the keys that a segment came with.
pub(super) fn pairs(meaning: &Meaning, kept: &BTreeMap<i32, BTreeMap<String, String>>) -> Vec<(String, String)> {
    let segment = |(index, Swatch { label, name, .. }): (usize, &Swatch)| {
        let [r, g, b, _] = label_color(meaning, *label as f32).map(|byte| f32::from(byte) / 255.0);
        let name = if name.is_empty() { label.to_string() } else { name.clone() };
        let values = [format!("Segment_{label}"), name, format!("{r} {g} {b}"), label.to_string(), "0".to_owned()];
        let keys = ["ID", "Name", "Color", "LabelValue", "Layer"].map(str::to_owned);
        let mut pairs: BTreeMap<String, String> = keys.into_iter().zip(values).collect();
        pairs.extend(kept.get(label).cloned().unwrap_or_default());
        pairs.into_iter().map(move |(key, value)| (format!("Segment{index}_{key}"), value))
    };
    meaning.palette.iter().enumerate().flat_map(segment).collect()
}
