//! A brick as the pool takes it, and the node that it belongs to.

use std::slice::ChunksExact;

use bytemuck::Zeroable;

use crate::render::abi::{EMISSION_STEPS, REFRACTION_STEPS, Upload};
use crate::volume::{BrickKey, CellSet, Classifier, Cube, Material, MatterKind, corner};

/// A brick's own slot, and those of its gradients and its colours.
pub(super) const MAX_BRICK_SLOTS: usize = 3;

pub(super) struct Brick {
    pub main: Box<Upload>,
    /// A medium's gradients or a surface's materials; and the colours of a scalar or a shape brick, or the materials of
    /// a medium's colours. Only their texels count.
    pub companions: [Option<Box<Upload>>; 2],
}

impl Brick {
    pub fn uploads(&self) -> impl Iterator<Item = &Upload> {
        [&*self.main].into_iter().chain(self.companions.iter().flatten().map(|upload| &**upload))
    }
}

/// A node of one of a volume's two octrees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct NodeKey {
    pub volume: u16,
    pub kind: MatterKind,
    pub brick: BrickKey,
}

impl NodeKey {
    pub fn child(self, octant: usize) -> Self {
        Self { brick: BrickKey { level: self.brick.level - 1, at: self.brick.at * 2 + corner(octant) }, ..self }
    }
}

/// A word for each 4³ cells, and a bit in it for each cell, both with x lowest.
pub(super) fn masks(cells: CellSet) -> [u64; 8] {
    std::array::from_fn(|octant| {
        let at = (corner(octant) * 4).as_usizevec3();
        (0..16).map(|row| u64::from(cells.rows[at.z + row / 4][at.y + row % 4] >> at.x & 15) << (4 * row)).sum()
    })
}

/// Each voxel's premultiplied colour. A solid one's alpha is short by its emission.
pub(super) fn put_colors<const N: usize>(
    classifier: &Classifier,
    voxels: &Cube<N>,
    alphas: &[u8],
    kind: MatterKind,
    texels: &mut [u32],
) {
    classifier.premultiply(voxels.all(), alphas, texels);
    if kind == MatterKind::Surface && classifier.emits() {
        for (texel, voxel) in texels.iter_mut().zip(voxels.voxels()).filter(|(texel, _)| **texel >> 24 == 255) {
            *texel -= ((classifier.emission(voxel).min(1.0) * EMISSION_STEPS as f32).ceil() as u32) << 24;
        }
    }
}

/// Each voxel's material as `material_from` reads it, in `kernels/trace/matter.cuh`; `None` if all are plain.
pub(super) fn materials(classifier: &Classifier, voxels: ChunksExact<f32>, kind: MatterKind) -> Option<Box<Upload>> {
    if !classifier.has_materials(kind) {
        return None;
    }
    let bytes = |Material { metal, roughness, refraction }| {
        let steps = [255.0 * metal, 255.0 * roughness, (refraction - 1.0) * REFRACTION_STEPS as f32, 255.0];
        u32::from_le_bytes(steps.map(|steps| steps.round() as u8))
    };
    let mut upload = Box::new(Upload::zeroed());
    for (texel, voxel) in upload.texels.iter_mut().zip(voxels) {
        *texel = classifier.material(kind, voxel).map_or(0, bytes);
    }
    upload.texels.iter().any(|&texel| texel != 0).then_some(upload)
}
