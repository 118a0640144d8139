//! Collada's transform elements.

use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4};

use super::xml::matrix;

pub const TRANSFORMS: [&str; 6] = ["matrix", "translate", "rotate", "scale", "lookat", "skew"];

/// What one does, from its numbers; `None` if it has too few.
pub fn transform(kind: &str, numbers: &[f64]) -> Option<DAffine3> {
    let vector = |first: usize| numbers.get(first..)?.first_chunk().map(|&xyz| DVec3::from(xyz));
    match kind {
        "matrix" => matrix(numbers),
        "translate" => Some(DAffine3::from_translation(vector(0)?)),
        "scale" => Some(DAffine3::from_scale(vector(0)?)),
        "rotate" => Some(DAffine3::from_axis_angle(vector(0)?.normalize_or(DVec3::X), numbers.get(3)?.to_radians())),
        "lookat" => Some(look_at(vector(0)?, vector(3)?, vector(6)?)),
        "skew" => Some(skew(numbers.first()?.to_radians(), vector(1)?, vector(4)?)),
        _ => None,
    }
}

/// It stands at `eye`, with its −z towards `target`.
fn look_at(eye: DVec3, target: DVec3, up: DVec3) -> DAffine3 {
    let back = (eye - target).normalize_or(DVec3::Z);
    let right = up.cross(back).normalize_or(back.any_orthonormal_vector());
    DAffine3::from_cols(right, back.cross(right), back, eye)
}

/// As in RenderMan, it shifts points along `shifted` so that `turned` turns by the angle.
fn skew(angle: f64, turned: DVec3, shifted: DVec3) -> DAffine3 {
    let along = shifted.normalize_or_zero();
    let across = (turned - along * turned.dot(along)).normalize_or_zero();
    let slant = turned.dot(along).atan2(turned.dot(across));
    let shift = along * ((slant + angle).tan() - slant.tan());
    DAffine3::from_mat3(DMat3::IDENTITY + DMat3::from_cols(shift * across.x, shift * across.y, shift * across.z))
}

/// The same as a translation, a rotation and a scale.
pub fn parts(kind: &str, numbers: &[f64]) -> [DVec4; 3] {
    let (scale, rotation, translation) = match (kind, numbers) {
        ("scale", &[x, y, z, ..]) => (DVec3::new(x, y, z), DQuat::IDENTITY, DVec3::ZERO),
        _ => transform(kind, numbers).unwrap_or_default().to_scale_rotation_translation(),
    };
    [translation.extend(0.0), DVec4::from(rotation).normalize_or(DVec4::W), scale.extend(0.0)]
}

/// Whether it has a shear, which [`parts`] loses.
pub fn is_sheared(kind: &str, numbers: &[f64]) -> bool {
    let axes = transform(kind, numbers).unwrap_or_default().matrix3;
    let [x, y, z] = [axes.x_axis, axes.y_axis, axes.z_axis].map(DVec3::normalize_or_zero);
    [x.dot(y), y.dot(z), z.dot(x)].iter().any(|cosine| cosine.abs() > 0.01)
}
