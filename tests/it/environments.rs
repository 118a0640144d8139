//! A picture as the light from all around.

use std::f64::consts::PI;

use shellvox::glam::{DVec3, UVec3};
use shellvox::{Backend, Camera, Model, Renderer, Scene, Settings, Shading};

use crate::support::command::{expect_exit, shellvox};
use crate::support::files::{Folder, assert_refused};
use crate::support::models::smooth_solid;
use crate::support::pictures::on_both_backends;
use crate::support::pictures::read_png;
use crate::support::tracing::{direction_at, draw, environment, mean, orthographic, traced};

fn ball() -> Scene {
    Scene::single(Model::still(smooth_solid(UVec3::splat(48), |at| at.length() - 20.0)).unwrap())
}

/// A blue sky over a dark ground, with a small, warm and very bright sun.
fn daylight(toward: DVec3) -> DVec3 {
    let sun =
        if toward.dot(DVec3::new(0.48, 0.6, 0.64)) > 0.998 { DVec3::new(300.0, 250.0, 150.0) } else { DVec3::ZERO };
    sun + if toward.y > 0.0 { DVec3::new(0.2, 0.3, 0.6) } else { DVec3::splat(0.05) }
}

/// What a white, matt surface shows.
fn irradiance(normal: DVec3) -> DVec3 {
    let texels =
        (0..128 * 64).map(|n| direction_at((f64::from(n % 128) + 0.5) / 128.0, (f64::from(n / 128) + 0.5) / 64.0));
    texels.map(|way| daylight(way) * way.dot(normal).max(0.0) * way.x.hypot(way.z)).sum::<DVec3>() * PI / 4096.0
}

on_both_backends!(
    a_ball_has_the_light_of_a_sky_with_a_small_sun_after_few_samples_and_about_that_in_lit,
    the_backdrop_turns_and_brightens_as_it_is_told,
);

fn a_ball_has_the_light_of_a_sky_with_a_small_sun_after_few_samples_and_about_that_in_lit(backend: Backend) {
    let folder = Folder::new();
    let mut settings = traced([4, 4], 64);
    settings.environment = Some(environment(&folder, daylight));
    let mut renderer = Renderer::new(backend, &ball()).unwrap();
    for normal in [DVec3::X, DVec3::Y, DVec3::NEG_X, DVec3::NEG_Y, DVec3::NEG_Z] {
        // `lit` has no more of the sky than its mean and its slope.
        for (shading, share, least) in [(Shading::Traced, 0.05, 0.01), (Shading::Lit, 0.1, 0.06)] {
            settings.shading = shading;
            let found = mean(&renderer.render(&orthographic(normal * 50.0, 0.5), 0.0, &settings).unwrap()).truncate();
            let expected = irradiance(normal);
            let is_near = (found - expected).abs().cmplt(expected * share + least).all();
            assert!(is_near, "{shading:?}, facing {normal}: {found}, not {expected}");
        }
    }
}

fn the_backdrop_turns_and_brightens_as_it_is_told(backend: Backend) {
    let folder = Folder::new();
    let mut settings = traced([1, 1], 4);
    settings.environment = Some(environment(&folder, |toward| toward + 1.0));
    let shown = |scene: &Scene, toward: DVec3, settings: &Settings| {
        let camera = Camera::look_at(toward * 99.0, toward * 100.0).with_up(DVec3::ONE);
        mean(&draw(backend, scene, &camera.with_lens(shellvox::Lens::Orthographic { height: 1.0 }), settings))
    };
    let assert_shows = |scene: &Scene, toward: DVec3, settings: &Settings, of_map: DVec3| {
        let (found, expected) =
            (shown(scene, toward, settings), (of_map + 1.0) * f64::from(settings.environment_strength));
        assert!(found.abs_diff_eq(expected.extend(1.0), 0.03), "towards {toward}: {found}, not {expected}");
    };
    let scene = ball();
    for toward in [DVec3::X, DVec3::NEG_X, DVec3::Y, DVec3::new(0.0, -0.6, 0.8)] {
        assert_shows(&scene, toward, &settings, toward);
    }
    assert_shows(&ball().with_up(DVec3::Z).unwrap(), DVec3::new(0.0, 0.6, 0.8), &settings, DVec3::new(0.0, 0.8, -0.6));
    (settings.environment_rotation, settings.environment_strength) = (90.0, 2.0);
    assert_shows(&scene, DVec3::NEG_Z, &settings, DVec3::X);
    settings.backdrop = false;
    assert_eq!(shown(&scene, DVec3::X, &settings).w, 0.0);
}

/// A Radiance file of 2 × 1 pixels, each of (1, 0.5, 0.25).
fn hdr(signature: &str) -> Vec<u8> {
    [format!("#?{signature}\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 2\n").as_bytes(), &[128, 64, 32, 129].repeat(2)].concat()
}

#[test]
fn files_as_programs_save_them_give_their_light_and_a_changed_one_is_read_again() {
    use exr::prelude::{AnyChannel, AnyChannels, FlatSamples, Image, WritableImage, f16};
    let folder = Folder::new();
    let exr = |name: &str, channels: &[(&str, f32)]| {
        let channel =
            |&(name, value): &(&str, f32)| AnyChannel::new(name, FlatSamples::F16(vec![f16::from_f32(value); 2]));
        let image = Image::from_channels((2, 1), AnyChannels::sort(channels.iter().map(channel).collect()));
        image.write().to_file(folder.path(name)).map(|()| folder.path(name)).unwrap()
    };
    let mut renderer = Renderer::new(Backend::Cpu, &ball()).unwrap();
    // Each picture would go on from the last, were its file the same.
    let mut samples = 2..;
    let mut assert_shows = |path, color: [f64; 3]| {
        let mut settings = traced([1, 1], samples.next().unwrap());
        settings.environment = Some(path);
        let away = Camera::look_at(DVec3::Z * 50.0, DVec3::Z * 51.0);
        let found = mean(&renderer.render(&away, 0.0, &settings).unwrap()).truncate();
        assert!(found.abs_diff_eq(color.into(), 0.01 * color[0]), "{:?}: {found}", settings.environment);
    };
    assert_shows(folder.write("a.hdr", hdr("RADIANCE")), [1.0, 0.5, 0.25]);
    assert_shows(folder.write("B.HDR", hdr("RGBE")), [1.0, 0.5, 0.25]);
    assert_shows(exr("a.exr", &[("R", f32::INFINITY), ("G", -1.0), ("B", 2.0), ("A", 0.5)]), [65_504.0, 0.0, 2.0]);
    assert_shows(exr("a.exr", &[("Y", 3.0)]), [3.0; 3]);
    assert_shows(
        exr("b.exr", &[("View.Combined.R", 1.0), ("View.Combined.G", 2.0), ("View.Combined.B", 3.0)]),
        [1.0, 2.0, 3.0],
    );
}

#[test]
fn a_broken_environment_is_named_with_its_fault_and_the_renderer_goes_on() {
    let folder = Folder::new();
    let whole = std::fs::read(environment(&folder, daylight)).unwrap();
    let cases = [
        (folder.path("none.exr"), "cannot be read"),
        (folder.write("a.jpg", "?"), "use a .exr or .hdr file"),
        (folder.write("empty.exr", ""), "cannot be read"),
        (folder.write("short.exr", &whole[..whole.len() - 99]), "cannot be read"),
        (folder.write("page.hdr", "<html>Not found</html>"), "cannot be read"),
        (folder.write("short.hdr", &hdr("RADIANCE")[..48]), "cannot be read"),
        (folder.write("huge.hdr", "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 30000 +X 60000\n"), "60000 × 30000"),
        (environment(&folder, |toward| toward.map(f64::sqrt)), "column 0 and row 0 is not a number"),
    ];
    let mut renderer = Renderer::new(Backend::Cpu, &ball()).unwrap();
    let (camera, mut settings) = (orthographic(DVec3::Z * 50.0, 9.0), traced([2, 2], 1));
    for (path, cause) in cases {
        settings.environment = Some(path.clone());
        assert_refused(renderer.render(&camera, 0.0, &settings), &[path.file_name().unwrap().to_str().unwrap(), cause]);
    }
    settings.environment = None;
    assert!(mean(&renderer.render(&camera, 0.0, &settings).unwrap()).x > 0.1);
}

#[test]
fn a_scene_files_keys_are_the_flags() {
    let folder = Folder::new();
    environment(&folder, daylight);
    let stage = "[[model]]\nvolume = 'builtin:cloud'\nresolution = 32\n[[light]]\nsun = [1, 1, 0]\nangle = 20\n";
    let options = [
        ("shading", "'traced'"),
        ("environment-strength", "0.5"),
        ("environment-rotation", "40"),
        ("backdrop", "'off'"),
        ("bounces", "3"),
        ("anisotropy", "0.7"),
        ("aperture", "0.1"),
        ("focus", "2"),
    ];
    let keys: String = options.iter().map(|(name, value)| format!("{name} = {value}\n")).collect();
    let picture = |name: &str, text: String, flags: &[String]| {
        let output = folder.path("a.png");
        let mut command = shellvox();
        command.arg("render").arg(folder.write(name, text)).args(flags).arg("-o").arg(&output);
        expect_exit(command.args("--frames 0 --size 32x18 --samples 2 --backend cpu".split(' ')), 0);
        read_png(&output)
    };
    let mut flags = options.map(|(name, value)| format!("--{name}={}", value.trim_matches('\''))).to_vec();
    flags.push(format!("--environment={}", folder.path("sky.exr").display()));
    let by_keys = picture("keys.toml", format!("environment = 'sky.exr'\n{keys}{stage}"), &[]);
    assert!(by_keys == picture("flags.toml", stage.to_owned(), &flags));
    assert!(by_keys != picture("sharp.toml", stage.replace("angle = 20", ""), &flags));
    assert_refused(
        Scene::open(folder.write("a.toml", format!("anisotropy = 1\n{stage}"))),
        &["a.toml", "-0.99 to 0.99"],
    );
    assert_refused(Scene::open(folder.write("b.toml", stage.replace("20", "200"))), &["b.toml", "0 to 180"]);
}
