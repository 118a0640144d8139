//! Reads glTF rigs as exporters write them.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use serde_json::{Value, json};
use shellvox::glam::{DAffine3, DQuat, DVec3};
use shellvox::{Animation, Bounds, Mesh, Skinning};

use crate::support::command::{expect_exit, shellvox};
use crate::support::files::{Folder, assert_refused};
use crate::support::gltf::{Gltf, arm};
use crate::support::models::{assert_posed, capsule, wedge};
use crate::support::mutation::assert_rig_mutants_are_read_or_blamed;
use crate::support::warnings::with_warnings;

fn tube() -> Mesh {
    capsule(DVec3::ZERO, 1.0, 0.3, [6, 8])
}

#[test]
fn joints_inherit_from_every_ancestor_and_the_meshs_own_node_is_ignored() {
    let (plain, mut gltf) = (arm(&tube()).open().unwrap().with_clip("twist").unwrap(), arm(&tube()));
    let (turn, far) = (DQuat::from_rotation_x(FRAC_PI_2), DVec3::new(1000.0, 0.0, -3.0));
    let top = json!({"children": [1], "scale": [0.01, 0.01, 0.01], "rotation": turn.to_array(), "translation": far.to_array()});
    gltf.json["scenes"][0]["nodes"][1] = gltf.push("nodes", top).into();
    gltf.json["nodes"][0]["translation"] = json!([5, 6, 7]);
    let (rig, place) = (
        gltf.open().unwrap().with_clip("2").unwrap(),
        DAffine3::from_scale_rotation_translation(DVec3::splat(0.01), turn, far),
    );
    for (found, expected) in [(rig.rest(), plain.rest()), (&rig.mesh_at(1.3).unwrap(), &plain.mesh_at(1.3).unwrap())] {
        assert_posed(found, expected, |at| place.transform_point3(at));
    }
}

#[test]
fn every_set_of_weights_counts_and_they_are_normalised() {
    let mut gltf = Gltf::of(&wedge());
    gltf.skeleton(&[DVec3::ZERO; 5]);
    let held = [0.98, 1.0, 0.5, 0.0];
    gltf.grips(0, held.into_iter().map(|sum| ([0, 1, 2, 3], [0.2 * sum; 4])));
    gltf.grips(1, held.into_iter().map(|sum| ([4, 0, 0, 0], [0.2 * sum, 0.0, 0.0, 0.0])));
    gltf.animate("", (6, "translation"), "LINEAR", &[0.0, 1.0], &[0.0, 0.0, 0.0, 0.0, 10.0, 0.0]);
    let (rig, warnings) = with_warnings(|| gltf.open().unwrap());
    assert!(warnings.contains("1 vertices have no weight"), "{warnings}");
    let last = wedge().positions()[3];
    assert_posed(&rig.mesh_at(1.0).unwrap(), &wedge(), |at| if at == last { at } else { at + DVec3::Y * 2.0 });
}

#[test]
fn the_default_clip_moves_and_the_rest_is_the_bind_pose() {
    let mut gltf = arm(&tube());
    gltf.json["nodes"][3]["rotation"] = json!(DQuat::from_rotation_z(1.0).to_array());
    gltf.json["nodes"][2]["rotation"] = json!(DQuat::from_rotation_y(0.2).to_array());
    let rig = gltf.open().unwrap();
    assert_eq!((rig.clip(), rig.span(), rig.frames()), (Some(1), [0.5, 1.5], &(12..=36).collect::<Vec<_>>()[..]));
    assert_eq!(rig.clone().with_fps(5.0).unwrap().frames(), [3, 4, 5, 6, 7]);
    assert_posed(rig.rest(), &tube(), |at| at);
    assert_refused(rig.with_clip("run"), &["no clip \"run\"", "0 \"still\", 1 \"bend\", 2 \"twist\""]);
    gltf.json["nodes"][0] = json!({});
    assert_refused(gltf.open(), &["rig.gltf", "no mesh", "4 nodes or bones"]);
}

#[test]
fn keys_of_each_kind_give_their_exact_midpoints() {
    let moved = |path, kind, values: &[f64], time| {
        let mut gltf = Gltf::of(&wedge());
        gltf.animate("", (0, path), kind, &[1.0, 3.0], values);
        gltf.open().unwrap().mesh_at(time).unwrap()
    };
    let ends = [0.0, 0.0, 0.0, 4.0, 0.0, 0.0];
    for (kind, time, shift) in
        [("STEP", 2.9, 0.0), ("STEP", 3.0, 4.0), ("LINEAR", 1.5, 1.0), ("LINEAR", 9.0, 4.0), ("LINEAR", 0.0, 0.0)]
    {
        assert_posed(&moved("translation", kind, &ends, time), &wedge(), |at| at + DVec3::X * shift);
    }
    // Halfway, Hermite's curve is the mean plus an eighth of the span times the difference of the slopes.
    let cubic = [[9.0; 3], [0.0; 3], [0.0, 2.0, 0.0], [0.0, -6.0, 0.0], [4.0, 0.0, 0.0], [9.0; 3]].concat();
    assert_posed(&moved("translation", "CUBICSPLINE", &cubic, 2.0), &wedge(), |at| at + DVec3::new(2.0, 2.0, 0.0));
    let opposite = [DQuat::IDENTITY, -DQuat::from_rotation_z(FRAC_PI_2)].map(|q| q.to_array()).concat();
    assert_posed(&moved("rotation", "LINEAR", &opposite, 1.5), &wedge(), |at| at.rotate_z(0.5 * FRAC_PI_4));
}

#[test]
fn dual_quaternions_keep_a_twisted_limbs_girth() {
    let twisted = arm(&tube()).open().unwrap().with_clip("twist").unwrap();
    let thinnest = |rig: &Animation| {
        let (posed, radius) = (rig.mesh_at(2.0).unwrap(), |at: &DVec3| at.with_x(0.0).length());
        let shares =
            posed.positions().iter().zip(tube().positions().to_vec()).map(|(now, rest)| radius(now) / radius(&rest));
        shares.filter(|share| share.is_finite() && *share > 0.0).fold(1.0, f64::min)
    };
    assert!(thinnest(&twisted) < 0.4);
    assert!(thinnest(&twisted.with_skinning(Skinning::DualQuaternion).unwrap()) > 0.9999);
}

#[test]
fn containers_strips_strides_sparse_and_quantized_accessors_give_the_same_mesh() {
    let (folder, plain) = (Folder::new(), Gltf::of(&wedge()));
    let mut linked = plain.json.clone();
    linked["buffers"] = json!([{"uri": "my%20data.bin", "byteLength": plain.bytes.len()}]);
    let path = folder.write("linked.GLTF", format!("\u{feff}{linked}"));
    assert_refused(Mesh::open(&path), &["linked.GLTF", "my%20data.bin", "missing"]);
    folder.write("my data.bin", &plain.bytes);

    let mut packed = plain.clone();
    let shorts = wedge().positions().iter().flat_map(|at| (at * 1000.0).extend(7.0).to_array()).collect::<Vec<_>>();
    let accessor = packed.accessor("VEC4", 5122, 2, shorts.iter().flat_map(|n| (n.round() as i16).to_le_bytes()));
    packed.json["accessors"][accessor]["type"] = "VEC3".into();
    packed.json["accessors"][accessor]["normalized"] = true.into();
    packed.json["bufferViews"][accessor]["byteStride"] = 8.into();
    packed.json["nodes"][0]["scale"] = json!([32.767, 32.767, 32.767]);
    packed.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    packed.primitive()["attributes"]["POSITION"] = accessor.into();

    let mut sparse = plain.clone();
    let indices = json!({"bufferView": sparse.view(&[0, 1, 2, 3]), "componentType": 5121});
    sparse.json["accessors"][0]["sparse"] = json!({"count": 4, "indices": indices, "values": {"bufferView": 0}});
    sparse.json["accessors"][0]["bufferView"] = Value::Null;
    for path in [
        path,
        folder.write("a.glb", plain.glb()),
        folder.write("b.gltf", packed.text()),
        folder.write("c.gltf", sparse.text()),
    ] {
        let mesh = Mesh::open(path).unwrap();
        assert_posed(&mesh, &wedge(), |at| at);
        assert_eq!(mesh.triangles(), wedge().triangles());
    }
    for (mode, triangles) in [(5, [[0, 1, 2], [1, 3, 2]]), (6, [[1, 2, 0], [2, 3, 0]])] {
        let mut gltf = plain.clone();
        (gltf.primitive()["mode"], gltf.primitive()["indices"]) = (mode.into(), Value::Null);
        assert_eq!(gltf.open().unwrap().rest().triangles(), triangles);
    }
}

/// docs/development.md tells how the files were made from this rig.
#[test]
fn meshopt_and_draco_files_move_as_the_plain_one_does() {
    if let Some(path) = std::env::var_os("SHELLVOX_SAVE_ARM") {
        std::fs::write(path, arm(&tube()).glb()).unwrap();
    }
    let plain = arm(&tube()).open().unwrap();
    let files: [&[u8]; 2] =
        [include_bytes!("../fixtures/arm-meshopt.glb"), include_bytes!("../fixtures/arm-draco.glb")];
    for file in files {
        let rig = Animation::open(Folder::new().write("arm.glb", file)).unwrap().with_clip("bend").unwrap();
        let (found, expected) = (rig.mesh_at(1.5).unwrap(), plain.mesh_at(1.5).unwrap());
        let is_near = |at: &DVec3| expected.positions().iter().any(|other| other.distance(*at) < 0.01);
        assert!(found.positions().iter().all(is_near) && found.triangles().len() >= 84);
        assert!(
            found.bounds().min.abs_diff_eq(expected.bounds().min, 0.01)
                && found.bounds().max.abs_diff_eq(expected.bounds().max, 0.01)
        );
        assert_rig_mutants_are_read_or_blamed("arm.glb", file, 300);
    }
}

#[test]
fn broken_files_are_refused_by_their_fault() {
    let cases = [
        ("/meshes/0/primitives/0/indices", json!(99), "accessor 99"),
        ("/accessors/0/count", json!(3), "should be 3 elements"),
        ("/accessors/0/count", json!(4000), "too short"),
        ("/accessors/0/count", json!(u64::MAX), "has over"),
        ("/bufferViews/0/byteOffset", json!(u64::MAX), "too few"),
        ("/nodes/2/children", json!([3, 1]), "own ancestor"),
        ("/skins/0/joints", json!([2]), "joint 1 of a skin that has 1"),
        ("/animations/1/samplers/0/interpolation", json!("CUBICSPLINE"), "2 keys and 2 values"),
        ("/asset/version", json!("1.0"), "convert it"),
        ("/nodes/0", json!("cube"), "not glTF 2.0"),
    ];
    for (pointer, value, cause) in cases {
        let mut gltf = arm(&tube());
        *gltf.json.pointer_mut(pointer).unwrap() = value;
        assert_refused(gltf.open(), &["rig.gltf", cause]);
    }
    let mut gltf = arm(&tube());
    gltf.json["extensionsRequired"] = json!(["ACME_wobble"]);
    assert_refused(gltf.open(), &["ACME_wobble"]);
    assert_rig_mutants_are_read_or_blamed("arm.glb", &arm(&wedge()).glb(), 1500);
}

#[test]
fn a_hidden_node_hides_its_children_unless_keys_show_it() {
    let mut gltf = Gltf::of(&wedge());
    gltf.json["nodes"][0]["translation"] = json!([9, 0, 0]);
    let parent =
        gltf.push("nodes", json!({"children": [0], "extensions": {"KHR_node_visibility": {"visible": false}}}));
    assert_refused(gltf.open(), &["rig.gltf", "hidden"]);
    let mut beside = gltf.clone();
    beside.push("nodes", json!({"mesh": 0}));
    assert_posed(beside.open().unwrap().rest(), &wedge(), |at| at);

    gltf.animate("", (0, "weights"), "STEP", &[0.0, 1.0], &[0.0, 1.0]);
    point_at(&mut gltf, 0, &format!("/nodes/{parent}/extensions/KHR_node_visibility/visible"));
    let rig = gltf.open().unwrap();
    assert_eq!(rig.mesh_at(0.9).unwrap().bounds().diagonal(), 0.0);
    for mesh in [rig.rest(), &rig.mesh_at(1.0).unwrap()] {
        assert_posed(mesh, &wedge(), |at| at + DVec3::X * 9.0);
    }
}

/// Gives a channel of the first clip a pointer for its target.
fn point_at(gltf: &mut Gltf, channel: usize, pointer: &str) {
    let target = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
    gltf.json["animations"][0]["channels"][channel]["target"] = target;
    gltf.json["extensionsRequired"] = json!(["KHR_animation_pointer"]);
}

#[test]
fn pointers_move_nodes_and_weights_and_the_others_are_named() {
    let mut gltf = Gltf::of(&wedge());
    let targets =
        [DVec3::Y, DVec3::Z].map(|shift| json!({"POSITION": gltf.floats("VEC3", shift.to_array().repeat(4))}));
    gltf.primitive()["targets"] = json!(targets);
    gltf.animate("", (0, "translation"), "LINEAR", &[0.0, 2.0], &[0.0, 0.0, 0.0, 4.0, 0.0, 0.0]);
    point_at(&mut gltf, 0, "/nodes/0/translation");
    for (pointer, keys) in [("/nodes/0/weights/1", &[0.0, 1.0][..]), ("/meshes/0/weights", &[0.0, 0.0, 0.0, 1.0])] {
        let mut gltf = gltf.clone();
        gltf.animate("", (0, "weights"), "LINEAR", &[0.0, 2.0], keys);
        point_at(&mut gltf, 1, pointer);
        let (rig, warnings) = with_warnings(|| gltf.open().unwrap());
        assert_posed(&rig.mesh_at(1.0).unwrap(), &wedge(), |at| at + DVec3::new(2.0, 0.0, 0.5));
        assert_eq!(warnings, "");
    }
    point_at(&mut gltf, 0, "/materials/0/emissiveFactor");
    gltf.json["extensionsUsed"] = json!(["KHR_lights_punctual", "ACME_wobble"]);
    let (_, warnings) = with_warnings(|| gltf.open().unwrap());
    assert!(warnings.contains("/materials/0") && warnings.contains("ACME_wobble"), "{warnings}");
    assert_eq!(warnings.lines().count(), 2);
}

#[test]
fn instances_lie_within_their_node_and_move_with_it() {
    let mut gltf = Gltf::of(&wedge());
    let turn = DQuat::from_rotation_z(1.0);
    let attributes = json!({
        "TRANSLATION": gltf.floats("VEC3", [0.0, 0.0, 0.0, 7.0, 0.0, 0.0]),
        "ROTATION": gltf.floats("VEC4", [DQuat::IDENTITY, turn].map(|turn| turn.to_array()).concat()),
        "SCALE": gltf.floats("VEC3", [1.0, 1.0, 1.0, -2.0, 1.0, 1.0]),
    });
    gltf.json["nodes"][0]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
    gltf.animate("", (0, "scale"), "LINEAR", &[0.0], &[1.0, 3.0, 1.0]);
    let posed = gltf.open().unwrap().mesh_at(0.0).unwrap();
    let second = DAffine3::from_scale_rotation_translation(DVec3::new(-2.0, 1.0, 1.0), turn, DVec3::X * 7.0);
    let both = [DAffine3::IDENTITY, second]
        .map(|it| wedge().positions().iter().map(|&at| it.transform_point3(at)).collect::<Vec<_>>());
    assert_posed(&posed, &Mesh::new(both.concat(), vec![[0; 3]]).unwrap(), |at| at * DVec3::new(1.0, 3.0, 1.0));
    // The mirrored one is turned the right way out.
    assert_eq!([posed.triangles()[0], posed.triangles()[4]], [[0, 2, 1], [4, 5, 6]]);
}

#[test]
fn several_clips_play_together_and_the_later_one_counts() {
    let mut gltf = Gltf::of(&wedge());
    gltf.animate("rise", (0, "translation"), "LINEAR", &[0.0, 1.0], &[0.0, 0.0, 0.0, 0.0, 4.0, 0.0]);
    gltf.animate("grow", (0, "scale"), "LINEAR", &[1.0, 3.0], &[1.0, 1.0, 1.0, 3.0, 3.0, 3.0]);
    gltf.animate("rise,grow", (0, "translation"), "LINEAR", &[0.0], &[5.0, 0.0, 0.0]);
    let playing = |clips| gltf.open().unwrap().with_clip(clips);
    assert_eq!(playing("0,1").unwrap().span(), [0.0, 3.0]);
    for (clips, scale, shift) in
        [("0, grow", 2.0, DVec3::Y * 4.0), ("0,2,1", 2.0, DVec3::X * 5.0), ("rise,grow", 1.0, DVec3::X * 5.0)]
    {
        assert_posed(&playing(clips).unwrap().mesh_at(2.0).unwrap(), &wedge(), |at| at * scale + shift);
    }
    assert_refused(playing("0,walk"), &["no clip \"walk\""]);
}

#[test]
fn a_small_file_that_asks_for_too_much_is_refused_before_it_is_read() {
    // Any attempt to read the accessor would fail in another way.
    let stating = |count: usize| {
        let mut gltf = Gltf::of(&wedge());
        gltf.json["accessors"][0]["count"] = count.into();
        gltf
    };
    let [mut copied, mut instanced, mut morphed] = [10_000; 3].map(stating);
    copied.json["nodes"] = json!(vec![json!({"mesh": 0}); 1000]);
    instanced.json["nodes"][0]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": 0}}});
    morphed.primitive()["targets"] = json!(vec![json!({"POSITION": 0}); 1000]);
    let [mut skinned, mut keyed, mut packed] = [(); 3].map(|()| arm(&wedge()));
    for (gltf, accessor) in
        [(&mut skinned, "/skins/0/inverseBindMatrices"), (&mut keyed, "/animations/0/samplers/0/input")]
    {
        let accessor = gltf.json.pointer(accessor).unwrap().as_u64().unwrap() as usize;
        gltf.json["accessors"][accessor]["count"] = 9_000_000.into();
    }
    let meshopt = json!({"EXT_meshopt_compression": {"count": 1 << 28, "byteStride": 4}});
    packed.push("bufferViews", json!({"extensions": meshopt}));
    for gltf in [stating(9_000_000), copied, instanced, morphed, skinned, keyed, packed] {
        assert_refused(gltf.open(), &["rig.gltf", "the limit for a file of"]);
    }
    let mut clips = Gltf::of(&capsule(DVec3::ZERO, 1.0, 0.3, [96, 96]));
    clips.json["animations"] = json!(vec![json!({}); 20_000]);
    assert_refused(clips.open(), &["rig.gltf", "20000 clips"]);
}

#[test]
fn a_sparse_morph_target_moves_only_its_own_vertices() {
    let mut gltf = Gltf::of(&wedge());
    let indices = json!({"bufferView": gltf.view(&[3]), "componentType": 5121});
    let values = json!({"bufferView": gltf.view(&[2_f32; 3].map(f32::to_le_bytes).concat())});
    let sparse = json!({"count": 1, "indices": indices, "values": values});
    let target = gltf.push("accessors", json!({"componentType": 5126, "type": "VEC3", "count": 4, "sparse": sparse}));
    (gltf.primitive()["targets"], gltf.json["nodes"][0]["weights"]) = (json!([{"POSITION": target}]), json!([0.5]));
    let last = wedge().positions()[3];
    assert_posed(&gltf.open().unwrap().mesh_at(0.0).unwrap(), &wedge(), |at| if at == last { at + 1.0 } else { at });
}

#[test]
fn a_dense_rig_alone_is_voxelized_simplified_and_played() {
    let (folder, dense) = (Folder::new(), arm(&capsule(DVec3::ZERO, 1.0, 0.3, [96, 96])));
    let path = folder.write("arm.glb", dense.glb());
    let run = |words: &str, code| expect_exit(shellvox().current_dir(folder.path("")).args(words.split(' ')), code);
    let checked: Value = serde_json::from_str(&run("check arm.glb --resolution 64 --json", 0).0).unwrap();
    assert!(checked["tetrahedra"].as_u64().unwrap() <= 24_000 && checked["covered"] == 1.0, "{checked}");
    assert_eq!(
        run("render arm.glb --resolution 48 --clip twist --fps 1 --size 32x24 -o f.#.png", 0).0,
        "f.0.png\nf.1.png\nf.2.png\n"
    );
    assert!(run("render arm.glb --clip 7 --resolution 32 -o f.png", 2).1.contains("arm.glb: there is no clip"));

    let facts: Value = serde_json::from_str(&run("info arm.glb --clip bend --time 1.1 --json", 0).0).unwrap();
    assert_eq!(facts["clips"][1], json!({"name": "bend", "start": 0.5, "end": 1.5}));
    let Bounds { min, max } = Animation::open(path).unwrap().mesh_at(1.1).unwrap().bounds();
    let corner = |name: &str| DVec3::from_array(serde_json::from_value(facts["bounds"][name].clone()).unwrap());
    assert!(corner("min").abs_diff_eq(min, 1e-12) && corner("max").abs_diff_eq(max, 1e-12));
}
