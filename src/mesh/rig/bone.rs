//! Linear and dual-quaternion skinning (Kavan et al. 2007).

use glam::{DAffine3, DQuat, DVec3, DVec4};

use super::Point;

/// A joint's motion at one moment, for positions from the rig's centre.
pub(super) struct Bone {
    pub matrix: DAffine3,
    /// The same as a scale and then a dual quaternion.
    scale: DVec3,
    real: DVec4,
    dual: DVec4,
}

impl Bone {
    pub fn new(matrix: DAffine3) -> Self {
        let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
        let real = DVec4::from(rotation).normalize_or(DVec4::W);
        let dual = DQuat::from_vec4(translation.extend(0.0)) * DQuat::from_vec4(real);
        Self { matrix, scale, real, dual: 0.5 * DVec4::from(dual) }
    }
}

/// The point has at least one grip.
pub(super) fn skin(bones: &[Bone], point: &Point, position: DVec3) -> DVec3 {
    let joint_weights = point.joint_weights.iter().map(|&(joint, weight)| (&bones[joint as usize], weight));
    let linear: DVec3 =
        joint_weights.clone().map(|(bone, weight)| bone.matrix.transform_point3(position) * weight).sum();
    if point.dual <= 0.0 {
        return linear;
    }
    let first = bones[point.joint_weights[0].0 as usize].real;
    let mut scale = DVec3::ZERO;
    let mut real = DVec4::ZERO;
    let mut dual = DVec4::ZERO;
    for (bone, weight) in joint_weights {
        let signed = if bone.real.dot(first) < 0.0 { -weight } else { weight };
        scale += bone.scale * weight;
        real += bone.real * signed;
        dual += bone.dual * signed;
    }
    let [real, dual] = [real, dual].map(|part| DQuat::from_vec4(part / real.length()));
    linear.lerp(real * (position * scale) + 2.0 * (dual * real.conjugate()).xyz(), point.dual)
}
