//! Which lights a shot has: the scene's or the usual ones, and what stands for an environment.

use std::sync::Arc;

use glam::{DQuat, DVec3, Vec3};

use crate::render::abi::MAX_LIGHTS;
use crate::render::{Environment, Light, LightKind, Shot};

pub(super) struct Lights {
    /// The scene's.
    pub own: Vec<Light>,
    pub up: DVec3,
    pub environment: Option<Arc<Environment>>,
}

fn light(kind: LightKind, color: Vec3) -> Light {
    Light { color, ..Light::new(kind, 1.0) }
}

/// A warm key from the upper left, a cool and wide fill from the right, and a sky.
fn usual_lights(shot: &Shot) -> Vec<Light> {
    let sun = |toward: [f64; 3]| LightKind::Sun(shot.viewpoint.axes * DVec3::from(toward));
    let fill = light(sun([0.71, 0.24, -0.67]), Vec3::new(0.16, 0.17, 0.19));
    vec![
        light(sun([-0.44, -0.66, -0.61]), Vec3::new(0.80, 0.77, 0.72)),
        // A shadow map has hard edges, so `lit` dims it by its occlusion instead.
        Light { casts_shadows: shot.settings.is_traced(), angle_degrees: 60.0, ..fill },
        light(LightKind::Sky, Vec3::new(0.29, 0.30, 0.32)),
    ]
}

impl Lights {
    /// At most [`MAX_LIGHTS`] of them are suns and points. A traced shot has its environment besides.
    pub fn in_shot(&self, shot: &Shot) -> Vec<Light> {
        let Some(environment) = &self.environment else {
            return if self.own.is_empty() { usual_lights(shot) } else { self.own.clone() };
        };
        let mut lights: Vec<Light> = self.own.iter().copied().filter(|light| light.kind != LightKind::Sky).collect();
        if !shot.settings.is_traced() {
            let (likeness, strength) = (&environment.likeness, shot.settings.environment_strength);
            if likeness.sun != Vec3::ZERO && lights.len() < MAX_LIGHTS as usize {
                let toward = self.world_from_map(shot) * likeness.toward_sun;
                lights.push(light(LightKind::Sun(toward), likeness.sun * strength));
            }
            lights.push(light(LightKind::Sky, likeness.sky * strength));
        }
        lights
    }

    /// Towards the sky's bright side, in world space; `None` for the picture's top. A longer one makes it less even.
    pub fn sky_lean(&self, shot: &Shot) -> Option<DVec3> {
        match &self.environment {
            Some(environment) => Some(self.world_from_map(shot) * environment.likeness.lean),
            None => (!self.own.is_empty()).then_some(self.up),
        }
    }

    pub fn world_from_map(&self, shot: &Shot) -> DQuat {
        DQuat::from_rotation_arc(DVec3::Y, shot.settings.environment_up.unwrap_or(self.up).normalize())
            * DQuat::from_rotation_y(shot.settings.environment_rotation.to_radians().into())
    }
}
