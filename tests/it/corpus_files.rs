//! Every NRRD and OBJ of the corpus, against the facts that other programs found in it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use shellvox::glam::{DVec3, UVec3};
use shellvox::{Animation, Mesh, Region, Volume};

use crate::support::corpus::corpus;

fn json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// The files with one of these endings, at least one, and their facts.
fn files(endings: &[&str]) -> Vec<(PathBuf, Value)> {
    let expected = json(&corpus().join("expected.json"));
    let all = expected["files"].as_object().unwrap().iter();
    let wanted = all.filter(|(name, _)| endings.iter().any(|ending| name.ends_with(ending)));
    let files: Vec<_> = wanted.map(|(name, facts)| (corpus().join(name), facts.clone())).collect();
    assert!(!files.is_empty());
    files
}

fn vector(value: &Value) -> DVec3 {
    DVec3::from_array([0, 1, 2].map(|axis| value[axis].as_f64().unwrap()))
}

#[track_caller]
fn assert_near(found: DVec3, expected: &Value, tolerance: f64, path: &Path) {
    assert!(found.abs_diff_eq(vector(expected), tolerance), "{}: {found} is not {expected}", path.display());
}

#[track_caller]
fn assert_bounds(mesh: &Mesh, facts: &Value, share: f64, path: &Path) {
    let bounds = mesh.bounds();
    assert_near(bounds.min, &facts["bbox_min"], share * bounds.diagonal(), path);
    assert_near(bounds.max, &facts["bbox_max"], share * bounds.diagonal(), path);
}

#[test]
#[ignore = "needs the corpus: set SHELLVOX_CORPUS"]
fn every_nrrd_has_its_place_and_its_voxels() {
    for (path, facts) in files(&[".nrrd", ".nhdr"]) {
        let volume = Volume::open(&path).unwrap();
        let (layout, census) = (volume.layout(), volume.census().unwrap());
        let place = layout.world_from_index();
        assert_near(layout.size().as_dvec3(), &facts["dims"], 0.0, &path);
        assert_near(place.translation, &facts["centre_of_voxel_000"], 1e-5, &path);
        (0..3).for_each(|axis| assert_near(place.matrix3.col(axis), &facts["axes"][axis], 1e-6, &path));
        assert_eq!(census.voxels, facts["nonzero_voxels"], "{path:?}");
        let centroid = place.inverse().transform_point3(census.centroid.unwrap());
        assert_near(centroid, &facts["nonzero_centroid_index"], 1e-4, &path);
        let values = volume.read(Region::new(0, UVec3::ZERO, layout.size())).unwrap();
        if facts["channels"] == 4 {
            let colors = values.chunks(4).map(|voxel| DVec3::new(voxel[0].into(), voxel[1].into(), voxel[2].into()));
            assert_near(colors.sum::<DVec3>() / census.voxels as f64, &facts["mean_rgb_of_nonzero"], 0.006, &path);
        } else {
            // The expected sum has eight significant digits.
            let sum: f64 = values.into_iter().map(f64::from).sum();
            assert!((sum / facts["sum"].as_f64().unwrap() - 1.0).abs() < 1e-7, "{path:?} sums to {sum}");
        }
    }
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
