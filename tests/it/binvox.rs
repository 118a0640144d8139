//! binvox files.

use shellvox::glam::{DAffine3, DVec3};
use shellvox::{Filter, Volume};

use crate::support::files::{Folder, assert_refused};
use crate::support::mutation::assert_mutants_are_read_or_blamed;
use crate::support::voxels::occupied;

const HEADER: &str = "#binvox 1\r\n# a comment\r\ndim 4 4 4\r\ntranslate 1 -2 3.5\r\nscale 2\r\ndata\n";
const RUNS: [u8; 10] = [0, 1, 1, 2, 0, 5, 1, 1, 0, 55];

fn file(header: &str, runs: &[u8]) -> Vec<u8> {
    [header.as_bytes(), runs].concat()
}

#[test]
fn y_changes_fastest_and_then_z() {
    let volume = Volume::open(Folder::new().write("a.BINVOX", file(HEADER, &RUNS))).unwrap();
    let place = DAffine3::from_translation(DVec3::new(1.25, -1.75, 3.75)) * DAffine3::from_scale(DVec3::splat(0.5));
    assert_eq!(occupied(&volume, place).into_keys().collect::<Vec<_>>(), [[0, 0, 2], [0, 1, 0], [0, 2, 0]]);
    assert_eq!(Filter::usual(volume.layout()), Filter::Nearest);
}

#[test]
fn broken_files_are_refused() {
    for (header, runs, cause) in [
        (HEADER, &RUNS[..8], "cut off"),
        (HEADER, &[1, 65], "more voxels"),
        (&HEADER.replace("4 4 4", "4 -4 4"), &RUNS, "line 3"),
        (&HEADER.replace("4 4 4", "4 100000 4"), &RUNS, "65536"),
        (&HEADER.replace("dim", "#"), &RUNS, "`dim`"),
        ("VOX ", &RUNS, "#binvox"),
    ] {
        assert_refused(Volume::open(Folder::new().write("a.binvox", file(header, runs))), &["a.binvox", cause]);
    }
    assert_mutants_are_read_or_blamed("mutant.binvox", &file(HEADER, &RUNS), 1000);
}
