//! A rig's meshes are voxelized apart, and they and a label map's labels can be hidden.

use std::path::Path;

use serde_json::{Value, json};
use shellvox::glam::DVec3;
use shellvox::options::Options;
use shellvox::{Animation, Backend, Camera, Lens, Model, ModelFiles, Pipeline, Poser, PoserOptions, Result, Volume};

use crate::support::blocks::{BLUE, RED, block, block_rig, count_colors};
use crate::support::command::{expect_exit, shellvox};
use crate::support::files::{Folder, assert_refused};
use crate::support::gltf::{Gltf, arm};
use crate::support::models::capsule;
use crate::support::pictures::{on_both_backends, renderer, unlit};
use crate::support::voxels::{values, voxel_at, voxelize};

on_both_backends!(a_part_within_another_comes_out_whole, hidden_parts_leave_nothing_behind);

fn load(volume: &Path, options: &[(&str, &str)]) -> Result<Model> {
    let mut files = ModelFiles::default();
    files.volume = volume.to_owned();
    options.iter().try_for_each(|(name, text)| files.set(name, text))?;
    Model::load(&files)
}

/// A blue blade, flush with the front and the back of its red sheath, is drawn upwards in a second.
fn sword(scale: f64) -> Gltf {
    let mut gltf = block_rig(&[
        ("Sheath, left", block([-16, -8, -4], [16, 8, 4]), RED),
        ("Blade", block([-12, -4, -4], [12, 4, 4]), BLUE),
    ]);
    gltf.json["nodes"][1]["scale"] = json!([scale, scale, scale]);
    gltf.animate("draw", (1, "translation"), "LINEAR", &[0.0, 1.0], &[0.0, 0.0, 0.0, 0.0, 20.0, 0.0]);
    gltf.animate("draw", (1, "scale"), "LINEAR", &[0.0, 1.0], &[scale, scale, scale, 1.0, 1.0, 1.0]);
    gltf
}

/// At a pixel for each unit, as [`count_colors`] gives them.
fn seen(backend: Backend, model: &Model, pipeline: Pipeline) -> [usize; 3] {
    let camera = Camera::look_at(DVec3::Z * 99.0, DVec3::ZERO).with_lens(Lens::Orthographic { height: 64.0 });
    count_colors(&renderer(backend, model).render(&camera, 1.0, &unlit([64, 64], pipeline, Some(0))).unwrap())
}

fn a_part_within_another_comes_out_whole(backend: Backend) {
    let folder = Folder::new();
    for scale in [1.0, 1e-4, 0.0] {
        let rig = folder.write("sword.glb", sword(scale).glb());
        voxelize(&rig, 128, false).unwrap().save(folder.path("sword.svx")).unwrap();
        for cage in ["shell", "solid"] {
            let alone = load(&rig, &[("resolution", "128"), ("cage", cage)]);
            let baked = load(&folder.path("sword.svx"), &[("mesh", rig.to_str().unwrap()), ("cage", cage)]);
            for model in [alone, baked] {
                assert_eq!(seen(backend, &model.unwrap(), Pipeline::Walk), [32 * 16, 24 * 8, 0], "{scale}, {cage}");
            }
        }
    }
}

#[test]
fn an_export_has_all_the_voxels_of_parts_that_shared_some() {
    let folder = Folder::new();
    let model = load(&folder.write("sword.glb", sword(1.0).glb()), &[("resolution", "32"), ("cage", "solid")]).unwrap();
    let posed = Poser::new(&model, &PoserOptions::default()).unwrap().pose(Some(1.0)).unwrap();
    let count =
        |[r, g, b]: [u8; 3]| values(&posed).chunks(4).filter(|voxel| *voxel == [r, g, b, 255].map(f32::from)).count();
    let alone = |only: &str| {
        let model =
            load(&folder.path("sword.glb"), &[("resolution", "32"), ("cage", "solid"), ("only", only)]).unwrap();
        Poser::new(&model, &PoserOptions::default()).unwrap().pose(None).unwrap().census().unwrap().voxels as usize
    };
    assert_eq!(count(RED), 32 * 16 * 8 - 30 * 14 * 6);
    assert_eq!([count(RED), count(BLUE)], [alone("Sheath, left"), alone("Blade")]);
    assert!(count(BLUE) >= 24 * 8 * 8 - 22 * 6 * 6);
}

#[test]
fn a_mirrored_part_is_no_cavity() {
    let mut gltf = sword(1.0);
    gltf.json["nodes"][1]["scale"] = json!([-1.0, 1.0, 0.5]);
    let volume = voxelize(&Folder::new().write("sword.glb", gltf.glb()), 32, true).unwrap();
    assert_eq!(voxel_at(&volume, [0.5, 0.5, 0.5])[3], 255);
}

#[test]
fn a_simplified_limb_keeps_the_vertices_that_bend_it() {
    let rig = arm(&capsule(DVec3::ZERO, 2.0, 0.3, [16, 100])).open().unwrap();
    let in_joint = |rig: &Animation| {
        let corners =
            rig.rest().triangles().concat().into_iter().map(|vertex| rig.rest().positions()[vertex as usize].x);
        corners.filter(|x| x.abs() < 0.8).count()
    };
    let simple = rig.simplified(400).unwrap();
    assert!(simple.rest().triangles().len() < 1000 && 2 * in_joint(&simple) > 3 * simple.rest().triangles().len());
}

fn hidden_parts_leave_nothing_behind(backend: Backend) {
    let folder = Folder::new();
    let rig = folder.write("sword.glb", sword(1.0).glb());
    let cases = [
        (("hide", "Blade"), [32 * 16, 0, 0]),
        (("only", "Blade"), [0, 24 * 8, 0]),
        (("hide", "Sheath, left,Blade"), [0; 3]),
    ];
    for ((option, expected), cage) in cases.into_iter().flat_map(|case| [(case, "shell"), (case, "solid")]) {
        let model = load(&rig, &[("resolution", "128"), ("cage", cage), option]).unwrap();
        for pipeline in [Pipeline::Walk, Pipeline::Direct] {
            assert_eq!(seen(backend, &model, pipeline), expected, "{option:?}, {cage}, {pipeline:?}");
        }
        assert_eq!(seen(backend, &model.with_hidden(&[]).unwrap(), Pipeline::Walk), [32 * 16, 24 * 8, 0]);
    }
}

fn parts_in_info(path: &Path) -> Value {
    serde_json::from_str::<Value>(&expect_exit(shellvox().args(["info", "--json"]).arg(path), 0).0).unwrap()["parts"]
        .take()
}

#[test]
fn a_rig_lists_its_parts_and_refuses_others() {
    let folder = Folder::new();
    let rig = folder.write("sword.glb", sword(1.0).glb());
    assert_eq!(parts_in_info(&rig), json!([{"name": "Sheath, left"}, {"name": "Blade"}]));
    assert_refused(load(&rig, &[("resolution", "16"), ("hide", "Blad")]), &["sword.glb", "no part", "write \"Blade\""]);
    assert_refused(load(&rig, &[("resolution", "16"), ("only", "Hat")]), &["choose from Sheath, left, Blade"]);
    assert_refused(load("data/koi/koi.nrrd".as_ref(), &[("hide", "1")]), &["only rigs and label maps"]);
}

#[test]
fn labels_are_hidden_by_name_or_number_in_mips_and_exports() {
    let folder = Folder::new();
    let header = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 16 16 16\nencoding: raw\nspace: RAS\n\
                  Segment0_Name:=liver\nSegment0_LabelValue:=5\nSegment1_Name:=cyst\nSegment1_LabelValue:=9\n\n";
    // One voxel of the cyst lies within the liver, and the last slice has a label with no name.
    let label = |index: usize| if index == 1365 { 9 } else { [5, 2][index / (15 * 256)] };
    let path = folder.write("organs.seg.nrrd", header.bytes().chain((0..4096).map(label)).collect::<Vec<u8>>());
    let listed = json!([{"name": "2", "label": 2}, {"name": "liver", "label": 5}, {"name": "cyst", "label": 9}]);
    assert_eq!(parts_in_info(&path), listed);

    let cyst = load(&path, &[("only", "cyst")]).unwrap();
    let coarsest = crate::support::voxels::whole(cyst.volume(), 2);
    assert_eq!(cyst.volume().read(coarsest).unwrap().iter().sum::<f32>(), 9.0);
    assert!(values(cyst.with_hidden(&[]).unwrap().volume()) == values(&Volume::open(&path).unwrap()));

    let output = folder.path("fewer.nrrd");
    expect_exit(shellvox().arg("export").arg(&path).args(["--hide", "liver,2", "-o"]).arg(&output), 0);
    assert!(values(&Volume::open(output).unwrap()) == values(cyst.volume()));
}
