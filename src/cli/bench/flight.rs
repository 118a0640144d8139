//! Times streaming: a flight from the whole model down to single voxels, and then some camera cuts.
//!
//! The flight plays in real time from an empty cache, as in a viewer. Frames are timed by the wall clock, so
//! the cache's work on the host counts, and so does the prefetch.

use std::time::{Duration, Instant};

use rayon::prelude::*;
use shellvox::glam::{DQuat, DVec3};
use shellvox::{Camera, FrameStats, Picture, Result};

use super::Workload;
use super::check::Check;
use super::cycle::time_at;
use super::route::Spot;
use super::row::{Row, Streaming};

const FRAMES_A_SECOND: f64 = 120.0;
/// How far above the matter the flight ends, in voxels.
const CLOSEST: f64 = 40.0;
/// The prefetch looks this many frames ahead.
const LOOK_AHEAD: usize = 6;
/// Each cut goes to another spot, this share of the way down the flight.
const CUTS: [f64; 8] = [0.3, 0.9, 0.45, 0.7, 0.35, 0.6, 0.4, 0.5];
/// A cut that is not sharp by then is taken never to be.
const PATIENCE: Duration = Duration::from_secs(10);

/// `opened` is when the volume began to be opened.
pub fn time(workload: &mut Workload, count: u32, opened: Instant) -> Result<Row> {
    workload.renderer.draw(&workload.camera, time_of(workload, 0), &workload.settings)?;
    workload.renderer.picture()?;
    let first_picture_s = opened.elapsed().as_secs_f64();

    let (frames, wall_ms) = fly(workload, &route(workload, count)?)?;
    let mut cuts = Vec::new();
    for (camera, time) in cut_views(workload)? {
        cuts.push(cut(workload, camera, time)?);
    }
    let peak_host_bytes = peak_host_bytes();
    let mut checks = Vec::new();
    for cut in cuts.iter().filter(|cut| cut.is_sharp) {
        let view = (&cut.camera, cut.time);
        checks.push(Check::new(&mut workload.renderer, &workload.input.scene, view, &workload.settings, &cut.picture)?);
    }

    let seconds: f64 = cuts.iter().map(|cut| cut.seconds).sum();
    let bricks_per_s = cuts.iter().map(|cut| cut.bricks as f64).sum::<f64>() / seconds;
    let streaming = Streaming {
        first_picture_s,
        cuts_ms: cuts.iter().map(|cut| cut.is_sharp.then_some(1e3 * cut.seconds)).collect(),
        bricks_per_s,
        gigabytes_per_s: bricks_per_s * FrameStats::BRICK_BYTES as f64 / 1e9,
        peak_host_bytes,
    };
    Ok(Row::new(workload, &frames, [&wall_ms; 2], &checks).with_streaming(streaming))
}

/// The time of a frame. The animation loops.
fn time_of(workload: &Workload, frame: u32) -> f64 {
    let [start, end] = [0.0, 1.0].map(|share| time_at(&workload.input.scene, share));
    if end > start { start + (f64::from(frame) / FRAMES_A_SECOND) % (end - start) } else { start }
}

fn closest(workload: &Workload) -> f64 {
    CLOSEST * workload.input.model().volume().layout().voxel_edge()
}

fn route(workload: &Workload, count: u32) -> Result<Vec<(Camera, f64)>> {
    let model = workload.input.model();
    let overview = &workload.camera;
    let closest = closest(workload);
    let spot = Spot::near(model, overview.eye)?;
    let times: Vec<f64> = (0..count).map(|frame| time_of(workload, frame)).collect();
    let view = |(frame, &time): (usize, &f64)| {
        Ok((spot.approach(model, time, overview, closest, frame as f64 / f64::from(count.max(2) - 1))?, time))
    };
    times.par_iter().enumerate().map(view).collect()
}

/// Each frame's figures and its milliseconds by the wall clock.
fn fly(workload: &mut Workload, route: &[(Camera, f64)]) -> Result<(Vec<FrameStats>, Vec<f64>)> {
    let (start, mut frames, mut wall_ms) = (Instant::now(), Vec::new(), Vec::new());
    for (index, (camera, time)) in route.iter().enumerate() {
        std::thread::sleep(Duration::from_secs_f64(index as f64 / FRAMES_A_SECOND).saturating_sub(start.elapsed()));
        let began = Instant::now();
        frames.push(workload.renderer.draw(camera, *time, &workload.settings)?);
        if let Some((camera, time)) = route.get(index + LOOK_AHEAD) {
            workload.renderer.prefetch(camera, *time, &workload.settings)?;
        }
        wall_ms.push(began.elapsed().as_secs_f64() * 1e3);
    }
    Ok((frames, wall_ms))
}

/// Views of spots all round the model, none of which the flight has seen from near.
fn cut_views(workload: &Workload) -> Result<Vec<(Camera, f64)>> {
    let model = workload.input.model();
    let Camera { eye, target, up, lens, .. } = workload.camera;
    let view = |(index, share): (u32, f64)| {
        let turn = std::f64::consts::TAU * f64::from(index + 1) / (CUTS.len() + 1) as f64;
        let eye = target + DQuat::from_axis_angle(up.normalize_or(DVec3::Y), turn) * (eye - target);
        let overview = Camera::look_at(eye, target).with_up(up).with_lens(lens);
        let time = time_of(workload, 17 * index);
        Ok((Spot::near(model, eye)?.approach(model, time, &overview, closest(workload), share)?, time))
    };
    (0..).zip(CUTS).map(view).collect()
}

struct Cut {
    camera: Camera,
    time: f64,
    is_sharp: bool,
    seconds: f64,
    bricks: u64,
    picture: Picture,
}

/// Draws one view again and again until it is sharp.
fn cut(workload: &mut Workload, camera: Camera, time: f64) -> Result<Cut> {
    let start = Instant::now();
    let mut bricks = 0;
    loop {
        let stats = workload.renderer.draw(&camera, time, &workload.settings)?;
        bricks += stats.bricks_loaded;
        let is_sharp = stats.ancestor_rays == 0;
        let elapsed = start.elapsed();
        if is_sharp || elapsed > PATIENCE {
            return Ok(Cut {
                camera,
                time,
                is_sharp,
                seconds: elapsed.as_secs_f64(),
                bricks,
                picture: workload.renderer.picture()?,
            });
        }
    }
}

fn peak_host_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix("kB"))?;
    Some(kibibytes.trim().parse::<u64>().ok()? << 10)
}
