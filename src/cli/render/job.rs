//! The flags that `render`, `view` and `demo` share, and the loop that draws their frames.

use clap::Args;
use shellvox::{CameraOptions, DeviceOptions, Error, Renderer, Result, Scene, Settings};

use super::encoders::{self, Still};
use super::output::{File, Format, Output, Take};
use crate::cli::console::Progress;
use crate::cli::flags::farm;
use crate::cli::flags::frames::FrameFlags;
use crate::cli::flags::options::Flags;

#[derive(Clone, Copy)]
pub enum Background {
    Transparent,
    Color([u8; 3]),
}

fn background(text: &str) -> Result<Background, &'static str> {
    let digits = text.strip_prefix('#').unwrap_or(text);
    match u32::from_str_radix(digits, 16).map(u32::to_be_bytes) {
        _ if text == "transparent" => Ok(Background::Transparent),
        Ok([_, r, g, b]) if digits.len() == 6 && !digits.starts_with('+') => Ok(Background::Color([r, g, b])),
        _ => Err("write transparent, or a colour in quotes such as '#20242c'"),
    }
}

#[derive(Args)]
pub struct JobFlags {
    /// What is behind the model: transparent, or '#rrggbb'.
    #[arg(long, value_parser = background)]
    pub background: Option<Background>,
    #[command(flatten)]
    pub frames: FrameFlags,
    #[command(flatten)]
    pub picture: Flags<Settings>,
    #[command(flatten)]
    pub camera: Flags<CameraOptions>,
    #[command(flatten)]
    pub device: Flags<DeviceOptions>,
}

impl JobFlags {
    /// `base` with what the flags change.
    pub fn settings(&self, base: Settings, scene: &Scene) -> Result<Settings> {
        self.picture.settings(base, scene, self.camera.options()?.up)
    }

    /// Whether the flags choose frames or transparency, as only a saved picture needs.
    #[cfg(feature = "viewer")]
    pub fn is_for_a_file(&self) -> bool {
        self.frames != FrameFlags::default() || matches!(self.background, Some(Background::Transparent))
    }

    /// Renders the frames and prints each file's name. `settings` and `background` hold unless a flag changes them.
    pub fn render(
        &self,
        scene: &Scene,
        mut settings: Settings,
        background: Option<[u8; 3]>,
        output: &Output,
    ) -> Result<()> {
        let shutter = output.flags.shutter.unwrap_or(0.0);
        let fps = scene.fps();
        settings.shutter = shutter / fps;
        settings.layers = output.format == Format::Exr;
        let settings = self.settings(settings, scene)?;
        if shutter > 0.0 && settings.samples == 1 {
            return Err(Error::input("one sample a pixel cannot blur", "raise --samples, or leave out --shutter"));
        }
        let frames = if output.holds_one_frame() { self.frames.select_main(scene) } else { self.frames.select(scene) }?;
        let camera = self.camera.options()?;
        camera.camera(scene, frames[0] / fps, settings.size)?;
        let files = output.files(&frames, fps)?;
        if files.is_empty() {
            return Ok(());
        }
        let background = match self.background {
            Some(Background::Color(color)) => Some(color),
            Some(Background::Transparent) => None,
            None => background,
        };
        let renderer = Renderer::new(self.device.options()?, scene)?;
        let total = files.iter().map(|file| file.takes.len() as u64).sum();
        farm::catch_signals();
        let progress = Progress::new("rendering");
        Job { scene, camera, output, settings, background, renderer, progress, done: 0, total }.run(&files)
    }
}

struct Job<'a> {
    scene: &'a Scene,
    camera: CameraOptions,
    output: &'a Output,
    settings: Settings,
    background: Option<[u8; 3]>,
    renderer: Renderer,
    progress: Progress,
    done: u64,
    total: u64,
}

impl Job<'_> {
    fn run(mut self, files: &[File]) -> Result<()> {
        if self.output.format != Format::Animated {
            return encoders::save_stills(
                self.settings.size,
                files.iter().map(|file| Ok((self.still(file.takes[0])?, &*file.path))),
            );
        }
        files.iter().try_for_each(|File { path, takes, fps }| {
            let bitmaps =
                takes.iter().map(|&take| self.draw(take).and_then(|()| self.renderer.bitmap(self.background)));
            encoders::save_animation(path, *fps, bitmaps)
        })
    }

    fn still(&mut self, take: Take) -> Result<Still> {
        self.draw(take)?;
        if self.output.format == Format::Png {
            return self.renderer.bitmap(self.background).map(Still::Bytes);
        }
        let picture = self.background.into_iter().fold(self.renderer.picture()?, |picture, color| picture.over(color));
        Ok(if self.output.format == Format::Exr { Still::Floats(picture) } else { Still::Deep(picture) })
    }

    fn draw(&mut self, take: Take) -> Result<()> {
        let size = self.settings.size;
        // This is asked for each sample, so a stop never waits for a slow frame.
        let camera_at = |time: f64| match farm::go_on().map(|()| self.output.flags.turntable)? {
            Some(_) => Ok(self.camera.turntable_camera(self.scene, time, size)?.turned(take.turns)),
            None => self.camera.camera(self.scene, time, size),
        };
        self.renderer.film(camera_at, take.frame / self.scene.fps(), &self.settings)?;
        self.done += 1;
        self.progress.set(self.done, self.total);
        Ok(())
    }
}
