//! The two pairs of whiskers at the corners of the mouth: tapering tubes, mirrored in z.

use glam::{Vec3, vec3};

use super::math::mix;

/// The least radius in voxels, so that no level breaks a barbel into beads.
const THINNEST: f32 = 0.75;
const SEGMENTS: usize = 8;
const TIP_RADIUS: f32 = 0.0007;

/// The control points of a cubic Bézier curve that starts inside the head, and the radius there.
const SHAPES: [([Vec3; 4], f32); 2] = [
    (
        [
            vec3(0.484, -0.034, 0.021),
            vec3(0.492, -0.040, 0.058),
            vec3(0.452, -0.034, 0.064),
            vec3(0.440, -0.056, 0.090),
        ],
        0.0036,
    ),
    (
        [
            vec3(0.490, -0.020, 0.015),
            vec3(0.500, -0.015, 0.030),
            vec3(0.496, -0.016, 0.043),
            vec3(0.484, -0.022, 0.051),
        ],
        0.0024,
    ),
];

/// One barbel on the side of +Z.
pub(super) struct Barbel {
    /// The centre line, from the root to the tip.
    pub path: [Vec3; SEGMENTS + 1],
    root_radius: f32,
    min: Vec3,
    max: Vec3,
}

impl Barbel {
    pub fn all() -> [Self; 2] {
        SHAPES.map(|(controls, root_radius)| {
            let path = std::array::from_fn(|joint| bezier(controls, joint as f32 / SEGMENTS as f32));
            let (min, max) = path.iter().fold((path[0], path[0]), |(min, max), &p| (min.min(p), max.max(p)));
            Self { path, root_radius, min, max }
        })
    }

    /// The signed distance to the barbel or its mirror image. Above `limit`, it is only a lower bound.
    #[inline]
    pub fn distance(&self, point: Vec3, voxel: f32, limit: f32) -> f32 {
        let point = point.with_z(point.z.abs());
        let to_box = point.distance(point.clamp(self.min, self.max)) - self.root_radius.max(THINNEST * voxel);
        if to_box > limit {
            return to_box;
        }
        (0..SEGMENTS).map(|segment| self.segment_distance(segment, point, voxel)).fold(f32::INFINITY, f32::min)
    }

    fn segment_distance(&self, segment: usize, point: Vec3, voxel: f32) -> f32 {
        let (offset, along) = (point - self.path[segment], self.path[segment + 1] - self.path[segment]);
        let share = (offset.dot(along) / along.length_squared()).clamp(0.0, 1.0);
        let radius = mix(self.root_radius, TIP_RADIUS, (segment as f32 + share) / SEGMENTS as f32);
        offset.distance(share * along) - radius.max(THINNEST * voxel)
    }
}

fn bezier([a, b, c, d]: [Vec3; 4], t: f32) -> Vec3 {
    let middle = b.lerp(c, t);
    a.lerp(b, t).lerp(middle, t).lerp(middle.lerp(c.lerp(d, t), t), t)
}
