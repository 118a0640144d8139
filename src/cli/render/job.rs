//! The flags that `render`, `view` and `demo` share, and the loop that draws their frames.

use clap::Args;
use shellvox::{Error, Renderer, Result, Scene, Settings};

use super::encoders::{self, Still};
use super::output::{File, Format, Output, Take};
use crate::cli::console::Progress;
use crate::cli::flags::farm;
use crate::cli::flags::frames::FrameFlags;
use crate::cli::flags::input::Input;
use crate::cli::flags::view::{CameraFlags, DeviceFlags, PictureFlags, PipelineName};

/// The samples of a blurred picture, unless a flag says.
const BLUR_SAMPLES: u32 = 16;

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
    /// How rays find their way through the cage.
    #[arg(long, default_value = "walk")]
    pipeline: PipelineName,
    /// Rays a pixel [default: 1; 16 with --shutter; in a viewer at rest, 16 on a GPU and 4 on the CPU].
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=4096))]
    pub samples: Option<u32>,
    #[command(flatten)]
    pub frames: FrameFlags,
    #[command(flatten)]
    pub picture: PictureFlags,
    #[command(flatten)]
    pub camera: CameraFlags,
    #[command(flatten)]
    pub device: DeviceFlags,
}

impl JobFlags {
    /// `settings` with what suits the scene, and what the flags change.
    pub fn settings(&self, settings: Settings, scene: &Scene) -> Settings {
        let mut settings = self.picture.apply(settings, scene, &self.camera);
        settings.samples = self.samples.unwrap_or(settings.samples);
        settings.pipeline = self.pipeline.into();
        settings
    }

    /// Whether the flags choose frames or transparency, as only a saved picture needs.
    #[cfg(feature = "viewer")]
    pub fn is_for_a_file(&self) -> bool {
        self.frames != FrameFlags::default() || matches!(self.background, Some(Background::Transparent))
    }

    /// Renders the frames and prints each file's name. `settings` and `background` hold unless a flag changes them.
    pub fn render(
        &self,
        input: &Input,
        mut settings: Settings,
        background: Option<[u8; 3]>,
        output: &Output,
    ) -> Result<()> {
        let (shutter, fps) = (output.flags.shutter.unwrap_or(0.0), input.scene.fps());
        if shutter != 0.0 && self.samples == Some(1) {
            return Err(Error::input("one sample a pixel cannot blur", "raise --samples, or leave out --shutter"));
        }
        settings.samples = if shutter > 0.0 { BLUR_SAMPLES } else { 1 };
        (settings.shutter, settings.layers) = (shutter / fps, output.format == Format::Exr);
        let (settings, frames) = (self.settings(settings, &input.scene), self.frames.select(&input.scene)?);
        self.camera.camera(input, frames[0] / fps, settings.size)?;
        let files = output.files(&frames, fps)?;
        if files.is_empty() {
            return Ok(());
        }
        let background = match self.background {
            Some(Background::Color(color)) => Some(color),
            Some(Background::Transparent) => None,
            None => background,
        };
        let (renderer, total) =
            (Renderer::new(self.device.options(), &input.scene)?, files.iter().map(|own| own.takes.len() as u64).sum());
        farm::catch_signals();
        let progress = Progress::new("rendering");
        Job { flags: self, input, output, settings, background, renderer, progress, done: 0, total }.run(&files)
    }
}

struct Job<'a> {
    flags: &'a JobFlags,
    input: &'a Input,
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
        let (flags, size) = (&self.flags.camera, self.settings.size);
        // This is asked for each sample, so a stop never waits for a slow frame.
        let camera_at = |time: f64| match farm::go_on().map(|()| self.output.flags.turntable)? {
            Some(_) => Ok(flags.turning_camera(self.input, time, size)?.turned(take.turns)),
            None => flags.camera(self.input, time, size),
        };
        self.renderer.film(camera_at, take.frame / self.input.scene.fps(), &self.settings)?;
        self.done += 1;
        self.progress.set(self.done, self.total);
        Ok(())
    }
}
