//! What a fin is made of: a thin, translucent film stiffened by forked, jointed rays.
//!
//! A fin has an optical depth straight through it that depends on neither resolution nor level. That
//! depth is spread over a bell profile, just wide enough for the voxels to hold it.

use glam::{Vec2, Vec3, vec3};

use super::fan::{Fan, Place, ROOTED};
use super::math::{ease, faded, mix, noise, split, visibility, wave};

/// Half the film's thickness: at least in voxels of the level, and at most in finest voxels and in world units.
const THINNEST: f32 = 1.5;
const THICKEST: f32 = 3.0;
const NATURAL: f32 = 0.0004;

/// Optical depths of the film at the root and at the tip, and what a ray adds.
const ROOT_DEPTH: f32 = 1.5;
const TIP_DEPTH: f32 = 0.15;
const RAY_DEPTH: f32 = 0.85;
/// What the rays along the two edges add, and the milky band along the tips.
const SPINE_DEPTH: f32 = 0.9;
const RIM_DEPTH: f32 = 0.5;
/// The distance between the joints of a ray, and between the fibres of the film.
const JOINT_PERIOD: f32 = 0.004;
const FIBRE_PERIOD: f32 = 0.0005;
/// How far the film is drawn back between the tips of two rays, and how ragged the outline is.
const SCALLOP: f32 = 0.004;
const FRAY: f32 = 0.005;

const FILM: Vec3 = vec3(0.72, 0.82, 1.0);
const RAY: Vec3 = vec3(1.0, 0.97, 0.93);
const BLUSH: Vec3 = vec3(0.95, 0.12, 0.012);

/// The fins' film, as one level of one volume holds it.
#[derive(Clone, Copy)]
pub(super) struct Membrane {
    voxel: f32,
    /// No matter lies further than this from the sheet or from its outline.
    pub half_thickness: f32,
    /// The edge of a finest voxel, in half-thicknesses.
    concentration: f32,
}

impl Membrane {
    pub fn new(voxel: f32, finest: f32) -> Self {
        let half_thickness = (THINNEST * voxel).max(NATURAL.min(THICKEST * finest));
        Self { voxel, half_thickness, concentration: finest / half_thickness }
    }

    /// The optical depth over the length of a finest voxel, and the colour, if the fin reaches a place.
    #[inline]
    pub fn sample(&self, fan: &Fan, place: Place) -> Option<(f32, Vec3)> {
        if place.off.abs() >= self.half_thickness || place.out < -ROOTED {
            return None;
        }
        let length = fan.length(place.across);
        let width = place.radius * fan.span;
        let to_side = place.across.min(1.0 - place.across) * width;
        if to_side.min(length - place.out) <= -self.voxel {
            return None;
        }
        let along = (place.out / length).clamp(0.0, 1.0);
        let ribs = self.ribs(fan, place, along, width / fan.design.rays);
        let to_tip = length - place.out - SCALLOP * ribs.gap - FRAY * (0.5 + 0.5 * ribs.streak);
        let within = ease(-self.voxel, self.voxel, to_side) * ease(-self.voxel, self.voxel + 0.002, to_tip);
        let spine = ease(0.005 + self.voxel, 0.0, to_side) * (1.0 - along);
        let rim = ease(0.022, 0.0, to_tip + 0.008 * ribs.streak);
        let film = mix(ROOT_DEPTH, TIP_DEPTH, ease(-0.35, 0.8, along)) * (1.0 + 0.45 * ribs.streak + 0.2 * ribs.fibre);
        let depth = film + RAY_DEPTH * ribs.ray * (1.0 - 0.55 * along) + SPINE_DEPTH * spine + RIM_DEPTH * rim;
        let share = self.concentration * bell(place.off / self.half_thickness);
        (within > 0.0).then(|| (depth * within * share, color(fan, place, along, &ribs)))
    }

    /// `spacing` is the distance between neighbouring rays.
    #[inline]
    fn ribs(&self, fan: &Fan, place: Place, along: f32, spacing: f32) -> Ribs {
        const MEAN_RAY: f32 = 0.3;
        let turns = place.across * fan.design.rays;
        let (index, phase) = split(turns);
        // Each ray forks in two on its way out.
        let fork = 0.25 * ease(0.3, 0.95, along);
        let from_ray = ((phase - 0.5).abs() - fork).abs();
        let blur = self.voxel / spacing;
        let half_width = mix(0.22, 0.085, along);
        let soft = blur.max(0.04);
        let sharp = ease(half_width + soft, half_width - soft, from_ray);
        let joint = faded(visibility(0.3 * JOINT_PERIOD, self.voxel), || {
            ease(0.8, 1.0, wave(place.out * (1.0 / JOINT_PERIOD) + 0.37 * index as f32))
        });
        let rounded = sharp * (1.25 - 0.7 * (from_ray / half_width).powi(2).min(1.0));
        let jointed = rounded * (1.0 - 0.45 * joint);
        let shows = visibility(mix(1.0, 0.5, 4.0 * fork), blur);
        let fibres_show = visibility(FIBRE_PERIOD, self.voxel);
        Ribs {
            ray: mix(MEAN_RAY, jointed, shows),
            gap: shows * (4.0 * from_ray).min(1.0).powi(2),
            streak: noise(Vec2::new(0.8 * turns, 9.0 * place.out)) * visibility(2.5, blur),
            fibre: faded(fibres_show, || wave(place.out * (1.0 / FIBRE_PERIOD) + 12.0 * from_ray * from_ray)),
        }
    }
}

/// A quadratic B-spline of area 1 between -1 and 1. Its samples 2/3 apart, which is a voxel in the
/// thinnest film, have the same sum wherever they fall: so a fin shows no moiré.
#[inline]
fn bell(offset: f32) -> f32 {
    let outer = 1.0 - offset.abs();
    let inner = (1.0 / 3.0 - offset.abs()).max(0.0);
    27.0 / 16.0 * (outer * outer - 3.0 * inner * inner)
}

/// The fine structure of a fin at one place.
struct Ribs {
    /// From 0 on the film to about 1 on a ray.
    ray: f32,
    /// From 0 on a ray to 1 halfway between two.
    gap: f32,
    /// From -1 to 1: broad streaks along the rays, and hair lines between them.
    streak: f32,
    fibre: f32,
}

#[inline]
fn color(fan: &Fan, place: Place, along: f32, ribs: &Ribs) -> Vec3 {
    let blush = ease(1.3, 0.15, along / fan.design.blush + 0.35 * ribs.streak - 0.25 * ribs.ray);
    // A medium has no normals, so the folds are shaded here.
    let fold = 0.92 + 0.08 * along * wave(fan.design.folds * place.across + 0.25);
    FILM.lerp(RAY, ribs.ray.max(1.0 - 2.0 * along).min(1.0)).lerp(BLUSH, blush) * fold
}
