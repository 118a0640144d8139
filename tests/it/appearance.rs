//! Transfer functions, windows, densities and labels.

use shellvox::glam::{DAffine3, DVec3, UVec3};
use shellvox::{
    Appearance, Backend, Camera, Channel, Layout, Model, Pipeline, Role, Scene, Style, TransferFunction, ValueType,
    Volume, Window,
};

use crate::support::command::{expect_exit, shellvox};
use crate::support::files::Folder;
use crate::support::models::{Matter, bend, pear, phantom};
use crate::support::pictures::{covered, from_above, on_both_backends, renderer, unlit};
use crate::support::vdb;

on_both_backends!(
    a_transfer_function_its_window_and_the_density_give_the_closed_form,
    only_bricks_that_the_transfer_function_shows_are_loaded,
    each_label_is_a_surface_of_its_own_color_at_every_level,
    a_level_set_is_drawn_where_its_distance_is_0,
    a_renderer_that_takes_another_scene_draws_as_a_new_one,
);

fn appearance(style: Style, window: Option<Window>, density: f32) -> Appearance {
    let mut appearance = Appearance::default();
    (appearance.style, appearance.window, appearance.density) = (Some(style), window, density);
    appearance
}

/// Bands 16 voxels wide and 20 deep.
fn bands(values: &'static [f32]) -> Volume {
    let size = UVec3::new(16 * values.len() as u32, 16, 20);
    let layout = Layout::new(size, DAffine3::IDENTITY, vec![Channel::new("value", Role::Scalar, ValueType::I16)]);
    Volume::from_fn(layout.unwrap(), |at, voxel| voxel[0] = values[at.x as usize / 16]).unwrap()
}

fn red_to_blue() -> TransferFunction {
    TransferFunction::new("", &[(100.0, [1.0, 0.0, 0.0, 0.0]), (300.0, [0.0, 0.0, 1.0, 0.08])]).unwrap()
}

fn a_transfer_function_its_window_and_the_density_give_the_closed_form(backend: Backend) {
    let (volume, wide) = (bands(&[-50.0, 150.0, 250.0, 900.0]), Window { level: 250.0, width: 400.0 });
    for (window, density, shares) in [(None, 1.0, [0.0, 0.25, 0.75, 1.0]), (Some(wide), 0.5, [0.0, 0.25, 0.5, 1.0])] {
        let volume = volume.with_appearance(&appearance(Style::Custom(red_to_blue()), window, density)).unwrap();
        let picture = from_above(backend, &volume, &unlit([64, 1], Pipeline::Walk, None), 1.0);
        for (band, share) in shares.into_iter().enumerate() {
            let alpha = 1.0 - f32::powf(1.0 - 0.08 * share, 20.0 * density);
            let (pixel, expected) =
                (picture.pixels()[16 * band + 8], [(1.0 - share) * alpha, 0.0, share * alpha, alpha]);
            assert!((0..4).all(|part| (pixel[part] - expected[part]).abs() < 0.01), "{pixel:?} for {expected:?}");
        }
    }
}

fn only_bricks_that_the_transfer_function_shows_are_loaded(backend: Backend) {
    let (camera, settings) =
        (Camera::look_at(DVec3::new(32.0, -90.0, 60.0), DVec3::splat(32.0)), unlit([96; 2], Pipeline::Walk, None));
    let [(skin_bytes, skin), (bone_bytes, bone)] = [Style::CtSkin, Style::CtBone].map(|style| {
        let mut renderer = renderer(
            backend,
            &Model::still(phantom().with_appearance(&appearance(style, None, 1.0)).unwrap()).unwrap(),
        );
        (renderer.refine(&camera, 0.0, &settings).unwrap().cache_bytes_used, covered(&renderer.picture().unwrap()))
    });
    assert!(3 * bone_bytes < skin_bytes, "{bone_bytes} and {skin_bytes}");
    assert!((0.08..0.13).contains(&(bone / skin)), "{bone} and {skin}");
}

fn each_label_is_a_surface_of_its_own_color_at_every_level(backend: Backend) {
    let volume =
        bands(&[1.0, 2.0, 0.0, 3.0, 1000.0, 1.0]).with_appearance(&appearance(Style::Labels, None, 1.0)).unwrap();
    let colors = |level| {
        let bytes = from_above(backend, &volume, &unlit([96, 1], Pipeline::Walk, Some(level)), 1.0).to_rgba8();
        bytes.as_chunks::<4>().0.iter().skip(8).step_by(16).copied().collect::<Vec<_>>()
    };
    let fine = colors(0);
    assert_eq!((fine[2], fine[5], colors(2)), ([0; 4], fine[0], fine.clone()));
    for (a, b) in [(0, 1), (0, 3), (0, 4), (1, 3), (1, 4), (3, 4)] {
        assert!(fine[a][3] == 255 && (0..3).any(|part| fine[a][part].abs_diff(fine[b][part]) > 30), "{fine:?}");
    }
}

fn a_level_set_is_drawn_where_its_distance_is_0(backend: Backend) {
    let volume = Volume::open(Folder::new().write("ball.vdb", vdb::file(224, true, &[vdb::ball(9.3)]))).unwrap();
    let picture = from_above(backend, &volume, &unlit([240; 2], Pipeline::Walk, None), 0.1);
    let radius = (covered(&picture) * 24.0 * 24.0 / std::f64::consts::PI).sqrt();
    assert!((radius - 9.3).abs() < 0.05 && picture.pixels().iter().all(|pixel| pixel[3] % 1.0 == 0.0), "{radius}");
}

fn a_renderer_that_takes_another_scene_draws_as_a_new_one(backend: Backend) {
    let (camera, settings) =
        (Camera::look_at(DVec3::new(1.0, 2.0, 7.0), DVec3::ZERO), unlit([96; 2], Pipeline::Walk, None));
    let (thin, mut thicker) = (pear(Matter::Rind, bend(0.3)), Appearance::default());
    thicker.density = 3.0;
    let mut reused = renderer(backend, &thin);
    let mut last = reused.draw(&camera, 0.0, &settings).and_then(|_| reused.picture()).unwrap();
    for model in [thin.with_appearance(&thicker).unwrap(), pear(Matter::Solid, bend(0.1))] {
        reused.set_scene(&Scene::single(model.clone())).unwrap();
        let picture = reused.render(&camera, 0.0, &settings).unwrap();
        assert!(picture != last && picture == renderer(backend, &model).render(&camera, 0.0, &settings).unwrap());
        last = picture;
    }
}

#[test]
fn an_mri_gets_a_window_that_a_few_bright_voxels_do_not_stretch() {
    let layout =
        Layout::new(UVec3::splat(40), DAffine3::IDENTITY, vec![Channel::new("value", Role::Scalar, ValueType::U16)]);
    let volume = Volume::from_fn(layout.unwrap(), |at, voxel| {
        voxel[0] = if at.y + at.z == 0 { 60_000.0 } else { 10.0 * at.x as f32 }
    });
    let volume = volume.unwrap().with_appearance(&appearance(Style::Mri, None, 1.0)).unwrap();
    assert_eq!(volume.appearance().window, Some(Window { level: 195.0, width: 390.0 }));
}

#[test]
fn the_flags_choose_a_look_or_say_why_they_cannot() {
    let folder = Folder::new();
    phantom().save(folder.path("scan.nii.gz")).unwrap();
    folder.write("own.txt", "100 1 0 0 0\n300 0 0 1 0.08\n");
    let render = |volume: &str, flags: &str, code| {
        let mut command = shellvox();
        command.current_dir(folder.path("")).args([
            "render",
            volume,
            "--size",
            "48x48",
            "--backend",
            "cpu",
            "-o",
            "a.png",
        ]);
        (expect_exit(command.args(flags.split_whitespace()), code).1, std::fs::read(folder.path("a.png")).unwrap())
    };
    let flags = ["", "--look own.txt", "--window -500,900", "--density 9", "--filter nearest", "--look mri"];
    let pictures = flags.map(|flags| render("scan.nii.gz", flags, 0).1);
    assert!((1..flags.len()).all(|n| !pictures[..n].contains(&pictures[n])));
    assert_eq!(render("scan.nii.gz", "--look ct", 0).1, pictures[0]);
    for (volume, flags, cause) in [
        ("scan.nii.gz", "--look bone", "ct-bone"),
        ("scan.nii.gz", "--density 0", "density is 0"),
        ("scan.nii.gz", "--window 1,-2", "width of 0 or more"),
        ("scan.nii.gz", "--look labels --window 1,2", "no window"),
        ("builtin:koi", "--resolution 32 --look ct", "opacity of its own"),
    ] {
        let (error, _) = render(volume, flags, 2);
        assert!(error.contains(cause), "{error}");
    }
}
