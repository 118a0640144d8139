//! Options mean the same, and have the same defaults, in the library, on the command line and in a scene file.

use shellvox::glam::DAffine3;
use shellvox::options::{Form, Options};
use shellvox::{Backend, CameraOptions, DeviceOptions, Model, ModelFiles, PoserOptions, Renderer, Scene, Settings};

use crate::support::command::{expect_exit, shellvox};
use crate::support::files::{Folder, assert_refused};
use crate::support::models::{Matter, pear_mesh, pear_volume, phantom};
use crate::support::pictures::read_png;

fn assert_offered<T: Options>(command: &str) {
    let help = expect_exit(shellvox().args([command, "--help"]), 0).0;
    for info in T::options().iter().map(|option| &option.info) {
        assert!(help.contains(&format!("--{}", info.name)) && info.help.len() > 10, "{info:?}");
    }
    assert!(!help.contains("`shutter`"), "{help}");
}

#[test]
fn every_option_is_a_flag_with_help() {
    for command in ["render", "view"] {
        assert_offered::<Settings>(command);
        assert_offered::<ModelFiles>(command);
        assert_offered::<CameraOptions>(command);
        assert_offered::<DeviceOptions>(command);
    }
    assert_offered::<PoserOptions>("export");
}

fn assert_texts_return<T: Options>(values: &[(&str, &str)]) {
    for option in T::options() {
        let info = &option.info;
        let given = values.iter().filter(|(name, _)| *name == info.name).map(|&(_, text)| text);
        let texts: Vec<&str> = info.choices.iter().copied().chain(given).collect();
        assert!(!texts.is_empty(), "{} is not tried", info.name);
        for text in texts {
            let mut options = T::default();
            options.set(info.name, text).unwrap();
            assert_eq!(option.get(&options).as_deref(), Some(text), "{}", info.name);
            if !matches!(info.form, Form::Text | Form::Path) {
                assert_refused(options.set(info.name, "1,x"), &["1,x"]);
                assert_eq!(option.get(&options).as_deref(), Some(text), "{} changed", info.name);
            }
        }
    }
}

#[test]
fn a_value_reads_back_as_it_was_written() {
    assert_texts_return::<Settings>(&[
        ("size", "31x7"),
        ("step", "0.3"),
        ("level", "2"),
        ("ground", "0,0,1,-2.5"),
        ("exposure", "-1.1"),
        ("samples", "9"),
        ("samples", "auto"),
        ("cut", "1,0,0,2"),
        ("environment", "a b/sky.hdr"),
        ("environment-strength", "0.5"),
        ("environment-rotation", "-30"),
        ("environment-up", "0,0,1"),
        ("bounces", "4"),
        ("anisotropy", "-0.3"),
        ("aperture", "0.02"),
        ("focus", "1.5"),
    ]);
    assert_texts_return::<ModelFiles>(&[
        ("mesh", "a b/#.obj"),
        ("rest", "rest.obj"),
        ("displacement", "U"),
        ("field", "u.nii"),
        ("shell", "0.5,2"),
        ("resolution", "64"),
        ("grid", "heat"),
        ("window", "-40.5,400"),
        ("density", "0.000001"),
        ("fps", "29.97"),
        ("clip", "Run"),
        ("hide", "Hat,3"),
        ("only", "Left arm"),
        ("align", "0,1,0,0.1,-1,0,0,0.2,0,0,1,0.30000000000000004"),
        ("tiles", "2,3"),
        ("thickness", "0.1"),
    ]);
}

#[test]
fn a_value_out_of_range_or_a_misspelt_name_changes_nothing() {
    let mut settings = Settings::default();
    assert_refused(settings.set("step", "5"), &["step is 5", "0.0625 to 4"]);
    assert_refused(settings.set("step", "nan"), &["0.0625 to 4"]);
    assert_refused(settings.set("size", "0x9"), &["1 to 16384"]);
    assert_refused(settings.set("shadow", "off"), &["write `shadows`"]);
    assert_eq!(settings, Settings::default());
}

#[test]
fn the_library_draws_what_the_command_line_does_with_no_flags() {
    let folder = Folder::new();
    phantom().save(folder.path("scan.nii")).unwrap();
    pear_volume(Matter::Solid).save(folder.path("pear.nrrd")).unwrap();
    // The mesh is in other units, so the volume must be aligned.
    let positions = pear_mesh().positions().iter().map(|&at| at * 100.0).collect();
    shellvox::Mesh::new(positions, pear_mesh().triangles().to_vec()).unwrap().save(folder.path("pear.obj")).unwrap();
    let pear = Model::open(folder.path("pear.nrrd"), folder.path("pear.obj")).unwrap();
    assert!(pear.mesh_from_volume() != DAffine3::IDENTITY);
    let scan = Model::still(shellvox::Volume::open(folder.path("scan.nii")).unwrap()).unwrap();

    for (model, arguments) in [(pear, "pear.nrrd --mesh pear.obj"), (scan, "scan.nii")] {
        let scene = Scene::single(model);
        let mut settings = scene.settings();
        settings.size = [96, 64];
        let camera = CameraOptions::default().camera(&scene, 0.0, settings.size).unwrap();
        let picture = Renderer::new(Backend::Cpu, &scene).unwrap().render(&camera, 0.0, &settings).unwrap();
        picture.save(folder.path("library.png")).unwrap();
        let command = format!("render {arguments} --size 96x64 --backend cpu -o command.png");
        expect_exit(shellvox().current_dir(folder.path("")).args(command.split(' ')), 0);
        assert!(picture.pixels().iter().filter(|pixel| pixel[3] > 0.0).count() > 200, "{arguments}");
        assert!(read_png(&folder.path("library.png")) == read_png(&folder.path("command.png")), "{arguments}");
    }
}

#[test]
fn an_error_names_an_option_as_its_reader_would_write_it() {
    let mut files = ModelFiles::default();
    files.volume = "builtin:koi".into();
    files.set("grid", "heat").unwrap();
    assert_refused(Model::load(&files), &["leave out `grid`"]);
    let refusal = |arguments: &[&str]| expect_exit(shellvox().arg("info").args(arguments), 2).1;
    assert!(refusal(&["builtin:koi", "--grid", "heat"]).contains("leave out --grid"));
    let folder = Folder::new();
    let scene = folder.write("a.toml", "[[model]]\nvolume = 'builtin:koi'\ngrid = 'heat'");
    assert!(refusal(&[scene.to_str().unwrap()]).contains("leave out `grid`"));
}

#[test]
fn the_library_names_no_flag() {
    for path in glob::glob("src/**/*.rs").unwrap().map(Result::unwrap) {
        let text = std::fs::read_to_string(&path).unwrap();
        let is_flag = |word: &str| word.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_alphabetic));
        let flag = text.split([' ', '"', '`']).find(|word| is_flag(word));
        assert!(flag.is_none() || path.starts_with("src/cli") || path.starts_with("src/viewer"), "{path:?}: {flag:?}");
    }
}
