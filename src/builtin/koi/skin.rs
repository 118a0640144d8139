//! The solid fish: the smooth body with its face, its barbels and its coat.
//!
//! [`Slice::sample`] gives one voxel, and [`Skin::classify`] bounds what it gives over a ball.

use glam::{Vec3, vec3};

use super::barbels::Barbel;
use super::body::Section;
use super::coat::{self, Coat, Hoop};
use super::face::{self, Face};
use super::gills;
use super::math::{Ball, ease};

/// The colour of everything deep inside.
pub(super) const FLESH: Vec3 = vec3(0.85, 0.55, 0.45);
const BARBEL: Vec3 = vec3(0.90, 0.70, 0.58);
/// Voxels further inside than this many are flesh. No filter at the surface reaches them.
const SKIN_DEPTH: f32 = 2.5;
/// Bounds on the gradient of the distance without the coat. It exceeds 1 where sections shift or change shape.
const TRUNK_SLOPE: f32 = 1.15;
const HEAD_SLOPE: f32 = 1.5;

/// One voxel of the solid.
pub(super) enum Sample {
    Water,
    Skin { coverage: f32, color: Vec3 },
    Flesh,
}

/// What the voxels in a ball are, at one level and all finer ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Contents {
    Water,
    Mixed,
    Flesh,
}

/// Where a point lies relative to the smooth body.
#[derive(Clone, Copy)]
pub(super) struct Polar {
    distance: f32,
    bearing: f32,
}

pub(super) struct Skin {
    face: Face,
    barbels: [Barbel; 2],
    coat: Coat,
}

/// The voxels of one level that share an x.
pub(super) struct Slice<'a> {
    skin: &'a Skin,
    voxel: f32,
    section: Section,
    hoop: Hoop<'a>,
}

impl Skin {
    pub fn new() -> Self {
        Self { face: Face::new(), barbels: Barbel::all(), coat: Coat::new() }
    }

    pub fn slice(&self, x: f32, voxel: f32) -> Slice<'_> {
        let section = Section::at(x);
        Slice { skin: self, voxel, section, hoop: self.coat.hoop(x, &section, voxel) }
    }

    pub fn classify(&self, Ball { centre, radius }: Ball, voxel: f32) -> Contents {
        let section = Section::at(centre.x);
        let spread = radius * if centre.x + radius > gills::BACK_X { HEAD_SLOPE } else { TRUNK_SLOPE };
        let form = self.face.sculpt(centre, section.distance(centre, voxel));
        // The coat's slopes hold only near the skin: toward the body's axis, its chart shrinks to a point.
        let (lowest, highest) = if form.abs() + radius < 0.2 * section.half_width {
            self.coat.hoop(centre.x, &section, voxel).height_bounds(section.bearing(centre), radius)
        } else {
            (0.0, coat::tallest(centre.x + radius))
        };
        if self.barbel_distance(centre, voxel, spread + voxel).min(form - highest) - spread >= voxel {
            Contents::Water
        } else if form - lowest + spread < -SKIN_DEPTH * voxel {
            Contents::Flesh
        } else {
            Contents::Mixed
        }
    }

    #[inline]
    fn barbel_distance(&self, point: Vec3, voxel: f32, limit: f32) -> f32 {
        self.barbels.iter().map(|barbel| barbel.distance(point, voxel, limit)).fold(f32::INFINITY, f32::min)
    }
}

impl Slice<'_> {
    #[inline]
    pub fn polar(&self, point: Vec3) -> Polar {
        Polar { distance: self.section.distance(point, self.voxel), bearing: self.section.bearing(point) }
    }

    /// The voxel at a point of the slice. Coverage falls from 1 to 0 over two voxels.
    #[inline]
    pub fn sample(&mut self, point: Vec3, polar: Polar) -> Sample {
        let skin = self.skin;
        let voxel = self.voxel;
        let deep = -SKIN_DEPTH * self.voxel;
        let form = skin.face.sculpt(point, polar.distance);
        if form < deep {
            return Sample::Flesh;
        }
        let barbel = if point.x > face::BACK_X { skin.barbel_distance(point, voxel, voxel) } else { f32::INFINITY };
        if barbel >= voxel && form - coat::tallest(point.x) >= voxel {
            return Sample::Water;
        }
        let (color, height) = self.hoop.at(polar.bearing);
        let body = form - height;
        let distance = body.min(barbel);
        if distance >= voxel {
            Sample::Water
        } else if distance < deep {
            Sample::Flesh
        } else {
            let mut color = skin.face.paint(point, color, voxel);
            if barbel < body {
                color = color.lerp(BARBEL, ease(0.0, 0.004 + 2.0 * voxel, body - barbel));
            }
            Sample::Skin { coverage: (0.5 - 0.5 * distance / voxel).min(1.0), color }
        }
    }
}
