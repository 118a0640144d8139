//! `shellvox render`.

use std::path::{Path, PathBuf};

use clap::Args;
use shellvox::{Error, FramePattern, Model, Picture, Renderer, Result, Settings, Style};

use super::console::{self, Progress};
use super::frames::FrameFlags;
use super::input::{Input, InputFlags, has_extension};
use super::view_flags::{CameraFlags, DeviceFlags, PictureFlags, PipelineName};

#[derive(Args)]
pub struct Render {
    /// A voxel file, a scene.toml, a glTF, FBX or Collada file, or builtin:NAME.
    volume: PathBuf,
    /// A pattern such as 'out/frame.####.png', a plain .png name for one frame, or an .apng file.
    #[arg(short, long)]
    output: PathBuf,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    job: JobFlags,
}

impl Render {
    pub fn run(self) -> Result<()> {
        let output = Output::parse(self.output)?;
        self.job.render(&self.input.open(&self.volume)?, Settings::default(), Background::Transparent, &output)
    }
}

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

/// Where pictures go.
pub enum Output {
    One(PathBuf),
    Numbered(FramePattern),
    Animated(PathBuf),
}

impl Output {
    /// Checks the name before any work is spent on it.
    pub fn parse(path: PathBuf) -> Result<Self> {
        let has = |extension| has_extension(&path, &[extension]);
        match FramePattern::parse(&path) {
            Some(pattern) if has("png") => Ok(Self::Numbered(pattern)),
            None if has("png") => Ok(Self::One(path)),
            None if has("apng") => Ok(Self::Animated(path)),
            _ => Err(Error::input(
                "cannot write pictures to this name",
                "use 'frame.####.png', 'frame.png' or 'loop.apng'",
            )
            .in_file(&path)),
        }
    }
}

/// The flags that `render`, `view` and `demo` share.
#[derive(Args)]
pub struct JobFlags {
    /// What is behind the model: transparent, or '#rrggbb'.
    #[arg(long, value_parser = background)]
    pub background: Option<Background>,
    /// How rays find their way through the cage.
    #[arg(long, default_value = "walk")]
    pipeline: PipelineName,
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
    /// `settings` with what suits the model, and what the flags change.
    pub fn settings(&self, mut settings: Settings, model: &Model) -> Settings {
        // Tissue turns opaque within a voxel, which one sample a voxel shows as rings.
        if let Some(Style::Ct | Style::CtBone | Style::CtSkin | Style::Mri | Style::Custom(_)) =
            model.volume().appearance().style
        {
            settings.step = 0.5;
        }
        let mut settings = self.picture.apply(settings);
        settings.pipeline = self.pipeline.into();
        settings
    }

    /// Whether the flags choose frames or transparency, as only a saved picture needs.
    #[cfg(feature = "viewer")]
    pub fn is_for_a_file(&self) -> bool {
        self.frames != FrameFlags::default() || matches!(self.background, Some(Background::Transparent))
    }

    /// Renders the frames and prints each file's name. `settings` and `background` hold unless a flag changes them.
    pub fn render(&self, input: &Input, settings: Settings, background: Background, output: &Output) -> Result<()> {
        let settings = self.settings(settings, input.model());
        let (frames, fps) = (self.frames.select(&input.scene)?, input.scene.fps());
        self.camera.camera(input, frames[0] / fps, settings.size)?;
        if let (Output::One(path), 2..) = (output, frames.len()) {
            let remedy = "put #### in the name, write an .apng, or choose one frame with --frames";
            return Err(Error::input(format!("{} frames cannot share one name", frames.len()), remedy).in_file(path));
        }

        let mut renderer = Renderer::new(self.device.options(), &input.scene)?;
        let progress = Progress::new("rendering");
        let mut pictures = frames.iter().enumerate().map(|(index, frame)| {
            let camera = self.camera.camera(input, frame / fps, settings.size)?;
            let picture = renderer.render(&camera, frame / fps, &settings)?;
            progress.set(index as u64 + 1, frames.len() as u64);
            Ok(match self.background.unwrap_or(background) {
                Background::Transparent => picture,
                Background::Color(color) => picture.over(color),
            })
        });
        let save =
            |picture: Result<Picture>, path: &Path| picture?.save(path).and_then(|()| console::print(path.display()));
        match output {
            Output::One(path) => pictures.try_for_each(|picture| save(picture, path)),
            Output::Numbered(pattern) => {
                pictures.zip(&frames).try_for_each(|(picture, &frame)| save(picture, &pattern.path(frame)))
            }
            Output::Animated(path) => {
                Picture::save_animation(path, playback_rate(&frames, fps), pictures)?;
                console::print(path.display())
            }
        }
    }
}

/// The rate at which these frames take as long as they do in the animation.
fn playback_rate(frames: &[f64], fps: f64) -> f64 {
    let span: f64 = frames.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum();
    if span > 0.0 { fps * (frames.len() - 1) as f64 / span } else { fps }
}
