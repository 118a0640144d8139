//! The shape of a fin: a curved sheet with polar coordinates.
//!
//! A place on it is given by `across`, from 0 on the leading ray to 1 on the trailing one, and by
//! `out`, the distance along that ray from the skin.

use std::f32::consts::TAU;

use glam::{Mat3A, Vec3, Vec3A};

use super::body;
use super::fins::Design;
use super::math::{Ball, Table, angle, spline, wave};

/// How far the fin reaches under the skin.
pub(super) const ROOTED: f32 = 0.004;
/// The factor by which a sampled slope is raised to give a bound.
const SAFETY: f32 = 1.08;
const MEANDER_PERIOD: f32 = 0.27;

/// A point in a fin's coordinates.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub across: f32,
    pub out: f32,
    /// The distance from the focus, within the fin's plane.
    pub radius: f32,
    /// The signed distance from the sheet, along the plane's normal.
    pub off: f32,
}

pub(super) struct Fan {
    pub design: Design,
    /// The angle between the leading ray and the trailing one.
    pub span: f32,
    /// X runs along the leading ray, and Z along the normal.
    fin_from_world: Mat3A,
    /// For each ray, the radius at which it leaves the body, and its length from there.
    roots: Table,
    lengths: Table,
    pub longest: f32,
    /// The gradient of `off` is 1 at the root, and grows by at most this over the longest ray.
    steepening: f32,
    /// A bound on the change of the root's and the tip's radius with `across`.
    outline_slope: f32,
    /// The world box around the sheet.
    pub min: Vec3,
    pub max: Vec3,
}

impl Fan {
    pub fn new(design: Design) -> Self {
        let [leading, trailing] = design.edges.map(Vec3::normalize);
        let normal = leading.cross(trailing).normalize();
        let axes = [leading, normal.cross(leading), normal * design.handedness].map(Vec3A::from);
        let lengths = Table::new(|across| spline(design.lengths, across.into()) as f32);
        let mut fan = Self {
            design,
            span: leading.angle_between(trailing),
            fin_from_world: Mat3A::from_cols(axes[0], axes[1], axes[2]).transpose(),
            roots: Table::new(|_| 0.0),
            longest: Table::arguments().map(|across| lengths.at(across)).fold(0.0, f32::max),
            lengths,
            steepening: 0.0,
            outline_slope: 0.0,
            min: Vec3::INFINITY,
            max: Vec3::NEG_INFINITY,
        };
        fan.roots = Table::new(|across| fan.find_root(across));
        fan.measure();
        fan
    }

    /// The radius at which a ray leaves the body.
    fn find_root(&self, across: f32) -> f32 {
        const STEP: f32 = 0.01;
        let is_inside = |radius: f32| body::distance(self.world_point(across, radius, 0.0)) < 0.0;
        let steps = (0..100).map(|step| step as f32 * STEP);
        let last_inside = steps.skip_while(|&radius| !is_inside(radius)).take_while(|&radius| is_inside(radius)).last();
        (1..20).fold(last_inside.expect("every ray passes through the body"), |radius, halvings| {
            let further = radius + STEP / (1 << halvings) as f32;
            if is_inside(further) { further } else { radius }
        })
    }

    /// Finds the box and the slopes by sampling the sheet.
    fn measure(&mut self) {
        const STEPS: usize = 64;
        const NUDGE: f32 = 1e-4;
        let shares = || (0..=STEPS).map(|step| step as f32 / STEPS as f32);
        for (across, along) in shares().flat_map(|across| shares().map(move |along| (across, along))) {
            let point = self.point(across, along * (self.length(across) + ROOTED) - ROOTED);
            (self.min, self.max) = (self.min.min(point - 0.001), self.max.max(point + 0.001));
            let point = self.point(across, along * self.longest);
            let gradient = Vec3::AXES.map(|axis| self.place(point + NUDGE * axis).off / NUDGE);
            self.steepening = self.steepening.max((Vec3::from_array(gradient).length() - 1.0) / along.max(0.1));
        }
        self.outline_slope = self.roots.steepest() + self.lengths.steepest();
    }

    /// The length of a ray outside the body.
    #[inline]
    pub fn length(&self, across: f32) -> f32 {
        self.lengths.at(across)
    }

    /// The normal of the fin's plane.
    pub fn normal(&self) -> Vec3 {
        self.fin_from_world.row(2).into()
    }

    /// A point of the sheet, which carries on beyond the fin's outline.
    pub fn point(&self, across: f32, out: f32) -> Vec3 {
        self.world_point(across, self.roots.at(across) + out, self.bulge(across, out))
    }

    /// The inverse of [`Fan::point`].
    #[inline]
    pub fn place(&self, point: Vec3) -> Place {
        let local = self.fin_from_world * Vec3A::from(point - self.design.focus);
        let radius = (local.x * local.x + local.y * local.y).sqrt();
        let across = (angle(local.y, local.x) - self.twist(radius)) / self.span;
        let out = radius - self.roots.at(across);
        Place { across, out, radius, off: local.z - self.bulge(across, out) }
    }

    /// Whether a ball may come within `margin` of the fin.
    pub fn may_touch(&self, ball: Ball, margin: f32) -> bool {
        let reach = ball.radius + margin;
        if ball.centre.distance(ball.centre.clamp(self.min, self.max)) > ball.radius + 2.0 * margin {
            return false;
        }
        let Place { across, out, radius, off } = self.place(ball.centre);
        if reach > 0.5 * radius {
            return true;
        }
        // Up to a sine of a half, an angle is less than 1.05 times its sine.
        let turn_rate = 1.05 / radius + self.design.sweep + TAU * self.design.meander / MEANDER_PERIOD;
        let turn = (turn_rate * ball.radius + margin / (radius - ball.radius)) / self.span;
        let slack = reach + self.outline_slope * turn;
        let slope = SAFETY * (1.0 + self.steepening * ((out + slack) / self.longest).clamp(0.1, 1.0));
        (-turn..1.0 + turn).contains(&across)
            && (-ROOTED - slack..self.length(across) + slack).contains(&out)
            && off.abs() < slope * ball.radius + margin
    }

    /// How far the rays have turned at a radius.
    #[inline]
    fn twist(&self, radius: f32) -> f32 {
        self.design.sweep * radius + self.design.meander * wave(radius * (1.0 / MEANDER_PERIOD))
    }

    /// How far the sheet lies from the plane.
    #[inline]
    fn bulge(&self, across: f32, out: f32) -> f32 {
        let Design { camber, ruffle, folds, .. } = self.design;
        let along = (out / self.longest).clamp(0.0, 1.0);
        along * along * (camber + ruffle * wave(folds * across.clamp(0.0, 1.0)))
    }

    fn world_point(&self, across: f32, radius: f32, height: f32) -> Vec3 {
        let (sin, cos) = (across * self.span + self.twist(radius)).sin_cos();
        self.design.focus + self.fin_from_world.transpose() * Vec3::new(radius * cos, radius * sin, height)
    }
}
