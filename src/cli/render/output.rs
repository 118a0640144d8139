//! Which files a job writes, and which pictures go into each.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Args, value_parser};
use shellvox::{Error, FramePattern, Result};

use crate::cli::flags::farm::FarmFlags;
use crate::cli::flags::input::has_extension;

/// A turntable that is the whole of an animated file takes this long.
const TURN_SECONDS: f64 = 4.0;
const MAX_TURNTABLE_PICTURES: u64 = 1_000_000;

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// Blur what moves during this share of a frame, such as 0.5 [default: 0].
    #[arg(long, value_name = "FRAMES")]
    pub shutter: Option<f64>,
    /// Bits a channel in a PNG [default: 8].
    #[arg(long, value_name = "BITS", value_parser = ["8", "16"])]
    bit_depth: Option<String>,
    /// Draw each frame from N directions. Their numbers go into the names, as in fox_03.0007.png.
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=3600))]
    pub turntable: Option<u32>,
    #[command(flatten)]
    farm: FarmFlags,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Png,
    DeepPng,
    Exr,
    Animated,
}

/// One picture: a frame, seen from some turns round the target.
#[derive(Clone, Copy)]
pub struct Take {
    pub frame: f64,
    pub turns: f64,
}

pub struct File {
    pub path: PathBuf,
    /// Just one, unless it is animated.
    pub takes: Vec<Take>,
    pub fps: f64,
}

pub struct Output {
    path: PathBuf,
    pattern: Option<FramePattern>,
    pub format: Format,
    pub flags: OutputFlags,
}

impl Output {
    /// Checks the name before any work is spent on it.
    pub fn new(path: PathBuf, flags: OutputFlags) -> Result<Self> {
        let fault = |cause: &str, remedy: &str| Err(Error::input(cause, remedy).in_file(&path));
        let pattern = FramePattern::parse(&path);
        let is_png = has_extension(&path, &["png"]);
        let format = match flags.bit_depth.as_deref() {
            Some("16") if is_png => Format::DeepPng,
            _ if is_png => Format::Png,
            Some(_) => return fault("only a .png takes --bit-depth", "leave it out"),
            None if has_extension(&path, &["exr"]) => Format::Exr,
            None if has_extension(&path, &["apng", "gif", "mp4"]) && pattern.is_none() => Format::Animated,
            None => {
                let remedy =
                    "use 'frame.####.png', 'frame.png', either with .exr, 'loop.apng', 'loop.gif' or 'film.mp4'";
                return fault("cannot write pictures to this name", remedy);
            }
        };
        if format == Format::Animated && flags.farm.is_chunked() && flags.turntable.is_none() {
            return fault("one file cannot be shared out", "leave out --chunk, or write numbered pictures");
        }
        Ok(Self { path, pattern, format, flags })
    }

    pub fn holds_one_frame(&self) -> bool {
        self.pattern.is_none() && self.format != Format::Animated
    }

    /// The files that this process is to write.
    pub fn files(&self, frames: &[f64], fps: f64) -> Result<Vec<File>> {
        let count = self.flags.turntable.unwrap_or(1);
        if count > 1 && frames.len() as u64 * u64::from(count) > MAX_TURNTABLE_PICTURES {
            let cause =
                format!("{} frames from {count} directions are over {MAX_TURNTABLE_PICTURES} pictures", frames.len());
            return Err(Error::input(cause, "render them in parts, by --frames").in_file(&self.path));
        }
        let take = |frame: f64, direction: u32| Take { frame, turns: f64::from(direction) / f64::from(count) };
        let files = match (self.format, frames) {
            (Format::Animated, &[frame]) => {
                let takes = (0..count).map(|direction| take(frame, direction)).collect();
                vec![File { path: self.path.clone(), takes, fps: f64::from(count) / TURN_SECONDS }]
            }
            (Format::Animated, _) => {
                let file = |direction| File {
                    path: self.directed(&self.path, direction),
                    takes: frames.iter().map(|&frame| take(frame, direction)).collect(),
                    fps: playback_rate(frames, fps),
                };
                (0..count).map(file).collect()
            }
            (_, [_, _, ..]) if self.pattern.is_none() => {
                let remedy = "put #### in the name, write an .apng, or choose one frame with --frames";
                return Err(
                    Error::input(format!("{} frames cannot share one name", frames.len()), remedy).in_file(&self.path)
                );
            }
            _ => {
                // The direction goes in first, as a frame's number may have a dot of its own.
                let file = |frame: f64, direction| {
                    let directed = self.directed(&self.path, direction);
                    let path = FramePattern::parse(&directed).map_or(directed, |pattern| pattern.path(frame));
                    File { path, takes: vec![take(frame, direction)], fps }
                };
                frames.iter().flat_map(|&frame| (0..count).map(move |direction| file(frame, direction))).collect()
            }
        };
        self.flags.farm.share(files, |file| &file.path)
    }

    /// With a turntable's direction before the first dot of its name.
    fn directed(&self, path: &Path, direction: u32) -> PathBuf {
        let Some(count) = self.flags.turntable else { return path.to_owned() };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let width = (count - 1).to_string().len().max(2);
        let (stem, rest) = name.split_at(name.find('.').unwrap_or(name.len()));
        path.with_file_name(OsString::from(format!("{stem}_{direction:0width$}{rest}")))
    }
}

/// The rate at which these frames take as long as they do in the animation.
fn playback_rate(frames: &[f64], fps: f64) -> f64 {
    let span: f64 = frames.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum();
    if span > 0.0 { fps * (frames.len() - 1) as f64 / span } else { fps }
}
