//! All that a front end shows besides the picture. The page gets it as JSON.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use serde::Serialize;
use shellvox::glam::DVec3;
use shellvox::{ByteSize, FrameStats, Segment, View};

use super::action::{Bookmark, Command};
use super::command::render_command;
use super::controls::{self, Button, Control};
use super::state::{Notice, State};
use super::views::describe;

/// Rates and times are averaged over this long.
const SPAN: Duration = Duration::from_secs(1);
/// A longer list of segments is cut.
const MAX_ROWS: usize = 200;

#[derive(Clone, Debug, Serialize)]
pub struct Status {
    pub title: String,
    pub summary: String,
    pub timeline: Option<Timeline>,
    pub panel: Vec<Control>,
    pub toolbar: Vec<Button>,
    /// Of any view but the model's own.
    pub legend: Option<Legend>,
    pub shows_help: bool,
    pub shows_panels: bool,
    /// Each stage's milliseconds.
    pub stages: Vec<(&'static str, f64)>,
    pub figures: Vec<(&'static str, String)>,
    pub inspection: Option<Inspection>,
    pub notice: Option<Notice>,
    pub command: String,
    pub bookmark: Bookmark,
    /// How many actions have taken effect.
    pub actions: u64,
    /// The last frame was final, and nothing has changed since.
    pub sharp: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Timeline {
    pub range: [f64; 2],
    pub frame: f64,
    pub rate: f64,
    pub play: Button,
    pub switches: Vec<Button>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Legend {
    pub caption: &'static str,
    pub swatches: Vec<(&'static str, [u8; 3])>,
}

/// One pixel's segments, nearest first.
#[derive(Clone, Debug, Serialize)]
pub struct Inspection {
    /// The pixel's middle, as a place in the picture.
    pub at: [f32; 2],
    pub heading: String,
    pub columns: [&'static str; 5],
    pub rows: Vec<[String; 5]>,
}

impl Inspection {
    pub fn new(pixel: [u32; 2], size: [u32; 2], voxel_edge: f64, segments: &[Segment]) -> Self {
        // Enough to tell a tenth of a voxel.
        let decimals = (1.0 - voxel_edge.log10()).ceil().clamp(0.0, 12.0) as usize;
        let voxel = |at: DVec3| format!("{:.1}, {:.1}, {:.1}", at.x, at.y, at.z);
        let row = |segment: &Segment| {
            let [near, far] = segment.distances.map(|distance| format!("{distance:.decimals$}"));
            let [entry, exit] = segment.texture_coordinates.map(voxel);
            [segment.tetrahedron.to_string(), near, far, entry, exit]
        };
        let count = match segments.len() {
            0 => "no segments".to_owned(),
            1 => "1 segment".to_owned(),
            count if count > MAX_ROWS => format!("the first {MAX_ROWS} of {count} segments"),
            count => format!("{count} segments"),
        };
        Self {
            at: [0, 1].map(|axis| (pixel[axis] as f32 + 0.5) / size[axis] as f32),
            heading: format!("Pixel {}, {}: {count}", pixel[0], pixel[1]),
            columns: ["Tetrahedron", "Near", "Far", "Enters at voxel", "Leaves at voxel"],
            rows: segments.iter().take(MAX_ROWS).map(row).collect(),
        }
    }
}

/// The recent frames.
#[derive(Default)]
pub struct Meter {
    frames: VecDeque<(Instant, FrameStats)>,
    size: [u32; 2],
}

impl Meter {
    pub fn record(&mut self, now: Instant, size: [u32; 2], stats: FrameStats) {
        self.frames.retain(|&(when, _)| now - when < SPAN);
        self.frames.push_back((now, stats));
        self.size = size;
    }

    /// The mean of the recent passes, or at rest the last frame's alone.
    fn stages(&self, sharp: bool) -> Vec<(&'static str, f64)> {
        let frames = self.frames.iter().rev().take(if sharp { 1 } else { usize::MAX });
        let passes = f64::from(frames.clone().map(|(_, stats)| stats.passes).sum::<u32>().max(1));
        let mut stages: Vec<_> = FrameStats::default().stages_ms().collect();
        for (_, stats) in frames {
            stages.iter_mut().zip(stats.stages_ms()).for_each(|(sum, (_, ms))| sum.1 += ms / passes);
        }
        stages
    }

    fn figures(&self, sharp: bool) -> Vec<(&'static str, String)> {
        let (Some((first, _)), Some((last, latest))) = (self.frames.front(), self.frames.back()) else {
            return Vec::new();
        };
        let seconds = (*last - *first).as_secs_f64();
        let rate = |count: u64| if sharp || seconds == 0.0 { 0.0 } else { count as f64 / seconds };
        let bricks = self.frames.iter().skip(1).map(|(_, stats)| stats.bricks_loaded).sum();
        let frames = format!("{:.0}", rate(self.frames.len() as u64 - 1));
        vec![
            ("Frames a second", if sharp { "at rest".to_owned() } else { frames }),
            ("Picture", format!("{} × {}", self.size[0], self.size[1])),
            ("Instances in view", latest.instances.to_string()),
            ("Bricks a second", format!("{:.0}", rate(bricks))),
            ("Cache in use", ByteSize(latest.cache_bytes_used).to_string()),
            ("Device memory", ByteSize(latest.device_bytes).to_string()),
        ]
    }
}

impl Status {
    pub fn new(state: &State, meter: &Meter, inspection: Option<Inspection>, actions: u64, sharp: bool) -> Self {
        let State { document, settings, playback, .. } = state;
        let size = document.model().volume().layout().size();
        let copies = Some(document.opened.instances().len()).filter(|&count| count > 1);
        let copies = copies.map_or(String::new(), |count| format!("{count} instances\n"));
        let timeline =
            (document.model().animation().is_some() || document.opened.frames().len() > 1).then(|| Timeline {
                range: playback.range(),
                frame: playback.shown_frame(),
                rate: playback.rate(),
                play: Button::new(if playback.is_playing() { "Pause" } else { "Play" }, Command::Play),
                switches: vec![
                    Button::tick("Loop", Command::Loop, playback.looping),
                    Button::tick("Rest pose", Command::RestPose, settings.rest_pose),
                ],
            });
        Self {
            title: document.source.title(),
            summary: format!("{} × {} × {} voxels\n{copies}{}", size.x, size.y, size.z, document.device),
            timeline,
            panel: controls::panel(state),
            toolbar: controls::toolbar(),
            legend: (settings.view != View::Model)
                .then(|| Legend { caption: describe(settings.view)[1], swatches: settings.view.legend() }),
            shows_help: state.shows_help,
            shows_panels: state.shows_panels,
            stages: meter.stages(sharp),
            figures: meter.figures(sharp),
            inspection,
            notice: state.notice.clone(),
            command: render_command(state),
            bookmark: state.bookmark(),
            actions,
            sharp,
        }
    }
}
