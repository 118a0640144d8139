//! Path tracing: light is kept, no ray finds a crack, and media and lights are those of the other shadings.

use std::f64::consts::TAU;

use shellvox::glam::{DAffine3, DQuat, DVec3, UVec3};
use shellvox::{
    Backend, CageKind, Camera, Channel, Cut, DeviceOptions, Ground, Instance, Layout, Light, LightKind, Model,
    Pipeline, Renderer, Role, Scene, Settings, Shading, ValueType, Volume,
};

use crate::support::files::Folder;
use crate::support::models::{
    Matter, bend, binary_volume, capsule, grid_mesh, in_place, knotted_tube, pear, posed, smooth_solid, with_look,
};
use crate::support::pictures::{on_both_backends, psnr, total, unlit};
use crate::support::tracing::{draw, environment, mean, orthographic, traced};

on_both_backends!(
    white_clouds_and_surfaces_vanish_in_an_even_environment_at_rest_and_bent_through_themselves,
    no_ray_of_a_million_from_random_places_escapes_a_closed_shell,
    paths_collide_as_often_as_the_march_finds_matter_opaque,
    a_floor_shows_the_colour_of_each_kind_of_light,
    a_shadow_is_as_soft_as_its_sun_is_wide,
    a_light_without_shadows_reaches_under_a_roof_and_bounces_do_too,
    the_ground_takes_the_share_of_its_light_that_a_ball_hides,
    a_traced_frame_depends_on_its_inputs_alone,
);

/// Unit voxels about the origin.
fn volume_of(size: UVec3, channels: Vec<Channel>, fill: impl Fn(DVec3, &mut [f32]) + Sync) -> Volume {
    let place = DAffine3::from_translation(-0.5 * (size.as_dvec3() - 1.0));
    let layout = Layout::new(size, place, channels).unwrap();
    Volume::from_fn(layout, |at, voxel| fill(place.transform_point3(at.as_dvec3()), voxel)).unwrap()
}

fn white(size: UVec3, alpha: impl Fn(DVec3) -> f64 + Sync) -> Volume {
    volume_of(size, Channel::colored(ValueType::U8, &[Role::Alpha]), |at, voxel| {
        voxel.copy_from_slice(&[255.0, 255.0, 255.0, (255.0 * alpha(at)).round() as f32]);
    })
}

fn white_clouds_and_surfaces_vanish_in_an_even_environment_at_rest_and_bent_through_themselves(backend: Backend) {
    let size = UVec3::new(88, 24, 24);
    let height = |at: DVec3| (at.y.hypot(at.z) - 7.0 + 2.0 * (0.7 * at.x).sin()).max(at.x.abs() - 40.0);
    let density = |at: DVec3| (-height(at) / 3.0).clamp(0.0, 1.0);
    let scalar = vec![Channel::new("value", Role::Scalar, ValueType::F32)];
    let values = volume_of(size, scalar, |at, voxel| voxel[0] = density(at) as f32);
    let volumes = [
        (white(size, |at| 0.4 * density(at)), CageKind::Solid),
        (white(size, |at| 0.3 * density(at)), CageKind::Shell),
        (with_look(&values, &[(0.0, [1.0, 1.0, 1.0, 0.0]), (1.0, [1.0, 1.0, 1.0, 0.7])]), CageKind::Solid),
        (smooth_solid(size, height), CageKind::Shell),
        (white(size, |at| f64::from(height(at) < 0.0)), CageKind::Solid),
    ];
    let mesh = grid_mesh([10, 20], |u, v| DVec3::new(80.0 * v - 40.0, 6.0 * (TAU * u).cos(), 6.0 * (TAU * u).sin()));
    let knot = posed(&mesh, |at| bend(1.2 * TAU / 80.0)(at) + DVec3::Z * 0.04 * at.x);
    let folder = Folder::new();
    let mut settings = traced([48, 48], 8);
    (settings.environment, settings.backdrop) = (Some(environment(&folder, |_| DVec3::ONE)), false);
    for (number, (volume, cage)) in volumes.into_iter().enumerate() {
        let scene = Scene::single(Model::bound(volume, knot.clone(), &in_place(cage)).unwrap());
        let mut renderer = Renderer::new(backend, &scene).unwrap();
        for is_at_rest in [true, false] {
            (settings.rest_pose, settings.anisotropy) = (is_at_rest, if is_at_rest { 0.0 } else { 0.6 });
            let camera = Camera::look_at(DVec3::new(30.0, 70.0, 70.0), DVec3::Y * 8.0);
            let found = mean(&renderer.render(&camera, 0.0, &settings).unwrap());
            let lost = (found.truncate() / found.w - 1.0).abs().max_element();
            println!("volume {number}, at rest {is_at_rest}: {:.3}% of the light is lost or made", 100.0 * lost);
            assert!(found.w > 0.1 && lost < 0.01, "volume {number}, at rest {is_at_rest}: {found}");
        }
    }
}

fn no_ray_of_a_million_from_random_places_escapes_a_closed_shell(backend: Backend) {
    // A wall of one voxel. The haze within starts rays anywhere, and as all is white, no path ends before its last bounce.
    let is_within = |at: DVec3| (at * DVec3::new(0.5, 1.0, 1.0)).length() < 13.0;
    let has_wall =
        |at: DVec3| !is_within(at) && DVec3::AXES.iter().any(|&axis| is_within(at + axis) || is_within(at - axis));
    let room = |window: f64| {
        let alpha = |at: DVec3| match has_wall(at) {
            true => f64::from(at.distance(DVec3::Y * 13.5) > window),
            false => 0.05 * f64::from(is_within(at)),
        };
        white(UVec3::new(60, 32, 32), alpha)
    };
    let folder = Folder::new();
    let mut settings = traced([1, 1], 1);
    settings.environment = Some(environment(&folder, |toward| DVec3::splat(if toward.y > 0.8 { 9.0 } else { 1.0 })));
    settings.bounces = 64;
    let twist = |at: DVec3| bend(0.035)(DQuat::from_rotation_x(0.03 * at.x) * at);
    let motion = posed(&capsule(DVec3::ZERO, 24.0, 12.0, [9, 7]), twist);
    let mut light_within = |window: f64, side: u32| {
        settings.size = [side; 2];
        let scene = Scene::single(Model::bound(room(window), motion.clone(), &in_place(CageKind::Solid)).unwrap());
        mean(&draw(backend, &scene, &Camera::look_at(DVec3::new(1.0, 2.0, 3.0), DVec3::X * 9.0), &settings))
    };
    assert_eq!(light_within(0.0, 128), shellvox::glam::DVec4::W);
    assert!(light_within(1.5, 32).x > 0.01, "a window of a few voxels lets no light in");
}

fn two_pears() -> Scene {
    let mut crossing = Instance::of(1);
    crossing.transform =
        DAffine3::from_scale_rotation_translation(DVec3::splat(0.7), DQuat::from_rotation_z(1.2), DVec3::Z);
    Scene::new(vec![pear(Matter::Jelly, bend(0.5)), pear(Matter::Both, bend(-0.4))], vec![Instance::of(0), crossing])
        .unwrap()
}

fn paths_collide_as_often_as_the_march_finds_matter_opaque(backend: Backend) {
    let near = Camera::look_at(DVec3::new(2.0, 3.0, 7.0), DVec3::ZERO);
    let knot = Camera::look_at(DVec3::new(20.0, 50.0, 110.0), DVec3::Y * 14.0);
    let scan = Scene::single(pear(Matter::Scan, bend(0.5)));
    let scenes = [
        ("a shell that overlaps itself", Scene::single(knotted_tube(CageKind::Shell)), knot, None),
        ("a lattice that does", Scene::single(knotted_tube(CageKind::Solid)), knot, None),
        ("two instances", two_pears(), near, None),
        ("a scan", scan.clone(), near, None),
        ("a cut scan", scan, near, Some(Cut { normal: DVec3::new(1.0, 0.0, 1.0), offset: 0.2 })),
    ];
    for (what, scene, camera, cut) in scenes {
        let mut renderer = Renderer::new(backend, &scene).unwrap();
        let [found, expected] = [Shading::Traced, Shading::Unlit].map(|shading| {
            let mut settings = unlit([24, 18], Pipeline::Walk, Some(0));
            (settings.shading, settings.samples, settings.bounces, settings.step) = (shading, 256, 0, 0.5);
            settings.cuts.extend(cut);
            Vec::from_iter(renderer.render(&camera, 0.0, &settings).unwrap().pixels().iter().map(|pixel| [pixel[3]; 4]))
        });
        // Independent samples would give 30 dB at an opacity of a half.
        let (ratio, psnr) = (total(&found).w / total(&expected).w, psnr(&found, &expected));
        println!("{what}: {ratio:.4} times the opacity, {psnr:.1} dB");
        assert!((ratio - 1.0).abs() < 0.01 && psnr > 30.0, "{what}: {ratio}, {psnr} dB");
    }
}

/// A white floor whose top is at y = 0, and perhaps a roof at y = 20 over its half where x < 0.
fn floor(has_roof: bool, lights: Vec<Light>) -> Scene {
    let is_solid = |at: DVec3| (-3.0..0.0).contains(&at.y) || (has_roof && at.x < 0.0 && (20.0..21.0).contains(&at.y));
    let volume = binary_volume(UVec3::new(96, 44, 96), |at| is_solid(at).then_some([255.0; 3]));
    Scene::single(Model::still(volume).unwrap()).with_lights(lights).unwrap()
}

fn a_floor_shows_the_colour_of_each_kind_of_light(backend: Backend) {
    let slanted = DVec3::new(0.6, 0.8, 0.0);
    let mut wide = Light::new(LightKind::Sun(DVec3::Y), 0.7);
    wide.angle_degrees = 120.0;
    let (sun, sky) = (Light::new(LightKind::Sun(slanted), 0.5), Light::new(LightKind::Sky, 0.3));
    let point = Light::new(LightKind::Point(slanted * 20.0), 200.0);
    for (lights, expected) in
        [(vec![sun], 0.4), (vec![wide], 0.7), (vec![point], 0.4), (vec![sky], 0.3), (vec![sun, wide, point, sky], 1.8)]
    {
        let found = mean(&draw(
            backend,
            &floor(false, lights.clone()),
            &orthographic(DVec3::new(0.0, 30.0, 20.0), 1.0),
            &traced([16, 16], 64),
        ));
        // The glossy 4% goes elsewhere, or comes to the eye.
        assert!((found.x / expected - 1.0).abs() < 0.05, "{lights:?}: {found}");
    }
}

fn a_shadow_is_as_soft_as_its_sun_is_wide(backend: Backend) {
    for degrees in [0.0, 10.0, 30.0_f64] {
        let mut sun = Light::new(LightKind::Sun(DVec3::Y), 1.0);
        sun.angle_degrees = degrees as f32;
        let mut settings = traced([64, 1], 256);
        (settings.bounces, settings.filter) = (1, Some(shellvox::Filter::Nearest));
        let picture =
            draw(backend, &floor(true, vec![sun]), &orthographic(DVec3::new(0.0, 10.0, 10.0), 0.25), &settings);
        let (row, radius) = (picture.pixels(), 20.5 * (0.5 * degrees).to_radians().tan());
        for (column, pixel) in row.iter().enumerate() {
            // The share of a disc on one side of a line.
            let x = ((column as f64 - 31.5) * 0.25 / radius).clamp(-1.0, 1.0);
            let open = 0.5 + (x * (1.0 - x * x).sqrt() + x.asin()) / std::f64::consts::PI;
            assert!((f64::from(pixel[0] / row[63][0]) - open).abs() < 0.04, "{degrees}°, column {column}: {pixel:?}");
        }
    }
}

fn a_light_without_shadows_reaches_under_a_roof_and_bounces_do_too(backend: Backend) {
    let light_under = |casts_shadows: bool, bounces: u32| {
        let mut sun = Light::new(LightKind::Sun(DVec3::Y), 1.0);
        sun.casts_shadows = casts_shadows;
        let mut settings = traced([8, 8], 32);
        settings.bounces = bounces;
        let camera = Camera::look_at(DVec3::new(-10.0, 10.0, 10.0), DVec3::X * -10.0);
        mean(&draw(backend, &floor(true, vec![sun]), &camera, &settings)).x
    };
    assert_eq!(light_under(true, 1), 0.0);
    assert!((light_under(false, 1) - 1.0).abs() < 0.05 && (0.02..0.5).contains(&light_under(true, 3)));
}

fn the_ground_takes_the_share_of_its_light_that_a_ball_hides(backend: Backend) {
    let ball = Model::still(smooth_solid(UVec3::splat(32), |at| at.length() - 12.0)).unwrap();
    let folder = Folder::new();
    let mut settings = traced([8, 8], 256);
    settings.ground = Some(Ground::under(shellvox::Bounds::around([DVec3::Y * -24.0]), DVec3::Y));
    settings.backdrop = false;
    let camera = Camera::look_at(DVec3::new(0.0, -22.0, 1.0), DVec3::Y * -24.0);
    let sun = Light::new(LightKind::Sun(DVec3::Y), 1.0);
    // From twice its radius, it hides a quarter of an even sky, and all of a sun.
    settings.environment = Some(environment(&folder, |_| DVec3::ONE));
    for (lights, hidden) in [(vec![], 0.25), (vec![sun], 0.625)] {
        let found = mean(&draw(backend, &Scene::single(ball.clone()).with_lights(lights).unwrap(), &camera, &settings));
        assert!(found.x == 0.0 && (found.w - hidden).abs() < 0.015, "{found}");
    }
}

fn a_traced_frame_depends_on_its_inputs_alone(backend: Backend) {
    let (scene, camera) = (two_pears(), Camera::look_at(DVec3::new(0.5, 1.0, 3.5), DVec3::ZERO));
    let settings = |samples: u32| {
        let mut settings: Settings = traced([48, 32], samples);
        (settings.bounces, settings.aperture, settings.level) = (3, 0.05, Some(0));
        settings
    };
    let expected = draw(backend, &scene, &camera, &settings(2));

    let mut options = DeviceOptions::from(backend);
    options.cache_bytes = Some(6 << 20);
    let mut renderer = Renderer::new(options, &scene).unwrap();
    renderer.draw(&Camera::look_at(DVec3::NEG_ONE * 2.0, DVec3::ZERO), 0.0, &settings(1)).unwrap();
    let stats = renderer.refine(&camera, 0.0, &settings(1)).unwrap();
    assert!(stats.passes > 2 && stats.bricks_loaded > 200, "{stats:?}");
    assert!(renderer.render(&camera, 0.0, &settings(2)).unwrap() == expected);
    renderer.set_scene(&scene).unwrap();
    let continued = renderer.render(&camera, 0.0, &settings(3)).unwrap();
    assert!(continued == draw(backend, &scene, &camera, &settings(3)));
    // Each frame of a still scene has other noise.
    assert!(renderer.render(&camera, 1.0, &settings(2)).unwrap() != expected);
}
