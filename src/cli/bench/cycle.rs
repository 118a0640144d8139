//! Times a model through its animation, from one camera, with a warm cache.

use std::time::Instant;

use shellvox::{FrameStats, Renderer, Result, Scene};

use super::Workload;
use super::check::Check;
use super::row::Row;

/// How many of the timed pictures are checked.
const CHECKED: u32 = 4;

pub fn time(workload: &mut Workload, count: u32) -> Result<Row> {
    let Workload { renderer, camera, settings, input, .. } = workload;
    // No frame of a volume may be passed over, and none drawn twice, which costs no loading.
    let has_frames = input.scene.models().iter().any(|model| !model.volume().frames().is_empty());
    let times: Vec<f64> = match has_frames {
        true => {
            input.scene.frames().iter().take(count as usize).map(|&frame| frame as f64 / input.scene.fps()).collect()
        }
        false => (0..count).map(|index| time_at(&input.scene, f64::from(index) / f64::from(count))).collect(),
    };
    let count = times.len() as u32;
    for &time in &times {
        renderer.refine(camera, time, settings)?;
    }
    let (mut frames, mut wall_ms, mut kept) = (Vec::new(), Vec::new(), Vec::new());
    for (index, &time) in (0..).zip(&times) {
        let began = Instant::now();
        let draw = if settings.samples == 1 && !has_frames { Renderer::draw } else { Renderer::refine };
        frames.push(draw(renderer, camera, time, settings)?);
        wall_ms.push(began.elapsed().as_secs_f64() * 1e3);
        if index % count.div_ceil(CHECKED) == 0 {
            kept.push((time, renderer.picture()?));
        }
    }

    // Its frames arrive in bursts, between which a median would look.
    if has_frames {
        let mean = wall_ms.iter().sum::<f64>() / f64::from(count);
        wall_ms.fill(mean);
    }
    let checks =
        kept.iter().map(|(time, picture)| Check::new(renderer, &input.scene, (camera, *time), settings, picture));
    let checks: Vec<Check> = checks.collect::<Result<_>>()?;
    let device_ms: Vec<f64> = frames.iter().map(FrameStats::total_ms).collect();
    Ok(Row::new(workload, &frames, [&device_ms, &wall_ms], &checks).with_coverage(&kept[0].1))
}

/// The time at a share of the way through a scene's frames.
pub fn time_at(scene: &Scene, share: f64) -> f64 {
    let (first, last) = (scene.frames()[0] as f64, scene.frames()[scene.frames().len() - 1] as f64);
    (first + share * (last - first)) / scene.fps()
}
