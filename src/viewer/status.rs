//! All that a front end shows besides the picture. The page gets it as JSON.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use serde::Serialize;
use shellvox::glam::DVec3;
use shellvox::{Animation, ByteSize, FrameStats, Segment, Shading, View};

use super::Stage;
use super::command::render_command;
use super::state::{Notice, State};

/// Rates and times are averaged over this long.
const SPAN: Duration = Duration::from_secs(1);
/// A longer list of segments is cut.
const MOST_ROWS: usize = 200;

/// A view's title, and a sentence on what it shows.
pub fn describe(view: View) -> [&'static str; 2] {
    match view {
        View::Cage => ["Cage", "The faces by which rays first enter the shell."],
        View::Tetrahedra => ["Tetrahedra", "Each maps its part of the pose back to the voxels."],
        View::TextureCoordinates => ["Texture coordinates", "Red, green and blue give the place at rest."],
        View::Depth => ["A-buffer depth", "Segments along each pixel's ray."],
        View::Detail => ["Level of detail", "The mip level that each pixel asks for."],
        View::Flipped => ["Flipped tetrahedra", "Where the pose turns the shell inside out."],
        View::Coverage => ["Coverage", "The voxels at rest, and how the cage holds them."],
        _ => ["Model", "The voxels in their own colours."],
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Status {
    pub title: String,
    pub summary: String,
    pub timeline: Option<Timeline>,
    /// The first model's clips, if it has several, and the one that plays.
    pub clips: Vec<String>,
    pub clip: Option<usize>,
    pub view: &'static str,
    pub caption: &'static str,
    pub legend: Vec<(&'static str, [u8; 3])>,
    pub look: Look,
    pub lit: bool,
    pub shadows: bool,
    pub ground: bool,
    pub cubes: bool,
    pub orthographic: bool,
    pub shows_help: bool,
    pub shows_panels: bool,
    /// Each stage's milliseconds.
    pub stages: Vec<(&'static str, f64)>,
    pub figures: Vec<(&'static str, String)>,
    pub inspection: Option<Inspection>,
    pub notice: Option<Notice>,
    pub command: String,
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
    pub playing: bool,
    pub looping: bool,
    pub rest_pose: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Look {
    /// `None` for a volume that takes no style.
    pub style: Option<String>,
    pub styles: Vec<String>,
    pub window: Option<WindowStatus>,
    pub density: f32,
}

/// The window, and how far its sliders reach.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct WindowStatus {
    pub level: f64,
    pub width: f64,
    pub levels: [f64; 2],
    pub widest: f64,
}

impl Look {
    fn new(stage: &Stage) -> Self {
        let appearance = stage.appearance();
        let window = appearance.window.zip(stage.model().volume().value_range()).map(|(window, range)| {
            let levels = [range.min, range.max].map(f64::from);
            WindowStatus { level: window.level, width: window.width, levels, widest: 1.5 * (levels[1] - levels[0]) }
        });
        let styles = stage.styles().map(|style| style.name().to_owned()).collect();
        Self {
            style: appearance.style.map(|style| style.name().to_owned()),
            styles,
            window,
            density: appearance.density,
        }
    }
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
            count if count > MOST_ROWS => format!("the first {MOST_ROWS} of {count} segments"),
            count => format!("{count} segments"),
        };
        Self {
            at: [0, 1].map(|axis| (pixel[axis] as f32 + 0.5) / size[axis] as f32),
            heading: format!("Pixel {}, {}: {count}", pixel[0], pixel[1]),
            columns: ["Tetrahedron", "Near", "Far", "Enters at voxel", "Leaves at voxel"],
            rows: segments.iter().take(MOST_ROWS).map(row).collect(),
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
        let State { stage, settings, playback, .. } = state;
        let size = stage.model().volume().layout().size();
        let clips = stage.model().animation().map_or(&[][..], Animation::clips);
        let copies = Some(stage.opened.instances().len()).filter(|&count| count > 1);
        let copies = copies.map_or(String::new(), |count| format!("{count} instances\n"));
        let timeline = (stage.model().animation().is_some() || stage.opened.frames().len() > 1).then(|| Timeline {
            range: playback.range(),
            frame: playback.frame(),
            rate: playback.rate(),
            playing: playback.is_playing(),
            looping: playback.looping,
            rest_pose: settings.rest_pose,
        });
        Self {
            title: stage.source.title(),
            summary: format!("{} × {} × {} voxels\n{copies}{}", size.x, size.y, size.z, stage.device),
            timeline,
            clips: clips.iter().filter(|_| clips.len() > 1).map(|clip| clip.name.clone()).collect(),
            clip: stage.clip(),
            view: settings.view.name(),
            caption: describe(settings.view)[1],
            legend: settings.view.legend(),
            look: Look::new(stage),
            shadows: settings.shadows,
            ground: settings.ground.is_some(),
            cubes: state.shows_cubes(),
            lit: settings.shading == Shading::Lit,
            orthographic: state.orbit.orthographic,
            shows_help: state.shows_help,
            shows_panels: state.shows_panels,
            stages: meter.stages(sharp),
            figures: meter.figures(sharp),
            inspection,
            notice: state.notice.clone(),
            command: render_command(state),
            actions,
            sharp,
        }
    }
}
