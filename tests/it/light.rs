//! Lights, shadows and occlusion, against closed forms.

use shellvox::glam::{DAffine3, DVec3, UVec3};
use shellvox::{
    Animation, Backend, Bounds, CageKind, Camera, Channel, Filter, Ground, Instance, Layout, Lens, Light, LightKind,
    Model, Picture, Renderer, Role, Scene, Settings, Shading, ValueType, Volume,
};

use crate::support::models::{bend, capsule, in_place, smooth_solid};
use crate::support::pictures::{centres, on_both_backends};

on_both_backends!(
    a_sphere_casts_its_closed_form_shadow,
    a_slab_lets_through_and_scatters_its_closed_form,
    a_lit_surface_follows_the_cosine_and_the_inverse_square_with_no_acne,
    a_shadow_follows_a_moving_limb,
    a_crease_sees_less_sky_and_a_plane_sees_all,
);

const SIZE: [u32; 2] = [160, 120];

fn lit() -> Settings {
    let mut settings = Settings::default();
    (settings.size, settings.samples) = (SIZE, 1);
    settings
}

fn with_ground(height: f64) -> Settings {
    let mut settings = lit();
    settings.ground = Some(Ground::under(Bounds::around([DVec3::Z * height]), DVec3::Z));
    settings
}

/// Looks down the z axis, and sees `height` units.
fn from_above(height: f64) -> Camera {
    Camera::look_at(DVec3::Z * 500.0, DVec3::ZERO).with_lens(Lens::Orthographic { height })
}

fn under(backend: Backend, scene: Scene, kind: LightKind, strength: f32) -> Renderer {
    Renderer::new(backend, &scene.with_lights(vec![Light::new(kind, strength)]).unwrap()).unwrap()
}

fn still(volume: Volume) -> Scene {
    Scene::single(Model::still(volume).unwrap())
}

fn ball() -> Volume {
    smooth_solid(UVec3::splat(48), |p| p.length() - 20.0)
}

/// Asserts that the ground is dark where `clearance`, the way by which the ray to the light misses, is negative.
#[track_caller]
fn assert_shadow(picture: &Picture, height: f64, is_hidden: impl Fn(DVec3) -> bool, clearance: impl Fn(DVec3) -> f64) {
    let (blur, mut dark) = (4.0 * height / f64::from(SIZE[1]), 0);
    for (at, pixel) in centres(SIZE, height).zip(picture.pixels()).filter(|(at, _)| !is_hidden(*at)) {
        let expected = if clearance(at) < 0.0 { 1.0 } else { 0.0 };
        assert!(clearance(at).abs() < blur || (pixel[3] - expected).abs() < 1e-3, "{at}: {pixel:?}");
        dark += usize::from(clearance(at) < -blur);
    }
    assert!(dark > 100, "only {dark} pixels are in the shadow");
}

fn a_sphere_casts_its_closed_form_shadow(backend: Backend) {
    let (floor, height, place) = (DVec3::Z * -30.0, 140.0, DVec3::new(-70.0, 25.0, 60.0));
    let model = Model::still(ball()).unwrap();
    let mut far = Instance::of(0);
    far.transform = DAffine3::from_translation(DVec3::new(-200.0, 150.0, 100.0));
    // With the far one, the light is among the matter and needs a cube of maps.
    let pair = Scene::new(vec![model.clone()], vec![Instance::of(0), far]).unwrap();
    let (sun, point, lone) = (LightKind::Sun(place), LightKind::Point(place), Scene::single(model));
    for (scene, kind) in [(lone.clone(), sun), (pair.clone(), sun), (lone, point), (pair, point)] {
        let picture = under(backend, scene, kind, 1.0).render(&from_above(height), 0.0, &with_ground(floor.z)).unwrap();
        let toward = |at: DVec3| if kind == sun { place } else { place - at }.normalize();
        let clearance = |at: DVec3| (at + floor).cross(toward(at + floor)).length() - 20.0;
        assert_shadow(&picture, height, |at| at.length() < 22.0, clearance);
    }
}

fn a_slab_lets_through_and_scatters_its_closed_form(backend: Backend) {
    // It is white, as the closed form needs one colour at every depth.
    let place = DAffine3::from_translation(DVec3::new(-29.5, -29.5, -11.5));
    let layout = Layout::new(UVec3::new(60, 60, 24), place, Channel::colored(ValueType::U8, &[Role::Alpha])).unwrap();
    let fill = |at: UVec3, voxel: &mut [f32]| {
        voxel.copy_from_slice(&[255.0, 255.0, 255.0, if (4..20).contains(&at.z) { 20.0 } else { 0.0 }]);
    };
    let slab = Volume::from_fn(layout, fill).unwrap();
    let (toward, clear) = (DVec3::new(-0.8, 0.0, 0.6), |length: f64| (1.0 - 20.0_f64 / 255.0).powf(length));
    let pixel = |picture: Picture, x: f64| picture.pixels()[(60 * SIZE[0]) as usize + (80.0 + x / 2.0) as usize];
    for filter in [Filter::Linear, Filter::Nearest] {
        let (mut renderer, mut settings) =
            (under(backend, still(slab.clone()), LightKind::Sun(toward), 1.0), with_ground(-60.0));
        (settings.filter, settings.level) = (Some(filter), Some(0));
        let shadow = pixel(renderer.render(&from_above(240.0), 0.0, &settings).unwrap(), 80.0)[3];
        assert!((f64::from(shadow) - (1.0 - clear(16.0 / toward.z))).abs() < 0.005, "{filter:?}: {shadow}");
    }

    // Light from depth s has come through s on its way out, and 1.25 s on its way in.
    let (mut renderer, mut settings) =
        (under(backend, still(slab), LightKind::Sun(DVec3::new(0.6, 0.0, 0.8)), 1.0), lit());
    settings.step = 0.25;
    let [shadowed, plain] = [true, false].map(|shadows| {
        settings.shadows = shadows;
        f64::from(pixel(renderer.render(&from_above(12.0), 0.0, &settings).unwrap(), 0.0)[1])
    });
    // So that matter does not shade itself, a shadow is looked up nearer to the light: by a texel of 2.5 pixels, half a
    // step, and one of 256 slices through the ball of 97 voxels. Down to `lit`, that leaves nothing in the way.
    let bias = 0.25 + 0.125 + 97.0 / 255.0;
    let lit = bias / 1.25;
    let deeper = (clear(2.25 * lit) - clear(2.25 * 16.0)) / 2.25 / clear(bias);
    let expected = (1.0 - clear(lit) + deeper) / (1.0 - clear(16.0));
    // The map holds bytes.
    assert!((shadowed / plain - expected).abs() < 1.0 / 255.0, "{} is not {expected}", shadowed / plain);
}

fn a_lit_surface_follows_the_cosine_and_the_inverse_square_with_no_acne(backend: Backend) {
    let place = DVec3::new(80.0, 30.0, 20.0);
    for (kind, strength) in [(LightKind::Sun(place), 0.9), (LightKind::Point(place), 4000.0)] {
        let mut renderer = under(backend, still(ball()), kind, strength);
        for (height, level) in [(12.0, 0), (44.0, 0), (200.0, 0), (300.0, 1)] {
            let mut settings = lit();
            let picture = renderer.render(&from_above(height), 0.0, &settings).unwrap();
            settings.shadows = false;
            let plain = renderer.render(&from_above(height), 0.0, &settings).unwrap();
            let darkened = picture.pixels().iter().zip(plain.pixels()).map(|(a, b)| b[0] - a[0]).fold(0.0, f32::max);
            assert!(darkened < 0.03, "{kind:?}, {height} units high: a convex shape shades itself by {darkened}");
            for (at, pixel) in
                centres(SIZE, height).zip(picture.pixels()).filter(|(at, _)| level == 0 && at.length() < 18.0)
            {
                let at = at.with_z((400.0 - at.length_squared()).sqrt());
                let way = if kind == LightKind::Sun(place) { place.normalize() } else { place - at };
                let expected = f64::from(strength) * (at / 20.0).dot(way.normalize()).max(0.0) / way.length_squared();
                let is_glossy = (way.normalize() + DVec3::Z).normalize().dot(at / 20.0) > 0.93;
                assert!(
                    is_glossy || (f64::from(pixel[0]) - expected).abs() < 0.06,
                    "{kind:?} at {at}: {pixel:?}, not {expected}"
                );
            }
        }
    }
}

fn a_shadow_follows_a_moving_limb(backend: Backend) {
    let rest = capsule(DVec3::ZERO, 50.0, 8.0, [10, 20]);
    let poses = [0.015, -0.015].map(|turn| rest.positions().iter().map(|&at| bend(turn)(at)).collect());
    let limb = smooth_solid(UVec3::new(104, 20, 20), |p| (p.y.hypot(p.z) - 8.0).max(p.x.abs() - 50.0));
    let model =
        Model::bound(limb, Animation::from_poses(rest, poses.into()).unwrap(), &in_place(CageKind::Shell)).unwrap();
    let mut renderer = under(backend, Scene::single(model), LightKind::Sun(DVec3::new(0.0, 1.0, 1.0)), 1.0);
    for (frame, radius) in [(0.0, 1.0 / 0.015), (1.0, -1.0 / 0.015), (0.0, 1.0 / 0.015)] {
        let spine: Vec<DVec3> = (-50..=50).map(|x| bend(1.0 / radius)(DVec3::X * f64::from(x))).collect();
        let miss = |from: DVec3, along: DVec3| {
            spine.iter().map(|&at| (at - from).cross(along).length()).fold(f64::MAX, f64::min) - 8.0
        };
        let clearance = |at: DVec3| miss(at.with_z(-30.0), DVec3::new(0.0, 1.0, 1.0).normalize());
        // The ends are flat, where this measure has them round.
        let is_hidden = |at: DVec3| miss(at, DVec3::Z) < 2.0 || (at.x.abs() > 36.0 && clearance(at) < 0.0);
        let mut settings = with_ground(-30.0);
        settings.posed_occlusion = false;
        let picture = renderer.render(&from_above(120.0), frame / 24.0, &settings).unwrap();
        assert_shadow(&picture, 120.0, is_hidden, clearance);
        renderer.draw(&from_above(120.0), frame / 24.0, &settings).unwrap();
        assert!(renderer.picture().unwrap() == picture, "a frame that is drawn at once has the same shadow");
    }
}

fn a_crease_sees_less_sky_and_a_plane_sees_all(backend: Backend) {
    let layout = Layout::new(
        UVec3::splat(96),
        DAffine3::from_translation(DVec3::splat(-47.5)),
        Channel::colored(ValueType::U8, &[Role::Alpha]),
    );
    let step =
        Volume::from_fn(layout.unwrap(), |at, voxel| voxel.fill(if at.z < 30 || at.x < 48 { 255.0 } else { 0.0 }))
            .unwrap();
    let mut renderer = under(backend, still(step), LightKind::Sky, 1.0);
    for (filter, is_posed) in
        [Filter::Linear, Filter::Nearest].into_iter().flat_map(|filter| [(filter, false), (filter, true)])
    {
        let mut settings = lit();
        (settings.filter, settings.posed_occlusion) = (Some(filter), is_posed);
        let [open, occluded] = [false, true].map(|occlusion| {
            settings.occlusion = occlusion;
            renderer.render(&from_above(60.0), 0.0, &settings).unwrap()
        });
        for ((at, open), occluded) in centres(SIZE, 60.0).zip(open.pixels()).zip(occluded.pixels()) {
            let share = occluded[0] / open[0];
            assert!((-2.0..8.0).contains(&at.x) || share > 0.99, "{filter:?} at {at}: {share}");
            assert!(!(0.5..1.0).contains(&at.x) || share < 0.8, "{filter:?} at {at}: {share}");
        }
        settings.shading = Shading::Unlit;
        assert!(
            renderer.render(&from_above(60.0), 0.0, &settings).unwrap().pixels().iter().all(|pixel| pixel[0] > 0.99)
        );
    }
}
