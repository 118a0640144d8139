//! Samples, motion blur, tone and layers, and the look of a distant model.

use shellvox::glam::{DMat3, DVec3, UVec3};
use shellvox::{Animation, Backend, Builtin, CageKind, Camera, Lens, Model, Picture, Pipeline, Settings, Tone};

use crate::support::models::{Matter, bend, capsule, colored_volume, in_place, pear, posed, smooth_solid};
use crate::support::pictures::{centres, near_outline, on_both_backends, renderer, unlit};

on_both_backends!(
    samples_give_an_outline_its_coverage_however_they_are_added,
    a_shutter_blurs_a_moving_model_and_a_moving_camera,
    exposure_and_tone_follow_their_curves,
    a_bent_cylinder_has_its_closed_form_normals_depth_and_rest_positions,
    a_medium_has_its_depth_where_it_has_taken_a_quarter,
    thin_smoke_has_a_depth,
    a_small_koi_looks_like_a_large_one_scaled_down_and_does_not_shimmer,
);

const SIZE: [u32; 2] = [96, 64];

fn from_above(height: f64) -> Camera {
    Camera::look_at(DVec3::Z * 100.0, DVec3::ZERO).with_lens(Lens::Orthographic { height })
}

/// An opaque half-space's edge, oblique and through the origin.
fn edge() -> Model {
    Model::still(smooth_solid(UVec3::new(64, 64, 6), |p| (0.6 * p.x + 0.8 * p.y).max(p.z.abs() - 2.0))).unwrap()
}

fn samples_give_an_outline_its_coverage_however_they_are_added(backend: Backend) {
    let (mut renderer, mut settings) = (renderer(backend, &edge()), unlit(SIZE, Pipeline::Walk, Some(0)));
    settings.samples = 64;
    let whole = renderer.render(&from_above(32.0), 0.0, &settings).unwrap();
    for (at, pixel) in centres(SIZE, 32.0).zip(whole.pixels()) {
        let parts = centres([16, 16], 0.5).filter(|part| (at + part).dot(DVec3::new(0.6, 0.8, 0.0)) < 0.0);
        assert!((pixel[3] - parts.count() as f32 / 256.0).abs() < 0.08, "{at}: {pixel:?}");
    }
    for (samples, drawn) in [(2, 2), (3, 1), (64, 61)] {
        settings.samples = samples;
        assert_eq!(renderer.refine(&from_above(32.0), 0.0, &settings).unwrap().passes, drawn);
    }
    assert!(renderer.picture().unwrap() == whole);
}

fn a_shutter_blurs_a_moving_model_and_a_moving_camera(backend: Backend) {
    let rest = capsule(DVec3::ZERO, 12.0, 6.0, [8, 2]);
    let poses = [0.0, 32.0].map(|x| rest.positions().iter().map(|at| at + DVec3::X * (x - 16.0)).collect());
    let rod = smooth_solid(UVec3::new(28, 16, 16), |p| (p.y.hypot(p.z) - 6.0).max(p.x.abs() - 12.0));
    let moving =
        Model::bound(rod.clone(), Animation::from_poses(rest, poses.into()).unwrap(), &in_place(CageKind::Solid));
    let mut settings = unlit(SIZE, Pipeline::Walk, Some(0));
    (settings.samples, settings.shutter) = (32, 0.5 / 24.0);
    let blurred = renderer(backend, &moving.unwrap()).render(&from_above(32.0), 0.5 / 24.0, &settings).unwrap();
    let (mut still, camera) = (renderer(backend, &Model::still(rod).unwrap()), from_above(32.0));
    let panning = |time: f64| {
        let mut moved = camera;
        (moved.eye.x, moved.target.x) = (32.0 * 24.0 * time, 32.0 * 24.0 * time);
        Ok(moved)
    };
    still.film(panning, 0.0, &settings).unwrap();
    for picture in [blurred, still.picture().unwrap()] {
        // Each end sweeps 16 units.
        for (at, pixel) in centres(SIZE, 32.0).zip(picture.pixels()).filter(|(at, _)| at.y.abs() < 3.0) {
            assert!(
                (f64::from(pixel[3]) - ((20.0 - at.x.abs()) / 16.0).clamp(0.0, 1.0)).abs() < 0.04,
                "{at}: {pixel:?}"
            );
        }
    }
}

fn exposure_and_tone_follow_their_curves(backend: Backend) {
    let mut renderer = renderer(backend, &edge());
    let mut white = |light: f32, tone: Tone| {
        let mut settings = unlit([8, 8], Pipeline::Walk, Some(0));
        (settings.exposure, settings.tone) = (light.log2(), tone);
        renderer.render(&from_above(16.0), 0.0, &settings).unwrap().pixels()[56][0]
    };
    let stored = white(1.0, Tone::None);
    assert!((stored - 1.0).abs() < 0.01, "{stored}");
    let mut white = |light: f32, tone: Tone| white(light / stored, tone);
    let cases = [(Tone::None, 4.0, 4.0), (Tone::Soft, 0.5, 0.5), (Tone::Soft, 1.0, 0.85), (Tone::Filmic, 0.18, 0.18)];
    for (tone, light, shown) in cases {
        assert!((white(light, tone) - shown).abs() < 1e-3, "{tone:?} at {light}");
    }
    for tone in [Tone::Soft, Tone::Filmic] {
        let curve = [0.01, 0.3, 0.7, 0.8, 2.0, 50.0].map(|light| white(light, tone));
        assert!(curve.is_sorted() && (0.99..1.0).contains(&curve[5]), "{curve:?}");
    }
    let (mut renderer, mut settings) = (self::renderer(backend, &pear(Matter::Both, bend(0.3))), Settings::default());
    (settings.size, settings.samples, settings.tone) = (SIZE, 2, Tone::Filmic);
    let picture = renderer.render(&from_above(5.0), 0.0, &settings).unwrap();
    assert!(renderer.bitmap(None).unwrap() == (&picture).into());
}

fn a_bent_cylinder_has_its_closed_form_normals_depth_and_rest_positions(backend: Backend) {
    let (turn, radius) = (0.012, 12.0);
    let rod = smooth_solid(UVec3::new(104, 30, 30), |p| (p.y.hypot(p.z) - radius).max(p.x.abs() - 50.0));
    let model =
        Model::bound(rod, posed(&capsule(DVec3::ZERO, 50.0, radius, [24, 40]), bend(turn)), &in_place(CageKind::Shell));
    let (mut renderer, mut settings) = (renderer(backend, &model.unwrap()), Settings::default());
    (settings.size, settings.samples, settings.layers) = (SIZE, 1, true);
    let camera = Camera::look_at(DVec3::new(30.0, 40.0, 120.0), DVec3::Y * 5.0);
    let (picture, forward) =
        (renderer.render(&camera, 0.0, &settings).unwrap(), (camera.target - camera.eye).normalize());
    assert!(picture.layers().iter().zip(picture.pixels()).all(|(seen, pixel)| seen.is_some() == (pixel[3] > 0.0)));
    let mut count = 0;
    for sighting in picture.layers().iter().flatten().filter(|seen| seen.rest.x.abs() < 45.0) {
        let rest = sighting.rest.as_dvec3();
        let (place, axis) = (bend(turn)(rest), bend(turn)(DVec3::X * rest.x));
        assert!((rest.y.hypot(rest.z) - radius).abs() < 0.1, "{sighting:?}");
        assert!((f64::from(sighting.depth) - (place - camera.eye).dot(forward)).abs() < 0.1, "{sighting:?}");
        assert!(sighting.normal.as_dvec3().angle_between(place - axis).to_degrees() < 5.0, "{sighting:?}");
        count += 1;
    }
    assert!(count > 1500, "{count}");
    settings.layers = false;
    assert!(renderer.render(&camera, 0.0, &settings).unwrap().layers().is_empty());
}

fn a_medium_has_its_depth_where_it_has_taken_a_quarter(backend: Backend) {
    let fog = colored_volume(UVec3::new(20, 20, 44), DMat3::IDENTITY, |p| if p.z.abs() < 20.0 { 0.02 } else { 0.0 });
    let mut settings = unlit([4, 4], Pipeline::Walk, Some(0));
    settings.layers = true;
    let picture = renderer(backend, &Model::still(fog).unwrap()).render(&from_above(4.0), 0.0, &settings).unwrap();
    let (found, within) = (picture.layers()[5].unwrap(), 0.75_f32.log(1.0 - 5.0 / 255.0));
    assert!((found.depth - 80.0 - within).abs() < 1.0 && (found.rest.z - 20.0 + within).abs() < 1.0, "{found:?}");
}

fn thin_smoke_has_a_depth(backend: Backend) {
    let smoke = colored_volume(UVec3::new(20, 20, 44), DMat3::IDENTITY, |p| f64::from((p.z - 8.0).abs() < 5.0) / 255.0);
    let mut settings = unlit([4, 4], Pipeline::Walk, Some(0));
    settings.layers = true;
    let picture = renderer(backend, &Model::still(smoke).unwrap()).render(&from_above(4.0), 0.0, &settings).unwrap();
    let found = picture.layers()[5].unwrap();
    assert!(picture.pixels()[5][3] < 0.05, "{:?}", picture.pixels()[5]);
    assert!((found.depth - 92.0).abs() < 0.5 && (found.rest.z - 8.0).abs() < 0.5, "{found:?}");
}

fn a_small_koi_looks_like_a_large_one_scaled_down_and_does_not_shimmer(backend: Backend) {
    const SMALL: [u32; 2] = [120, 67];
    let koi = Builtin::named("koi").unwrap();
    let mut renderer = renderer(backend, &koi.model().unwrap());
    let mut draw = |scale: u32, time: f64| -> Picture {
        let mut settings = Settings::default();
        (settings.size, settings.samples) = (SMALL.map(|side| scale * side), 1);
        renderer.render(&koi.camera(), time, &settings).unwrap()
    };
    let errors = [0.5, 0.51].map(|time| {
        let (small, large) = (draw(1, time), draw(16, time));
        let mut mean = vec![[0.0; 4]; small.pixels().len()];
        for (at, pixel) in large.pixels().iter().enumerate() {
            (0..4).for_each(|part| mean[at / 1920 / 16 * 120 + at % 1920 / 16][part] += pixel[part] / 256.0);
        }
        let alpha = |pixels: &[[f32; 4]]| pixels.iter().map(|pixel| pixel[3]).sum::<f32>();
        let excess = alpha(small.pixels()) / alpha(&mean) - 1.0;
        let error = |at: usize| {
            let is_clear_of = |least: f32| !near_outline(SMALL, at, 1, |other| mean[other][3] > least);
            (is_clear_of(0.0) && is_clear_of(0.5))
                .then(|| [0, 1, 2, 3].map(|part| small.pixels()[at][part] - mean[at][part]))
        };
        let errors: Vec<_> = (0..mean.len()).map(error).collect();
        let psnr = decibels(errors.iter().flatten().flatten().copied());
        let covered: Vec<_> = errors.iter().zip(&mean).map(|(error, mean)| error.filter(|_| mean[3] > 0.0)).collect();
        let within = decibels(covered.iter().flatten().flatten().copied());
        println!("at {time} s: {psnr:.1} dB, {within:.1} over the koi alone, and {:.1}% more alpha", 100.0 * excess);
        assert!(psnr >= 30.0 && excess.abs() <= 0.1);
        covered
    });
    // From one moment to the next, the small picture changes as the large one does.
    for [before, after] in errors.array_windows() {
        let both = before.iter().zip(after).filter_map(|(before, after)| before.zip(*after));
        let psnr = decibels(both.flat_map(|(before, after)| [0, 1, 2, 3].map(|part| after[part] - before[part])));
        println!("the change: {psnr:.1} dB");
        assert!(psnr >= 33.0);
    }
}

fn decibels(errors: impl Iterator<Item = f32>) -> f32 {
    let squares: Vec<f32> = errors.map(|error| error * error).collect();
    assert!(squares.len() > 4 * 500);
    10.0 * (squares.len() as f32 / squares.iter().sum::<f32>()).log10()
}
