//! Answers a volume's two queries from a tree of facets.
//!
//! A coarse voxel is filled if the mesh touches it or its centre is inside, so no wall opens up. Where a sheet is
//! translucent, its voxels are a medium.

use std::sync::Arc;

use glam::{DVec3, DVec4, Vec4};

use super::facet::{Facet, Kind};
use super::tile::{Nearest, SLACK, Tile, grid_bounds, pieces};
use super::tree::Tree;
use crate::color::SrgbTables;
use crate::mesh::{Paint, area};
use crate::volume::{BRICK_VOXELS, BrickKey};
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
    /// The colour of a voxel beneath the skin.
    core: Vec4,
    /// Whether some sheet may be less than opaque.
    is_see_through: bool,
    pub(super) has_inside: bool,
    has_sheets: bool,
    has_caps: bool,
    /// Whether the finest level is filled as the coarse ones are.
    thick: bool,
}

impl MeshSource {
    pub(super) fn new(layout: Layout, tree: Tree, paint: Paint) -> Self {
        let only_color = paint.only_color();
        let is_see_through = |facet: &Facet| facet.kind == Kind::Sheet && !paint.is_opaque(facet.index as usize);
        Self {
            layout,
            core: only_color.map_or_else(|| mean_color(&tree.facets, &paint), |color| color.extend(0.0)),
            is_see_through: tree.facets.iter().any(is_see_through),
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
            Some(region) if key.level == 0 => {
                let tile = self.tile(region);
                tile.filled.contains(&true) || tile.translucent != [0.0; BRICK_VOXELS]
            }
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

    /// The paint, if it may make some sheets less than opaque.
    pub(super) fn see_through(&self) -> Option<&Paint> {
        self.paint.as_deref().filter(|_| self.is_see_through)
    }

    pub(super) fn empty_tile(&self, region: Region) -> Tile<'_> {
        Tile::new(&self.tree, self.see_through(), region)
    }

    pub(super) fn tile(&self, region: Region) -> Tile<'_> {
        let mut tile = self.empty_tile(region);
        if self.has_inside {
            tile.fill_inside();
        }
        let is_thick = region.level > 0 || self.thick;
        if is_thick {
            tile.fill_touched();
        }
        if self.has_sheets && (!is_thick || self.is_see_through) {
            tile.fill_sheets();
        }
        tile
    }

    /// Those that a tile's voxels take from the surface. What is translucent lies over what is opaque, as a decal does.
    fn colors(&self, paint: &Paint, tile: &Tile, level: u32) -> Vec<Option<Vec4>> {
        let nearest = |wanted: &[bool; BRICK_VOXELS], is_opaque: bool| -> Vec<Option<Vec4>> {
            let color = |Nearest { facet, point }| facet.spot(paint, point, f64::from(1 << level).powi(2)).color();
            tile.nearest(wanted, self.reach(level), is_opaque).into_iter().map(|found| found.map(color)).collect()
        };
        let mut colors = nearest(&tile.filled, true);
        if self.is_see_through {
            // A voxel may be filled for an opaque point that is not the nearest of its facet.
            let wanted =
                std::array::from_fn(|at| tile.translucent[at] > 0.0 || (tile.filled[at] && colors[at].is_none()));
            for ((color, over), opacity) in colors.iter_mut().zip(nearest(&wanted, false)).zip(tile.translucent) {
                *color = color.zip(over).map(|(under, over)| under.lerp(over, opacity)).or(*color).or(over);
            }
        }
        colors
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
        ranges.copy_from_slice(&channels(self.core, FULL).map(of_core)[..ranges.len()]);
        if painted {
            ranges.fill(ValueRange { min: 0.0, max: FULL });
            ranges[3] = alpha;
        }
        Ok(())
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        let width = self.layout.channels().len();
        for piece in pieces(region) {
            let tile = self.tile(piece);
            let colors = self.paint.as_ref().map(|paint| self.colors(paint, &tile, region.level));
            for (offset, voxel) in piece.voxels().enumerate() {
                let alpha = match tile.translucent[offset] {
                    _ if tile.filled[offset] => FULL,
                    0.0 => continue,
                    opacity => medium_alpha(opacity, region.level),
                };
                let color = colors.as_ref().and_then(|colors| colors[offset]).unwrap_or(self.core);
                values[region.offset(voxel) * width..][..width].copy_from_slice(&channels(color, alpha)[..width]);
            }
        }
        Ok(())
    }

    /// A coarse voxel may miss the matter just behind a cap, or a small part of a sheet that is otherwise clear.
    fn has_complete_mips(&self) -> bool {
        !self.has_caps && !self.is_see_through
    }
}

/// Red, green, blue, alpha and emission, from a colour whose w is the emission.
fn channels(color: Vec4, alpha: f32) -> [f32; 5] {
    let [red, green, blue] = color.truncate().to_array().map(|part| f32::from(SrgbTables::get().byte(part)));
    [red, green, blue, alpha, f32::from((FULL * color.w + 0.5) as u8)]
}

/// The alpha at which one voxel of a level is as opaque as a sheet. An alpha is that of a finest voxel's length.
fn medium_alpha(opacity: f32, level: u32) -> f32 {
    let alpha = FULL * -((-opacity).ln_1p() / (1 << level) as f32).exp_m1();
    if level == 0 { alpha.round() } else { alpha }
}

/// The mean over the surface, by area.
fn mean_color(facets: &[Facet], paint: &Paint) -> Vec4 {
    let mut sum = DVec4::ZERO;
    let mut total = 0.0;
    for facet in facets {
        let weight = area(facet.corners).max(f64::MIN_POSITIVE);
        sum += weight * facet.spot(paint, facet.centre(), weight).color().as_dvec4();
        total += weight;
    }
    (sum / total).as_vec4()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use glam::Vec3;

    use super::*;
    use crate::mesh::{FacePaint, PaintedMesh};
    use crate::volume::voxelize::voxelize;
    use crate::{Mesh, Volume, Voxelization};

    fn tetrahedron(resolution: u32, solid: bool) -> Volume {
        let positions = [[0.5, -1.0, 2.0], [1.2, 5.0, 2.5], [6.0, 0.0, 1.5], [1.0, 0.7, -4.0]].map(DVec3::from);
        let mesh = Mesh::new(positions.to_vec(), vec![[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0]]).unwrap();
        let paint = Paint { face_paints: vec![FacePaint::blend(Vec3::AXES); 4], ..Paint::default() };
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
