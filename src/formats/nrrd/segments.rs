//! The names and colours of labels, as 3D Slicer keeps them in a `.seg.nrrd`.

use super::header::Header;
use crate::volume::{Meaning, Swatch, label_color};

/// The segments of the first layer.
pub(super) fn palette(header: &Header) -> Vec<Swatch> {
    let swatch = |index: i32| {
        let get = |key: &str| header.pairs.get(&format!("Segment{index}_{key}"));
        let parts = get("Color").into_iter().flat_map(|color| color.split_whitespace());
        let parts: Vec<u8> = parts.filter_map(|part| Some((255.0 * part.parse::<f32>().ok()?).round() as u8)).collect();
        let swatch = Swatch {
            label: get("LabelValue").and_then(|label| label.parse().ok()).unwrap_or(1),
            name: get("Name").or(get("ID"))?.clone(),
            color: <[u8; 3]>::try_from(parts).ok().map(|[r, g, b]| [r, g, b, u8::MAX]),
            ..Swatch::default()
        };
        Some(get("Layer").is_none_or(|layer| layer == "0").then_some(swatch))
    };
    (0..).map_while(swatch).flatten().collect()
}

pub(super) fn pairs(meaning: &Meaning) -> impl Iterator<Item = (String, String)> {
    meaning.palette.iter().enumerate().flat_map(|(index, Swatch { label, name, .. })| {
        let [r, g, b, _] = label_color(meaning, *label as f32).map(|byte| f32::from(byte) / 255.0);
        let name = if name.is_empty() { label.to_string() } else { name.clone() };
        let values = [format!("Segment_{label}"), name, format!("{r} {g} {b}"), label.to_string(), "0".to_owned()];
        let keys = ["ID", "Name", "Color", "LabelValue", "Layer"].map(|key| format!("Segment{index}_{key}"));
        keys.into_iter().zip(values)
    })
}
