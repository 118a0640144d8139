//! Reads `scene.toml`.

use std::fmt::Write;
use std::path::PathBuf;

use serde_json::Value;
use shellvox::glam::DVec3;
use shellvox::{Lens, LightKind, Scene};

use crate::support::command::{expect_exit, shellvox};
use crate::support::files::{Folder, assert_refused};
use crate::support::gltf::arm;
use crate::support::models::{Matter, pear_mesh, pear_volume};
use crate::support::pictures::read_png;

const VERSION_1: &str = include_str!("../fixtures/scene-1.toml");
const KOI: &str = "[[model]]\nvolume = 'builtin:koi'\nresolution = 32\n";

fn with_models(folder: &Folder, text: &str) -> PathBuf {
    pear_volume(Matter::Both).save(folder.path("models/pear.nrrd")).unwrap();
    folder.write("models/arm.glb", arm(&pear_mesh()).glb());
    let mut obj = String::new();
    pear_mesh()
        .positions()
        .iter()
        .for_each(|p| writeln!(obj, "v {} {} {} 1 {} 0", p.x, p.y, p.z, u8::from(p.x > 0.0)).unwrap());
    pear_mesh().triangles().iter().for_each(|[a, b, c]| writeln!(obj, "f {} {} {}", a + 1, b + 1, c + 1).unwrap());
    folder.write("models/painted.obj", obj);
    folder.write("scene.toml", text)
}

#[test]
fn a_scene_of_version_1_opens_whole() {
    let folder = Folder::new();
    let scene = Scene::open(with_models(&folder, VERSION_1)).unwrap();
    assert_eq!((scene.models().len(), scene.instances().len(), scene.frames().len(), scene.fps()), (3, 42, 20, 10.0));
    let (arm, school) = (scene.instances()[0], &scene.instances()[1..41]);
    assert_eq!((arm.clip, arm.offset, arm.speed, arm.loops), (Some(1), 1.25, 1.0, false));
    assert!(arm.transform.transform_point3(DVec3::new(1.0, 1.0, 0.0)).abs_diff_eq(DVec3::new(14.0, 2.0, -2.0), 1e-9));
    assert_eq!(
        (scene.models()[0].animation().unwrap().clip(), scene.models()[0].volume().appearance().density),
        (Some(2), 2.0)
    );

    for koi in school {
        let (at, scale) = (koi.transform.translation, koi.transform.matrix3.y_axis.y);
        assert!(at.y == 5.0 && (at.x / 4.0).hypot(at.z / 2.0) <= 1.0 && (1.0..2.0).contains(&scale), "{koi:?}");
        assert!((0.0..2.0).contains(&koi.offset) && (0.5..1.0).contains(&koi.speed));
        assert!(school.iter().all(|other| other == koi || other.transform.translation.distance(at) > 0.1));
    }
    // A scatter must never change.
    assert!(
        school[39].transform.translation.abs_diff_eq(DVec3::new(-0.373_287, 5.0, 0.372_917), 1e-6),
        "{}",
        school[39].transform.translation
    );

    let leaf = scene.models()[2].animation().unwrap();
    let moves = leaf
        .mesh_at(0.25)
        .unwrap()
        .positions()
        .iter()
        .zip(leaf.rest().positions())
        .map(|(a, b)| a.distance(*b) > 1e-9)
        .collect::<Vec<_>>();
    assert!(moves.iter().zip(leaf.rest().positions()).all(|(&moves, at)| at.x.abs() < 1e-6 || moves == (at.x > 0.0)));
    let lights: Vec<_> = scene.lights().iter().map(|light| (light.kind, light.color.z, light.casts_shadows)).collect();
    assert_eq!(
        lights[..2],
        [(LightKind::Sun(DVec3::new(1.0, 2.0, 1.0)), 0.4, true), (LightKind::Point(DVec3::Y * 9.0), 20.0, false)]
    );
}

#[test]
fn the_camera_follows_a_kochanek_bartels_spline_and_turns_evenly() {
    let folder = Folder::new();
    let scene = Scene::open(folder.write("a.toml", KOI.to_owned() + &VERSION_1[VERSION_1.find("[camera]").unwrap()..]))
        .unwrap();
    let at = |time| scene.camera_at(time, [4, 3]).unwrap().unwrap();
    assert_eq!(
        (at(-1.0).eye, at(1.0).lens, at(5.0).target),
        (DVec3::Z * 30.0, Lens::Perspective { fov_degrees: 60.0 }, DVec3::Y)
    );
    let (before, after) = (DVec3::new(30.0, 0.0, -30.0), DVec3::new(-30.0, 0.0, -30.0));
    let into = 0.25 * (0.6 * 0.8 * before + 1.4 * 1.2 * after);
    assert!(at(0.5).eye.abs_diff_eq(DVec3::new(15.0, 0.0, 15.0) + (before - into) / 8.0, 1e-9), "{:?}", at(0.5));
    let sight = (at(0.25).target - at(0.25).eye).normalize();
    assert!(sight.abs_diff_eq(DVec3::NEG_Z.rotate_y(22.5_f64.to_radians()), 1e-9) && scene.frames().len() == 49);

    let scene =
        Scene::open(folder.write("b.toml", KOI.to_owned() + "[camera]\nturntable = { seconds = 2, elevation = 30 }"))
            .unwrap();
    let [start, quarter] =
        [0.0, 0.5].map(|time| scene.camera_at(time, [4, 3]).unwrap().map(|camera| camera.eye - camera.target).unwrap());
    assert!(quarter.abs_diff_eq(start.rotate_y(90_f64.to_radians()), 1e-9) && (start.normalize().y - 0.5).abs() < 1e-9);
    assert_eq!(scene.frames().len(), 48);
}

#[test]
fn a_fault_is_named_with_its_line() {
    let cases: [(&str, &[&str]); 17] = [
        ("[[instance]]\n\ntranslte = [1, 2, 3]", &["line 6", "`translte`", "write `translate`"]),
        ("\nsmoth = true", &["line 5", "`smoth`", "write `smooth`"]),
        ("window = [40]", &["line 4", "the level and the width"]),
        ("mesh = 'a.obj'\nmapping = { tile = 2 }", &["line 5", "write `tiles`"]),
        ("[camera]\neye = [1, 1, 1]\nfov = 3\northo = 3", &["line 4", "not both"]),
        ("cage = 'sold'", &["line 4", "write `solid`"]),
        ("[[instance]]\nscatter = { cont = 3 }", &["line 5", "write `count`"]),
        ("[[instance]]\nmodel = 'koy'", &["line 5", "no model is named \"koy\"", "write \"koi\""]),
        ("[[instance]]\nname = 'a'\nmodel = 'koi'\nparent = 'a'", &["line 4", "own ancestor"]),
        ("[[instance]]\nscatter = { count = 99999999999 }", &["line 4", "4194304"]),
        ("[[instance]]\nscale = -1", &["line 4", "mirrored"]),
        ("[[instance]]\nclip = 'run'", &["line 4", "no clip \"run\""]),
        ("[[model]]\nvolume = 'gone.vdb'", &["line 4", "gone.vdb", "check the path"]),
        ("[[light]]\nstrength = 2", &["line 4", "a sun, a point or the sky"]),
        ("[[camera.key]]\neye = [1, 1, 1]\n[[camera.key]]\neye = [2, 1, 1]", &["line 6", "rising times"]),
        ("[[model.wave]]\nalong = [1, 0, 0]", &["line 1", "wavelength"]),
        ("[[instance]\n", &["line 4"]),
    ];
    let folder = Folder::new();
    for (text, parts) in cases {
        assert_refused(
            Scene::open(folder.write("scene.toml", KOI.to_owned() + text)),
            &[parts, &["scene.toml"]].concat(),
        );
    }
    assert_refused(
        Scene::open(folder.write("scene.toml", "version = 2\nnew = 1")),
        &["version is 2", "later shellvox"],
    );
    assert_refused(Scene::open(folder.write("scene.toml", "")), &["no model"]);
}

#[test]
fn every_command_takes_a_scene_from_another_folder() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    let scene = with_models(&folder, VERSION_1);
    let run = |command: &str, flags: &str, code| {
        expect_exit(shellvox().current_dir(elsewhere.path("")).arg(command).arg(&scene).args(flags.split(' ')), code)
    };
    assert_eq!(run("render", "--frames 0,10 --size 96x54 -o f.#.png", 0).0, "f.0.png\nf.10.png\n");
    let [first, later] = ["f.0.png", "f.10.png"].map(|name| read_png(&elsewhere.path(name)).1);
    assert!(first != later && first[0].chunks(4).filter(|pixel| pixel[3] > 0).count() > 100);
    assert_eq!(serde_json::from_str::<Value>(&run("info", "--json", 0).0).unwrap()["instances"], 42);
    let timed: Value = serde_json::from_str(&run("bench", "--count 2 --size 96x54 --json", 0).0).unwrap();
    assert_eq!(timed["results"][0]["instances_in_view"], 42);
    assert!(run("render", "--fps 3 -o f.#.png", 2).1.contains("in the file"));
    assert!(run("check", "--json", 2).1.contains("one model"));
}
