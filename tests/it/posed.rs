//! Exports a volume as its mesh poses it.

use std::collections::BTreeSet;

use shellvox::glam::{DAffine3, DMat3, DVec3, UVec3};
use shellvox::{
    Alignment, Animation, Appearance, Backend, CageKind, Camera, Channel, Interpolation, Layout, Mesh, Model, Pipeline,
    Poser, PoserOptions, Role, Style, ValueType, Volume,
};

use crate::export::volumes;
use crate::support::command::{expect_exit, shellvox};
use crate::support::files::{Folder, assert_refused};
use crate::support::models::{Matter, bend, capsule, colored_volume, in_place, pear, phantom, posed, scan_of, solid};
use crate::support::pictures::{renderer, unlit};
use crate::support::voxels::{occupied, values};

/// A mesh through the middle of a volume.
pub fn spine(volume: &Volume) -> Mesh {
    let (place, half) = (volume.layout().world_from_index(), 0.5 * volume.layout().size().as_dvec3());
    posed(&capsule(half - 0.5, half.x, 0.8 * half.y, [8, 8]), |p| place.transform_point3(p)).mesh_at(0.0).unwrap()
}

fn poser(model: &Model, preserve_mass: bool) -> Poser {
    let mut options = PoserOptions::default();
    options.preserve_mass = preserve_mass;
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

#[test]
fn at_rest_and_moved_by_whole_voxels_every_kind_keeps_its_voxels() {
    for (what, volume) in volumes().into_iter().chain([("scan", phantom())]) {
        let place = volume.layout().world_from_index();
        let shift = place.transform_vector3(DVec3::new(-1.0, 1.0, 0.0));
        let mut poser = poser(&solid(&volume, posed(&spine(&volume), |p| p + shift)), false);
        let rest = poser.pose(None).unwrap();
        assert!(rest.layout() == volume.layout() && values(&rest) == values(&volume), "{what}");

        let mut moved = occupied(&poser.pose(Some(0.0)).unwrap(), DAffine3::from_translation(shift) * place);
        let mut expected = occupied(&volume, place);
        // Air fills the room that the pose has left.
        let air = values(&volume).into_iter().fold(0.0, f32::min);
        [&mut moved, &mut expected].into_iter().for_each(|voxels| voxels.retain(|_, voxel| voxel[..] != [air]));
        assert!(moved == expected, "{what}: {} voxels, not {}", moved.len(), expected.len());
    }
}

#[test]
fn a_posed_volume_looks_as_the_cage_shows_it() {
    let model = pear(Matter::Jelly, |p| bend(0.5)(p) + DVec3::Y * 1.5);
    let volume = poser(&model, false).pose(Some(0.0)).unwrap();
    assert!(volume.layout().size().y > model.volume().layout().size().y + 10, "the grid did not grow");
    let camera = Camera::look_at(DVec3::new(3.1, 5.3, 5.9), DVec3::Y);
    let [caged, resampled] = [model, Model::still(volume).unwrap()].map(|model| {
        renderer(Backend::Cpu, &model).render(&camera, 0.0, &unlit([120, 90], Pipeline::Walk, Some(0))).unwrap()
    });
    assert!(resampled.psnr(&caged) > 40.0, "{}", resampled.psnr(&caged));
}

#[test]
fn labels_are_never_blended() {
    let volume = ball(Role::Label, |p| [10.0, 200.0, 70.0][(p.x + 2.0 * p.y + 99.0) as usize / 3 % 3]);
    let model = solid(&volume, posed(&spine(&volume), |p| DMat3::from_rotation_y(0.7) * bend(0.05)(p) * 1.3));
    let labels = values(&poser(&model, false).pose(Some(0.0)).unwrap());
    assert_eq!(
        labels.iter().map(|label| label.to_bits()).collect::<BTreeSet<_>>(),
        [0.0, 10.0, 70.0, 200.0].map(f32::to_bits).into()
    );
    let count = |values: &[f32]| values.iter().filter(|&&value| value > 0.0).count() as f64;
    assert!((count(&labels) / count(&values(&volume)) / 1.3_f64.powi(3) - 1.0).abs() < 0.03);

    let mut options = PoserOptions::default();
    options.preserve_mass = true;
    assert_refused(Poser::new(&model, &options), &["labels", "`preserve-mass`"]);
}

#[test]
fn mass_is_preserved_on_request() {
    let volume = ball(Role::Scalar, |p| 0.01 * (12.0 - p.length()));
    let mass = |volume: &Volume| values(volume).into_iter().map(f64::from).sum::<f64>();
    for scale in [0.7, 1.5_f64] {
        let model = solid(&volume, posed(&spine(&volume), |p| bend(0.03)(p) * scale));
        for (preserves, expected) in [(true, 1.0), (false, scale.powi(3))] {
            let ratio = mass(&poser(&model, preserves).pose(Some(0.0)).unwrap()) / mass(&volume);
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

/// A volume turned a little about its middle.
fn turned(volume: &Volume, options: &PoserOptions) -> Volume {
    let middle = volume.layout().world_from_index().transform_point3(0.5 * volume.layout().size().as_dvec3());
    let model = solid(volume, posed(&spine(volume), |p| middle + DMat3::from_rotation_z(0.3) * (p - middle)));
    Poser::new(&model, options).unwrap().pose(Some(0.0)).unwrap()
}

fn distinct(volume: &Volume) -> BTreeSet<u32> {
    values(volume).into_iter().map(f32::to_bits).collect()
}

/// From 0 to 999, with no pattern.
pub fn noise(at: DVec3) -> f64 {
    (at.dot(DVec3::new(12.9898, 78.233, 37.719)).sin() * 43_758.545).rem_euclid(1000.0).floor()
}

#[test]
fn what_may_be_labels_is_never_blended_and_a_scan_is() {
    let within = |at: DVec3, radius: f64| at.distance(DVec3::splat(31.5)) < radius;
    let parts = |at: DVec3| 100.0 * f64::from(within(at, 12.0)) + 2.0 * f64::from(within(at, 25.0));
    let label_maps = [
        ("no zero", scan_of(|at| parts(at) + 1.0)),
        ("an ignore label", scan_of(|at| if at.x < 3.0 { -1.0 } else { parts(at) })),
        ("a slope", ball(Role::Scalar, |p| 0.37 * (0.2 * p.x).floor() + 5.0)),
        ("small regions", scan_of(|at| 7.0 * noise((at / 2.0).floor()))),
    ];
    let mut options = PoserOptions::default();
    for (what, volume) in &label_maps {
        assert!(distinct(&turned(volume, &options)).is_subset(&distinct(volume)), "{what}");
    }
    // Most of it is flat: its padding, and air that is clipped.
    let ct =
        scan_of(|at| if within(at, 14.0) { 2.0 * noise(at) } else { -1024.0 - 2000.0 * f64::from(!within(at, 30.0)) });
    assert!(!distinct(&turned(&ct, &options)).is_subset(&distinct(&ct)));

    for (volume, interpolation, is_kept) in
        [(&ct, Interpolation::Nearest, true), (&label_maps[0].1, Interpolation::Linear, false)]
    {
        options.interpolation = Some(interpolation);
        assert_eq!(distinct(&turned(volume, &options)).is_subset(&distinct(volume)), is_kept);
    }
}

#[test]
fn new_voxels_get_the_background_and_not_the_least_value() {
    let options = PoserOptions::default();
    for background in [0.0, 1.0, -1000.0] {
        let body = |at: DVec3| 2.0 * noise(at) - 1200.0;
        let scan = scan_of(|at| if at.distance(DVec3::splat(31.5)) < 20.0 { body(at) } else { background });
        // Only a CT has air.
        let scan = if background < 0.0 { scan } else { with_style(&scan, Style::Grey) };
        let posed = turned(&scan, &options);
        assert!(posed.layout().size().cmpge(scan.layout().size()).all());
        assert_eq!(values(&posed)[0], background as f32);
    }
}

fn with_style(volume: &Volume, style: Style) -> Volume {
    let mut appearance = Appearance::default();
    appearance.style = Some(style);
    volume.with_appearance(&appearance).unwrap()
}

#[test]
fn preserved_mass_is_not_clipped_to_the_stored_type() {
    let scan = scan_of(|at| (20_000.0 + noise(at)) * f64::from(at.distance(DVec3::splat(31.5)) < 20.0));
    let squeezed = poser(&solid(&scan, posed(&spine(&scan), |p| 0.7 * p)), true).pose(Some(0.0)).unwrap();
    let mass = |volume: &Volume| values(volume).into_iter().map(f64::from).sum::<f64>();
    assert!((mass(&squeezed) / mass(&scan) - 1.0).abs() < 0.02);
}

#[test]
fn a_pose_lands_in_the_volumes_own_space() {
    let (scan, mut binding) = (phantom(), in_place(CageKind::Solid));
    let to_mesh = DAffine3::from_mat3(0.1 * DMat3::from_cols(DVec3::X, -DVec3::Z, DVec3::Y));
    binding.alignment = Alignment::Fixed(to_mesh);
    let mesh = posed(&spine(&scan), |p| to_mesh.transform_point3(p)).mesh_at(0.0).unwrap();
    let model = Model::bound(scan.clone(), Animation::still(mesh), &binding).unwrap();
    let exported = poser(&model, false).pose(Some(0.0)).unwrap();
    assert!(exported.layout() == scan.layout() && values(&exported) == values(&scan));
}

#[test]
fn vox_frames_stand_up_and_share_a_palette() {
    let post = colored_volume(UVec3::new(12, 40, 10), DMat3::IDENTITY, |p| 0.5 * f64::from(p.y < 0.0 || p.x > 2.0));
    let model = solid(&post, posed(&spine(&post), |p| DMat3::from_rotation_z(0.1) * p));
    let (mut poser, folder) = (poser(&model, false), Folder::new());
    let [rest, bent] = [None, Some(0.0)].map(|time| {
        poser.pose(time).unwrap().save(folder.path("a.vox")).unwrap();
        dot_vox::load_bytes(&std::fs::read(folder.path("a.vox")).unwrap()).unwrap()
    });
    assert!(rest.palette == bent.palette && rest.models != bent.models);
    let model = &rest.models[0];
    assert_eq!([model.size.x, model.size.y, model.size.z], [12, 10, 40]);
    assert!(model.voxels.iter().all(|voxel| voxel.z < 20 || voxel.x > 7), "it is upside down, or mirrored");
}

#[test]
fn a_scene_is_exported_as_it_stands_or_refused() {
    let (volume, folder) = (ball(Role::Label, |_| 1.0), Folder::new());
    volume.save(folder.path("ball.nrrd")).unwrap();
    for frame in [4, 5, 6] {
        let mesh = posed(&spine(&volume), |p| p + DVec3::X * 9.0 * f64::from(frame - 4));
        mesh.mesh_at(0.0).unwrap().save(folder.path(&format!("slide/{frame}.obj"))).unwrap();
    }
    let export = |instance: &str, code| {
        let model = "[[model]]\nvolume = 'ball.nrrd'\nmesh = 'slide'\ncage = 'solid'\n";
        folder.write("s.toml", format!("{model}[[instance]]\n{instance}\n"));
        let flags = ["export", "s.toml", "--frames", "1", "--backend", "cpu", "-o", "out.nrrd"];
        expect_exit(shellvox().current_dir(folder.path("")).args(flags), code).1
    };
    export("speed = 2", 0);
    let centroid = Volume::open(folder.path("out.nrrd")).unwrap().census().unwrap().centroid.unwrap();
    assert!(centroid.abs_diff_eq(DVec3::X * 18.0, 1e-6), "{centroid}");
    assert!(export("translate = [400, 0, 0]", 2).contains("one instance"));
    assert!(export("speed = 5", 2).contains("looped"));
}
