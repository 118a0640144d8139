//! The command line, as scripts use it.

use std::process::Command;

use serde_json::Value;
use shellvox::glam::DVec3;

use crate::support::command::{expect_exit, shellvox};
use crate::support::files::Folder;
use crate::support::models::{Matter, bend, pear_mesh, pear_volume, posed};
use crate::support::pictures::read_png;

/// pear.nrrd, rest.obj, and frames 1, 2 and 4 in bend/.
fn pear_files() -> Folder {
    let folder = Folder::new();
    pear_volume(Matter::Solid).save(folder.path("pear.nrrd")).unwrap();
    pear_mesh().save(folder.path("rest.obj")).unwrap();
    for frame in [1, 2, 4] {
        let mesh = posed(&pear_mesh(), bend(0.15 * f64::from(frame))).mesh_at(0.0).unwrap();
        mesh.save(folder.path(&format!("bend/p_{frame}.obj"))).unwrap();
    }
    folder
}

/// Hides any GPU, so that the tests mean the same on every machine.
fn run(folder: &Folder, arguments: &str) -> Command {
    let mut command = shellvox();
    command.current_dir(folder.path("")).env("CUDA_VISIBLE_DEVICES", "").args(arguments.split(' '));
    command
}

const RENDER: &str = "render pear.nrrd --mesh bend --rest rest.obj --size 64x48";

fn json(folder: &Folder, arguments: &str) -> Value {
    serde_json::from_str(&expect_exit(&mut run(folder, arguments), 0).0).unwrap()
}

#[test]
fn render_numbers_its_pictures_as_the_frames_are_numbered() {
    let folder = pear_files();
    let (names, notes) = expect_exit(&mut run(&folder, &format!("{RENDER} -o out/f.###.png")), 0);
    assert_eq!(names, "out/f.001.png\nout/f.002.png\nout/f.004.png\n");
    assert_eq!(notes.lines().filter(|line| line.contains("rendering on the CPU")).count(), 1, "{notes}");
    let (size, frames) = read_png(&folder.path("out/f.004.png"));
    let alpha = |x: usize, y: usize| frames[0][4 * (64 * y + x) + 3];
    assert_eq!((size, alpha(32, 24)), ([64, 48], 255));
    assert!((0..64).all(|x| alpha(x, 0) == 0 && alpha(x, 47) == 0), "the default camera cuts the model off");

    // The default camera frames the whole animation, whichever frames are asked for.
    expect_exit(&mut run(&folder, &format!("{RENDER} --frames 4 -o one.png")), 0);
    expect_exit(&mut run(&folder, &format!("{RENDER} --time 0.4 --fps 10 -o timed.png")), 0);
    assert!(["one.png", "timed.png"].iter().all(|name| read_png(&folder.path(name)).1 == frames));
}

#[test]
fn render_writes_an_animated_png_over_a_background() {
    let folder = pear_files();
    expect_exit(
        &mut run(&folder, &format!("{RENDER} --frames 1-2x0.25 --background #102030 --eye -3,2,-9 -o loop.apng")),
        0,
    );
    let frames = read_png(&folder.path("loop.apng")).1;
    assert_eq!((frames.len(), &frames[0][..4]), (5, &[0x10, 0x20, 0x30, 255][..]));
    assert!(frames.windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn bad_usage_exits_with_2_and_writes_nothing() {
    let folder = pear_files();
    let cases = [
        (format!("{RENDER} -o out/a.png"), "3 frames cannot share one name"),
        (format!("{RENDER} -o out/a.#.jpg"), "frame.####.png"),
        (format!("{RENDER} --frames 9 -o out/a.png"), "from 1 to 4"),
        (format!("{RENDER} --frames 1 --background red -o out/a.png"), "transparent"),
        (format!("{RENDER} --frames 1 --eye 1,2 -o out/a.png"), "three numbers"),
        (format!("{RENDER} --frames 1 --cache 1K -o out/a.png"), "at least 256.0 KiB"),
        ("render missing.nrrd -o out/a.png".to_owned(), "missing.nrrd"),
        ("render builtin:cat -o out/a.png".to_owned(), "koi, ring"),
    ];
    for (arguments, expected) in cases {
        let (results, message) = expect_exit(&mut run(&folder, &arguments), 2);
        assert!(results.is_empty() && message.contains(expected), "{arguments}: {message}");
        assert!(!folder.path("out").exists(), "{arguments}");
    }
}

#[test]
fn a_missing_gpu_or_an_unwritable_path_exits_with_3() {
    let folder = pear_files();
    expect_exit(&mut run(&folder, &format!("{RENDER} --frames 1 --backend cuda -o a.png")), 3);
    expect_exit(&mut run(&folder, "bench ring --resolution 32 --backend cuda"), 3);
    assert!(
        expect_exit(&mut run(&folder, &format!("{RENDER} --frames 1 -o rest.obj/a.png")), 3)
            .1
            .contains("rest.obj/a.png")
    );
}

#[test]
fn info_describes_volumes_and_meshes() {
    let folder = pear_files();
    let point = |value: &Value| DVec3::from_array(serde_json::from_value(value.clone()).unwrap());
    let (facts, volume) = (json(&folder, "info pear.nrrd --json"), pear_volume(Matter::Solid));
    let (census, world_from_index) = (volume.census().unwrap(), volume.layout().world_from_index());
    assert_eq!(facts["voxels"], census.voxels);
    assert!(point(&facts["centroid"]).distance(census.centroid.unwrap()) < 1e-9);
    assert!(point(&facts["origin"]).distance(world_from_index.translation) < 1e-9);
    assert!(point(&facts["axes"][1]).distance(world_from_index.matrix3.y_axis) < 1e-9);

    let facts = json(&folder, "info bend --json --fps 10 --time 0.4");
    assert_eq!((&facts["vertices"], &facts["triangles"]), (&315.into(), &560.into()));
    assert_eq!((&facts["clips"][0]["start"], &facts["clips"][0]["end"]), (&0.1.into(), &0.4.into()));
    assert!(point(&facts["bounds"]["max"]).distance(posed(&pear_mesh(), bend(0.6)).bounds().max) < 1e-6);
    assert!(expect_exit(&mut run(&folder, "info rest.obj"), 0).0.contains("triangles   560"));
}

#[test]
fn bench_reports_each_pipeline_and_checks_its_picture() {
    let report =
        json(&Folder::new(), "bench ring --resolution 64 --size 96x54 --count 3 --pipeline walk,direct --json");
    assert!(["device", "driver", "version"].iter().all(|key| report[key].is_string()), "{report}");
    let [walk, direct] = &report["results"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(
        [&walk["scene"], &walk["pipeline"], &walk["backend"], &direct["pipeline"]],
        ["ring", "walk", "cpu", "direct"]
    );
    assert_eq!((&walk["size"], &walk["triangles"]), (&[96, 54].into(), &9216.into()));
    let number = |key: &str| walk[key].as_f64().unwrap();
    assert!(number("psnr_db") >= 45.0 && number("p99_ms") >= number("median_ms") && number("device_bytes") > 0.0);
    assert!((number("mrays_per_s") * number("median_ms") - 5.184).abs() < 1e-6);
    assert!(
        ["pose", "extrude", "setup", "raster", "march"]
            .iter()
            .all(|stage| walk["stages_ms"][stage].as_f64() > Some(0.0))
    );
}

#[test]
fn the_demo_draws_a_red_and_white_fish() {
    let folder = Folder::new();
    assert_eq!(
        expect_exit(&mut run(&folder, "demo --resolution 128 --size 160x90 --frames 0,9"), 0).0,
        "out/koi.apng\n"
    );
    let frames = read_png(&folder.path("out/koi.apng")).1;
    let count = |test: fn(&&[u8]) -> bool| frames[1].chunks(4).filter(test).count();
    assert!(count(|p| p[0] > 150 && p[2] < 70) > 200 && count(|p| p[0] > 150 && p[2] > 150) > 200);
}
