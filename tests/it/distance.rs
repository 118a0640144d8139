//! Rule 11: a small picture is the large one scaled down.

use shellvox::glam::{DVec3, UVec3};
use shellvox::{
    Backend, Builtin, Camera, CameraOptions, Filter, Instance, Lens, Model, Pipeline, Renderer, Scene, Settings,
};

use crate::support::models::binary_volume;
use crate::support::pictures::{from_above, on_both_backends, psnr, renderer, scaled_down, total, unlit};

const RED: [f32; 3] = [220.0, 30.0, 20.0];
const WHITE: [f32; 3] = [255.0; 3];

/// Seven thin spokes round a hub.
fn wheel() -> Model {
    let color = |at: DVec3| {
        let spoke = |n: i32| DVec3::new((0.9 * f64::from(n) + 0.3).cos(), (0.9 * f64::from(n) + 0.3).sin(), 0.0);
        let in_spoke = (0..7).map(spoke).any(|way| at.distance(way * at.dot(way).clamp(0.0, 118.0)) < 4.0);
        (at.length() < 14.0).then_some(RED).or(in_spoke.then_some(WHITE))
    };
    Model::still(binary_volume(UVec3::new(256, 256, 32), color)).unwrap()
}

fn a_small_picture_is_the_large_one_scaled_down(backend: Backend) {
    let builtin =
        |name, resolution| Builtin::named(name).unwrap().with_resolution(resolution).unwrap().model().unwrap();
    let models = [wheel(), builtin("koi", 512), builtin("cloud", 96), builtin("scan", 96)];
    for (name, model) in ["wheel", "koi", "cloud", "scan"].into_iter().zip(models) {
        let scene = Scene::single(model);
        let mut renderer = Renderer::new(backend, &scene).unwrap();
        let camera = CameraOptions::default().camera(&scene, 0.0, [1, 1]).unwrap();
        let mut picture = |side: u32, samples: u32| {
            let mut settings = scene.settings();
            (settings.size, settings.samples) = ([side; 2], samples);
            renderer.render(&camera, 0.0, &settings).unwrap()
        };
        let large = picture(384, 1);
        for side in [48, 16] {
            let found = psnr(picture(side, Settings::AUTO_SAMPLES).pixels(), &scaled_down(&large, 384 / side));
            println!("{name} at {side}: {found:.1} dB");
            assert!(found >= 26.0, "{name} at {side}: {found:.1} dB");
        }
    }
}

/// One wheel has too few pixels for a steady sum, so each of many lies at another place within its pixel.
fn one_sample_keeps_the_area_and_the_colour(backend: Backend) {
    let place = |n: u32| {
        let mut instance = Instance::of(0);
        instance.transform.translation = (DVec3::new(f64::from(n % 8), f64::from(n / 8), 3.5) - 3.5) * 275.3;
        instance
    };
    let scene = Scene::new(vec![wheel()], (0..64).map(place).collect()).unwrap();
    let mut renderer = Renderer::new(backend, &scene).unwrap();
    let camera = Camera::look_at(DVec3::Z * 500.0, DVec3::ZERO).with_lens(Lens::Orthographic { height: 2304.0 });
    let mut mean = |side: u32, level| {
        total(renderer.render(&camera, 0.0, &unlit([side; 2], Pipeline::Walk, level)).unwrap().pixels())
            / f64::from(side * side)
    };
    let truth = mean(768, Some(0));
    for side in [288, 144] {
        let ratios = mean(side, None) / truth;
        assert!(ratios.abs_diff_eq([1.0; 4].into(), 0.1), "at {side}: {ratios}");
    }
    assert!(mean(144, Some(3)).w > 1.5 * truth.w, "a coarse level would not show the fault");
}

fn the_inside_of_a_solid_has_no_say_in_its_colour(backend: Backend) {
    let ball = binary_volume(UVec3::splat(96), |at| {
        (at.length() < 45.0).then(|| if at.length() > 43.2 { RED } else { WHITE })
    });
    let color = |voxels_a_pixel: f64| {
        let sum = total(from_above(backend, &ball, &unlit([96; 2], Pipeline::Walk, None), voxels_a_pixel).pixels());
        sum.truncate() / sum.w
    };
    let near = color(1.0);
    for voxels_a_pixel in [3.0, 9.0] {
        assert!(color(voxels_a_pixel).abs_diff_eq(near, 0.06), "{} against {near}", color(voxels_a_pixel));
    }
}

/// Were all rays to change level at once, one step would take the whole difference between the two.
fn levels_do_not_pop_in_a_slow_zoom(backend: Backend) {
    let color = |at: DVec3| ((at.x + 0.3 * at.y).rem_euclid(9.0) < 2.0).then_some(WHITE);
    let mut renderer = renderer(backend, &Model::still(binary_volume(UVec3::new(512, 512, 2), color)).unwrap());
    let mut covered = |voxels_a_pixel: f64| {
        let lens = Lens::Orthographic { height: 180.0 * voxels_a_pixel };
        let camera = Camera::look_at(DVec3::Z * 100.0, DVec3::ZERO).with_lens(lens);
        let mut settings = unlit([180; 2], Pipeline::Walk, None);
        settings.filter = Some(Filter::Linear);
        total(renderer.render(&camera, 0.0, &settings).unwrap().pixels()).w
    };
    let sums: Vec<f64> = (0..36).map(|step| covered(1.9 * 1.01_f64.powi(step))).collect();
    let change = sums[35] - sums[0];
    assert!(change > 0.2 * sums[0], "the zoom does not change level: {sums:?}");
    assert!(sums.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.2 * change), "{sums:?}");
}

on_both_backends!(
    a_small_picture_is_the_large_one_scaled_down,
    one_sample_keeps_the_area_and_the_colour,
    the_inside_of_a_solid_has_no_say_in_its_colour,
    levels_do_not_pop_in_a_slow_zoom,
);
