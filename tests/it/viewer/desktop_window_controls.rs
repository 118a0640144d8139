//! The real window's controls.

use std::ops::Range;
use std::process::Command;

use shellvox::glam::DVec3;
use tempfile::TempDir;

use super::desk::Desk;
use super::models::{MIDDLE_OF_TRAVEL, named_views, nifti, view_traveller};
use super::{Image, eventually, view_file};
use crate::support::files::Folder;

const ACCENT: [u8; 3] = [0xf0, 0x8a, 0x3c];
/// Of the items in a list.
const ROW: u32 = 19;
/// A column of the side panel that runs through its lists and fields, in a window of [`SIZE`].
const SIDE: u32 = 564;
const SIZE: &str = "610x440";
/// The rows in which a message shows.
const MESSAGE: Range<u32> = 0..40;

fn open(command: &mut Command, title: &str, size: &str) -> Desk {
    let folder = TempDir::new().unwrap();
    Desk::run(command.args(["--size", size]).env("WINIT_X11_SCALE_FACTOR", "1").current_dir(&folder), title, folder)
}

/// The first of some rows that has a colour in some columns.
fn find(image: &Image, columns: Range<u32>, mut rows: Range<u32>, wanted: impl Fn([u8; 3]) -> bool) -> Option<u32> {
    rows.find(|y| columns.clone().any(|x| wanted(image.pixels[(y * image.size[0] + x) as usize])))
}

impl Desk {
    /// A card or a tooltip covers the window for one frame when it first appears, so none must be on its way.
    fn click(&self, [x, y]: [u32; 2]) {
        self.screen.xdotool(&format!("mousemove {x} {y} click 1"));
    }

    /// Whether some rows of the picture have text or a ring on them.
    fn has_white(&self, rows: Range<u32>) -> bool {
        find(&self.screen.image(), 0..360, rows, |pixel| pixel.iter().all(|&part| part > 220)).is_some()
    }

    /// The top of the first item or text that is selected in some rows of the side panel.
    fn selection(&self, rows: Range<u32>) -> Option<u32> {
        find(&self.screen.image(), SIDE - 10..SIDE + 10, rows, |pixel| pixel == ACCENT)
    }

    /// The top of the list of views. Rows are counted from there, as a processor's name may take two lines above it.
    fn views(&self) -> u32 {
        eventually("the side panel shows", || self.selection(0..200))
    }
}

#[test]
#[ignore = "needs Xvfb, xdotool, xclip and a Vulkan driver"]
fn a_scan_is_seen_from_the_patients_sides_and_offers_nothing_of_a_cage() {
    let folder = Folder::new();
    let desk = open(&mut view_file(&nifti(&folder)), "scan", SIZE);
    desk.click([SIDE, desk.views() + ROW + ROW / 2]);
    for (key, side) in named_views(DVec3::Y, DVec3::X) {
        desk.screen.xdotool(&format!("key {key}"));
        assert!(!desk.copy(|copied| copied.looks_from(side)).has("--view"));
    }

    eventually("the message goes", || {
        desk.screen.xdotool("key Escape");
        (!desk.has_white(MESSAGE)).then_some(())
    });
    desk.click([20, 420]);
    eventually("the reason shows", || desk.has_white(MESSAGE).then_some(()));
    assert!(!desk.has_white(405..435), "a ring marks the pixel");
    desk.screen.xdotool("key v");
    desk.copy(|copied| copied.flag("--view") == "texcoords");
}

#[test]
#[ignore = "needs Xvfb, xdotool, xclip and a Vulkan driver"]
fn an_emptied_field_keeps_its_value_and_a_clicked_one_lets_keys_through() {
    let folder = Folder::new();
    let desk = open(view_file(&nifti(&folder)).args(["--window", "300,800"]), "scan", SIZE);
    let level = desk.views() + 251;
    let selection = || desk.selection(level - 8..level + 8);
    desk.click([SIDE, level]);
    eventually("the level is selected", selection);
    desk.screen.xdotool("key BackSpace");
    eventually("the field is empty", || selection().is_none().then_some(()));
    desk.screen.xdotool("key l");
    assert_eq!(desk.copy(|copied| copied.flag("--shading") == "unlit").flag("--window"), "300,800");
}

#[test]
#[ignore = "needs Xvfb, xdotool, xclip and a Vulkan driver"]
fn reset_frames_the_chosen_clip_and_a_reload_keeps_both() {
    let folder = Folder::new();
    let desk = open(&mut view_traveller(&folder, 2.0), "block", SIZE);
    let views = desk.views();
    desk.click([SIDE, views - 38]);
    let first_clip = eventually("the clips are listed", || desk.selection(views - 30..views - 2));
    desk.click([SIDE, first_clip + 32]);
    desk.copy(|copied| copied.flag("--clip") == "travel");
    desk.screen.xdotool("key Return key 1");
    let before = desk.copy(|copied| copied.looks_from(DVec3::Z));
    assert!((before.point("--target").x - MIDDLE_OF_TRAVEL).abs() < 3.0, "{before:?}");

    view_traveller(&folder, 3.0);
    let after = eventually("the longer clip is loaded", || {
        desk.screen.xdotool("key End");
        Some(desk.copy(|_| true)).filter(|copied| copied.frame() == 72.0)
    });
    assert_eq!(after.flag("--eye"), before.flag("--eye"));
}

#[test]
#[ignore = "needs Xvfb, xdotool, xclip and a Vulkan driver"]
fn a_narrow_window_has_the_timelines_switches_and_save_in_sight() {
    let folder = Folder::new();
    let desk = open(&mut view_traveller(&folder, 2.0), "block", "400x500");
    desk.copy(|copied| copied.flag("--size") == "400x228");
    eventually("the message shows", || desk.has_white(MESSAGE).then_some(()));
    desk.click([360, 278]);
    desk.copy(|copied| copied.has("--rest-pose"));
    desk.click([148, 477]);
    eventually("the picture is saved", || desk.folder.path().join("shellvox-0001.png").exists().then_some(()));
}
