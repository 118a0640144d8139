//! Every OBJ of the corpus, against the facts that other programs found in it.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;
use shellvox::{Animation, Mesh};

use crate::support::corpus::{assert_near, corpus, files, json};

#[track_caller]
fn assert_bounds(mesh: &Mesh, facts: &Value, share: f64, path: &Path) {
    let bounds = mesh.bounds();
    assert_near(bounds.min, &facts["bbox_min"], share * bounds.diagonal(), path);
    assert_near(bounds.max, &facts["bbox_max"], share * bounds.diagonal(), path);
}

fn boundary_edges(mesh: &Mesh) -> usize {
    let mut uses = HashMap::new();
    for (a, b) in mesh.triangles().iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]) {
        *uses.entry((a.min(b), a.max(b))).or_insert(0) += 1;
    }
    uses.into_values().filter(|&count| count == 1).count()
}

#[test]
#[ignore = "needs the corpus: set SHELLVOX_CORPUS"]
fn every_obj_has_its_counts_and_its_shape() {
    for (path, facts) in files(&[".obj"]) {
        let mesh = Mesh::open(&path).unwrap();
        assert_eq!(mesh.positions().len(), facts["v"], "{path:?}");
        assert_eq!(mesh.triangles().len(), facts["triangles"], "{path:?}");
        assert_eq!(boundary_edges(&mesh), facts["boundary_edges"], "{path:?}");
        assert_bounds(&mesh, &facts, 1e-6, &path);
        if let Some(expected) = facts["enclosed_volume"].as_f64() {
            let corners = mesh.triangles().iter().map(|triangle| triangle.map(|at| mesh.positions()[at as usize]));
            let volume = corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum::<f64>();
            assert!((volume / expected - 1.0).abs() < 1e-3, "{path:?} encloses {volume}");
        }
    }
}

#[test]
#[ignore = "needs the corpus: set SHELLVOX_CORPUS"]
fn every_obj_exported_from_a_rig_has_the_box_of_its_pose() {
    let rigs = files(&[".fbx"]);
    let samples = rigs.iter().filter_map(|(_, facts)| facts["samples"].as_array()).flatten();
    let posed: Vec<_> =
        samples.filter_map(|sample| Some((corpus().join(sample["reference_obj"].as_str()?), sample))).collect();
    assert!(!posed.is_empty());
    for (path, sample) in posed {
        let share = sample["reference_deviation"].as_f64().unwrap() + 1e-5;
        assert_bounds(&Mesh::open(&path).unwrap(), sample, 1.1 * share, &path);
    }
}

#[test]
#[ignore = "needs the corpus: set SHELLVOX_CORPUS"]
fn every_frame_of_every_sequence_has_its_number_and_its_box() {
    for (pair, first) in [("fox", 1), ("cesium_man", 1), ("mannequin", 0)] {
        let folder = corpus().join("pairs").join(pair);
        let truth = json(&folder.join("truth.json"));
        let frames = truth["frames"].as_array().unwrap();
        let animation = Animation::open_with_rest(folder.join("frames"), folder.join("rest.obj")).unwrap();
        assert_eq!(animation.frames(), (first..).take(frames.len()).collect::<Vec<_>>());
        assert_bounds(animation.rest(), &truth["rest_mesh"], 1e-6, &folder);
        for (&number, facts) in animation.frames().iter().zip(frames) {
            assert_bounds(&animation.mesh_at(number as f64 / animation.fps()).unwrap(), facts, 1e-6, &folder);
        }
    }
}
