//! Crowds of koi: those that mill about a pond, seen from above, and the shoal, seen from its side.

use glam::{DAffine3, DQuat, DVec3};

use crate::scene::scatter::{Draw, Rng, Scatter};
use crate::{Camera, Instance, Model, Result, Scene};

/// Each koi has this much of the pond to itself, in its own lengths squared.
const ROOM: f64 = 0.115;
/// The pond is this many lengths deep.
const DEPTH: f64 = 1.6;
/// The camera leans this far from straight down, in radians.
const LEAN: f64 = 0.2;

fn pond(count: usize) -> DVec3 {
    let side = (count as f64 * ROOM / (16.0 * 9.0)).sqrt();
    DVec3::new(16.0 * side, DEPTH, 9.0 * side)
}

/// All the koi are in its view.
pub(super) fn camera(count: usize) -> Camera {
    let distance = 0.5 * (pond(count).z + 0.6) / 15_f64.to_radians().tan() * (1.0 + 0.3 * LEAN) + 0.5 * DEPTH;
    Camera::look_at(DQuat::from_rotation_x(LEAN) * DVec3::Y * distance, DVec3::ZERO)
}

pub(super) fn scene(koi: Model, count: usize) -> Result<Scene> {
    let size = pond(count);
    let mut rng = Rng(7);
    let places = rng.spread(count, size, false);
    let instance = |place: DVec3| {
        // They swim round two eddies that turn against each other.
        let at = place / size * std::f64::consts::PI;
        let heading = ((2.0 * at.x).cos() * at.z.cos()).atan2(-0.9 * (2.0 * at.x).sin() * at.z.sin());
        let turn = DQuat::from_rotation_y(heading + rng.between([-0.2, 0.2]))
            * DQuat::from_rotation_x(rng.between([-0.5, 0.5]));
        let transform = DAffine3::from_scale_rotation_translation(DVec3::splat(rng.between([0.8, 1.2])), turn, place);
        // Whole numbers of beats in four seconds, so that the scene loops.
        Instance {
            transform,
            offset: rng.between([0.0, 2.0]),
            speed: 0.5 * rng.between([2.0, 5.0]).floor(),
            ..Instance::of(0)
        }
    };
    Scene::new(vec![koi], places.into_iter().map(instance).collect())?.with_frames(0..=95, 24.0)
}

/// As a scene file's `scatter = { count = 1000, size = [8, 4, 6], rotate = [0, 30, 0], offset = [0, 2] }`.
pub(super) fn shoal(koi: Model) -> Result<Scene> {
    let (size, rotate) = ([8.0, 4.0, 6.0], [0.0, 30.0, 0.0]);
    let scatter = Scatter { count: 1000, size, rotate, offset: [0.0, 2.0], ..Scatter::default() };
    let instance = |Draw { shift, turn, offset, .. }| Instance {
        transform: DAffine3::from_rotation_translation(turn, shift),
        offset,
        ..Instance::of(0)
    };
    Scene::new(vec![koi], scatter.draws().map(instance).collect())
}
