//! Answers a volume's two queries from a tree of facets.
//!
//! A coarse voxel is filled if the mesh touches it or its centre is inside, so no wall opens up.

use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::facet::{Facet, Kind};
use super::tile::{Nearest, SLACK, Tile, grid_bounds, pieces};
use super::tree::Tree;
use crate::color::SrgbTables;
use crate::mesh::{Paint, area};
use crate::volume::BrickKey;
use crate::{BrickSource, Layout, Region, Result, ValueRange};

/// A solid has its surface's colour to this depth, in finest voxels.
const SKIN: f64 = 4.0;
/// A little over the distance from a voxel's centre to its corners, in edges.
const HALF_DIAGONAL: f64 = 0.87;
const FULL: f32 = 255.0;

pub(crate) struct MeshSource {
    layout: Layout,
    pub(super) tree: Tree,
    /// `None` if the whole mesh has the colour of the core.
    paint: Option<Arc<Paint>>,
    /// The value of a voxel beneath the skin.
    core: [f32; 4],
    pub(super) has_inside: bool,
    has_sheets: bool,
    has_caps: bool,
    /// Whether the finest level is filled as the coarse ones are.
    thick: bool,
}

impl MeshSource {
    pub(super) fn new(layout: Layout, tree: Tree, paint: Paint) -> Self {
        let only_color = paint.only_color();
        Self {
            layout,
            core: opaque(only_color.unwrap_or_else(|| mean_color(&tree.facets, &paint))),
            paint: only_color.is_none().then(|| Arc::new(paint)),
            has_inside: tree.facets.iter().any(|facet| facet.sign != 0),
            has_sheets: tree.facets.iter().any(|facet| facet.kind == Kind::Sheet),
            has_caps: tree.facets.iter().any(|facet| facet.kind == Kind::Cap),
            thick: false,
            tree,
        }
    }

    /// The same grid with only those facets of a surface whose triangles pass a test.
    pub fn only(&self, keeps: impl Fn(u32) -> bool) -> Self {
        let tree = Tree::new(self.tree.facets.iter().copied().filter(|facet| keeps(facet.index)).collect());
        Self { layout: self.layout.clone(), tree, paint: self.paint.clone(), ..*self }
    }

    /// Whether no finest voxel is filled. The search ends at the first that is.
    pub fn is_empty(&self) -> bool {
        !self.holds_voxel(BrickKey::root(&self.layout))
    }

    /// Fills every finest voxel that the mesh touches.
    pub fn thicken(&mut self) {
        self.thick = true;
    }

    fn holds_voxel(&self, key: BrickKey) -> bool {
        match key.region_in(&self.layout).filter(|&region| self.alpha_range(region).max > 0.0) {
            None => false,
            Some(region) if key.level == 0 => self.tile(region).filled.contains(&true),
            Some(_) => key.children().into_iter().any(|child| self.holds_voxel(child)),
        }
    }

    fn alpha_range(&self, region: Region) -> ValueRange {
        let bounds = grid_bounds(region);
        if self.tree.touches(bounds.padded(DVec3::splat(SLACK))) {
            return ValueRange { min: 0.0, max: FULL };
        }
        let inside = self.has_inside && self.tree.winding(bounds.min + 0.5, |_| true) != 0;
        ValueRange::only(if inside { FULL } else { 0.0 })
    }

    /// How far from its centre a voxel looks for its colour. It never falls as the level rises.
    fn reach(&self, level: u32) -> f64 {
        (HALF_DIAGONAL * f64::from(1 << level)).max(if self.has_inside { SKIN } else { 0.0 })
    }

    /// Whether a voxel of the region, or a finer one, may take its colour from the surface.
    fn is_near_skin(&self, region: Region) -> bool {
        let beyond = |level: u32| self.reach(level) - 0.5 * f64::from(1 << level);
        self.tree.touches(grid_bounds(region).padded(DVec3::splat(beyond(0).max(beyond(region.level)) + SLACK)))
    }

    pub(super) fn tile(&self, region: Region) -> Tile<'_> {
        let mut tile = Tile::new(&self.tree, region);
        if self.has_inside {
            tile.fill_inside();
        }
        if region.level > 0 || self.thick {
            tile.fill_touched();
        } else if self.has_sheets {
            tile.fill_sheets();
        }
        tile
    }
}

impl BrickSource for MeshSource {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        let alpha = self.alpha_range(region);
        let painted = self.paint.is_some() && alpha.max > 0.0 && (alpha.min == 0.0 || self.is_near_skin(region));
        let of_core = |value: f32| ValueRange { min: alpha.min.min(value), max: alpha.max.min(value) };
        ranges.copy_from_slice(&self.core.map(of_core));
        if painted {
            ranges[..3].fill(ValueRange { min: 0.0, max: FULL });
        }
        Ok(())
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        let voxels = values.as_chunks_mut::<4>().0;
        let patch = f64::from(1 << region.level).powi(2);
        for piece in pieces(region) {
            let tile = self.tile(piece);
            let skin = self.paint.as_ref().map(|paint| (paint, tile.nearest(&tile.filled, self.reach(region.level))));
            for (offset, voxel) in piece.voxels().enumerate().filter(|&(offset, _)| tile.filled[offset]) {
                let color = skin.as_ref().and_then(|(paint, nearest)| {
                    let Nearest { facet, point } = nearest[offset]?;
                    Some(paint.color(facet.index as usize, facet.corners, point, patch))
                });
                voxels[region.offset(voxel)] = color.map_or(self.core, opaque);
            }
        }
        Ok(())
    }

    /// A coarse voxel may miss the matter just behind a cap.
    fn has_complete_mips(&self) -> bool {
        !self.has_caps
    }
}

fn opaque(color: Vec3) -> [f32; 4] {
    let [red, green, blue] = color.to_array().map(|part| f32::from(SrgbTables::get().byte(part)));
    [red, green, blue, FULL]
}

/// The mean over the surface, by area.
fn mean_color(facets: &[Facet], paint: &Paint) -> Vec3 {
    let mut sum = DVec3::ZERO;
    let mut total = 0.0;
    for facet in facets {
        let weight = area(facet.corners).max(f64::MIN_POSITIVE);
        sum += weight * paint.color(facet.index as usize, facet.corners, facet.centre(), weight).as_dvec3();
        total += weight;
    }
    (sum / total).as_vec3()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::mesh::{FacePaint, PaintedMesh};
    use crate::volume::voxelize::voxelize;
    use crate::{Mesh, Volume, Voxelization};

    fn tetrahedron(resolution: u32, solid: bool) -> Volume {
        let positions = [[0.5, -1.0, 2.0], [1.2, 5.0, 2.5], [6.0, 0.0, 1.5], [1.0, 0.7, -4.0]].map(DVec3::from);
        let mesh = Mesh::new(positions.to_vec(), vec![[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0]]).unwrap();
        let paint = Paint { face_paints: vec![FacePaint::Corners(Vec3::AXES); 4], ..Paint::default() };
        voxelize(PaintedMesh { z_up: false, mesh, paint }, &Voxelization { resolution, solid }, Path::new(""))
            .unwrap()
            .0
    }

    /// Checks a node and all below it against `bounds`, the ranges of their ancestors.
    fn check_ranges(volume: &Volume, key: BrickKey, bounds: &[Vec<ValueRange>]) {
        let Some(region) = key.region_in(volume.layout()) else { return };
        let bounds = [bounds, &[volume.with_ranges(region, <[_]>::to_vec).unwrap()]].concat();
        for (at, value) in volume.read(region).unwrap().into_iter().enumerate() {
            assert!(bounds.iter().all(|ranges| (ranges[at % 4].min..=ranges[at % 4].max).contains(&value)), "{key:?}");
        }
        if key.level > 0 {
            key.children().into_iter().for_each(|child| check_ranges(volume, child, &bounds));
        }
    }

    /// The finest bricks that ranges leave to be read.
    fn varied_bricks(volume: &Volume, key: BrickKey) -> usize {
        let varies = |region| volume.with_ranges(region, |all| all.iter().any(|range| range.min != range.max)).unwrap();
        match key.region_in(volume.layout()).is_some_and(varies) {
            true if key.level > 0 => key.children().into_iter().map(|child| varied_bricks(volume, child)).sum(),
            varied => varied.into(),
        }
    }

    #[test]
    fn ranges_bound_their_level_and_every_finer_one() {
        for volume in [false, true].map(|solid| tetrahedron(190, solid)) {
            check_ranges(&volume, BrickKey::root(volume.layout()), &[]);
        }
    }

    #[test]
    fn the_bricks_to_read_grow_with_the_surface_and_not_the_inside() {
        for solid in [false, true] {
            let volumes = [256, 1024].map(|resolution| tetrahedron(resolution, solid));
            let [few, many] = volumes.map(|volume| varied_bricks(&volume, BrickKey::root(volume.layout())));
            assert!((14 * few..18 * few).contains(&many), "{few} and {many}");
        }
    }
}
