//! Derives a pool brick from a volume's own values.

use bytemuck::Zeroable;

use crate::render::abi::{BLANK_EXPONENT, EMISSION_STEPS, NODE_EMPTY, NODE_MISSING, NODE_SELF, Upload};
use crate::volume::{BrickKey, CORNERS, CellSet, Cells, Layer, corner};
use crate::{Result, Volume};

/// Opacities below 2⁻⁴⁰ are nothing.
const MAX_EXPONENT: u32 = BLANK_EXPONENT - 1;

/// A node of one of a model's two octrees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct NodeKey {
    pub model: u8,
    pub layer: Layer,
    pub brick: BrickKey,
}

impl NodeKey {
    pub fn child(self, octant: usize) -> Self {
        Self { brick: BrickKey { level: self.brick.level - 1, at: self.brick.at * 2 + corner(octant) }, ..self }
    }
}

/// A node's brick, and which of its children there are; `None` if it has no matter at any level.
pub(super) fn encode(volume: &Volume, key: NodeKey) -> Result<Option<Box<Upload>>> {
    let cells = Cells { volume, key: key.brick };
    let corners = cells.read()?;
    let amounts = corners.amounts(key.layer);
    // The bits of floats that are not negative keep their order, and whole numbers compare in bulk.
    let greatest = f32::from_bits(amounts.iter().fold(0, |most, amount| amount.to_bits().max(most)));
    let children = children(cells, key.layer, &amounts)?;
    if greatest == 0.0 && children.iter().all(|&child| child != NODE_MISSING) {
        return Ok(None);
    }

    let mut upload = Box::new(Upload { children, ..Upload::zeroed() });
    if key.layer == Layer::Medium {
        upload.exponent = if greatest == 0.0 { BLANK_EXPONENT } else { ((-greatest.log2()) as u32).min(MAX_EXPONENT) };
    }
    let scale = 255.0 * f32::from(upload.exponent as u8).exp2();
    let alphas = amounts.map(|amount| (amount * scale + 0.5) as u8);
    volume.look().premultiply(corners.voxels(), &alphas, &mut upload.texels);
    if key.layer == Layer::Surface && volume.look().emits() {
        for (texel, voxel) in upload.texels.iter_mut().zip(corners.voxels()).filter(|(texel, _)| **texel >> 24 == 255) {
            *texel -= ((volume.look().emission(voxel).min(1.0) * EMISSION_STEPS as f32).ceil() as u32) << 24;
        }
    }
    let least = if key.layer == Layer::Surface { 128 } else { 1 };
    upload.masks = masks(CellSet::touching(|at| alphas[at] >= least));
    Ok(Some(upload))
}

fn children(cells: Cells, layer: Layer, amounts: &[f32; CORNERS]) -> Result<[u32; 8]> {
    if amounts[0] > 0.0 && amounts.iter().all(|&amount| amount == amounts[0]) && cells.is_uniform()? {
        return Ok([NODE_SELF; 8]);
    }
    let mut children = [NODE_EMPTY; 8];
    if cells.key.level > 0 {
        // A surface hides the medium in the same coarse voxel, so a medium's absence only counts if there is none.
        let telling =
            cells.volume.has_complete_mips() && (layer == Layer::Surface || !cells.may_hold(&[Layer::Surface])?);
        let occupied = if telling { masks(CellSet::touching(|at| amounts[at] > 0.0)) } else { [u64::MAX; 8] };
        for ((child, key), occupied) in children.iter_mut().zip(cells.key.children()).zip(occupied) {
            if occupied != 0 && (Cells { key, ..cells }).may_hold(&[layer])? {
                *child = NODE_MISSING;
            }
        }
    }
    Ok(children)
}

/// A word for each 4³ cells, and a bit in it for each cell, both with x lowest.
fn masks(cells: CellSet) -> [u64; 8] {
    std::array::from_fn(|octant| {
        let at = (corner(octant) * 4).as_usizevec3();
        (0..16).map(|row| u64::from(cells.rows[at.z + row / 4][at.y + row % 4] >> at.x & 15) << (4 * row)).sum()
    })
}
