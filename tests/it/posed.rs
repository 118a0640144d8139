//! Exports a volume as its mesh poses it.

use std::collections::BTreeSet;

use shellvox::glam::{DAffine3, DMat3, DVec3, UVec3};
use shellvox::{
    Animation, Backend, Camera, Channel, Layout, Mesh, Model, Pipeline, Poser, PoserOptions, Role, ValueType, Volume,
};

use crate::export::volumes;
use crate::support::command::{expect_exit, shellvox};
use crate::support::files::{Folder, assert_refused};
use crate::support::models::{Matter, bend, capsule, pear, phantom, posed, solid};
use crate::support::pictures::{on_both_backends, renderer, unlit};
use crate::support::voxels::{occupied, values};

on_both_backends!(
    at_rest_and_moved_by_whole_voxels_every_kind_keeps_its_voxels,
    a_posed_volume_looks_as_the_cage_shows_it,
    labels_are_never_blended,
    mass_is_preserved_on_request,
);

/// A mesh through the middle of a volume.
fn spine(volume: &Volume) -> Mesh {
    let (place, half) = (volume.layout().world_from_index(), 0.5 * volume.layout().size().as_dvec3());
    posed(&capsule(half - 0.5, half.x, 0.8 * half.y, [8, 8]), |p| place.transform_point3(p)).mesh_at(0.0).unwrap()
}

fn poser(backend: Backend, model: &Model, preserve_mass: bool) -> Poser {
    let mut options = PoserOptions::default();
    (options.device, options.preserve_mass) = (backend.into(), preserve_mass);
    Poser::new(model, &options).unwrap()
}

/// A ball around the origin, 12 voxels in radius, with one channel.
fn ball(role: Role, value: impl Fn(DVec3) -> f64 + Sync) -> Volume {
    let place = DAffine3::from_translation(DVec3::splat(-14.0));
    let layout = Layout::new(
        UVec3::splat(29),
        place,
        vec![Channel::new("a", role, if role == Role::Label { ValueType::U8 } else { ValueType::F32 })],
    )
    .unwrap();
    let within = |p: DVec3| if p.length() < 12.0 { value(p) as f32 } else { 0.0 };
    Volume::from_fn(layout, |at, voxel| voxel[0] = within(at.as_dvec3() - 14.0)).unwrap()
}

fn at_rest_and_moved_by_whole_voxels_every_kind_keeps_its_voxels(backend: Backend) {
    for (what, volume) in volumes().into_iter().chain([("scan", phantom())]) {
        let place = volume.layout().world_from_index();
        let shift = place.transform_vector3(DVec3::new(-1.0, 1.0, 0.0));
        let mut poser = poser(backend, &solid(&volume, posed(&spine(&volume), |p| p + shift)), false);
        let rest = poser.pose(None).unwrap();
        assert!(rest.layout() == volume.layout() && values(&rest) == values(&volume), "{what}");

        let mut moved = occupied(&poser.pose(Some(0.0)).unwrap(), DAffine3::from_translation(shift) * place);
        let mut expected = occupied(&volume, place);
        // Where 0 shows, the least value fills the room that the pose has left.
        let air = values(&volume).into_iter().fold(0.0, f32::min);
        [&mut moved, &mut expected].into_iter().for_each(|voxels| voxels.retain(|_, voxel| voxel[..] != [air]));
        assert!(moved == expected, "{what}: {} voxels, not {}", moved.len(), expected.len());
    }
}

fn a_posed_volume_looks_as_the_cage_shows_it(backend: Backend) {
    let model = pear(Matter::Jelly, |p| bend(0.5)(p) + DVec3::Y * 1.5);
    let volume = poser(backend, &model, false).pose(Some(0.0)).unwrap();
    assert!(volume.layout().size().y > model.volume().layout().size().y + 10, "the grid did not grow");
    let camera = Camera::look_at(DVec3::new(3.1, 5.3, 5.9), DVec3::Y);
    let [caged, resampled] = [model, Model::still(volume).unwrap()].map(|model| {
        renderer(backend, &model).render(&camera, 0.0, &unlit([120, 90], Pipeline::Walk, Some(0))).unwrap()
    });
    assert!(resampled.psnr(&caged) > 40.0, "{}", resampled.psnr(&caged));
}

fn labels_are_never_blended(backend: Backend) {
    let volume = ball(Role::Label, |p| [10.0, 200.0, 70.0][(p.x + 2.0 * p.y + 99.0) as usize / 3 % 3]);
    let model = solid(&volume, posed(&spine(&volume), |p| DMat3::from_rotation_y(0.7) * bend(0.05)(p) * 1.3));
    let labels = values(&poser(backend, &model, false).pose(Some(0.0)).unwrap());
    assert_eq!(
        labels.iter().map(|label| label.to_bits()).collect::<BTreeSet<_>>(),
        [0.0, 10.0, 70.0, 200.0].map(f32::to_bits).into()
    );
    let count = |values: &[f32]| values.iter().filter(|&&value| value > 0.0).count() as f64;
    assert!((count(&labels) / count(&values(&volume)) / 1.3_f64.powi(3) - 1.0).abs() < 0.03);

    let mut options = PoserOptions::default();
    options.preserve_mass = true;
    assert_refused(Poser::new(&model, &options), &["labels", "--preserve-mass"]);
}

fn mass_is_preserved_on_request(backend: Backend) {
    let volume = ball(Role::Scalar, |p| 0.01 * (12.0 - p.length()));
    let mass = |volume: &Volume| values(volume).into_iter().map(f64::from).sum::<f64>();
    for scale in [0.7, 1.5_f64] {
        let model = solid(&volume, posed(&spine(&volume), |p| bend(0.03)(p) * scale));
        for (preserves, expected) in [(true, 1.0), (false, scale.powi(3))] {
            let ratio = mass(&poser(backend, &model, preserves).pose(Some(0.0)).unwrap()) / mass(&volume);
            assert!((ratio / expected - 1.0).abs() < 0.02, "scale {scale}: {ratio}, not {expected}");
        }
    }
}

#[test]
fn the_command_writes_each_frame_in_any_format() {
    let (volume, folder) = (ball(Role::Label, |p| 1.0 + f64::from(p.x > 3.0)), Folder::new());
    volume.save(folder.path("ball.nrrd")).unwrap();
    for frame in [4, 5] {
        let mesh = posed(&spine(&volume), |p| p + DVec3::X * 9.0 * f64::from(frame - 4));
        mesh.mesh_at(0.0).unwrap().save(folder.path(&format!("slide/{frame}.obj"))).unwrap();
    }
    let export = |name: &str, flags: &[&str], code| {
        let files = [folder.path("ball.nrrd"), "--mesh".into(), folder.path("slide"), "-o".into(), folder.path(name)];
        expect_exit(shellvox().args(["export", "--backend", "cpu"]).args(files).args(flags), code)
    };
    let rest = volume.census().unwrap();
    for extension in ["vdb", "nrrd", "nii.gz", "vox", "svx"] {
        assert_eq!(export(&format!("out/ball.##.{extension}"), &[], 0).0.lines().count(), 2);
        let [first, second] = ["04", "05"].map(|frame| {
            Volume::open(folder.path(&format!("out/ball.{frame}.{extension}"))).unwrap().census().unwrap()
        });
        assert_eq!([first.voxels, second.voxels], [rest.voxels; 2], "{extension}");
        assert!((second.centroid.unwrap() - first.centroid.unwrap()).abs_diff_eq(DVec3::X * 9.0, 1e-6), "{extension}");
    }
    export("rest.nrrd", &["--rest-pose"], 0);
    assert_eq!(std::fs::read(folder.path("rest.nrrd")).unwrap(), std::fs::read(folder.path("ball.nrrd")).unwrap());
    assert!(export("one.vdb", &[], 2).1.contains("####"));
    assert!(export("#.vdb", &["--cage", "shell"], 2).1.contains("solid cage"));
    let shell = Model::animated(volume.clone(), Animation::still(spine(&volume))).unwrap();
    assert_refused(Poser::new(&shell, &PoserOptions::default()), &["solid cage"]);
}
