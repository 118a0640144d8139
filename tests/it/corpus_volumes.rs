//! Every volume of the corpus, against the facts that other programs found in it.

use std::path::Path;

use serde_json::Value;
use shellvox::glam::{DAffine3, DMat3, DVec3};
use shellvox::{OpenOptions, Volume};

use crate::support::command::{expect_exit, shellvox};
use crate::support::corpus::{assert_near, files, vector};
use crate::support::files::Folder;
use crate::support::pictures::cube_colors;
use crate::support::voxels::values;

fn info(path: &Path, flags: &[&str]) -> Value {
    serde_json::from_str(&expect_exit(shellvox().arg("info").arg(path).arg("--json").args(flags), 0).0).unwrap()
}

/// From the file's own indices to the world.
fn place(facts: &Value) -> DAffine3 {
    let axes = match &facts["axes"] {
        Value::Null => DMat3::from_diagonal(vector(&facts["voxel_size"])),
        axes => DMat3::from_cols(vector(&axes[0]), vector(&axes[1]), vector(&axes[2])),
    };
    DAffine3::from_mat3_translation(axes, vector(&facts["centre_of_voxel_000"]))
}

fn index_of(point: &Value, facts: &Value) -> DVec3 {
    place(facts).inverse().transform_point3(vector(point))
}

#[track_caller]
fn assert_axes(info: &Value, facts: &Value, path: &Path) {
    (0..3).for_each(|axis| assert_near(place(facts).matrix3.col(axis), &info["axes"][axis], 1e-6, path));
}

#[track_caller]
fn assert_sum(values: impl Iterator<Item = f32>, expected: &Value, path: &Path) {
    let sum: f64 = values.map(f64::from).sum();
    assert!((sum / expected.as_f64().unwrap() - 1.0).abs() < 2e-7, "{path:?} sums to {sum}, not {expected}");
}

#[test]
#[ignore = "needs the corpus: set SHELLVOX_CORPUS"]
fn every_dense_file_has_its_place_and_its_voxels() {
    for (path, facts) in files(&[".nrrd", ".nhdr", ".nii", ".nii.gz", ".binvox"]) {
        let info = info(&path, &[]);
        assert_eq!((&info["size"], &info["voxels"]), (&facts["dims"], &facts["nonzero_voxels"]), "{path:?}");
        assert_near(vector(&info["origin"]), &facts["centre_of_voxel_000"], 1e-5, &path);
        assert_axes(&info, &facts, &path);
        assert_near(index_of(&info["centroid"], &facts), &facts["nonzero_centroid_index"], 1e-4, &path);
        let values = values(&Volume::open(&path).unwrap());
        if facts["channels"].is_null() {
            assert_sum(values.into_iter(), &facts["sum"], &path);
        } else {
            let colors = values.chunks(4).map(|voxel| DVec3::new(voxel[0].into(), voxel[1].into(), voxel[2].into()));
            assert_near(
                colors.sum::<DVec3>() / info["voxels"].as_f64().unwrap(),
                &facts["mean_rgb_of_nonzero"],
                0.006,
                &path,
            );
        }
    }
}

#[test]
#[ignore = "needs the corpus: set SHELLVOX_CORPUS"]
fn every_grid_has_its_place_and_its_voxels_and_points_are_refused() {
    for (path, file) in files(&[".vdb", ".nvdb"]) {
        for facts in file["grids"].as_array().unwrap() {
            let name = facts["name"].as_str().unwrap();
            if name == "points" {
                let (_, error) = expect_exit(shellvox().arg("info").arg(&path), 2);
                assert!(error.contains("\"points\" holds points"), "{error}");
                continue;
            }
            let (info, what) = (info(&path, &["--grid", name]), path.join(name));
            let count = ["inside_voxels", "active_nonzero_voxels", "active_voxels"].map(|key| &facts[key]);
            assert_eq!(Some(&info["voxels"]), count.into_iter().find(|count| !count.is_null()), "{what:?}");
            assert_axes(&info, facts, &what);
            let first = index_of(&info["origin"], facts);
            assert_near(first, &facts["active_bbox_min"], 1e-3, &what);
            assert_near(first + vector(&info["size"]) - 1.0, &facts["active_bbox_max"], 1e-3, &what);
            if facts["active_nonzero_voxels"] == facts["active_voxels"] && facts["inside_voxels"].is_null() {
                assert_near(index_of(&info["centroid"], facts), &facts["active_centroid_index"], 1e-3, &what);
            }
            if facts["active_sum"].is_number() && facts["inside_voxels"].is_null() {
                let mut options = OpenOptions::default();
                options.grid = Some(name.to_owned());
                let volume = Volume::open_with(&path, &options).unwrap();
                let count = volume.layout().channels().len();
                assert_sum(values(&volume).into_iter().skip(count - 1).step_by(count), &facts["active_sum"], &what);
            }
        }
    }
}

#[test]
#[ignore = "needs the corpus: set SHELLVOX_CORPUS"]
fn every_vox_has_its_cells_and_its_colors() {
    for (path, facts) in files(&[".vox"]) {
        let (info, scene) = (info(&path, &[]), &facts["scene_visible"]);
        assert_eq!(info["voxels"], scene["distinct_cells"], "{path:?}");
        let first = vector(&info["origin"]) - 0.5;
        assert_near(first, &scene["cell_min"], 0.0, &path);
        assert_near(first + vector(&info["size"]) - 1.0, &scene["cell_max"], 0.0, &path);
        if scene["voxels_placed"] == scene["distinct_cells"] {
            assert_near(vector(&info["centroid"]) - 0.5, &scene["mean_cell"], 1e-4, &path);
        }
        if facts["instances"] == 1 {
            let volume = Volume::open(&path).unwrap();
            let colors = cube_colors(&volume);
            let sum: DVec3 = colors.iter().map(|color| DVec3::from(color.map(f64::from))).sum();
            assert_near(sum / colors.len() as f64, &facts["mean_rgb_of_all_models"], 0.006, &path);
        }
    }
}

#[test]
#[ignore = "needs the corpus: set SHELLVOX_CORPUS"]
fn every_volume_keeps_its_voxels_through_every_exact_format() {
    let folder = Folder::new();
    let all = files(&[".nrrd", ".nhdr", ".nii", ".nii.gz", ".binvox", ".vox", ".vdb", ".nvdb"]);
    for (path, _) in all.iter().filter(|(path, _)| !path.ends_with("houdini16_points.vdb")) {
        let original = Volume::open(path).unwrap();
        for name in ["a.svx", "a.nrrd", "a.vdb"] {
            Volume::convert(path, folder.path(name), |_| ()).unwrap();
            let copy = Volume::open(folder.path(name)).unwrap();
            let [before, after] = [&original, &copy].map(|volume| volume.census().unwrap());
            assert_eq!(after.voxels, before.voxels, "{path:?} as {name}");
            assert!(after.centroid.unwrap().abs_diff_eq(before.centroid.unwrap(), 1e-6), "{path:?} as {name}");
            assert_eq!(copy.appearance().style, original.appearance().style, "{path:?} as {name}");
        }
    }
}
