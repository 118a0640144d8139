//! `shellvox bake`, and `info` on what it writes.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;
use shellvox::{Builtin, Volume};

use super::releases::VERSION_1;
use super::{assert_same, noisy, rgba};
use crate::support::command::{expect_exit, shellvox};
use crate::support::files::Folder;

fn bake(input: impl AsRef<Path>, output: &Path) -> Command {
    let mut command = shellvox();
    command.arg("bake").arg(input.as_ref()).arg("-o").arg(output);
    command
}

fn info(path: &Path) -> Value {
    serde_json::from_str(&expect_exit(shellvox().args(["info", "--json"]).arg(path), 0).0).unwrap()
}

fn files_in(folder: &Folder) -> usize {
    fs::read_dir(folder.path("")).unwrap().count()
}

#[test]
fn a_baked_nrrd_is_the_same_volume_and_info_adds_its_bricks() {
    let folder = Folder::new();
    let (input, output) = (folder.path("scan.nrrd"), folder.path("new/folder/scan.svx"));
    noisy([14, 8, 7], rgba(), |_| true).save(&input).unwrap();
    let (stdout, stderr) = expect_exit(&mut bake(&input, &output), 0);
    assert_eq!((stdout.trim_end(), stderr.lines().last()), (output.to_str().unwrap(), Some("baking: 100%")));
    assert_same(&Volume::open(&output).unwrap(), &Volume::open(&input).unwrap());

    let mut expected = info(&input);
    expected["bricks"] = 3.into();
    expected["brick_bytes"] = (2 * 4 * 512 + 5 * 512).into();
    assert_eq!(info(&output), expected);
}

#[test]
fn a_builtin_is_baked_at_the_resolution_asked_for() {
    let folder = Folder::new();
    expect_exit(bake("builtin:koi", &folder.path("koi.svx")).args(["--resolution", "64"]), 0);
    let koi = Builtin::named("koi").unwrap().with_resolution(64).unwrap().volume().unwrap();
    assert_same(&Volume::open(folder.path("koi.svx")).unwrap(), &koi.to_memory().unwrap());
}

#[test]
fn only_the_library_bakes_a_file_onto_itself() {
    let folder = Folder::new();
    let (path, twin) = (folder.write("model.svx", VERSION_1), folder.write("twin.svx", VERSION_1));
    assert!(expect_exit(&mut bake(&path, &path), 2).1.contains("overwrite the input"));
    assert_eq!(std::fs::read(&path).unwrap(), VERSION_1);
    Volume::convert(&path, &path, |_| ()).unwrap();
    assert_same(&Volume::open(path).unwrap(), &Volume::open(twin).unwrap().to_memory().unwrap());
}

#[test]
fn the_output_is_checked_before_the_input_is_opened() {
    let folder = Folder::new();
    folder.write("folder.svx/file", "");
    let cases = [
        ("out.nrrd", 2, "end the name in .svx"),
        ("folder.svx", 2, "a folder"),
        ("folder.svx/file/out.svx", 3, "cannot be written"),
    ];
    for (name, code, part) in cases {
        let (_, stderr) = expect_exit(&mut bake("missing.nrrd", &folder.path(name)), code);
        assert!(stderr.contains(name) && stderr.contains(part) && !stderr.contains("missing"), "{stderr}");
    }
}

#[test]
fn a_damaged_input_is_named_and_nothing_is_written() {
    let folder = Folder::new();
    let mut bytes = VERSION_1.to_vec();
    bytes[50] ^= 1;
    let (_, stderr) = expect_exit(&mut bake(folder.write("in.svx", bytes), &folder.path("out.svx")), 2);
    assert!(stderr.contains("in.svx: byte 40: the file is damaged"), "{stderr}");
    assert_eq!(files_in(&folder), 1);
}

#[cfg(unix)]
#[test]
fn a_full_disk_exits_with_3_and_keeps_the_older_file() {
    let folder = Folder::new();
    let output = folder.write("model.svx", VERSION_1);
    let bake = bake("builtin:ring", &output);
    let mut limited = Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 16; exec \"$@\" --resolution 96", "sh"]);
    let (stdout, stderr) = expect_exit(limited.arg(bake.get_program()).args(bake.get_args()), 3);
    assert!(
        ["model.svx: byte ", "cannot be written", "free some space"].iter().all(|part| stderr.contains(part)),
        "{stderr}"
    );
    assert!(stdout.is_empty() && fs::read(output).unwrap() == VERSION_1);
    assert_eq!(files_in(&folder), 1);
}

#[test]
fn a_killed_bake_leaves_the_older_file_whole() {
    let folder = Folder::new();
    let output = folder.write("model.svx", VERSION_1);
    let mut child =
        bake("builtin:ring", &output).args(["--resolution", "2049"]).stderr(Stdio::piped()).spawn().unwrap();
    let first_line = BufReader::new(child.stderr.take().unwrap()).lines().next();
    child.kill().unwrap();
    assert!(!child.wait().unwrap().success());
    assert!(first_line.unwrap().unwrap().starts_with("baking: 1"));
    assert!(fs::read(output).unwrap() == VERSION_1);
    if cfg!(target_os = "linux") {
        assert_eq!(files_in(&folder), 1);
    }
}
