//! Brings a volume to a mesh in other axes and units.

use serde_json::Value;
use shellvox::glam::{DAffine3, DMat3, DMat4, DVec3, UVec3};
use shellvox::{Animation, Binding, Layout, Mesh, Model, Volume};

use crate::support::command::{expect_exit, shellvox};
use crate::support::files::{Folder, assert_refused};
use crate::support::models::{Matter, capsule, colored_volume, grid_mesh, pear_mesh, pear_volume, posed};
use crate::support::voxels::{axis_turns, turned, values};
use crate::support::warnings::with_warnings;

/// Three arms of three lengths, so that no turn and no mirror leaves it the same.
fn tripod() -> (Volume, Mesh) {
    let arms = [(DVec3::X, 44.0), (DVec3::Y, 30.0), (DVec3::Z, 17.0)];
    let joint = DVec3::new(-22.0, -15.0, -8.5);
    let spine = |p: DVec3| {
        let feet = arms.iter().map(|&(axis, length)| joint + axis * (p - joint).dot(axis).clamp(0.0, length));
        feet.min_by(|a, b| a.distance(p).total_cmp(&b.distance(p))).unwrap()
    };
    let volume = colored_volume(UVec3::new(58, 44, 30), DMat3::IDENTITY, |p| f64::from(p.distance(spine(p)) < 4.5));
    let on_surface = |p| spine(p) + (p - spine(p)).normalize() * 4.5;
    let mesh = posed(&volume.coarse_mesh(1000).unwrap(), on_surface).mesh_at(0.0).unwrap();
    (volume, mesh)
}

fn moved(mesh: &Mesh, by: DAffine3) -> Mesh {
    posed(mesh, |p| by.transform_point3(p)).mesh_at(0.0).unwrap()
}

fn aligned(volume: &Volume, mesh: &Mesh) -> (DAffine3, String) {
    with_warnings(|| {
        Model::bound(volume.clone(), Animation::still(mesh.clone()), &Binding::default()).unwrap().mesh_from_volume()
    })
}

/// The most that two transforms differ over a volume, in its voxels.
fn gap(volume: &Volume, found: DAffine3, truth: DAffine3) -> f64 {
    let (place, size) = (volume.layout().world_from_index(), volume.layout().size().as_dvec3());
    let error = (truth * place).inverse() * found * place;
    [DVec3::ZERO, size].map(|corner| error.transform_point3(corner).distance(corner)).into_iter().fold(0.0, f64::max)
}

#[test]
fn every_turn_of_the_axes_is_found_with_its_scale_and_offset() {
    let (volume, mesh) = tripod();
    let shift = DAffine3::from_translation(DVec3::new(40.0, -3.0, 7.0)) * DAffine3::from_scale(DVec3::splat(0.1));
    for turn in axis_turns() {
        let (volume, back) = turned(&volume, turn);
        let (found, warnings) = aligned(&volume, &moved(&mesh, shift));
        assert!(gap(&volume, found, shift * back) < 0.6 && warnings.is_empty(), "{turn}: {found}, {warnings}");
    }
}

#[test]
fn a_change_of_convention_is_found_exactly_even_for_a_loose_mesh() {
    let (volume, tight) = tripod();
    let y_up = DMat3::from_cols(DVec3::X, -DVec3::Z, DVec3::Y);
    for mesh in [tight, volume.coarse_mesh(40).unwrap()] {
        for turn in [DMat3::from_diagonal(DVec3::new(-1.0, -1.0, 1.0)), y_up, y_up.transpose()].map(DAffine3::from_mat3)
        {
            assert_eq!(aligned(&volume, &moved(&mesh, turn)).0, turn);
        }
    }
}

#[test]
fn a_part_stays_within_its_mesh_but_other_units_are_found() {
    let ball = colored_volume(UVec3::splat(24), DMat3::IDENTITY, |p| f64::from(p.length() < 10.0));
    let large_ball = moved(&ball.coarse_mesh(400).unwrap(), DAffine3::from_scale(DVec3::splat(6.0)));
    let ((volume, mesh), body) = (tripod(), capsule(DVec3::new(40.0, 20.0, 0.0), 300.0, 150.0, [8, 10]));
    assert_eq!([aligned(&ball, &large_ball).0, aligned(&volume, &body).0], [DAffine3::IDENTITY; 2]);

    let in_centimetres = DAffine3::from_scale(DVec3::splat(100.0));
    assert!(gap(&volume, aligned(&volume, &moved(&mesh, in_centimetres)).0, in_centimetres) < 0.6);
}

#[test]
fn a_pair_that_agrees_is_left_alone() {
    let (volume, mesh) = tripod();
    let loose = capsule(DVec3::ZERO, 2.4, 1.7, [8, 10]);
    let within = moved(&pear_mesh(), DAffine3::from_scale(DVec3::splat(0.8)));
    let pears =
        [(Matter::Both, pear_mesh()), (Matter::Jelly, pear_mesh()), (Matter::Solid, loose), (Matter::Both, within)];
    for (index, (volume, mesh)) in
        pears.map(|(matter, mesh)| (pear_volume(matter), mesh)).into_iter().chain([(volume, mesh)]).enumerate()
    {
        assert_eq!(aligned(&volume, &mesh).0, DAffine3::IDENTITY, "pair {index}");
    }
}

#[test]
fn a_poor_fit_and_an_ambiguous_one_are_refused_with_their_readings() {
    let ((volume, mesh), far) = (tripod(), DAffine3::from_translation(DVec3::splat(500.0)));
    let bound = |mesh: Mesh| Model::bound(volume.clone(), Animation::still(mesh), &Binding::default());
    assert_refused(
        bound(moved(&mesh, far * DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0)))),
        &["mirrored", "`align: -"],
    );
    assert_refused(bound(moved(&pear_mesh(), far)), &["poorly", "`align: none`"]);

    let rod = colored_volume(UVec3::new(64, 20, 20), DMat3::IDENTITY, |p| {
        f64::from(p.x.abs() < 30.0 && p.y.hypot(p.z) < 8.0)
    });
    let mesh = Animation::still(capsule(DVec3::splat(500.0), 30.0, 8.0, [16, 4]));
    let message = Model::bound(rod, mesh, &Binding::default()).unwrap_err().to_string();
    assert!(message.contains("several turns") && message.matches("\n  `align: ").count() == 8, "{message}");
}

#[test]
fn a_floor_or_a_prop_beside_the_mesh_does_not_hide_the_fit() {
    let (volume, mesh) = tripod();
    let floor = grid_mesh([1, 1], |u, v| DVec3::new(400.0 * u - 200.0, -20.0, 400.0 * v - 200.0));
    let prop = capsule(DVec3::new(70.0, 40.0, 30.0), 20.0, 6.0, [8, 4]);
    let y_up = DMat3::from_cols(DVec3::X, -DVec3::Z, DVec3::Y);
    for others in [&[&floor][..], &[&prop], &[&floor, &prop]] {
        let (mut positions, mut triangles) = (mesh.positions().to_vec(), mesh.triangles().to_vec());
        for other in others {
            triangles.extend(other.triangles().iter().map(|triangle| triangle.map(|at| at + positions.len() as u32)));
            positions.extend(other.positions());
        }
        let stage = Mesh::new(positions, triangles).unwrap();
        for truth in [DAffine3::IDENTITY, DAffine3::from_mat3_translation(0.03 * y_up, DVec3::new(1.0, 0.5, 0.0))] {
            let found = aligned(&volume, &moved(&stage, truth)).0;
            assert!(gap(&volume, found, truth) < 0.6, "{} others: {found}", others.len());
        }
    }
}

#[test]
fn wispy_smoke_finds_its_own_cage_in_blenders_axes() {
    let smoke = colored_volume(UVec3::new(56, 72, 48), DMat3::IDENTITY, |p| {
        let wisps = (0.9 * p.x + 2.0 * (0.3 * p.y).sin()).sin() * (0.8 * p.z + 0.2 * p.y).sin() * (0.5 * p.y).cos();
        let plume = 1.0 - (p.x - 0.2 * p.y).hypot(p.z + 3.0) / (14.0 + 0.2 * p.y);
        (0.5 * (wisps - 0.35)).min(plume).max(0.0)
    });
    let y_up = DMat3::from_cols(DVec3::X, -DVec3::Z, DVec3::Y);
    for mesh in [200, 2000].map(|triangles| smoke.coarse_mesh(triangles).unwrap()) {
        for turn in [DMat3::IDENTITY, y_up, y_up.transpose()].map(DAffine3::from_mat3) {
            assert_eq!(aligned(&smoke, &moved(&mesh, turn)).0, turn);
        }
    }
}

#[test]
fn the_printed_flag_pins_the_fit() {
    let ((volume, mesh), folder) = (tripod(), Folder::new());
    let layout = Layout::new(volume.layout().size(), DAffine3::IDENTITY, volume.layout().channels().to_vec()).unwrap();
    let (voxels, size) = (values(&volume), layout.size());
    let copy = |at: UVec3, voxel: &mut [f32]| {
        voxel.copy_from_slice(&voxels[4 * (at.x + size.x * (at.y + size.y * at.z)) as usize..][..4])
    };
    Volume::from_fn(layout, copy).unwrap().save(folder.path("z-up.nrrd")).unwrap();
    let y_up =
        DAffine3::from_mat3_translation(0.1 * DMat3::from_cols(DVec3::X, -DVec3::Z, DVec3::Y), DVec3::splat(-2.0));
    moved(&mesh, y_up).save(folder.path("y-up.obj")).unwrap();
    let check = |flags: &[&str]| {
        let files = [folder.path("z-up.nrrd"), "--mesh".into(), folder.path("y-up.obj")];
        expect_exit(shellvox().args(["check", "--json"]).args(files).args(flags), 0)
    };

    let (json, said) = check(&[]);
    let rows =
        serde_json::from_value(serde_json::from_str::<Value>(&json).unwrap()["mesh_from_volume"].take()).unwrap();
    let found = DAffine3::from_mat4(DMat4::from_cols_array_2d(&rows).transpose());
    assert!(found.abs_diff_eq(y_up * volume.layout().world_from_index(), 0.05), "{found}");
    let pin = said.split("--align ").nth(1).unwrap().lines().next().unwrap();
    let (again, said) = check(&["--align", pin]);
    assert!(again == json && !said.contains("--align"), "{said}");
    assert!(check(&["--align", "none"]).1.contains("--rest"));
}
