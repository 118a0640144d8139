//! The lattice of cubic voxels around a mesh. The longest side fits exactly, and the others are centred.

use glam::{DAffine3, DVec3, UVec3};

use crate::{Bounds, Channel, Error, Layout, Result, Role, ValueType};

/// A side that overshoots a whole number of voxels by less than this has only been rounded, and gets no further voxel.
const OVERSHOOT: f64 = 0.01;
/// Vertices stay this many voxels within the grid, so that a face on the box belongs to the outermost voxels.
const INSET: f64 = 1e-5;
/// Moves the mesh off voxel boundaries and centres, in a direction that no modeller uses. It is far above
/// the rounding of a coordinate, so all of a face on a boundary falls to one side.
const NUDGE: DVec3 = DVec3::new(1.324_717e-6, 1.754_877e-6, 2.147_899e-6);

pub(super) struct Grid {
    size: UVec3,
    /// A voxel's edge in world units.
    edge: f64,
    /// The lowest corner of the mesh's box in world space.
    anchor: DVec3,
    /// Where that corner lies in grid space.
    margin: DVec3,
}

impl Grid {
    pub fn around(bounds: Bounds, resolution: u32) -> Result<Self> {
        let extent = bounds.max - bounds.min;
        let edge = extent.max_element() / f64::from(resolution);
        if !edge.powi(3).is_normal() {
            return Err(Error::input("the mesh has shrunk to a point", "export it at a larger scale"));
        }
        let size = (extent / edge - OVERSHOOT).ceil().max(DVec3::ONE);
        Ok(Self { size: size.as_uvec3(), edge, anchor: bounds.min, margin: 0.5 * (size - extent / edge) })
    }

    /// A vertex in grid space.
    pub fn place(&self, position: DVec3) -> DVec3 {
        let at = (position - self.anchor) / self.edge + self.margin;
        at.clamp(DVec3::splat(INSET), self.size.as_dvec3() - INSET) + NUDGE
    }

    pub fn layout(&self, emits: bool) -> Result<Layout> {
        let first_centre = self.anchor + (0.5 - self.margin) * self.edge;
        let world_from_index = DAffine3::from_translation(first_centre) * DAffine3::from_scale(DVec3::splat(self.edge));
        let after_color: &[Role] = if emits { &[Role::Alpha, Role::Emission] } else { &[Role::Alpha] };
        Layout::new(self.size, world_from_index, Channel::colored(ValueType::U8, after_color))
    }
}
