//! The scenes, sweeps and checks of `bench`, and its table, JSON and plot.

use std::fs;

use serde_json::{Value, json};
use shellvox::{Builtin, Scene};

use crate::support::command::{expect_exit, shellvox};
use crate::support::files::Folder;
use crate::support::models::phantom;

fn bench(folder: &Folder, arguments: &str, code: i32) -> (String, String) {
    let mut command = shellvox();
    command.current_dir(folder.path("")).args("bench --size 64x36 --count 2 --backend cpu".split(' '));
    expect_exit(command.args(arguments.split(' ')), code)
}

fn column(folder: &Folder, arguments: &str, key: &str) -> Value {
    let report: Value = serde_json::from_str(&bench(folder, &format!("{arguments} --json"), 0).0).unwrap();
    report["results"].as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn each_sweep_changes_its_own_quantity() {
    let folder = Folder::new();
    let swept = |arguments: &str, key| column(&folder, &format!("ring --resolution 32 --sweep {arguments}"), key);
    assert_eq!(swept("triangles=64,1024", "triangles"), json!([64, 1024]));
    assert_eq!(swept("size=18,27", "size"), json!([[32, 18], [48, 27]]));
    assert_eq!(swept("instances=1,5", "instances_in_view"), json!([1, 5]));
    let bytes = swept("resolution=32,96", "device_bytes");
    assert!(bytes[1].as_u64() > bytes[0].as_u64(), "{bytes}");
    // A cache that is too small shows in the figures, and is no failure.
    let starved = column(&folder, "ring --resolution 128 --level 0 --sweep cache=256K,64M", "ancestor_share");
    assert!(starved[0].as_f64() > Some(0.0) && starved[1] == 0.0, "{starved}");
}

#[test]
fn a_users_own_mesh_is_subdivided() {
    let data = concat!(env!("CARGO_MANIFEST_DIR"), "/data/koi");
    let folder = Folder::new();
    for name in ["koi.nrrd", "rest.obj"] {
        fs::copy(format!("{data}/{name}"), folder.path(name)).unwrap();
    }
    let triangles = column(&folder, "koi.nrrd --mesh rest.obj --sweep triangles=100,16000", "triangles");
    assert_eq!(triangles, json!([3822, 4 * 3822]));
    assert!(bench(&folder, "koi.nrrd --sweep resolution", 2).1.contains("koi.nrrd"));
}

#[test]
fn a_folder_is_timed_as_a_series_unless_a_built_in_scene_has_its_name() {
    let folder = Folder::new();
    for name in ["smoke", "ring"] {
        fs::create_dir(folder.path(name)).unwrap();
    }
    for name in ["smoke/1.nrrd", "smoke/2.nrrd"] {
        fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/data/koi/koi.nrrd"), folder.path(name)).unwrap();
    }
    assert_eq!(column(&folder, "smoke", "scene"), json!(["smoke"]));
    assert_eq!(column(&folder, "ring --resolution 32", "triangles"), json!([9216]));
}

#[test]
fn the_table_the_json_and_the_plot_hold_the_same_runs() {
    let folder = Folder::new();
    for (sweep, runs) in [("", 2), (" --sweep size=18,36", 4)] {
        let table = bench(&folder, &format!("ring --resolution 32 --pipeline walk,direct -o out/a.json{sweep}"), 0).0;
        let report: Value = serde_json::from_slice(&fs::read(folder.path("out/a.json")).unwrap()).unwrap();
        let (rows, lines) = (report["results"].as_array().unwrap(), table.lines().skip(2).collect::<Vec<_>>());
        assert_eq!((rows.len(), lines.len()), (runs, runs));
        for (row, line) in rows.iter().zip(lines) {
            assert!(line.contains(&format!(" {:.3} ", row["median_ms"].as_f64().unwrap())), "{line}");
        }
        assert_eq!(rows[0]["sweep"], if runs == 2 { Value::Null } else { json!({"quantity": "size", "value": 18}) });
        let plot = fs::read_to_string(folder.path("out/a.svg")).unwrap();
        assert!(plot.starts_with("<svg") && plot.contains("ring, walk") && plot.contains("ring, direct"));
    }
    for wrong in ["--sweep colour", "--sweep size=0", "--sweep cache=lots", "-o a.txt"] {
        bench(&folder, &format!("ring {wrong}"), 2);
    }
}

#[test]
fn a_blank_picture_fails_whatever_the_pipeline() {
    let folder = Folder::new();
    for pipeline in ["walk", "direct"] {
        let away = format!("ring --resolution 32 --pipeline {pipeline} --eye 0,0,900 --target 0,0,999");
        assert!(bench(&folder, &away, 3).1.contains("blank"));
    }
}

#[test]
fn the_wall_clock_takes_in_the_devices_time() {
    let report = bench(&Folder::new(), "cloud scan --resolution 48 --json", 0).0;
    for row in serde_json::from_str::<Value>(&report).unwrap()["results"].as_array().unwrap() {
        assert!(row["wall_ms"].as_f64() >= row["median_ms"].as_f64() && row["median_ms"].as_f64() > Some(0.0), "{row}");
    }
}

#[test]
fn a_scan_is_timed_at_the_step_at_which_it_is_rendered() {
    let folder = Folder::new();
    phantom().save(folder.path("ct.nrrd")).unwrap();
    assert_eq!(column(&folder, "ct.nrrd", "step"), json!([0.5]));
    assert_eq!(column(&folder, "ct.nrrd --step 2", "step"), json!([2.0]));
    assert_eq!(column(&folder, "scan cloud --resolution 32", "step"), json!([0.5, 1.0]));
}

#[test]
fn the_shoal_is_the_scatter_that_the_manual_gives() {
    let text = "[[model]]\nvolume = 'builtin:koi'\nresolution = 32\n[[instance]]\n\
                scatter = { count = 1000, size = [8, 4, 6], rotate = [0, 30, 0], offset = [0, 2] }";
    let written = Scene::open(Folder::new().write("shoal.toml", text)).unwrap();
    let shoal = Builtin::named("shoal").unwrap().scene_of(written.models()[0].clone()).unwrap();
    assert!(shoal.instances() == written.instances());
}
