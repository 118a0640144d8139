//! *Shape bricks*: a surface that is smoother than its voxels. Each texel has a normal and a coverage, and the colours
//! are in a companion. A texel depends only on the voxels around it, so neighbouring bricks agree.

mod binary;
mod contoured;
mod moments;

use bytemuck::Zeroable;
use glam::Vec3;

use super::brick::{Brick, masks, put_colors};
use crate::Result;
use crate::render::abi::{GRADIENT_ZERO, Upload};
use crate::volume::{CORNERS, CellSet, Cells, Cube, MatterKind};

/// The coverage falls by this much for each voxel outwards, so it is linear across any cell that the surface cuts.
const SLOPE: f32 = 0.5;

pub(super) struct Shape {
    coverage: [f32; CORNERS],
    /// Their sign does not count. They are shorter than 1 where they are in doubt.
    normals: [Vec3; CORNERS],
    /// The colours of corners that have none of their own.
    borrowed: Vec<(usize, u32)>,
}

/// The shape of some cells whose corners have these coverages; `None` if those serve as they are.
pub(super) fn of(cells: Cells, coverage: &[f32; CORNERS]) -> Result<Option<Box<Shape>>> {
    let is_cut = coverage.iter().any(|&share| share >= 0.5) && coverage.iter().any(|&share| share < 0.5);
    match cells.volume.drawn_contours() {
        Some(contours) if cells.key.level == 0 => contoured::finest(cells, contours, coverage),
        Some(contours) if is_cut => contoured::coarse(cells, contours, coverage).map(Some),
        None if is_cut && cells.volume.is_binary_at(cells.key.level) => binary::smoothed(cells).map(Some),
        _ => Ok(None),
    }
}

impl Shape {
    fn new(coverage: &[f32; CORNERS]) -> Box<Self> {
        Box::new(Self { coverage: *coverage, normals: [Vec3::ZERO; CORNERS], borrowed: Vec::new() })
    }

    /// `colors` is the brick that the voxels give by themselves.
    pub fn with_colors(&self, mut colors: Box<Upload>, materials: Option<Box<Upload>>) -> Brick {
        let mut main = Box::new(Upload { children: colors.children, ..Upload::zeroed() });
        for (texel, (normal, coverage)) in main.texels.iter_mut().zip(self.normals.iter().zip(self.coverage)) {
            let [x, y, z] = (*normal * 127.0 + (GRADIENT_ZERO as f32 + 0.5)).to_array().map(|part| part as u8);
            *texel = u32::from_le_bytes([x, y, z, (255.0 * coverage + 0.5) as u8]);
        }
        main.masks = masks(CellSet::touching(|at| main.texels[at] >> 24 >= 128));
        self.borrowed.iter().for_each(|&(at, color)| colors.texels[at] = color);
        Brick { main, companions: [materials, Some(colors)] }
    }
}

/// The colours of some voxels, of which those that are not solid are clear.
fn solid_colors<const N: usize>(cells: Cells, voxels: &Cube<N>) -> [u32; N] {
    let alphas = voxels.amounts(MatterKind::Surface).map(|share| if share >= 0.5 { u8::MAX } else { 0 });
    let mut colors = [0; N];
    put_colors(cells.volume.classifier(), voxels, &alphas, MatterKind::Surface, &mut colors);
    colors
}

/// It is clear if there are none.
fn mean_color(texels: impl Iterator<Item = u32>) -> u32 {
    let (sums, count) = texels.fold(([0; 4], 0), |(sums, count): ([u32; 4], u32), texel| {
        (std::array::from_fn(|part| sums[part] + u32::from(texel.to_le_bytes()[part])), count + 1)
    });
    u32::from_le_bytes(sums.map(|sum| ((sum + count / 2) / count.max(1)) as u8))
}
