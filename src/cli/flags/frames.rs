//! The flags that say which moments to draw.

use clap::Args;
use shellvox::{Error, Result, Scene};

/// The most frames that one `--frames` may name.
const MAX_FRAMES: f64 = 1e6;
const SYNTAX: &str = "write frames as 7, 1-24, 1-100x5, 3,7 or 1-2x0.25";

#[derive(Clone, Debug, PartialEq)]
struct FrameList(Vec<f64>);

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Time")]
pub struct FrameFlags {
    /// Frames by their files' numbers: 7, 1-24, 1-100x5, 3,7 or 1-2x0.25. Fractions blend [default: all].
    #[arg(long, value_name = "LIST", value_parser = frame_list, allow_hyphen_values = true, conflicts_with = "time")]
    frames: Option<FrameList>,
    /// One moment. Frame n is at n / fps.
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    time: Option<f64>,
}

impl FrameFlags {
    /// As [`FrameFlags::select`], where one frame is wanted if the scene has one that stands for all.
    pub fn select_main(&self, scene: &Scene) -> Result<Vec<f64>> {
        let Some(frame) = scene.main_frame().filter(|_| *self == Self::default()) else { return self.select(scene) };
        if let count @ 2.. = scene.models()[0].volume().frames().len() {
            log::info!("the volume has {count} frames, and the first is taken; #### in the output's name gives all");
        }
        Ok(vec![frame as f64])
    }

    /// The frame numbers to draw. There is at least one.
    pub fn select(&self, scene: &Scene) -> Result<Vec<f64>> {
        let (known, fps) = (scene.frames(), scene.fps());
        let first = known[0] as f64;
        let last = known[known.len() - 1] as f64;
        // A scene that loops has a picture for any time, and a rig's clip may begin and end between two frames.
        let loops = scene.instances().iter().any(|instance| instance.loops);
        let [start, end] =
            scene.models()[0].animation().map_or([first, last], |animation| animation.span().map(|time| time * fps));
        let is_outside = |frame: f64| known.len() > 1 && !loops && !(first.min(start)..=last.max(end)).contains(&frame);
        match (&self.frames, self.time) {
            (Some(FrameList(frames)), _) => match frames.iter().find(|&&frame| is_outside(frame)) {
                Some(frame) => Err(Error::input(
                    format!("frame {frame} is outside the model's frames"),
                    format!("keep --frames from {first} to {last}"),
                )),
                None => Ok(frames.clone()),
            },
            (None, Some(time)) => {
                let frame = tidy(time * fps);
                if is_outside(frame) {
                    log::warn!("{time} s is frame {frame}, outside {first} to {last}, so the nearest frame is drawn");
                }
                Ok(vec![frame])
            }
            (None, None) => Ok(known.iter().map(|&frame| frame as f64).collect()),
        }
    }
}

/// Rounds away the error of a product, so that 0.1 × 3 names a file 0.3.
fn tidy(frame: f64) -> f64 {
    (frame * 1e9).round() / 1e9
}

fn frame_list(text: &str) -> Result<FrameList, String> {
    let mut frames = Vec::new();
    for part in text.split(',').map(str::trim) {
        let (first, last, step) = frame_range(part).ok_or(SYNTAX)?;
        let count = ((last - first).abs() / step + 1e-9).floor() + 1.0;
        if frames.len() as f64 + count > MAX_FRAMES {
            return Err(format!("that is more than {MAX_FRAMES} frames; render them in parts"));
        }
        frames.extend((0..count as u32).map(|index| tidy(first + f64::from(index) * step.copysign(last - first))));
    }
    Ok(FrameList(frames))
}

/// The first frame, the last and the size of the step.
fn frame_range(text: &str) -> Option<(f64, f64, f64)> {
    let number = |text: &str| text.parse::<f64>().ok().filter(|number| number.is_finite());
    let (range, step) = text.split_once('x').unwrap_or((text, "1"));
    // A dash at the very start is a minus sign.
    let dash = range.match_indices('-').map(|(at, _)| at).find(|&at| at > 0);
    let (first, last) = dash.map_or((range, range), |at| (&range[..at], &range[at + 1..]));
    let (first, last) = (number(first)?, number(last)?);
    let step = number(step).filter(|&step| step > 0.0 || (step < 0.0 && last <= first))?;
    Some((first, last, step.abs()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frame_lists_expand_as_written() {
        let cases: [(&str, &[f64]); 8] = [
            ("7", &[7.0]),
            ("3,7", &[3.0, 7.0]),
            ("1-12x5", &[1.0, 6.0, 11.0]),
            ("1-2x0.25", &[1.0, 1.25, 1.5, 1.75, 2.0]),
            ("0-0.3x0.1", &[0.0, 0.1, 0.2, 0.3]),
            ("-3--1", &[-3.0, -2.0, -1.0]),
            ("3-1", &[3.0, 2.0, 1.0]),
            ("5-1x-2", &[5.0, 3.0, 1.0]),
        ];
        for (text, frames) in cases {
            assert_eq!(frame_list(text).unwrap().0, frames, "{text}");
        }
        assert!(["", "a", "1-", "1-5x0", "1-5x-1", "inf", "1-1e9"].iter().all(|text| frame_list(text).is_err()));
    }
}
