//! The real window.

use shellvox::glam::DVec2;
use tempfile::TempDir;

use super::desk::Desk;
use super::{Image, VOLUME, eventually};
use crate::support::command::shellvox;

#[test]
#[ignore = "needs Xvfb, xdotool, xclip and a Vulkan driver"]
fn the_mouse_the_keys_and_resizing_change_the_picture() {
    let desk = Desk::open("1", "850x444");
    let (home, first) = desk.settled(|copied| copied.flag("--size") == "600x400");
    desk.drag(1, [200, 200], [100, 0]);
    let (turned, second) = desk.settled(|copied| (copied.turn_since(&home) - 0.25).abs() < 1e-6);
    assert!(first != second);

    desk.drag(2, [200, 200], [0, 40]);
    let panned = desk.copy(|copied| copied.point("--target").y > turned.point("--target").y);
    desk.screen.xdotool("keydown shift");
    desk.drag(1, [200, 200], [0, 40]);
    desk.screen.xdotool("keyup shift");
    let twice = 2.0 * panned.point("--target") - turned.point("--target");
    let panned = desk.copy(|copied| copied.point("--target").abs_diff_eq(twice, 1e-6));
    desk.screen.xdotool("click 4");
    desk.copy(|copied| copied.point("--eye").distance(twice) < 0.95 * panned.point("--eye").distance(twice));
    desk.screen.xdotool("key Return");
    desk.copy(|copied| *copied == home);

    // Along the timeline's slider.
    desk.drag(1, [180, 422], [60, 0]);
    let (scrubbed, third) = desk.settled(|copied| (3.0..11.0).contains(&copied.frame()));
    assert!(first != third && scrubbed.frame().fract() == 0.0);
    desk.screen.xdotool("key Right");
    desk.copy(|copied| copied.frame() == scrubbed.frame() + 1.0);
    desk.screen.xdotool("key space");
    desk.copy(|copied| copied.frame().fract() != 0.0);
    desk.screen.xdotool("key Home key 7 key 5");

    // Sizes change in the middle of frames.
    (0..60).for_each(|step| desk.resize([700 + 3 * step, 400 + step]));
    let (_, last) = desk.settled(|copied| copied.flag("--size") == "627x415" && !copied.flag("--ortho").is_empty());
    desk.screen.xdotool("key F12");
    let saved = desk.folder.path().join("shellvox-0001.png");
    eventually("the picture is saved", || saved.exists().then_some(()));
    assert!(Image::open(&saved) == last);
    desk.viewer.comes_to_rest();
}

#[test]
#[ignore = "needs Xvfb, xdotool, xclip and a Vulkan driver"]
fn an_odd_size_at_125_percent_is_sharp_and_survives_having_no_pixels() {
    let desk = Desk::open("1.25", "801x601");
    let (_, with_panels) = desk.settled(|copied| copied.flag("--size").ends_with("x546"));
    // X11 has no smaller window. The panels fill it, which leaves the picture 0 × 0.
    desk.resize([1, 1]);
    desk.copy(|copied| copied.flag("--size") == "0x0");
    desk.resize([801, 601]);
    desk.screen.xdotool(&format!("windowunmap --sync {0} windowmap --sync {0} windowfocus --sync {0}", desk.window));
    desk.screen.xdotool("key Escape");
    desk.shows(&with_panels);

    desk.screen.xdotool("key p");
    desk.settled(|copied| copied.flag("--size") == "801x601");
    desk.screen.xdotool("mousemove 733 555 sleep 0.3 click 1");
    let ring = eventually("a white ring marks the pixel", || {
        let image = desk.screen.image();
        let corner = (520..600).flat_map(|y| (700..800).map(move |x| [x, y]));
        let white = corner.filter(|[x, y]| image.pixels[(y * image.size[0] + x) as usize][0] > 200);
        Some(white.map(|at| DVec2::from(at.map(f64::from))).collect::<Vec<_>>()).filter(|ring| ring.len() > 30)
    });
    let middle = ring.iter().sum::<DVec2>() / ring.len() as f64;
    assert!(middle.abs_diff_eq(DVec2::new(733.0, 555.0), 0.4), "{middle}");
}

#[test]
#[ignore = "needs Xvfb, xdotool, xclip and a Vulkan driver"]
fn changed_and_dropped_files_load_and_a_bad_one_leaves_the_last_good_model() {
    let desk = Desk::open("1", "650x344");
    let (copied, first) = desk.settled(|copied| copied.flag("--size") == "400x300");
    let file = |name: &str| desk.folder.path().join(name);
    std::fs::copy(file("swim.06.obj"), file("swim.01.obj")).unwrap();
    let second = copied.render();
    assert!(first != second);
    desk.shows(&second);

    let shows_an_error = || {
        let is_red = |[r, g, b]: [u8; 3]| r.abs_diff(138) < 6 && g.abs_diff(38) < 4 && b.abs_diff(38) < 4;
        eventually("an error shows", || (desk.screen.image().count(is_red) > 3000).then_some(()));
        desk.screen.xdotool("key Escape");
    };
    std::fs::rename(file(VOLUME), file("other.nrrd")).unwrap();
    std::fs::write(file(VOLUME), "NRRD0004\ntype: nonsense\n").unwrap();
    shows_an_error();
    desk.screen.xdotool("key 3 sleep 1 key Return");
    desk.shows(&second);

    desk.screen.drop_file(desk.window, &file("other.nrrd"));
    desk.settled(|copied| {
        copied.0[2].ends_with("other.nrrd") && copied.flag("--mesh").is_empty() && copied.flag("--size") == "400x344"
    });
    desk.screen.drop_file(desk.window, &file("rest.obj"));
    // The timeline comes back, and takes some rows.
    let (_, dressed) =
        desk.settled(|copied| copied.flag("--mesh").ends_with("rest.obj") && copied.flag("--size") == "400x300");
    std::fs::write(file("empty.nrrd"), "").unwrap();
    desk.screen.drop_file(desk.window, &file("empty.nrrd"));
    shows_an_error();
    desk.shows(&dressed);
}

#[test]
#[ignore = "needs Xvfb, xdotool, xclip and a Vulkan driver"]
fn the_demo_plays_in_a_window() {
    let folder = TempDir::new().unwrap();
    let mut demo = shellvox();
    demo.current_dir(&folder).args(["demo", "--resolution", "128", "--size", "500x300", "--backend", "cpu"]);
    let desk = Desk::run(&mut demo, "koi", folder);
    desk.copy(|copied| copied.frame() > 0.0);
    desk.screen.xdotool("key End");
    desk.settled(|copied| copied.frame() == 47.0);
    assert!(!desk.folder.path().join("out").exists());
}
