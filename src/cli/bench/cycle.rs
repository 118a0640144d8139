//! Times a model through its animation, from one camera, with a warm cache.

use shellvox::{Animation, FrameStats, Pipeline, Result};

use super::Stage;
use super::report::Row;

/// How many of the timed pictures are compared with `full`.
const CHECKED: u32 = 4;

pub fn time(stage: &mut Stage, count: u32) -> Result<Row> {
    let Stage { renderer, camera, settings, .. } = stage;
    let animation = stage.input.model.animation();
    let times: Vec<f64> = (0..count).map(|index| time_at(animation, f64::from(index) / f64::from(count))).collect();
    for &time in &times {
        renderer.refine(camera, time, settings)?;
    }
    let (mut frames, mut kept): (Vec<FrameStats>, Vec<_>) = Default::default();
    for (index, &time) in (0..).zip(&times) {
        frames.push(renderer.draw(camera, time, settings)?);
        if index % count.div_ceil(CHECKED) == 0 {
            kept.push((time, renderer.picture()?));
        }
    }

    // `direct` shows the rest pose, which `full` does not.
    let comparable = animation.is_some() && settings.pipeline != Pipeline::Direct;
    let mut full = settings.clone();
    full.pipeline = Pipeline::Full;
    let mut worst: Option<f64> = None;
    for (time, picture) in kept.iter().filter(|_| comparable) {
        let psnr = picture.psnr(&renderer.render(camera, *time, &full)?);
        worst = Some(worst.map_or(psnr, |worst| worst.min(psnr)));
    }
    Ok(Row::new(stage, &frames, worst))
}

/// The time at a share of the way through an animation.
pub fn time_at(animation: Option<&Animation>, share: f64) -> f64 {
    animation.map_or(0.0, |animation| {
        let frames = animation.frames();
        let (first, last) = (frames[0] as f64, frames[frames.len() - 1] as f64);
        (first + share * (last - first)) / animation.fps()
    })
}
