//! The colour and the matter of each label.

use crate::ValueRange;
use crate::volume::Meaning;

/// sRGB and straight alpha. Label 0 is clear, and one that the palette gives no colour gets its own.
#[inline]
pub(crate) fn label_color(meaning: &Meaning, label: f32) -> [u8; 4] {
    match meaning.swatch(label as i32).and_then(|swatch| swatch.color) {
        _ if label == 0.0 => [0; 4],
        Some(color) => color,
        None => distinct(label as i32),
    }
}

/// Steps of the golden angle keep any run of labels apart in hue, and brightness takes turns.
fn distinct(label: i32) -> [u8; 4] {
    let hue = (f64::from(label) * 0.618_033_988_75 + 0.4).rem_euclid(1.0) * 6.0;
    let (value, saturation) = [(0.78, 0.75), (0.95, 0.6), (0.88, 0.5)][label.rem_euclid(3) as usize];
    let [r, g, b] = [5.0, 3.0, 1.0].map(|turn| {
        let sector = (hue + turn) % 6.0;
        (255.0 * value * (1.0 - saturation * sector.min(4.0 - sector).clamp(0.0, 1.0))) as u8
    });
    [r, g, b, u8::MAX]
}

/// Whether a label within a range is neither clear nor opaque.
pub(super) fn any_translucent(meaning: &Meaning, range: ValueRange) -> bool {
    let from = meaning.palette.partition_point(|swatch| (swatch.label as f32) < range.min);
    let mut within = meaning.palette[from..].iter().take_while(|swatch| swatch.label as f32 <= range.max);
    within.any(|swatch| swatch.label != 0 && swatch.color.is_some_and(|color| (1..u8::MAX).contains(&color[3])))
}
