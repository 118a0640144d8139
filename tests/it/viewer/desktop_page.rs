//! The real page.

use serde_json::json;

use super::browser::Browser;
use super::{Copied, VOLUME, koi_folder, serve};

#[test]
#[ignore = "needs Chromium"]
fn the_mouse_the_keys_and_resizing_change_the_picture() {
    let folder = koi_folder();
    let (server, address) = serve(folder.path());
    let mut browser = Browser::new(1.0);
    browser.resize([850, 444]);
    browser.call("Page.navigate", json!({ "url": address }));
    let (home, first) = browser.settled(|copied| copied.flag("--size") == "600x400");
    assert_eq!(
        (browser.text("title"), browser.evaluate("document.querySelector('b') === null")),
        (VOLUME.into(), json!(true))
    );

    browser.drag([200.0, 200.0], [300.0, 200.0], false);
    let (turned, second) = browser.settled(|copied| (copied.turn_since(&home) - 0.25).abs() < 1e-6);
    assert!(first != second);
    browser.drag([200.0, 200.0], [200.0, 240.0], true);
    let panned = browser.copy(|copied| copied.point("--target").y > turned.point("--target").y);
    // A pinch on a trackpad comes as the wheel with Control.
    let pinch = json!({ "type": "mouseWheel", "x": 300, "y": 240, "deltaX": 0, "deltaY": -30, "modifiers": 2 });
    browser.call("Input.dispatchMouseEvent", pinch);
    let distance = |copied: &Copied| copied.point("--eye").distance(panned.point("--target"));
    browser.copy(|copied| distance(copied) < 0.9 * distance(&panned));
    browser.click("[data-key=Enter]");
    browser.copy(|copied| *copied == home);

    let [from, to] = [0.1, 0.47].map(|share| browser.point_in("#scrub", share));
    browser.drag(from, to, false);
    let (_, third) = browser.settled(|copied| copied.frame() == 6.0);
    assert!(first != third);
    browser.key("ArrowRight", "ArrowRight");
    browser.copy(|copied| copied.frame() == 7.0);
    browser.key(" ", "Space");
    browser.copy(|copied| copied.frame().fract() != 0.0);
    browser.click("[data-key=R]");
    browser.resize([700, 500]);
    let (_, last) = browser.settled(|copied| copied.flag("--size") == "450x456" && copied.has("--rest-pose"));

    browser.key("F12", "F12");
    assert!(browser.download() == last);
    browser.click("[data-key=S]");
    browser.choose("tone", "soft");
    browser.copy(|copied| (copied.flag("--shadows"), copied.flag("--tone")) == ("off", "soft"));
    browser.click("[value=depth]");
    browser.key("h", "KeyH");
    browser.wait_for_text("help", "Orbit");
    assert!(browser.text("legend").contains("9–16") && browser.text("stages").contains("march"));
    server.comes_to_rest();
}

#[test]
#[ignore = "needs Chromium"]
fn an_odd_size_at_125_percent_is_sharp_and_a_click_finds_its_pixel() {
    let folder = koi_folder();
    let (_server, address) = serve(folder.path());
    let mut browser = Browser::new(1.25);
    browser.resize([640, 480]);
    browser.call("Page.navigate", json!({ "url": address }));
    // The picture is 487.5 pixels wide.
    browser.settled(|copied| copied.flag("--size") == "488x545");
    browser.drag([220.0, 220.0], [220.0, 220.0], false);
    browser.wait_for_text("heading", "Pixel 275, 275: ");
    assert!(browser.evaluate("document.getElementById('segments').rows.length").as_u64().unwrap() > 2);
}
