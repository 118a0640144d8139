//! Small models for the viewer to show.

use std::path::PathBuf;
use std::process::Command;

use shellvox::Volume;
use shellvox::glam::DVec3;

use super::view_file;
use crate::support::blocks::{RED, block, block_rig};
use crate::support::files::Folder;

/// Where the middle of all that the clip `travel` passes through lies along x.
pub const MIDDLE_OF_TRAVEL: f64 = 10.0;

/// A CT of a cube of bone in air, in one of the anatomical spaces.
pub fn scan(folder: &Folder, space: &str) -> PathBuf {
    let header = format!("NRRD0004\ntype: short\ndimension: 3\nsizes: 8 8 8\nspace: {space}\nencoding: text\n\n");
    let is_bone = |index: u32| [1, 8, 64].iter().all(|stride| (2..6).contains(&(index / stride % 8)));
    let values: String = (0..512).map(|index| if is_bone(index) { "900 " } else { "-1000 " }).collect();
    folder.write(&format!("{space}.nrrd"), header + &values)
}

pub fn nifti(folder: &Folder) -> PathBuf {
    let path = folder.path("scan.nii");
    Volume::open(scan(folder, "LPS")).unwrap().save(&path).unwrap();
    path
}

/// The key of each named view, and where it puts the eye for a patient who faces one way and has one right side.
pub fn named_views(front: DVec3, right: DVec3) -> [(&'static str, DVec3); 3] {
    [("1", front), ("3", right), ("7", DVec3::Z)]
}

/// Views a block at the origin. It sways for a second in its first clip, and in `travel` goes along x and sinks.
pub fn view_traveller(folder: &Folder, seconds_of_travel: f64) -> Command {
    let mut rig = block_rig(&[("Block", block([-1; 3], [1; 3]), RED)]);
    rig.animate("sway", (0, "translation"), "LINEAR", &[0.0, 1.0], &[0.0, 0.0, 0.0, 0.0, 0.0, 0.5]);
    let way = [0.0, 0.0, 0.0, 2.0 * MIDDLE_OF_TRAVEL, -4.0, 0.0];
    rig.animate("travel", (0, "translation"), "LINEAR", &[0.0, seconds_of_travel], &way);
    let mut command = view_file(&folder.write("block.glb", rig.glb()));
    command.args(["--resolution", "16"]);
    command
}
