//! Solid cages, the choice of a cage, and what `check` tells. `rules.rs` holds them to a correct picture.

use serde_json::Value;
use shellvox::glam::{DMat3, DVec3, UVec3};
use shellvox::{Animation, Backend, Builtin, CageKind, Camera, Lens, Mesh, Model, Picture, Pipeline, View, Volume};

use crate::support::command::{expect_exit, shellvox};
use crate::support::files::Folder;
use crate::support::models::{
    Matter, bend, capsule, colored_volume, in_place, pear_mesh, pear_volume, posed, solid, unsmoothed,
};
use crate::support::pictures::{CAGED, assert_match, on_both_backends, renderer, unlit};
use crate::support::warnings::with_warnings;

on_both_backends!(a_translucent_bar_bends_a_third_of_a_turn_without_a_hole_or_a_seam, limbs_come_apart_without_webbing);

fn from_above(backend: Backend, model: &Model, pipeline: Pipeline) -> Picture {
    let camera = Camera::look_at(DVec3::Z * 200.0, DVec3::ZERO).with_lens(Lens::Orthographic { height: 100.0 });
    renderer(backend, model).render(&camera, 0.0, &unlit([140, 100], pipeline, Some(0))).unwrap()
}

/// Where each pixel of `from_above` looks.
fn places() -> impl Iterator<Item = DVec3> {
    (0..14_000).map(|at| DVec3::new(f64::from(at % 140) - 69.5, 49.5 - f64::from(at / 140), 0.0))
}

/// A soft bar, 100 long and 12 in radius.
fn bar(p: DVec3) -> f64 {
    0.06 * ((12.0 - p.y.hypot(p.z)) / 4.0).clamp(0.0, 1.0) * ((50.0 - p.x.abs()) / 4.0).clamp(0.0, 1.0)
}

fn a_translucent_bar_bends_a_third_of_a_turn_without_a_hole_or_a_seam(backend: Backend) {
    let (volume, radius) =
        (colored_volume(UVec3::new(104, 28, 28), DMat3::IDENTITY, bar), 100.0 / 120_f64.to_radians());
    let straighten = |p: DVec3| DVec3::new(radius * p.x.atan2(radius - p.y), radius - p.x.hypot(radius - p.y), p.z);
    let opacity =
        |p: DVec3| 1.0 - (-14..14).map(|z| 1.0 - bar(straighten(p).with_z(f64::from(z) + 0.5))).product::<f64>();
    let meshes = [
        ("snug", capsule(DVec3::ZERO, 50.0, 12.0, [12, 30]), 0.5),
        ("thin", capsule(DVec3::ZERO, 50.0, 3.0, [8, 30]), 0.75),
        // It has 104 vertices.
        ("loose", capsule(DVec3::ZERO, 58.0, 22.0, [6, 16]), 1.5),
    ];
    for (what, mesh, voxels_astray) in meshes {
        let (model, warnings) = with_warnings(|| solid(&volume, posed(&mesh, bend(1.0 / radius))));
        let found = model.check().unwrap();
        assert_eq!((found.covered, found.covered_twice, found.flipped), (1.0, 0.0, 0.0), "{what}");
        assert_eq!(warnings.contains("far from the rest mesh"), what == "thin", "{what}: {warnings}");
        for pipeline in CAGED {
            let picture = from_above(backend, &model, pipeline);
            // Within the bar the opacity is even, so there this leaves no room for a hole or a seam.
            for (p, pixel) in places().zip(picture.pixels()) {
                let near = [-1.0, 0.0, 1.0]
                    .map(|x| [-1.0, 0.0, 1.0].map(|y| opacity(p + voxels_astray * DVec3::new(x, y, 0.0))));
                let (near, alpha) = (near.as_flattened(), f64::from(pixel[3]));
                let is_among =
                    near.iter().any(|&other| alpha > other - 0.01) && near.iter().any(|&other| alpha < other + 0.01);
                assert!(is_among, "{what}, {pipeline:?}: {alpha} at {p} is not among {near:?}");
            }
        }
    }
}

/// Two bars with three voxels of air between them, and a mesh for each.
pub fn limbs() -> (Volume, Mesh) {
    let inside = |p: DVec3| f64::from(p.x.abs() < 45.0 && (p.y.abs() - 7.5).hypot(p.z) < 6.0);
    let [upper, lower] = [7.5, -7.5].map(|y| capsule(DVec3::Y * y, 45.0, 6.0, [12, 12]));
    let shifted =
        lower.triangles().iter().map(|triangle| triangle.map(|vertex| vertex + upper.positions().len() as u32));
    let triangles = upper.triangles().iter().copied().chain(shifted).collect();
    let mesh = Mesh::new([upper.positions(), lower.positions()].concat(), triangles).unwrap();
    (colored_volume(UVec3::new(200, 31, 15), DMat3::IDENTITY, inside), mesh)
}

fn limbs_come_apart_without_webbing(backend: Backend) {
    let (volume, mesh) = limbs();
    let model = solid(&unsmoothed(&volume), posed(&mesh, |p| p + DVec3::Y * 20.0 * p.y.signum()));
    let found = model.check().unwrap();
    assert_eq!((found.covered, found.covered_twice), (1.0, 0.0));
    let rest = from_above(backend, &model, Pipeline::Direct);
    let parted =
        [&rest.pixels()[20 * 140..50 * 140], &[[0.0; 4]; 40 * 140], &rest.pixels()[50 * 140..80 * 140]].concat();
    for pipeline in CAGED {
        assert_match(&from_above(backend, &model, pipeline), &parted, &format!("{pipeline:?}"));
    }
}

/// The pear's files, as arguments.
fn pear_files(folder: &Folder, matter: Matter, mesh: &Mesh) -> [std::ffi::OsString; 5] {
    pear_volume(matter).save(folder.path("pear.nrrd")).unwrap();
    mesh.save(folder.path("rest.obj")).unwrap();
    for (frame, turn) in [(7, 0.1), (8, 1.4), (9, 0.2)] {
        posed(mesh, bend(turn)).mesh_at(0.0).unwrap().save(folder.path(&format!("bent/{frame}.obj"))).unwrap();
    }
    let [volume, frames, rest] = ["pear.nrrd", "bent", "rest.obj"].map(|name| folder.path(name).into());
    [volume, "--mesh".into(), frames, "--rest".into(), rest]
}

/// A needle within the pear, from which no shell can reach its outline.
fn flawed_mesh() -> Mesh {
    Mesh::new(vec![DVec3::NEG_X, DVec3::X, DVec3::Y * 0.01], vec![[0, 1, 2]]).unwrap()
}

#[test]
fn auto_chooses_a_cage_and_says_why() {
    for (matter, cage, reason) in
        [(Matter::Solid, "shell", "covers all"), (Matter::Jelly, "solid", "far from the mesh")]
    {
        let folder = Folder::new();
        let (json, said) =
            expect_exit(shellvox().args(["check", "--json"]).args(pear_files(&folder, matter, &pear_mesh())), 0);
        let found: Value = serde_json::from_str(&json).unwrap();
        assert!(said.contains(&format!("using a {cage}")) && said.contains(reason), "{said}");
        assert_eq!(
            (&found["cage"], &found["covered_visible"], &found["worst_frame"]),
            (&cage.into(), &1.0.into(), &8.into())
        );
        assert_eq!(found["covered"] == 1.0, cage == "solid");
        assert!(found["flipped"].as_f64().unwrap() > 0.0 && found["tetrahedra"].as_u64().unwrap() > 1000, "{json}");
        assert_eq!(found["mesh_from_volume"][3], Value::from([0.0, 0.0, 0.0, 1.0]));
    }
}

#[test]
fn voxels_that_no_cage_holds_are_reported_with_the_remedy() {
    let folder = Folder::new();
    let files = pear_files(&folder, Matter::Solid, &flawed_mesh());
    let check = |cage| expect_exit(shellvox().args(["check", "--align", "none", "--cage", cage]).args(&files), 0);
    let (words, warnings) = check("shell");
    assert!(words.contains("It misses") && words.contains("Use --cage solid"), "{words}");
    assert!(warnings.contains("outside the shell and is not drawn"), "{warnings}");
    assert!(check("auto").0.contains("It holds every voxel."));
    assert!(expect_exit(shellvox().arg("check").arg(&files[0]), 2).1.contains("--mesh"));
}

#[test]
fn the_coverage_view_marks_what_check_counts() {
    let mut settings = unlit([120, 90], Pipeline::Walk, None);
    settings.view = View::Coverage;
    let camera = Camera::look_at(DVec3::new(-5.0, 2.0, 6.0), DVec3::ZERO);
    for cage in [CageKind::Shell, CageKind::Solid] {
        let model = Model::bound(pear_volume(Matter::Solid), Animation::still(flawed_mesh()), &in_place(cage)).unwrap();
        let mut renderer = renderer(Backend::Cpu, &model);
        let usual = renderer.render(&camera, 0.0, &unlit([120, 90], Pipeline::Walk, None)).unwrap();
        let bytes = renderer.render(&camera, 0.0, &settings).unwrap().to_rgba8();
        let missed = bytes.chunks(4).filter(|pixel| pixel[..3] == View::Coverage.legend()[0].1).count();
        assert_eq!((missed > 50, missed > 0), (cage == CageKind::Shell, model.check().unwrap().covered_visible < 1.0));
        assert!(renderer.render(&camera, 0.0, &unlit([120, 90], Pipeline::Walk, None)).unwrap() == usual);
    }
}

#[test]
fn a_solid_cage_takes_any_mesh_and_an_empty_volume() {
    let one = Mesh::new(vec![DVec3::ZERO, DVec3::X, DVec3::new(0.0, 1.0, 0.3)], vec![[0, 1, 2]]).unwrap();
    let camera = Camera::look_at(DVec3::new(3.1, 4.3, 5.9), DVec3::ZERO);
    for mesh in [one, flawed_mesh()] {
        let mut renderer = renderer(Backend::Cpu, &solid(&pear_volume(Matter::Jelly), Animation::still(mesh)));
        let [walk, direct] = [Pipeline::Walk, Pipeline::Direct]
            .map(|pipeline| renderer.render(&camera, 0.0, &unlit([80, 60], pipeline, None)).unwrap());
        assert_match(&walk, direct.pixels(), "at rest");
    }
    let empty = solid(&colored_volume(UVec3::splat(9), DMat3::IDENTITY, |_| 0.0), Animation::still(pear_mesh()));
    assert!(from_above(Backend::Cpu, &empty, Pipeline::Walk).pixels().iter().all(|pixel| pixel[3] == 0.0));
}

#[test]
fn the_middle_of_a_round_body_does_not_fold_in_a_gentle_wave() {
    let model = Builtin::named("scan").unwrap().with_resolution(128).unwrap().model().unwrap();
    assert_eq!(model.check().unwrap().flipped, 0.0);
}
