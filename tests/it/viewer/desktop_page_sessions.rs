//! The real page in several tabs, and through reloads and restarts.

use serde_json::json;

use super::browser::Browser;
use super::models::{nifti, view_traveller};
use super::server::Client;
use super::{Running, eventually, serving, view_file};
use crate::support::files::Folder;

#[test]
#[ignore = "needs Chromium"]
fn an_idle_tab_shows_and_saves_what_another_has_changed() {
    let folder = Folder::new();
    let (_server, address) = serving(&mut view_traveller(&folder, 2.0));
    let mut browser = Browser::showing(&address);
    let idle = browser.tab.clone();
    browser.new_tab();
    browser.show(&address);
    browser.choose("clip", "travel");
    browser.fill("[name=density]", "0.5");
    browser.key("Enter", "Enter");
    let (_, picture) = browser.settled(|copied| (copied.flag("--clip"), copied.flag("--density")) == ("travel", "0.5"));

    browser.tab = idle;
    browser.wait_for("document.querySelector('[name=density]').value === '0.5'");
    eventually("the idle tab shows the change", || browser.image().starts_with(&picture).then_some(()));
    assert_eq!([browser.value("[name=clip]"), browser.text("last")], ["travel", "48"]);
    browser.click("[data-key=F12]");
    assert!(browser.download() == picture);
}

#[test]
#[ignore = "needs Chromium"]
fn a_ninth_tab_says_why_it_is_refused_and_gets_a_seat_that_comes_free() {
    let folder = Folder::new();
    let (_server, address) = serving(&mut view_file(&nifti(&folder)));
    let mut others: Vec<Client> = (0..8).map(|_| Client::sized(&address, [0, 0])).collect();
    let mut browser = Browser::new(1.0);
    browser.open(&address);
    browser.wait_for_text("advice", "room for 8 tabs");
    others.pop();
    browser.wait_for("fetch('seat').then(response => response.ok)");
    browser.click("#retry");
    browser.wait_for_picture();
    assert_eq!(browser.text("advice"), "");
}

#[test]
#[ignore = "needs Chromium"]
fn the_advice_after_a_restart_stays_and_works() {
    let folder = Folder::new();
    let file = nifti(&folder);
    let (server, address) = serving(&mut view_file(&file));
    let mut browser = Browser::showing(&address);
    browser.key("l", "KeyL");
    browser.copy(|copied| copied.flag("--shading") == "unlit");
    drop(server);
    browser.wait_for_text("advice", "open the new address");
    browser.key("Escape", "Escape");
    browser.copy(|_| true);
    assert!(browser.text("advice").contains("open the new address"));

    let host = address.split('/').nth(2).unwrap();
    let (_server, new_address) = Running::with_first_line(view_file(&file).args(["--serve", host]));
    browser.click("#retry");
    browser.wait_for_text("advice", "Open the latest");
    browser.show(&new_address);
    // The new server may have other files and flags, so nothing is carried over.
    assert!(!browser.copy(|_| true).has("--shading"));
}

#[test]
#[ignore = "needs Chromium"]
fn a_reload_keeps_the_camera_the_timeline_and_the_settings() {
    let folder = Folder::new();
    let (_server, address) = serving(&mut view_traveller(&folder, 2.0));
    let mut browser = Browser::showing(&address);
    browser.drag([100.0, 100.0], [140.0, 120.0], false);
    browser.drag([100.0, 100.0], [120.0, 90.0], true);
    for (key, code) in [("5", "Digit5"), ("End", "End"), ("o", "KeyO"), ("g", "KeyG"), ("n", "KeyN"), ("v", "KeyV")] {
        browser.key(key, code);
    }
    browser.choose("tone", "filmic");
    let before = browser.copy(|copied| copied.flag("--tone") == "filmic");

    browser.evaluate("window.isOld = true");
    browser.call("Page.reload", json!({}));
    browser.wait_for("!window.isOld");
    browser.wait_for_picture();
    let after = browser.copy(|_| true);
    assert!(after.render() == before.render(), "{before:?} became {after:?}");
    assert_eq!(browser.evaluate("document.querySelector('[data-key=O]').checked"), false);
}
