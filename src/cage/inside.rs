//! Whether a point lies within a base mesh, once its holes are capped.

use glam::{DVec2, DVec3, Vec3Swizzles};
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use super::base_mesh::BaseMesh;
use crate::Bounds;
use crate::mesh::Hull;

/// A triangle's box on a plane, with its corners and the way that it faces.
type Shadow = GeomWithData<Rectangle<[f64; 2]>, ([DVec3; 3], f64)>;

pub(super) struct Inside {
    /// Each triangle, and how it counts towards the winding number, by its box in x and y.
    tree: RTree<Shadow>,
    /// Rays are moved by this, which keeps them off the edges of a regular mesh.
    nudge: DVec2,
    /// What the base mesh encloses.
    pub volume: f64,
}

impl Inside {
    /// Every part counts as solid, however it is wound.
    pub fn new(base_mesh: &BaseMesh) -> Self {
        Self::of(base_mesh, &base_mesh.triangles)
    }

    /// The same for some of its triangles.
    pub fn of(base_mesh: &BaseMesh, triangles: &[[u32; 3]]) -> Self {
        let hull = Hull::new(&base_mesh.rest, triangles);
        let item = |(index, triangle): (usize, &[u32; 3])| {
            let sign = f64::from(hull.uses[index].sign()) * hull.volumes[hull.parts[index] as usize].signum();
            let corners = triangle.map(|vertex| base_mesh.rest[vertex as usize]);
            let Bounds { min, max } = Bounds::around(corners);
            (sign != 0.0)
                .then(|| GeomWithData::new(Rectangle::from_corners(min.xy().into(), max.xy().into()), (corners, sign)))
        };
        Self {
            tree: RTree::bulk_load(hull.triangles.iter().enumerate().filter_map(item).collect()),
            nudge: DVec2::new(1.234_567e-8, 0.765_431e-8) * base_mesh.bounds().diagonal(),
            volume: hull.volumes.iter().map(|volume| volume.abs()).sum(),
        }
    }

    /// A test for the points of one line along z.
    pub fn along(&self, line: DVec2) -> impl Fn(f64) -> bool + use<> {
        let line = line + self.nudge;
        let crossing = |(corners, sign): ([DVec3; 3], f64)| {
            let [a, b, c] = corners.map(|corner| corner.xy() - line);
            let areas = DVec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
            let z = areas.dot(corners.map(|corner| corner.z).into()) / areas.element_sum();
            (areas.min_element() > 0.0 || areas.max_element() < 0.0).then_some((z, sign * areas.x.signum()))
        };
        let found = self.tree.locate_in_envelope_intersecting(AABB::from_point(line.into()));
        let crossings: Vec<(f64, f64)> = found.filter_map(|item| crossing(item.data)).collect();
        move |z| crossings.iter().filter(|crossing| crossing.0 > z).map(|crossing| crossing.1).sum::<f64>() > 0.0
    }

    pub fn contains(&self, point: DVec3) -> bool {
        self.along(point.xy())(point.z)
    }
}
