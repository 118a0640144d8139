//! The ambient occlusion of finished pictures, which follows the pose.

use std::f64::consts::PI;

use shellvox::glam::{DAffine3, DVec3, UVec3};
use shellvox::{
    Animation, Backend, Bounds, CageKind, Camera, DeviceOptions, Filter, Instance, Lens, Light, LightKind, Model,
    Picture, Pipeline, Renderer, Scene, Settings,
};

use crate::support::blocks::{block, block_mesh, holds};
use crate::support::models::{binary_volume, in_place};
use crate::support::pictures::{centres, on_both_backends};

on_both_backends!(
    a_wall_dims_the_floor_where_its_pose_or_its_instance_puts_it_and_not_where_it_was,
    a_wall_that_is_out_of_view_dims_the_floor_in_any_cache,
);

const SIZE: [u32; 2] = [160, 16];
/// 7% of the volume's length.
const REACH: f64 = 14.0;

fn floor() -> Bounds {
    block([-90, -24, -20], [90, 24, -16])
}

/// It stands on the floor, as it does after it has moved.
fn wall() -> Bounds {
    block([-30, -24, -16], [-26, 24, 4])
}

const MOVED: DVec3 = DVec3::new(50.0, 0.0, 0.0);

/// The last of the blocks moves by `shift`.
fn model(blocks: &[Bounds], shift: DVec3, cage: CageKind) -> Model {
    let color = |at| blocks.iter().any(|block| holds(block, at)).then_some([255.0; 3]);
    let mesh = block_mesh(blocks);
    let mut pose = mesh.positions().to_vec();
    pose.iter_mut().rev().take(8).for_each(|at| *at += shift);
    let motion = Animation::from_poses(mesh, vec![pose]).unwrap();
    Model::bound(binary_volume(UVec3::new(200, 48, 48), color), motion, &in_place(cage)).unwrap()
}

fn under_the_sky(scene: Scene) -> Scene {
    scene.with_lights(vec![Light::new(LightKind::Sky, 1.0)]).unwrap()
}

fn two_instances() -> Scene {
    let mut moved = Instance::of(1);
    moved.transform = DAffine3::from_translation(MOVED);
    let models = [floor(), wall()].map(|block| model(&[block], DVec3::ZERO, CageKind::Shell));
    under_the_sky(Scene::new(models.into(), vec![Instance::of(0), moved]).unwrap())
}

fn from_above(x: f64, height: f64) -> Camera {
    Camera::look_at(DVec3::new(x, 0.0, 500.0), DVec3::X * x).with_lens(Lens::Orthographic { height })
}

/// The share of its light that each pixel keeps.
fn openness(renderer: &mut Renderer, camera: &Camera, mut settings: Settings) -> Vec<f64> {
    let [open, dimmed]: [Picture; 2] = [false, true].map(|occlusion| {
        (settings.size, settings.occlusion) = (SIZE, occlusion);
        renderer.render(camera, 0.0, &settings).unwrap()
    });
    open.pixels().iter().zip(dimmed.pixels()).map(|(open, dimmed)| f64::from(dimmed[0] / open[0])).collect()
}

/// At some distance from a wall. `toward` is the part of a ray's direction that leads to it.
fn expected_at(distance: f64) -> f64 {
    let lost = |toward: f64| {
        let density = 2.0 / PI * (1.0 - toward * toward).sqrt();
        density * (1.0 - (distance / (REACH * toward)).powi(2)).max(0.0)
    };
    1.0 - 1.3 * (0..200).map(|step| lost((f64::from(step) + 0.5) / 200.0) / 200.0).sum::<f64>()
}

fn cubes(samples: u32) -> Settings {
    let mut settings = Settings::default();
    (settings.filter, settings.samples) = (Some(Filter::Nearest), samples);
    settings
}

fn a_wall_dims_the_floor_where_its_pose_or_its_instance_puts_it_and_not_where_it_was(backend: Backend) {
    let posed = |cage| under_the_sky(Scene::single(model(&[floor(), wall()], MOVED, cage)));
    let scenes = [("shell", posed(CageKind::Shell)), ("solid", posed(CageKind::Solid)), ("instances", two_instances())];
    for (what, scene) in scenes {
        let mut renderer = Renderer::new(backend, &scene).unwrap();
        let mut smooth = cubes(1);
        (smooth.filter, smooth.pipeline) = (Some(Filter::Linear), Pipeline::Rays);
        for (settings, tolerance) in
            [(cubes(1), 0.04), (cubes(Settings::AUTO_SAMPLES), 0.04), (cubes(8), 0.02), (smooth, 0.06)]
        {
            let found = openness(&mut renderer, &from_above(0.0, 8.0), settings.clone());
            for (at, found) in centres(SIZE, 8.0).zip(found) {
                let distance = (at.x - 22.0).abs() - 2.0;
                let is_near = distance < 2.0 || (found - expected_at(distance)).abs() < tolerance;
                assert!(
                    is_near,
                    "{what}, {} samples, at {at}: {found}, not {}",
                    settings.samples,
                    expected_at(distance)
                );
            }
        }
        let mut at_rest = cubes(1);
        at_rest.posed_occlusion = false;
        assert!(openness(&mut renderer, &from_above(14.0, 1.0), at_rest).iter().all(|&share| share > 0.99), "{what}");
    }
}

fn a_wall_that_is_out_of_view_dims_the_floor_in_any_cache(backend: Backend) {
    // The view ends 3 before the wall.
    let (scene, camera) = (two_instances(), from_above(12.0, 1.0));
    let found = openness(&mut Renderer::new(backend, &scene).unwrap(), &camera, cubes(1));
    assert!((found[8 * 160 + 151] - expected_at(3.5)).abs() < 0.04, "{}", found[8 * 160 + 151]);

    let mut cramped = DeviceOptions::from(backend);
    cramped.cache_bytes = Some(600 << 10);
    assert!(openness(&mut Renderer::new(cramped, &scene).unwrap(), &camera, cubes(1)) == found);
}
