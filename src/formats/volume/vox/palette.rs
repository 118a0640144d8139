//! Colours and materials.

use super::chunks::{Dictionary, Document};
use crate::volume::Swatch;

/// One voxel of glass stops this share of the light that its transparency does not let through.
const GLASS_OPACITY: f32 = 0.5;
/// The clearest glass still shows.
const MIN_ALPHA: f32 = 6.0;
/// The alpha of a voxel of cloud.
const CLOUD_ALPHA: u8 = 24;

/// The palette of a file that has none: a cube of six levels without black, then ramps of red, green, blue and grey.
fn default_colors() -> Vec<[u8; 4]> {
    let cube = (0..215_u8).map(|n| [n / 36, n / 6 % 6, n % 6].map(|level| 0xff - 0x33 * level));
    let levels = (1..15_u8).rev().filter(|level| level % 3 != 0).map(|level| 0x11 * level);
    let ramp = move |mask: [u8; 3]| levels.clone().map(move |level| mask.map(|on| on * level));
    let ramps = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1]].into_iter().flat_map(ramp);
    cube.chain(ramps).map(|[r, g, b]| [r, g, b, u8::MAX]).collect()
}

/// Indices 1 to 255. As in MagicaVoxel, the material decides what is translucent, and the palette's alpha does not.
pub fn swatches(document: &Document) -> Vec<Swatch> {
    let swatch = |(label, [r, g, b, _]): (i32, [u8; 4])| {
        let is_special = |material: &&Dictionary| material.get("_type").is_some_and(|kind| kind != "_diffuse");
        let properties = document.materials.get(&label).filter(is_special).cloned().unwrap_or_default();
        let swatch = Swatch { label, properties, ..Swatch::default() };
        let share = |keys: &[&str]| swatch.number(keys).map_or(0.0, |number| number.clamp(0.0, 1.0));
        let kind = swatch.properties.get("_type").map(String::as_str);
        let (transparency, emission) = match kind {
            Some("_glass") => (share(&["_trans", "_alpha", "_weight"]), 0.0),
            Some("_blend") => (share(&["_trans", "_alpha"]), 0.0),
            Some("_emit") => (0.0, share(&["_emit", "_weight"])),
            _ => (0.0, 0.0),
        };
        let alpha = match transparency {
            _ if kind == Some("_media") => CLOUD_ALPHA,
            0.0 => u8::MAX,
            _ => (255.0 * GLASS_OPACITY * (1.0 - transparency)).max(MIN_ALPHA).round() as u8,
        };
        Swatch { color: Some([r, g, b, alpha]), emission, ..swatch }
    };
    (1..).zip(document.colors.clone().unwrap_or_else(default_colors)).map(swatch).collect()
}

/// The swatch's own material, or else glass for a translucent colour.
pub fn material(swatch: &Swatch) -> Dictionary {
    match swatch.color {
        Some([.., alpha]) if swatch.properties.is_empty() && alpha < u8::MAX => {
            let transparency = (1.0 - f32::from(alpha) / 255.0 / GLASS_OPACITY).max(0.01).to_string();
            let pairs = [("_type", "_glass"), ("_trans", &transparency), ("_alpha", &transparency)];
            pairs.into_iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
        }
        _ => swatch.properties.clone(),
    }
}
