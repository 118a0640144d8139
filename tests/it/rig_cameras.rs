//! Cameras in glTF files. The add-on's tests have those that Blender writes, in FBX too.

use serde_json::json;
use shellvox::glam::{DQuat, DVec3};
use shellvox::{Lens, Model, Scene};

use crate::support::command::{expect_exit, shellvox};
use crate::support::files::{Folder, assert_refused};
use crate::support::gltf::{Gltf, arm};
use crate::support::models::{Matter, pear_mesh, pear_volume};

/// An arm, a camera on a crane that travels in a clip of its own, and one that is orthographic.
fn filmed() -> Gltf {
    let mut gltf = arm(&pear_mesh());
    gltf.push("cameras", json!({"name": "35 mm", "type": "perspective", "perspective": {"yfov": 0.5, "znear": 0.1}}));
    gltf.push("cameras", json!({"name": "Plan", "type": "orthographic", "orthographic": {"xmag": 9, "ymag": 3}}));
    let turn = DQuat::from_rotation_y(std::f64::consts::FRAC_PI_2).to_array();
    let near = gltf.push("nodes", json!({"name": "Near", "camera": 0, "translation": [0, 0, 20]}));
    let crane = gltf.push("nodes", json!({"children": [near], "rotation": turn}));
    gltf.push("nodes", json!({"camera": 1, "translation": [0, 0, 30]}));
    gltf.animate("crane", (crane, "translation"), "LINEAR", &[0.0, 2.0], &[0.0, 0.0, 0.0, 0.0, 4.0, 0.0]);
    gltf
}

#[test]
fn a_camera_has_its_nodes_place_and_motion() {
    let scene = Scene::single(Model::animated(pear_volume(Matter::Both), filmed().open().unwrap()).unwrap());
    for name in ["Near", "35 mm"] {
        let camera = scene.named_camera(name, 1.0).unwrap();
        assert!(camera.eye.abs_diff_eq(DVec3::new(20.0, 2.0, 0.0), 1e-9) && camera.up.abs_diff_eq(DVec3::Y, 1e-9));
        assert!((camera.target - camera.eye).normalize().abs_diff_eq(DVec3::NEG_X, 1e-9));
        assert_eq!(camera.lens, Lens::Perspective { fov_degrees: 0.5_f64.to_degrees() });
    }
    assert_eq!(scene.named_camera("Plan", 1.0).unwrap().lens, Lens::Orthographic { height: 6.0 });
    assert_refused(scene.named_camera("Far", 0.0), &["no camera \"Far\"", "\"Near\", \"Plan\""]);
}

#[test]
fn the_flag_and_the_scene_file_give_the_picture_of_its_numbers() {
    let folder = Folder::new();
    folder.write("arm.glb", filmed().glb());
    folder.write("a.toml", "[[model]]\nvolume = 'arm.glb'\nresolution = 24\n[camera]\ncamera = 'Plan'\n");
    let render = |words: &str| {
        let words = format!("render {words} --size 32x32 --samples 1 --shading unlit --backend cpu -o a.png");
        expect_exit(shellvox().current_dir(folder.path("")).args(words.split(' ')), 0);
        std::fs::read(folder.path("a.png")).unwrap()
    };
    let by_numbers = render("arm.glb --resolution 24 --time 0.5 --eye 0,0,30 --target 0,0,0 --ortho 6");
    assert!(render("arm.glb --resolution 24 --time 0.5 --camera Plan") == by_numbers);
    assert!(render("a.toml --time 0") == by_numbers);
    assert!(render("arm.glb --resolution 24 --time 0.5 --camera Near") != by_numbers);
}
