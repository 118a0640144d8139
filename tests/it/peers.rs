//! The formats' own libraries read what we write, and write what we read. The programs are in `tests/peers/`.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use shellvox::glam::{DAffine3, DVec3};
use shellvox::{OpenOptions, Role, ValueType, Volume};

use crate::export::volumes;
use crate::support::command::{expect_exit, shellvox};
use crate::support::files::Folder;
use crate::support::voxels::occupied;

fn python(script: &str, path: &Path) -> String {
    let mut command = Command::new(std::env::var_os("SHELLVOX_PYTHON").unwrap_or("python3".into()));
    expect_exit(command.arg(Path::new("tests/peers").join(script)).arg(path), 0).0
}

/// A grid, or an array, as its library sees it.
#[derive(Deserialize)]
struct Seen {
    name: String,
    kind: String,
    /// The centre of each voxel that holds something, and its numbers.
    voxels: Vec<([f64; 3], Vec<f32>)>,
}

impl Seen {
    fn by_index(&self, place: DAffine3) -> BTreeMap<[i32; 3], Vec<f32>> {
        let entry = |(centre, numbers): &([f64; 3], Vec<f32>)| {
            let index = place.inverse().transform_point3(DVec3::from(*centre));
            assert!(index.abs_diff_eq(index.round(), 1e-3), "{index}");
            (index.round().as_ivec3().into(), numbers.clone())
        };
        self.voxels.iter().map(entry).collect()
    }
}

fn seen(volume: &Volume, name: &str) -> Vec<Seen> {
    let path = Folder::new();
    volume.save(path.path(name)).unwrap();
    serde_json::from_str(&python("read.py", &path.path(name))).unwrap()
}

#[test]
#[ignore = "needs Python with pyopenvdb, pynrrd and nibabel: set SHELLVOX_PYTHON"]
fn pynrrd_and_nibabel_find_the_same_voxels_in_the_same_place() {
    for (kind, volume) in volumes() {
        let (place, channel) = (volume.layout().world_from_index(), &volume.layout().channels()[0]);
        let mut expected = occupied(&volume, place);
        for name in ["a.nrrd", "a.nii.gz"] {
            let array = seen(&volume, name).remove(0);
            let mut found = array.by_index(place);
            if kind == "level set" {
                found.retain(|_, distance| distance[0] < 3.0);
                expected.retain(|_, voxel| voxel[0] != 0.0);
                expected.values_mut().for_each(|voxel| voxel.truncate(1));
            }
            assert!(found == expected, "{kind} as {name}");
            let types = [("u8", "uint8"), ("u16", "uint16"), ("i16", "int16"), ("f32", "float32")];
            assert!(types.contains(&(channel.value_type.name(), &array.kind)), "{kind} as {name}: {}", array.kind);
        }
    }
}

#[test]
#[ignore = "needs Python with pyopenvdb, pynrrd and nibabel: set SHELLVOX_PYTHON"]
fn pynrrd_and_nibabel_find_their_units_spaces_and_metadata_again() {
    drive_shellvox("metadata.py");
}

#[test]
#[ignore = "needs Python with pyopenvdb, pynrrd, nibabel and SimpleITK: set SHELLVOX_PYTHON"]
fn simpleitk_and_openvdb_find_their_numbers_vectors_and_grids_again() {
    drive_shellvox("values.py");
}

#[test]
#[ignore = "needs Python with nibabel and SimpleITK: set SHELLVOX_PYTHON"]
fn simpleitk_poses_a_scan_as_we_do_by_its_field_and_by_ours() {
    drive_shellvox("fields.py");
}

#[test]
#[ignore = "needs Python with nibabel and meshio: set SHELLVOX_PYTHON"]
fn meshios_cells_are_read_in_every_encoding() {
    drive_shellvox("cells.py");
}

#[test]
#[ignore = "needs Python with pynrrd and mitsuba: set SHELLVOX_PYTHON"]
fn mitsuba_traces_an_exported_cloud_as_we_trace_the_bent_one() {
    drive_shellvox("cloud.py");
}

/// Runs a script that writes files, exports them and checks the results.
fn drive_shellvox(script: &str) {
    let (folder, script) = (Folder::new(), std::path::absolute(Path::new("tests/peers").join(script)).unwrap());
    let mut command = Command::new(std::env::var_os("SHELLVOX_PYTHON").unwrap_or("python3".into()));
    expect_exit(command.current_dir(folder.path("")).arg(script).arg(shellvox().get_program()), 0);
}

#[test]
#[ignore = "needs Python with pyopenvdb, pynrrd and nibabel: set SHELLVOX_PYTHON"]
fn openvdb_finds_the_same_voxels_in_the_same_place() {
    // Debian's binding has no grids of integers.
    let is_float = |volume: &Volume| {
        volume.layout().channels().iter().any(|c| c.role == Role::Alpha || c.value_type == ValueType::F32)
    };
    for (kind, volume) in volumes().into_iter().filter(|(_, volume)| is_float(volume)) {
        let (place, channels, grids) =
            (volume.layout().world_from_index(), volume.layout().channels(), seen(&volume, "a.vdb"));
        let at = channels.iter().position(|channel| matches!(channel.role, Role::Scalar | Role::Alpha)).unwrap();
        let name = if channels[at].role == Role::Alpha { "density" } else { &channels[at].name };
        let (main, color) =
            (grids.iter().find(|grid| grid.name == name).unwrap(), grids.iter().find(|grid| grid.name == "Cd"));
        assert_eq!(main.kind, if kind == "level set" { kind } else { "fog volume" });

        let (expected, full) =
            (occupied(&volume, place), if channels[at].value_type == ValueType::U8 { 255.0 } else { 1.0 });
        let values = expected.iter().map(|(&index, voxel)| (index, vec![voxel[at] / full]));
        assert!(main.by_index(place) == values.collect(), "{kind}");
        assert_eq!(color.is_some(), at == 3);
        for (index, color) in color.map(|grid| grid.by_index(place)).unwrap_or_default() {
            let encode = |x: f32| if x <= 0.003_130_8 { 12.92 * x } else { 1.055 * x.powf(1.0 / 2.4) - 0.055 };
            let stored = color.iter().map(|&part| if full == 255.0 { (255.0 * encode(part)).round() } else { part });
            assert!(stored.eq(expected[&index][..3].iter().copied()), "{kind} at {index:?}");
        }
    }
}

#[test]
#[ignore = "needs OpenVDB's vdb_print"]
fn openvdb_finds_the_same_labels() {
    let (folder, (_, volume)) = (Folder::new(), volumes().into_iter().find(|(kind, _)| *kind == "art").unwrap());
    volume.save(folder.path("a.vdb")).unwrap();
    let (report, _) = expect_exit(Command::new("vdb_print").arg("-l").arg(folder.path("a.vdb")), 0);
    let report = report.split_whitespace().collect::<Vec<_>>().join(" ");
    for fact in ["Name: index", "Tree_int32_5_4_3", "Max value: 255", "active voxels: 4", "[-1, -1, -1] -> [1, 0, 0]"] {
        assert!(report.contains(fact), "{fact} in {report}");
    }
}

#[test]
#[ignore = "needs Python with pyopenvdb, pynrrd and nibabel: set SHELLVOX_PYTHON"]
fn openvdb_writes_tiles_of_every_level_to_a_file_and_to_a_stream() {
    let folder = Folder::new();
    let count: u64 = python("write_tiles.py", &folder.path("")).trim().parse().unwrap();
    for name in ["file.vdb", "stream.vdb"] {
        let volume = Volume::open(folder.path(name)).unwrap();
        assert!(count > 1 << 36 && volume.census().unwrap().voxels == count, "{name}");
        volume.save(folder.path("again.vdb")).unwrap();
        let (report, _) = expect_exit(Command::new("vdb_print").arg("-l").arg(folder.path("again.vdb")), 0);
        let active = report.lines().find(|line| line.contains("Number of active voxels")).unwrap();
        assert!(active.replace(',', "").ends_with(&count.to_string()), "{report}");
    }
}

#[test]
#[ignore = "needs a C++ compiler and NanoVDB's headers"]
fn nanovdb_writes_every_quantization() {
    let folder = Folder::new();
    expect_exit(
        Command::new("c++").args(["-std=c++17", "tests/peers/write_nanovdb.cpp", "-o"]).arg(folder.path("write")),
        0,
    );
    let (report, _) = expect_exit(Command::new(folder.path("write")).arg(folder.path("a.nvdb")), 0);
    let grids: Vec<Seen> = serde_json::from_str(&report).unwrap();
    assert_eq!(grids.len(), 5);
    for grid in grids {
        let mut options = OpenOptions::default();
        options.grid = Some(grid.name.clone());
        let volume = Volume::open_with(folder.path("a.nvdb"), &options).unwrap();
        let place = volume.layout().world_from_index();
        assert!(grid.voxels.len() > 1000 && occupied(&volume, place) == grid.by_index(place), "{}", grid.name);
    }
}
