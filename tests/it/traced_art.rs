//! Voxel art's metal, glass and emission, in traced pictures.

use shellvox::glam::{DVec3, DVec4};
use shellvox::{Backend, Light, LightKind, Model, Scene, Volume};

use crate::support::files::Folder;
use crate::support::pictures::on_both_backends;
use crate::support::tracing::{draw, environment, mean, orthographic, traced};
use crate::support::vox::{chunk, file, material, model};

on_both_backends!(
    metal_mirrors_the_environment_in_its_own_colour,
    a_pane_of_glass_shifts_what_lies_behind_it_by_snells_law_and_reflects_by_fresnels,
    coloured_glass_tints_the_light_that_passes_it,
    a_glowing_wall_lights_the_floor_beside_it,
);

const PLAIN: u8 = 1;
const SPECIAL: u8 = 2;
const LAMP: u8 = 3;

/// 32³ cubes about the origin. All are white, but for the special one.
fn art(color: [u8; 3], special: &[(&str, &str)], index_at: impl Fn(DVec3) -> u8) -> Scene {
    let cells = (0..32 * 32 * 32).map(|n: u32| [n % 32, n / 32 % 32, n / 1024].map(|part| part as u8));
    let voxel = |[x, y, z]: [u8; 3]| [x, y, z, index_at(DVec3::new(x.into(), y.into(), z.into()) - 15.5)];
    let voxels: Vec<[u8; 4]> = cells.map(voxel).filter(|voxel| voxel[3] > 0).collect();
    let mut palette = [[255; 4]; 256];
    palette[usize::from(SPECIAL) - 1][..3].copy_from_slice(&color);
    let lamp = material(LAMP.into(), &[("_type", "_emit"), ("_emit", "1")]);
    let chunks =
        [model([32; 3], &voxels), chunk("RGBA", palette.as_flattened()), material(SPECIAL.into(), special), lamp];
    let volume = Volume::open(Folder::new().write("art.vox", file(200, &chunks))).unwrap();
    // The sky has no light.
    Scene::single(Model::still(volume).unwrap()).with_lights(vec![Light::new(LightKind::Sky, 0.0)]).unwrap()
}

fn metal_mirrors_the_environment_in_its_own_colour(backend: Backend) {
    let folder = Folder::new();
    let mirrored = DVec3::new(-0.6, 0.0, 0.8);
    let mut settings = traced([8, 8], 64);
    settings.environment = Some(environment(&folder, |toward| DVec3::splat(f64::from(toward.dot(mirrored) > 0.97))));
    settings.environment_up = Some(DVec3::Y);
    let seen = |special: &[(&str, &str)]| {
        let scene = art([255, 255, 0], special, |at| if at.z < 0.0 { SPECIAL } else { 0 });
        mean(&draw(backend, &scene, &orthographic(DVec3::new(30.0, 0.0, 40.0), 8.0), &settings))
    };
    for key in ["_metal", "_weight"] {
        let mirror = seen(&[("_type", "_metal"), (key, "1"), ("_rough", "0")]);
        assert!(mirror.abs_diff_eq(DVec4::new(1.0, 1.0, 0.0, 1.0), 0.01), "{mirror}");
    }
    let half = seen(&[("_type", "_blend"), ("_metal", "0.5"), ("_rough", "0")]).x;
    let [rough, plain] =
        [&[("_type", "_metal"), ("_metal", "1"), ("_rough", "0.5")][..], &[]].map(|special| seen(special).x);
    assert!((half - 0.54).abs() < 0.02 && (0.1..0.3).contains(&rough) && plain < 0.07, "{half}, {rough}, {plain}");
}

fn a_pane_of_glass_shifts_what_lies_behind_it_by_snells_law_and_reflects_by_fresnels(backend: Backend) {
    // The pane is 8 thick, and the far edge of a lamp lies 4 under it, at x = 0.
    let index_at = |at: DVec3| match at.z {
        0.0..8.0 => SPECIAL,
        -4.0..-3.0 if at.x < 0.0 => LAMP,
        _ => 0,
    };
    let (sine, cosine) = (0.6_f64, 0.8);
    for index in [1.0_f64, 1.5, 2.0] {
        let scene =
            art([255; 3], &[("_type", "_glass"), ("_trans", "1"), ("_ior", &(index - 1.0).to_string())], index_at);
        let mut settings = traced([200, 1], 256);
        settings.bounces = 0;
        let picture = draw(backend, &scene, &orthographic(DVec3::new(sine, 0.0, cosine) * 50.0, 0.05), &settings);
        let row: Vec<f64> = picture.pixels().iter().map(|pixel| f64::from(pixel[0])).collect();
        let bright = row[..20].iter().sum::<f64>() / 20.0;
        let edge = (row.iter().position(|&light| light < 0.5 * bright).unwrap() as f64 - 100.0) * 0.05;

        let within = (1.0 - (sine / index).powi(2)).sqrt();
        let expected = (4.0 * sine / cosine + 8.0 * (sine / index / within - sine / cosine)) * cosine;
        assert!((edge - expected).abs() < 0.08, "index {index}: the edge is at {edge}, not {expected}");
        let amplitudes = [(cosine, index * within), (index * cosine, within)].map(|(a, b)| (a - b) / (a + b));
        let reflected = 0.5 * (amplitudes[0].powi(2) + amplitudes[1].powi(2));
        assert!((bright / 1.3 - (1.0 - reflected) / (1.0 + reflected)).abs() < 0.02, "index {index}: {bright}");
        // Beside the lamp, what no face reflects shows the background.
        let alpha = picture.pixels()[180..].iter().map(|pixel| f64::from(pixel[3])).sum::<f64>() / 20.0;
        assert!((1.0 - alpha - (1.0 - reflected).powi(2)).abs() < 0.02, "index {index}: alpha {alpha}");
    }
}

fn coloured_glass_tints_the_light_that_passes_it(backend: Backend) {
    let index_at = |at: DVec3| match at.z {
        10.0..14.0 => SPECIAL,
        -1.0..0.0 => PLAIN,
        _ => 0,
    };
    let scene = art([255, 0, 0], &[("_type", "_glass"), ("_trans", "0.5")], index_at);
    let scene = scene.with_lights(vec![Light::new(LightKind::Sun(DVec3::Z), 1.0)]).unwrap();
    let mut settings = traced([8, 8], 64);
    settings.bounces = 1;
    let found = mean(&draw(backend, &scene, &orthographic(DVec3::new(4.0, 0.0, 5.0), 2.0), &settings));
    // Each of its four voxels stops a quarter of the green.
    assert!((found.x - 1.0).abs() < 0.05 && (found.y / found.x - 0.75_f64.powi(4)).abs() < 0.02, "{found}");
}

fn a_glowing_wall_lights_the_floor_beside_it(backend: Backend) {
    let index_at = |at: DVec3| match (at.x, at.z) {
        (_, ..0.0) => PLAIN,
        (..0.0, _) => LAMP,
        _ => 0,
    };
    let mut settings = traced([8, 8], 256);
    settings.bounces = 1;
    let camera = shellvox::Camera::look_at(DVec3::new(0.3, 0.0, 0.3), DVec3::X * 0.2);
    let found = mean(&draw(backend, &art([255; 3], &[], index_at), &camera, &settings));
    // At its foot, it fills half the sky.
    assert!((found.x / 1.3 - 0.5).abs() < 0.03, "{found}");
}
