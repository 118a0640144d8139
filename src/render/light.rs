//! Lights, and the ground that catches their shadows.

use std::ffi::OsStr;

use glam::{DVec3, Vec3};

use super::abi::MAX_LIGHTS;
use crate::options::{Form, OptionSpec, joined, numbers, refused};
use crate::{Bounds, Error, Result};

/// Where light comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LightKind {
    /// From far away in this direction.
    Sun(DVec3),
    /// From this place. It falls off with the square of the distance.
    Point(DVec3),
    /// From all around, and most from above.
    Sky,
}

/// One of a scene's lights. Start from [`Light::new`] and change fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Light {
    /// Where it comes from.
    pub kind: LightKind,
    /// In linear light: what a white surface shows that faces it. For a point, at one unit from it.
    pub color: Vec3,
    /// Whether a sun or a point casts shadows, as it does by default.
    pub casts_shadows: bool,
    /// How wide a sun looks in a traced picture, from 0 to 180. A wider one casts softer shadows. Default: 4.
    pub angle_degrees: f32,
}

impl Light {
    /// A white light of some strength.
    pub fn new(kind: LightKind, strength: f32) -> Self {
        Self { kind, color: Vec3::splat(strength), casts_shadows: true, angle_degrees: 4.0 }
    }

    pub(crate) fn check(lights: &[Self]) -> Result<()> {
        let is_placed = |light: &Self| match light.kind {
            LightKind::Sun(toward) => toward.try_normalize().is_some(),
            LightKind::Point(position) => position.is_finite(),
            LightKind::Sky => true,
        };
        if lights.len() > MAX_LIGHTS as usize {
            Err(Error::input(format!("there are {} lights", lights.len()), format!("keep at most {MAX_LIGHTS}")))
        } else if !lights.iter().all(is_placed) {
            Err(Error::input("a light has no direction or no place", "give it three finite numbers, not all 0"))
        } else if !lights.iter().all(|light| light.color.is_finite() && light.color.min_element() >= 0.0) {
            Err(Error::input("a light's colour is negative or not finite", "give it a strength of 0 or more"))
        } else if !lights.iter().all(|light| (0.0..=180.0).contains(&light.angle_degrees)) {
            Err(Error::input("a light's angle is out of range", "keep it from 0 to 180 degrees"))
        } else {
            Ok(())
        }
    }
}

/// A plane that shows nothing but shadows. It is black, and as opaque as the share of its light that they take.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ground {
    /// The direction that it faces.
    pub up: DVec3,
    /// How far it lies from the origin in that direction, in world units.
    pub height: f64,
}

impl Ground {
    /// The ground on which a box stands.
    pub fn under(bounds: Bounds, up: DVec3) -> Self {
        let lowest =
            bounds.corners().map(|corner| corner.dot(up.normalize_or_zero())).into_iter().fold(f64::MAX, f64::min);
        Self { up, height: if bounds.is_empty() { 0.0 } else { lowest } }
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.up.try_normalize().is_some() && self.height.is_finite() {
            return Ok(());
        }
        Err(Error::input("the ground has no direction or no height", "give it finite numbers, and an up that is not 0"))
    }

    /// What its text leaves out stays as it is.
    pub(super) fn option(name: &'static str) -> OptionSpec<Option<Self>> {
        let get = |ground: &Option<Self>| ground.and_then(|ground| joined(ground.up.extend(ground.height).to_array()));
        let set = |ground: &mut Option<Self>, text: &OsStr| {
            let old = ground.unwrap_or(Self { up: DVec3::Y, height: 0.0 });
            *ground = Some(match numbers(text)[..] {
                [] if text.is_empty() => old,
                [height] => Self { height, ..old },
                [x, y, z, height] => Self { up: DVec3::new(x, y, z), height },
                _ => return Err(refused(text, "write a height, or a direction and a height such as 0,0,1,-2.5")),
            });
            Ok(())
        };
        OptionSpec::custom(name, Form::OptionalNumbers, get, set).value_name("HEIGHT")
    }
}
