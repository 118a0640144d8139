//! Voxelizes a region of at most a brick's size, a facet at a time.

use glam::{DVec3, UVec3};

use super::facet::{Facet, Kind};
use super::tree::Tree;
use crate::mesh::{Paint, closest_point};
use crate::volume::{BRICK_SIDE, BRICK_VOXELS, corner};
use crate::{Bounds, Region};

/// Covers rounding, in finest voxels.
pub(super) const SLACK: f64 = 1e-8;

/// The box of a region's voxels in grid space.
pub(super) fn grid_bounds(region: Region) -> Bounds {
    let edge = f64::from(1 << region.level);
    Bounds { min: region.min.as_dvec3() * edge, max: region.end().as_dvec3() * edge }
}

/// The point of the surface that is nearest to a voxel's centre.
#[derive(Clone, Copy)]
pub(super) struct Nearest<'a> {
    pub facet: &'a Facet,
    pub point: DVec3,
}

pub(super) struct Tile<'a> {
    tree: &'a Tree,
    /// The paint, if it may make some sheets less than opaque.
    see_through: Option<&'a Paint>,
    region: Region,
    /// A voxel's edge in grid space.
    edge: f64,
    /// In the order of [`Region::voxels`].
    pub filled: [bool; BRICK_VOXELS],
    /// Likewise, the opacity of the translucent sheet that passes through each voxel, or 0.
    pub translucent: [f32; BRICK_VOXELS],
}

impl<'a> Tile<'a> {
    pub fn new(tree: &'a Tree, see_through: Option<&'a Paint>, region: Region) -> Self {
        let edge = f64::from(1 << region.level);
        Self { tree, see_through, region, edge, filled: [false; BRICK_VOXELS], translucent: [0.0; BRICK_VOXELS] }
    }

    /// The paint, unless all of a facet is opaque. A solid's walls are, whatever their paint.
    fn see_through(&self, facet: &Facet) -> Option<&'a Paint> {
        self.see_through.filter(|paint| facet.kind == Kind::Sheet && !paint.is_opaque(facet.index as usize))
    }

    /// Over a voxel's width around a point of a facet.
    pub fn opacity(&self, facet: &Facet, point: DVec3) -> f32 {
        self.see_through(facet).map_or(1.0, |paint| facet.spot(paint, point, self.edge.powi(2)).opacity())
    }

    /// Fills the voxels whose centres have a winding number other than 0.
    pub fn fill_inside(&mut self) {
        let (region, bounds) = (self.region, grid_bounds(self.region));
        // What a ray along +x gains from each voxel's centre to the next; from the last one, to infinity.
        let mut gains = [0; BRICK_VOXELS];
        self.tree.for_each(Bounds { max: bounds.max.with_x(f64::INFINITY), ..bounds }, |facet| {
            for start in self.lines(facet, 0) {
                let Some(crossing) = facet.crossing(0, self.centre(start)) else { continue };
                let behind = (crossing.depth / self.edge - 0.5).floor().min(f64::from(region.end().x - 1));
                if behind >= f64::from(region.min.x) {
                    gains[region.offset(start.with_x(behind as u32))] += crossing.winding;
                }
            }
        });
        let width = region.size.x as usize;
        for (gains, filled) in gains[..region.count()].chunks(width).zip(self.filled.chunks_mut(width)) {
            let mut winding = 0;
            for (gain, filled) in gains.iter().zip(filled).rev() {
                winding += gain;
                *filled |= winding != 0;
            }
        }
    }

    /// Fills the voxels in which a sheet crosses one of the three axes through the centre.
    ///
    /// A step from one centre to the next runs along those axes, so no path of such steps gets through a sheet.
    pub fn fill_sheets(&mut self) {
        let region = self.region;
        self.tree.for_each(grid_bounds(region).padded(DVec3::splat(SLACK)), |facet| {
            for axis in (0..3).filter(|_| facet.kind == Kind::Sheet) {
                for mut voxel in self.lines(facet, axis) {
                    let mut point = self.centre(voxel);
                    let Some(crossing) = facet.crossing(axis, point) else { continue };
                    point[axis] = crossing.depth;
                    voxel[axis] = (crossing.depth / self.edge) as u32;
                    if (region.min[axis]..region.end()[axis]).contains(&voxel[axis]) {
                        let offset = region.offset(voxel);
                        match self.opacity(facet, point) {
                            1.0 => self.filled[offset] = true,
                            opacity => self.translucent[offset] = opacity.max(self.translucent[offset]),
                        }
                    }
                }
            }
        });
    }

    /// Fills every voxel that the mesh touches where it is opaque.
    pub fn fill_touched(&mut self) {
        let region = self.region;
        self.tree.for_each(grid_bounds(region), |facet| {
            let near = self.centres_in(facet.bounds().padded(DVec3::splat(0.5 * self.edge)));
            for voxel in near.voxels().filter(|_| facet.kind != Kind::Cap) {
                let (offset, bounds) =
                    (region.offset(voxel), grid_bounds(Region::new(region.level, voxel, UVec3::ONE)));
                self.filled[offset] =
                    self.filled[offset] || (facet.touches(bounds) && self.is_opaque_in(facet, bounds));
            }
        });
    }

    /// By the finest paint in each octant of a voxel. A mean over the voxel would lose thin leaves and wires.
    fn is_opaque_in(&self, facet: &Facet, voxel: Bounds) -> bool {
        let nearest =
            |octant| closest_point(facet.corners, voxel.min + (corner(octant).as_dvec3() + 0.5) * 0.5 * self.edge);
        self.see_through(facet)
            .is_none_or(|paint| (0..8).any(|octant| facet.spot(paint, nearest(octant), 1.0).opacity() == 1.0))
    }

    /// For each voxel that is wanted, the nearest point less than `reach` from its centre that is opaque, or is not.
    pub fn nearest(&self, wanted: &[bool; BRICK_VOXELS], reach: f64, is_opaque: bool) -> Vec<Option<Nearest<'a>>> {
        let mut nearest = vec![None; self.region.count()];
        let mut squares = wanted.map(|is_wanted| if is_wanted { reach * reach } else { 0.0 });
        let around = grid_bounds(self.region).padded(DVec3::splat(reach - 0.5 * self.edge + SLACK));
        self.tree.for_each(around, |facet| {
            if !facet.touches(around) {
                return;
            }
            let bounds = facet.bounds();
            let normal = facet.normal().unwrap_or_default();
            for voxel in self.centres_in(bounds.padded(DVec3::splat(reach))).voxels() {
                let (offset, centre) = (self.region.offset(voxel), self.centre(voxel));
                let to_box = centre.distance_squared(centre.clamp(bounds.min, bounds.max));
                if to_box.max(normal.dot(centre - facet.corners[0]).powi(2)) < squares[offset] {
                    let point = closest_point(facet.corners, centre);
                    if point.distance_squared(centre) < squares[offset]
                        && (self.opacity(facet, point) == 1.0) == is_opaque
                    {
                        squares[offset] = point.distance_squared(centre);
                        nearest[offset] = Some(Nearest { facet, point });
                    }
                }
            }
        });
        nearest
    }

    pub fn centre(&self, voxel: UVec3) -> DVec3 {
        (voxel.as_dvec3() + 0.5) * self.edge
    }

    /// The voxels of the tile whose centres lie in a box. There may be none.
    pub fn centres_in(&self, bounds: Bounds) -> Region {
        let first = (bounds.min / self.edge - 0.5).ceil().as_uvec3().max(self.region.min);
        let end = (bounds.max / self.edge + 0.5).as_uvec3().min(self.region.end());
        Region::new(self.region.level, first, end.saturating_sub(first))
    }

    /// The first voxel of each row along an axis that may cross a facet.
    fn lines(&self, facet: &Facet, axis: usize) -> impl Iterator<Item = UVec3> + use<> {
        let mut rows = self.centres_in(facet.bounds());
        rows.min[axis] = self.region.min[axis];
        rows.size[axis] = 1;
        rows.voxels()
    }
}

/// Cuts a region into pieces that a tile can hold.
pub(super) fn pieces(region: Region) -> impl Iterator<Item = Region> {
    let counts = region.size.map(|side| side.div_ceil(BRICK_SIDE));
    Region::new(region.level, UVec3::ZERO, counts).voxels().map(move |piece| {
        let min = region.min + piece * BRICK_SIDE;
        Region::new(region.level, min, (region.end() - min).min(UVec3::splat(BRICK_SIDE)))
    })
}
