//! Eyes, lips and nostrils, mirrored in z: shapes blended into the body's distance, and their paint.
//!
//! The shapes are the same at every level, and blending makes the distance no steeper.

use glam::{Vec2, Vec3, vec3};

use super::body::{self, Section};
use super::math::{angle, ease, line, noise, smooth_min, visibility};

/// Behind this, the face changes nothing.
pub(super) const BACK_X: f32 = 0.37;

/// Places on the skin, as x and bearing.
const EYE_AT: (f32, f32) = (0.428, 1.22);
const NOSTRIL_AT: (f32, f32) = (0.472, 0.62);

const EYEBALL_RADIUS: f32 = 0.0165;
/// How far the centre of the eyeball lies under the skin.
const EYEBALL_DEPTH: f32 = 0.0100;
const EYE_RADIUS: f32 = 0.0128;
const PUPIL_RADIUS: f32 = 0.0080;
const EYELID_RADIUS: f32 = 0.0018;
const NOSTRIL_RADIUS: f32 = 0.0028;

const MOUTH_CENTRE: Vec3 = vec3(0.4972, -0.0305, 0.0);
/// The direction in which the mouth opens, and the one toward the upper lip.
const MOUTH_OUT: Vec3 = vec3(0.96, -0.28, 0.0);
const MOUTH_UP: Vec3 = vec3(0.28, 0.96, 0.0);
/// Half the height and the width of the ring of the lips.
const MOUTH_SIZE: Vec2 = Vec2::new(0.0105, 0.0205);
/// How fast the corners of the mouth are drawn back around the snout.
const MOUTH_CURL: f32 = 14.0;
const LIP_RADIUS: f32 = 0.0034;

const PUPIL: Vec3 = vec3(0.002, 0.002, 0.004);
const IRIS_INNER: Vec3 = vec3(0.90, 0.58, 0.13);
const IRIS_OUTER: Vec3 = vec3(0.20, 0.17, 0.12);
const LIP: Vec3 = vec3(0.90, 0.58, 0.47);
const THROAT: Vec3 = vec3(0.09, 0.012, 0.012);
const NOSTRIL: Vec3 = vec3(0.20, 0.07, 0.05);

/// A point of the smooth skin with its normal.
struct Site {
    point: Vec3,
    normal: Vec3,
}

impl Site {
    fn new((x, bearing): (f32, f32)) -> Self {
        let point = Section::at(x).point(bearing);
        Self { point, normal: body::normal(point) }
    }

    /// The distance from the normal's line, and the height along it.
    #[inline]
    fn cylindrical(&self, point: Vec3) -> Vec2 {
        let offset = point - self.point;
        let height = offset.dot(self.normal);
        Vec2::new((offset - height * self.normal).length(), height)
    }
}

pub(super) struct Face {
    eye: Site,
    nostril: Site,
}

impl Face {
    pub fn new() -> Self {
        Self { eye: Site::new(EYE_AT), nostril: Site::new(NOSTRIL_AT) }
    }

    /// The signed distance to the body with the face, given that to the body without.
    #[inline]
    pub fn sculpt(&self, point: Vec3, body: f32) -> f32 {
        if point.x < BACK_X {
            return body;
        }
        let point = point.with_z(point.z.abs());
        let eye = self.eye.cylindrical(point);
        let eyelid = eye.distance(Vec2::new(EYE_RADIUS + EYELID_RADIUS, -0.0013)) - EYELID_RADIUS;
        let eyeball = eye.distance(Vec2::new(0.0, -EYEBALL_DEPTH)) - EYEBALL_RADIUS;
        let with_eyes = smooth_min(smooth_min(body, eyelid, 0.003), eyeball, 0.0006);
        let nostril = point.distance(self.nostril.point) - NOSTRIL_RADIUS;
        let mouth = mouth_coordinates(point);
        let hollowed = -smooth_min(-with_eyes, nostril.min(gape(mouth)), 0.002);
        smooth_min(hollowed, lips(mouth), 0.004)
    }

    /// Paints over the skin's colour.
    #[inline]
    pub fn paint(&self, point: Vec3, skin: Vec3, voxel: f32) -> Vec3 {
        if point.x < BACK_X {
            return skin;
        }
        let point = point.with_z(point.z.abs());
        let to_nostril = point.distance(self.nostril.point);
        let skin = skin.lerp(NOSTRIL, 0.85 * line((to_nostril - NOSTRIL_RADIUS).max(0.0), 0.0014, 0.5 * voxel));
        self.paint_eye(point, paint_mouth(point, skin, voxel), voxel)
    }

    fn paint_eye(&self, point: Vec3, skin: Vec3, voxel: f32) -> Vec3 {
        let radius = self.eye.cylindrical(point).x;
        if radius > 2.0 * EYE_RADIUS + voxel {
            return skin;
        }
        let blur = voxel.max(0.00015);
        let within = |edge: f32| ease(edge + blur, edge - blur, radius);
        let socket = skin * (1.0 - 0.36 * line(radius - 1.1 * EYE_RADIUS, 0.65 * EYE_RADIUS, 0.0));
        let eye = self.iris(point, radius, voxel).lerp(PUPIL, within(PUPIL_RADIUS));
        socket.lerp(eye, within(EYE_RADIUS)) * (1.0 - 0.8 * line(radius - EYE_RADIUS, 0.0011, voxel))
    }

    fn iris(&self, point: Vec3, radius: f32, voxel: f32) -> Vec3 {
        let offset = point - self.eye.point;
        let fibres = noise(Vec2::new(24.0 * angle(offset.y, offset.x), 700.0 * radius)) * visibility(0.0008, voxel);
        IRIS_INNER.lerp(IRIS_OUTER, ease(PUPIL_RADIUS, EYE_RADIUS, radius + 0.001 * fibres)) * (1.0 + 0.2 * fibres)
    }
}

/// The distance from the mouth's axis, with the ring of the lips squeezed to a circle, and the way out along it.
#[inline]
fn mouth_coordinates(point: Vec3) -> Vec2 {
    let offset = point - MOUTH_CENTRE;
    let across = Vec2::new(offset.dot(MOUTH_UP), offset.z * (MOUTH_SIZE.x / MOUTH_SIZE.y));
    Vec2::new(across.length(), offset.dot(MOUTH_OUT) + MOUTH_CURL * (offset.z.min(0.025)).powi(2))
}

#[inline]
fn lips(mouth: Vec2) -> f32 {
    mouth.distance(Vec2::new(MOUTH_SIZE.x, 0.0)) - LIP_RADIUS
}

#[inline]
fn gape(mouth: Vec2) -> f32 {
    mouth.with_y((mouth.y + 0.001).min(0.0)).length() - (MOUTH_SIZE.x - 0.7 * LIP_RADIUS)
}

fn paint_mouth(point: Vec3, skin: Vec3, voxel: f32) -> Vec3 {
    let mouth = mouth_coordinates(point);
    let crease = 1.0 - 0.25 * line(lips(mouth) - 0.0015, 0.0015, voxel);
    let skin = skin.lerp(LIP, 0.8 * ease(0.006, -0.001, lips(mouth))) * crease;
    let inside = ease(MOUTH_SIZE.x + voxel, MOUTH_SIZE.x - LIP_RADIUS - voxel, mouth.x);
    skin.lerp(THROAT, inside * ease(0.004 + voxel, -0.002 - voxel, mouth.y) * ease(-0.04, -0.02, mouth.y))
}
