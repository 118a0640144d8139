//! Derives a pool brick from a volume's own values.

use bytemuck::Zeroable;

use super::brick::{Brick, NodeKey, masks, materials, put_colors};
use super::{gradient, scalar, shape};
use crate::render::abi::{BLANK_EXPONENT, NODE_EMPTY, NODE_MISSING, NODE_SELF, Upload};
use crate::volume::{BrickKey, CORNERS, CellSet, Cells, MatterKind, nearest_byte};
use crate::{Result, Volume};

/// Opacities below 2⁻⁴⁰ are nothing.
const MAX_EXPONENT: u32 = BLANK_EXPONENT - 1;
/// In the mask of an octant, the cells that touch no voxel of the bricks or the octants before it.
const INNER_CELLS: u64 = 0xeee0_eee0_eee0_0000;

/// Whether a layer's texels hold a scalar, and not colours.
fn is_scalar(volume: &Volume, kind: MatterKind) -> bool {
    kind == MatterKind::Medium && volume.classifier().scalar_channel().is_some()
}

/// The most slots that one brick takes.
pub(super) fn slots_for(volume: &Volume, kind: MatterKind, with_gradients: bool) -> usize {
    let has_colors = match kind {
        MatterKind::Surface => volume.has_shape_bricks(),
        MatterKind::Medium => is_scalar(volume, kind) && volume.classifier().has_own_colors(),
    };
    let has_materials = volume.classifier().has_materials(kind);
    1 + usize::from(with_gradients && kind == MatterKind::Medium) + usize::from(has_colors) + usize::from(has_materials)
}

/// Whether a ray that comes to a node may ask for it, under the volume's look.
pub(super) fn may_show(volume: &Volume, kind: MatterKind, key: BrickKey) -> Result<bool> {
    let cells = Cells { volume, key };
    match is_scalar(volume, kind) {
        true => Ok(volume.classifier().shows_any(cells.range_around()?)),
        false => may_hold(cells, kind),
    }
}

/// Contours may put a surface in cells that touch none of its voxels.
fn may_hold(cells: Cells, kind: MatterKind) -> Result<bool> {
    let contours = cells.volume.drawn_contours().filter(|_| kind == MatterKind::Surface);
    Ok(cells.may_hold(&[kind])? || contours.map_or(Ok(false), |volume| Cells { volume, ..cells }.may_be_nonzero())?)
}

/// A node's brick, and which of its children there are; `None` if it has no matter at any level.
pub(super) fn encode(volume: &Volume, key: NodeKey, with_gradients: bool) -> Result<Option<Brick>> {
    let cells = Cells { volume, key: key.brick };
    if is_scalar(volume, key.kind) {
        return scalar::encode(cells, with_gradients).map(Some);
    }
    if key.kind == MatterKind::Surface && volume.classifier().is_transfer() {
        return Ok(None);
    }
    let around = (with_gradients && key.kind == MatterKind::Medium).then(|| cells.read_around()).transpose()?;
    let corners = around.as_ref().map_or_else(|| cells.read(), |around| Ok(around.corners()))?;
    let amounts = corners.amounts(key.kind);
    // The bits of floats that are not negative keep their order, and whole numbers compare in bulk.
    let greatest = f32::from_bits(amounts.iter().fold(0, |most, amount| amount.to_bits().max(most)));
    let children = children(cells, key.kind, &amounts)?;
    let shape = if key.kind == MatterKind::Surface { shape::of(cells, &amounts)? } else { None };
    if greatest == 0.0 && shape.is_none() && children.iter().all(|&child| child != NODE_MISSING) {
        return Ok(None);
    }

    let mut upload = Box::new(Upload { children, ..Upload::zeroed() });
    if key.kind == MatterKind::Medium {
        upload.exponent = if greatest == 0.0 { BLANK_EXPONENT } else { ((-greatest.log2()) as u32).min(MAX_EXPONENT) };
    }
    let scale = 255.0 * f32::from(upload.exponent as u8).exp2();
    let mut alphas = [0; CORNERS];
    alphas.iter_mut().zip(&amounts).for_each(|(alpha, amount)| *alpha = nearest_byte(amount * scale));
    put_colors(volume.classifier(), &corners, &alphas, key.kind, &mut upload.texels);
    upload.range.max = f32::from(nearest_byte(greatest * scale)) / scale;
    let materials = materials(volume.classifier(), corners.voxels(), key.kind);
    if let Some(shape) = shape {
        return Ok(Some(shape.with_colors(upload, materials)));
    }
    let least = if key.kind == MatterKind::Surface { 128 } else { 1 };
    upload.masks = masks(CellSet::touching(|at| alphas[at] >= least));
    let around = around.filter(|_| greatest > 0.0 && children[0] != NODE_SELF);
    let gradients = around.map(|around| gradient::of_opacities(&around.amounts(MatterKind::Medium)));
    let companions = if key.kind == MatterKind::Surface { [materials, None] } else { [gradients, materials] };
    Ok(Some(Brick { main: upload, companions }))
}

fn children(cells: Cells, kind: MatterKind, amounts: &[f32; CORNERS]) -> Result<[u32; 8]> {
    if amounts[0] > 0.0 && amounts.iter().all(|&amount| amount == amounts[0]) && cells.is_uniform()? {
        return Ok([NODE_SELF; 8]);
    }
    let mut children = [NODE_EMPTY; 8];
    if cells.key.level > 0 {
        // A surface hides the medium in the same coarse voxel, so a medium's absence only counts if there is none.
        let telling = cells.volume.has_complete_mips()
            && cells.volume.drawn_contours().is_none()
            && (kind == MatterKind::Surface || !cells.may_hold(&[MatterKind::Surface])?);
        let occupied = if telling { masks(CellSet::touching(|at| amounts[at] > 0.0)) } else { [u64::MAX; 8] };
        for ((child, key), occupied) in children.iter_mut().zip(cells.key.children()).zip(occupied) {
            // Matter among a child's own voxels spares the look at its ranges.
            if occupied != 0 && ((telling && occupied & INNER_CELLS != 0) || may_hold(Cells { key, ..cells }, kind)?) {
                *child = NODE_MISSING;
            }
        }
    }
    Ok(children)
}
