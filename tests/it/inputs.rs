//! No command overwrites a file that it reads.

use std::fs;

use shellvox::glam::DVec3;

use crate::support::command::{expect_exit, shellvox};
use crate::support::files::Folder;
use crate::support::models::{capsule, phantom};

#[test]
fn an_input_is_refused_as_an_output_by_any_name() {
    let folder = Folder::new();
    for name in ["c.1.nrrd", "a.svx"] {
        phantom().save(folder.path(name)).unwrap();
    }
    for frame in ["m/0.obj", "m/1.obj"] {
        capsule(DVec3::splat(31.5), 4.0, 24.0, [8, 8]).save(folder.path(frame)).unwrap();
    }
    let header = "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 1 1 2\nencoding: raw\ndata file: ";
    for data in ["data.nii", "data.png", "data.obj", "data.json"] {
        folder.write(data, [7, 9]);
        folder.write(&format!("{data}.nhdr"), format!("{header}{data}\n"));
    }
    fs::hard_link(folder.path("c.1.nrrd"), folder.path("hard.nrrd")).unwrap();
    std::os::unix::fs::symlink("c.1.nrrd", folder.path("soft.nrrd")).unwrap();

    let cases = [
        ("export c.1.nrrd -o c.1.nrrd", "c.1.nrrd"),
        ("export c.1.nrrd -o m/../c.1.nrrd", "c.1.nrrd"),
        ("export c.1.nrrd -o hard.nrrd", "c.1.nrrd"),
        ("export c.1.nrrd -o soft.nrrd", "c.1.nrrd"),
        ("export soft.nrrd -o c.1.nrrd", "c.1.nrrd"),
        ("export c.1.nrrd --mesh m -o c.#.nrrd", "c.1.nrrd"),
        ("export data.nii.nhdr -o data.nii", "data.nii"),
        ("bake a.svx -o a.svx", "a.svx"),
        ("render data.png.nhdr --size 8x8 -o data.png", "data.png"),
        ("cage data.obj.nhdr -o data.obj", "data.obj"),
        ("bench data.json.nhdr --size 8x8 --count 1 --backend cpu -o data.json", "data.json"),
    ];
    for (line, input) in cases {
        let before = fs::read(folder.path(input)).unwrap();
        let (_, said) = expect_exit(shellvox().current_dir(folder.path("")).args(line.split(' ')), 2);
        assert!(said.contains("would overwrite the input"), "{line}: {said}");
        assert!(fs::read(folder.path(input)).unwrap() == before, "{line}");
    }
    assert!(!folder.path("c.0.nrrd").exists(), "a frame was written before the refusal");

    // A copy is no input.
    fs::copy(folder.path("c.1.nrrd"), folder.path("copy.nrrd")).unwrap();
    expect_exit(shellvox().current_dir(folder.path("")).args(["export", "c.1.nrrd", "-o", "copy.nrrd"]), 0);
}
