//! Cuts, and the projections `mip` and `xray`.

use shellvox::glam::{DAffine3, DMat3, DVec3, UVec3};
use shellvox::{
    Backend, CageKind, Camera, Channel, Cut, Filter, Instance, Layout, Lens, Model, Pipeline, Renderer, Role, Scene,
    Settings, Shading, ValueType, Volume,
};

use crate::support::command::{expect_exit, shellvox};
use crate::support::files::Folder;
use crate::support::models::{Matter, bend, colored_volume, knotted_tube, pear, phantom, smooth_solid};
use crate::support::pictures::{CAGED, centres, from_above, on_both_backends, renderer, total, unlit};

on_both_backends!(
    a_cut_medium_keeps_just_the_depth_behind_its_planes,
    a_cap_is_flat_and_lies_on_its_plane,
    a_cut_bends_with_its_model,
    the_two_sides_of_a_cut_make_the_whole,
    a_projection_shows_the_greatest_value_or_the_sum,
);

fn cut(normal: [f64; 3], offset: f64) -> Cut {
    Cut { normal: normal.into(), offset }
}

fn cutting(mut settings: Settings, cuts: &[Cut]) -> Settings {
    settings.cuts = cuts.to_vec();
    settings
}

fn from_z(height: f64) -> Camera {
    Camera::look_at(DVec3::Z * 100.0, DVec3::ZERO).with_lens(Lens::Orthographic { height })
}

fn a_cut_medium_keeps_just_the_depth_behind_its_planes(backend: Backend) {
    let model = Model::still(colored_volume(UVec3::splat(40), DMat3::IDENTITY, |_| 0.05)).unwrap();
    let mut moved = Instance::of(0);
    moved.transform = DAffine3::from_translation(DVec3::new(1.0, 2.0, 3.0)) * DAffine3::from_rotation_z(0.3);
    let cuts = [cut([0.6, 0.0, 2.0], 10.0), cut([0.0, 0.0, -1.0], 9.0), cut([0.0, 1.0, 0.0], 6.0)];
    for (instance, filter) in [(Instance::of(0), Filter::Linear), (moved, Filter::Linear), (moved, Filter::Nearest)] {
        let mut settings = cutting(unlit([20; 2], Pipeline::Walk, Some(0)), &cuts);
        settings.filter = Some(filter);
        let mut renderer = Renderer::new(backend, &Scene::new(vec![model.clone()], vec![instance]).unwrap()).unwrap();
        let whole = renderer.render(&from_z(20.0), 0.0, &cutting(settings.clone(), &[])).unwrap();
        let per_voxel = -f64::from(1.0 - whole.pixels()[210][3]).ln() / 40.0;
        let picture = renderer.render(&from_z(20.0), 0.0, &settings).unwrap();
        for (at, pixel) in centres([20; 2], 20.0).zip(picture.pixels()) {
            let length = if at.y > 6.0 { 0.0 } else { 9.0 + 5.0 - 0.3 * at.x };
            let found = -f64::from(1.0 - pixel[3]).ln() / per_voxel;
            assert!(
                (found - length).abs() < if filter == Filter::Nearest { 0.05 } else { 0.6 },
                "{at}: {found} is not {length}"
            );
        }
    }
}

fn a_cap_is_flat_and_lies_on_its_plane(backend: Backend) {
    let ball = Model::still(smooth_solid(UVec3::splat(48), |at| at.length() - 20.0)).unwrap();
    let plane = cut([0.3, 0.2, 1.0], 2.0);
    for filter in [Filter::Linear, Filter::Nearest] {
        let mut settings = cutting(unlit([20; 2], Pipeline::Walk, Some(0)), &[plane]);
        (settings.shading, settings.filter, settings.layers) = (Shading::Lit, Some(filter), true);
        let picture = renderer(backend, &ball).render(&from_z(20.0), 0.0, &settings).unwrap();
        for (at, sighting) in centres([20; 2], 20.0).zip(picture.layers()) {
            let (sighting, z) = (sighting.unwrap(), 2.0 - 0.3 * at.x - 0.2 * at.y);
            assert!((f64::from(sighting.depth) - (100.0 - z)).abs() < 0.01, "{at}: {sighting:?}");
            assert!(sighting.normal.as_dvec3().distance(plane.normal.normalize()) < 0.01, "{at}: {sighting:?}");
        }
    }
}

fn a_cut_bends_with_its_model(backend: Backend) {
    // Its shell holds only its rind, and the cut must show its core.
    let (model, turn) = (pear(Matter::Solid, bend(0.4)), 0.4);
    let cuts = [cut([1.0, 0.0, 0.0], 1.0), cut([0.0, 0.0, 1.0], 0.0)];
    for pipeline in CAGED {
        let mut settings = cutting(unlit([64; 2], pipeline, Some(0)), &cuts);
        settings.layers = true;
        let picture = renderer(backend, &model).render(&from_z(5.0), 0.0, &settings).unwrap();
        for (at, sighting) in centres([64; 2], 5.0).zip(picture.layers()) {
            let rest =
                DVec3::new(at.x.atan2(1.0 / turn - at.y) / turn, 1.0 / turn - at.x.hypot(1.0 / turn - at.y), 0.0);
            if rest.x > 1.15 {
                assert!(sighting.is_none(), "{at}");
            } else if rest.x.abs() < 0.85 && rest.y.abs() < 0.6 {
                assert!((sighting.unwrap().depth - 100.0).abs() < 0.05, "{at}: {sighting:?}");
            }
        }
    }
}

fn the_two_sides_of_a_cut_make_the_whole(backend: Backend) {
    let mut renderer = renderer(backend, &knotted_tube(CageKind::Solid));
    let camera = Camera::look_at(DVec3::new(10.0, 70.0, 60.0), DVec3::Y * 16.0);
    let mut depth = |cuts: &[Cut]| {
        let picture = renderer.render(&camera, 0.0, &cutting(unlit([96; 2], Pipeline::Walk, Some(0)), cuts)).unwrap();
        total(&Vec::from_iter(picture.pixels().iter().map(|pixel| [-(1.0 - pixel[3]).ln(); 4]))).w
    };
    // It splits the ends that overlap alike. Where they do, the denser shows, so other sides would not add up.
    let [whole, one, other] = [&[][..], &[cut([0.0, 1.0, 0.0], 0.0)], &[cut([0.0, -1.0, 0.0], 0.0)]].map(&mut depth);
    assert!(
        (one + other - whole).abs() < 0.015 * whole && one.min(other) > 0.3 * whole,
        "{one} + {other} is not {whole}"
    );
}

fn a_projection_shows_the_greatest_value_or_the_sum(backend: Backend) {
    // Columns of one value and one depth, behind a veil of a fifth.
    let columns = [(0.0, 0), (1.0, 4), (0.6, 4), (0.6, 20)];
    let channels = vec![Channel::new("value", Role::Scalar, ValueType::F32)];
    let layout = Layout::new(UVec3::new(32, 8, 40), DAffine3::IDENTITY, channels).unwrap();
    let value = |at: UVec3| match (columns[at.x as usize / 8], at.z) {
        ((value, depth), z) if (2..2 + depth).contains(&z) => value,
        (_, z) => 0.2 * f32::from((28..38).contains(&z)),
    };
    let scalar = Volume::from_fn(layout, |at, voxel| voxel[0] = value(at)).unwrap();
    let colored = colored_volume(UVec3::new(32, 8, 40), DMat3::IDENTITY, |at| {
        value((at + DVec3::new(16.0, 4.0, 20.0)).as_uvec3()).into()
    });
    let greys = |volume: &Volume, shading, filter| {
        let mut settings = unlit([32, 1], Pipeline::Walk, Some(0));
        (settings.shading, settings.filter) = (shading, Some(filter));
        let bytes = from_above(backend, volume, &settings, 1.0).over([0; 3]).to_rgba8();
        [4, 12, 20, 28].map(|x| f32::from(bytes[4 * x]) / 255.0)
    };
    let is_near = |found: [f32; 4], expected: [f32; 4]| (0..4).all(|n| (found[n] - expected[n]).abs() < 0.015);
    for filter in [Filter::Linear, Filter::Nearest] {
        let found = greys(&scalar, Shading::Mip, filter);
        assert!(is_near(found, [0.2, 1.0, 0.6, 0.6]), "{found:?}");
        for volume in [&scalar, &colored] {
            let found = greys(volume, Shading::Xray, filter);
            let expected = columns.map(|(value, depth)| found[3] * (2.0 + value * depth as f32) / 14.0);
            assert!(found[3] > 0.5 && is_near(found, expected), "{found:?}");
        }
    }
}

#[test]
fn a_scene_file_and_the_flags_cut_and_project_alike() {
    let folder = Folder::new();
    phantom().save(folder.path("ct.nrrd")).unwrap();
    folder.write("a.toml", "shading = 'mip'\ncut = [[-1, 0, 0, -30], [0, 0, 1, 32]]\n[[model]]\nvolume = 'ct.nrrd'\n");
    let run = |words: &str, code| {
        let usual = "--size 32x24 --backend cpu --eye 32,-150,32 --target 32,32,32 -o a.png".split(' ');
        let (_, said) =
            expect_exit(shellvox().current_dir(folder.path("")).arg("render").args(words.split(' ')).args(usual), code);
        (std::fs::read(folder.path("a.png")).unwrap(), said)
    };
    let picture = run("a.toml", 0).0;
    assert!(picture == run("ct.nrrd --shading mip --cut -1,0,0,-30 --cut 0,0,1,32", 0).0);
    assert!(picture != run("a.toml --cut none", 0).0);
    assert!(run("ct.nrrd --cut 1,0,0", 2).1.contains("four numbers"));
    assert!(run("ct.nrrd --cut 0,0,0,1", 2).1.contains("no direction"));
}
