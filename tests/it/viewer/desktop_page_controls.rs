//! The real page's controls.

use serde_json::json;
use shellvox::glam::DVec3;

use super::browser::Browser;
use super::models::{MIDDLE_OF_TRAVEL, named_views, nifti, scan, view_traveller};
use super::{Copied, serving, view_file};
use crate::support::files::Folder;

#[test]
#[ignore = "needs Chromium"]
fn a_field_that_holds_no_number_gets_its_last_good_value_back() {
    let folder = Folder::new();
    let (_server, address) = serving(view_file(&nifti(&folder)).args(["--window", "300,800"]));
    let mut browser = Browser::showing(&address);
    for (field, good) in [("[name=window-level]", "300"), ("[name=window-width]", "800"), ("[name=exposure]", "0")] {
        for bad in ["", "-", "1e999"] {
            browser.fill(field, bad);
            browser.key("Enter", "Enter");
            assert_eq!(browser.value(field), good, "after {bad:?}");
        }
    }
    browser.fill("[name=window-width]", "900");
    browser.key("Enter", "Enter");
    browser.copy(|copied| copied.flag("--window") == "300,900");
}

#[test]
#[ignore = "needs Chromium"]
fn reset_and_the_ground_follow_a_clip_that_travels() {
    let folder = Folder::new();
    let (_server, address) = serving(view_traveller(&folder, 2.0).arg("--ground"));
    let mut browser = Browser::showing(&address);
    browser.drag([100.0, 100.0], [140.0, 120.0], false);
    browser.choose("clip", "travel");
    browser.click("[data-key=Enter]");
    browser.key("End", "End");
    let shown = browser.copy(|copied| copied.frame() == 48.0).render();

    let (_server, address) =
        serving(view_traveller(&folder, 2.0).args(["--ground", "--clip", "travel", "--frames", "48"]));
    browser.show(&address);
    let opened_so = browser.copy(|_| true);
    assert!((opened_so.point("--target").x - MIDDLE_OF_TRAVEL).abs() < 3.0, "{opened_so:?}");
    assert!(opened_so.render() == shown);
}

#[test]
#[ignore = "needs Chromium"]
fn the_named_views_of_a_scan_are_the_patients_in_every_space() {
    let folder = Folder::new();
    let mut browser = Browser::new(1.0);
    for (file, front, right) in [
        (nifti(&folder), DVec3::Y, DVec3::X),
        (scan(&folder, "LAS"), DVec3::Y, DVec3::X),
        (scan(&folder, "LPS"), DVec3::NEG_Y, DVec3::NEG_X),
    ] {
        let (_server, address) = serving(&mut view_file(&file));
        browser.show(&address);
        for (key, side) in named_views(front, right) {
            browser.click(&format!("[data-key='{key}']"));
            browser.copy(|copied| copied.looks_from(side));
        }
        // From the top, the face is at the bottom of the picture.
        browser.copy(|copied| copied.point("--up").abs_diff_eq(-front, 1e-9));
    }
}

#[test]
#[ignore = "needs Chromium"]
fn what_needs_a_cage_is_disabled_with_the_reason() {
    let folder = Folder::new();
    let (_server, address) = serving(view_file(&nifti(&folder)).args(["--view", "cage"]));
    let mut browser = Browser::showing(&address);
    assert!(browser.text("notice").starts_with("Cage is disabled") && browser.text("panel").contains("no mesh"));
    let enabled = "[...document.querySelectorAll('.list :enabled')].map(item => item.value)";
    assert_eq!(browser.evaluate(enabled), json!(["model", "texcoords", "lod"]));
    browser.key("v", "KeyV");
    browser.copy(|copied| copied.flag("--view") == "texcoords");
    browser.click("#picture");
    browser.wait_for_text("notice", "No segments to list: there is no mesh");
    assert_eq!(browser.text("inspection"), "");

    let (_server, address) = serving(&mut view_traveller(&folder, 2.0));
    browser.show(&address);
    browser.click("#picture");
    browser.wait_for_text("heading", "segments");
    browser.click("[value=coverage]");
    browser.wait_for_text("notice", "No segments to list: Coverage");
    assert_eq!(browser.text("inspection"), "");
}

#[test]
#[ignore = "needs Chromium"]
fn a_drag_and_a_pause_stop_on_whole_frames_but_a_typed_frame_is_exact() {
    let folder = Folder::new();
    let (_server, address) = serving(&mut view_traveller(&folder, 2.0));
    let mut browser = Browser::showing(&address);
    let [from, to] = [0.1, 0.44].map(|share| browser.point_in("#scrub", share));
    browser.drag(from, to, false);
    assert_eq!(browser.copy(|copied| copied.frame() > 6.0).frame().fract(), 0.0);
    browser.click("#play");
    browser.copy(|copied| copied.frame().fract() != 0.0);
    browser.click("#play");
    browser.wait_for_text("play", "Play");
    assert_eq!(browser.copy(|_| true).frame().to_string(), browser.value("#frame"));
    assert!(!browser.value("#frame").contains('.'));
    browser.fill("#frame", "4.37");
    browser.key("Enter", "Enter");
    browser.copy(|copied| copied.frame() == 4.37);
    assert_eq!(browser.value("#frame"), "4.37");
}

#[test]
#[ignore = "needs Chromium"]
fn a_field_is_scrubbed_and_a_scan_is_cut_and_seen_through() {
    let folder = Folder::new();
    let header = "NRRD0004\ntype: float\ndimension: 4\nsizes: 3 2 2 2\nkinds: vector domain domain domain\nspace: LPS\n\
                  space directions: none (8,0,0) (0,8,0) (0,0,8)\nencoding: text\n\n";
    let field = folder.write("u.nrrd", header.to_owned() + &"0 0 0 ".repeat(4) + &"3 0 0 ".repeat(4));
    let (_server, address) = serving(view_file(&scan(&folder, "LPS")).arg("--field").arg(field));
    let mut browser = Browser::showing(&address);
    let mut pictures = vec![browser.settled(|copied| copied.frame() == 1.0).1];
    browser.fill("#frame", "25");
    browser.key("Enter", "Enter");
    pictures.push(browser.settled(|copied| copied.frame() == 0.25).1);
    browser.choose("cut-1", "+Z");
    pictures.push(browser.settled(|copied| copied.flag("--cut").starts_with("0,0,1,")).1);
    for shading in ["mip", "xray"] {
        browser.choose("shading", shading);
        pictures.push(browser.settled(|copied| copied.flag("--shading") == shading).1);
    }
    assert!((1..pictures.len()).all(|last| !pictures[..last].contains(&pictures[last])));
}

#[test]
#[ignore = "needs Chromium"]
fn every_control_is_in_reach_on_a_small_screen() {
    let folder = Folder::new();
    let (_server, address) = serving(&mut view_traveller(&folder, 2.0));
    let mut browser = Browser::showing(&address);
    // Only the side panel's sections may be scrolled to.
    let out_of_reach =
        "[...document.querySelectorAll(':is(aside, footer) :is(button, input, select)')].filter(control => {
        const sections = control.closest('#sections');
        if (sections) sections.scrollTop += control.getBoundingClientRect().top - sections.getBoundingClientRect().top;
        const { left, right, top, bottom } = control.getBoundingClientRect();
        return [left + 2, right - 2].some(x => document.elementFromPoint(x, (top + bottom) / 2) !== control);
    }).map(control => control.outerHTML)";
    for size in [[1280, 640], [700, 400], [480, 800], [320, 480]] {
        browser.resize(size);
        browser.wait_for(&format!("innerWidth === {}", size[0]));
        assert_eq!(browser.evaluate(out_of_reach), json!([]), "{size:?}");
        assert_eq!(browser.text("toolbar"), "Copy commandSaveHelp");
        let has_room = "(canvas => canvas.clientWidth > innerWidth / 2)(document.getElementById('picture'))";
        assert_eq!(browser.evaluate(has_room), true, "{size:?}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn keys_reach_the_picture_after_a_click_on_any_control_and_so_does_a_pinch() {
    let folder = Folder::new();
    let (_server, address) = serving(&mut view_traveller(&folder, 2.0));
    let mut browser = Browser::showing(&address);
    let home = browser.copy(|_| true);
    browser.pinch([180.0, 128.0], [30.0, 60.0]);
    let distance = |copied: &Copied| copied.point("--eye").distance(home.point("--target"));
    let pinched = browser.copy(|copied| distance(copied) < 0.75 * distance(&home));
    assert!(pinched.turn_since(&home).abs() < 1e-9 && browser.text("inspection").is_empty());

    for control in ["[value=model]", "[data-key=S]", ".slider [type=range]", "[name=density]", "#rate", "[name=tone]"] {
        browser.click(control);
        if control == "[name=tone]" {
            // Its menu is closed with nothing picked.
            browser.wait_for("document.querySelector('[name=tone]:open') !== null");
            browser.click(control);
            browser.wait_for("document.activeElement.matches('[name=tone]:not(:open)')");
        }
        for label in ["Pause", "Play"] {
            browser.key(" ", "Space");
            browser.wait_for_text("play", label);
        }
    }
}
