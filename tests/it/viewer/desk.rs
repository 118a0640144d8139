//! A user of the window.

use std::process::Command;

use tempfile::TempDir;

use super::screen::Screen;
use super::{Copied, Image, Running, eventually, koi_folder, view};

pub struct Desk {
    pub viewer: Running,
    pub screen: Screen,
    pub window: u32,
    pub folder: TempDir,
}

impl Desk {
    pub fn open(scale: &str, size: &str) -> Self {
        let folder = koi_folder();
        Self::run(view(folder.path()).args(["--size", size]).env("WINIT_X11_SCALE_FACTOR", scale), "<b>koi", folder)
    }

    pub fn run(command: &mut Command, title: &str, folder: TempDir) -> Self {
        let screen = Screen::new();
        // On a control, the pointer would raise a tooltip, which might take the first click.
        screen.xdotool("mousemove 0 0");
        command.env("DISPLAY", &screen.name).env_remove("WAYLAND_DISPLAY").env("XDG_RUNTIME_DIR", folder.path());
        let viewer = Running(command.spawn().unwrap());
        Self { window: screen.window(title), viewer, screen, folder }
    }

    /// Presses C until the command is as wanted.
    #[track_caller]
    pub fn copy(&self, wanted: impl Fn(&Copied) -> bool) -> Copied {
        eventually("the copied command is as wanted", || {
            self.screen.xdotool("key c");
            Some(Copied::new(&self.screen.clipboard()?)).inspect(|copied| println!("{copied:?}")).filter(&wanted)
        })
    }

    /// The same, and the window must then show that command's picture, pixel for pixel.
    #[track_caller]
    pub fn settled(&self, wanted: impl Fn(&Copied) -> bool) -> (Copied, Image) {
        let copied = self.copy(wanted);
        self.screen.xdotool("key Escape");
        let picture = copied.render();
        self.shows(&picture);
        (copied, picture)
    }

    #[track_caller]
    pub fn shows(&self, picture: &Image) {
        eventually("the window shows the picture", || self.screen.image().starts_with(picture).then_some(()));
    }

    pub fn drag(&self, button: u8, [x, y]: [u32; 2], [right, down]: [u32; 2]) {
        let pause = "sleep 0.4";
        let end = format!("mousemove {} {}", x + right, y + down);
        self.screen
            .xdotool(&format!("mousemove {x} {y} {pause} mousedown {button} {pause} {end} {pause} mouseup {button}"));
    }

    pub fn resize(&self, [width, height]: [u32; 2]) {
        self.screen.xdotool(&format!("windowsize {} {width} {height}", self.window));
    }
}
