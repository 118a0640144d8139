//! The controls of the planes that cut a model.

use std::collections::BTreeMap;

use shellvox::glam::DVec3;
use shellvox::{Bounds, Camera, Cut};

/// For each cut, the names of its list and its slider.
pub const NAMES: [[&str; 2]; Cut::MAX_COUNT] = [
    ["cut-1", "cut-1-at"],
    ["cut-2", "cut-2-at"],
    ["cut-3", "cut-3-at"],
    ["cut-4", "cut-4-at"],
    ["cut-5", "cut-5-at"],
    ["cut-6", "cut-6-at"],
];
const SIDES: [(&str, DVec3); 6] = [
    ("+X", DVec3::X),
    ("-X", DVec3::NEG_X),
    ("+Y", DVec3::Y),
    ("-Y", DVec3::NEG_Y),
    ("+Z", DVec3::Z),
    ("-Z", DVec3::NEG_Z),
];
const NONE: &str = "none";
const NEAR: &str = "near";
const OBLIQUE: &str = "oblique";

/// A cut's value in its list, and that list's values and titles.
pub fn sides(cut: Option<&Cut>) -> (String, Vec<[String; 2]>) {
    let axis = |cut: &Cut| SIDES.iter().find(|side| cut.normal.normalize() == side.1).map_or(OBLIQUE, |side| side.0);
    let value = cut.map_or(NONE, axis);
    let mut choices = vec![[NONE.into(), if cut.is_some() { "Remove this cut" } else { "Add a cut" }.into()]];
    choices.extend(SIDES.map(|(name, _)| [name.into(), format!("Cut away {name}")]));
    choices.push([NEAR.into(), "Cut away the near side".into()]);
    choices.extend((value == OBLIQUE).then(|| [OBLIQUE.into(), "An oblique cut".into()]));
    (value.into(), choices)
}

/// The offsets at which a cut passes through a box.
pub fn range(cut: &Cut, bounds: Bounds) -> [f64; 2] {
    let (middle, reach) = (cut.normal.dot(bounds.centre()), 0.5 * cut.normal.abs().dot(bounds.max - bounds.min));
    if bounds.is_empty() { [cut.offset - 1.0, cut.offset + 1.0] } else { [middle - reach, middle + reach] }
}

/// Takes a value from one of the controls in [`NAMES`]. A new cut passes through the camera's target.
pub fn set(cuts: &mut Vec<Cut>, name: &str, text: &str, camera: &Camera) {
    let Some(index) = NAMES.iter().position(|names| names.contains(&name)) else { return };
    let sides: BTreeMap<&str, DVec3> =
        SIDES.into_iter().chain([(NEAR, (camera.eye - camera.target).normalize())]).collect();
    let new = sides.get(text).map(|&normal| Cut { normal, offset: normal.dot(camera.target) });
    match (cuts.get_mut(index), new, text.parse::<f64>()) {
        (Some(cut), Some(new), _) => *cut = new,
        (None, Some(new), _) => cuts.push(new),
        (Some(cut), None, Ok(offset)) if offset.is_finite() => cut.offset = offset,
        (Some(_), None, _) if text == NONE => _ = cuts.remove(index),
        _ => {}
    }
}
