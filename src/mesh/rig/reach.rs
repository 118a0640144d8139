//! Bounds a rig's poses from its joints alone, however many vertices it has.

use glam::{DAffine3, DVec3};

use super::Rig;
use crate::Bounds;

pub(crate) struct Reach<'a> {
    rig: &'a Rig,
    /// For each joint, and last for no joint: the box of its points from the rig's centre, and their summed weights.
    boxes: Vec<(Bounds, f64)>,
    /// Each morph target's longest shift.
    morph_deltas: Vec<f64>,
}

impl<'a> Reach<'a> {
    pub fn new(rig: &'a Rig) -> Self {
        let mut boxes = vec![(Bounds::EMPTY, 0.0); rig.joints.len() + 1];
        let mut morph_deltas = vec![0.0; rig.morphs.len()];
        for point in &rig.points {
            let waves = rig.waves.iter().zip(&point.wave_weights);
            let swing = waves.fold(0.0, |moved, (wave, &wave_weight)| {
                moved + wave.reach(point.rest, wave_weight, rig.centre, moved)
            });
            let swept = Bounds::around([point.rest - rig.centre]).padded(DVec3::splat(swing));
            let free = point.joint_weights.is_empty().then_some((rig.joints.len() as u32, 1.0));
            for (joint, weight) in point.joint_weights.iter().copied().chain(free) {
                let (bounds, total) = &mut boxes[joint as usize];
                *bounds = bounds.union(swept);
                *total += weight;
            }
            for &(morph, shift) in &point.morph_deltas {
                morph_deltas[morph as usize] = shift.length().max(morph_deltas[morph as usize]);
            }
        }
        Self { rig, boxes, morph_deltas }
    }

    /// Points whose hull holds the pose, and its size as a multiple of that at rest.
    pub fn at(&self, clip: Option<usize>, time: f64) -> (Vec<DVec3>, f64) {
        let controls = self.rig.controls(clip, time);
        let shift: f64 =
            self.morph_deltas.iter().zip(&controls.morphs).map(|(shift, weight)| shift * weight.abs()).sum();
        let matrices =
            controls.bones.iter().map(|bone| bone.matrix).chain([DAffine3::from_translation(self.rig.centre)]);
        let mut corners = Vec::new();
        let mut scale = 0.0;
        for (matrix, &(bounds, weight)) in matrices.zip(&self.boxes).filter(|(_, (_, weight))| *weight > 0.0) {
            corners.extend(bounds.padded(DVec3::splat(shift)).corners().map(|corner| matrix.transform_point3(corner)));
            scale += weight * matrix.matrix3.determinant().abs().cbrt();
        }
        (corners, scale / self.rig.points.len() as f64)
    }
}
