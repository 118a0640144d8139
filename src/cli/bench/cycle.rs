//! Times a model through its animation, from one camera, with a warm cache.

use shellvox::{Camera, FrameStats, Picture, Pipeline, Result, Scene};

use super::Stage;
use super::report::Row;

/// How many of the timed pictures are compared with `full`.
const CHECKED: u32 = 4;

pub fn time(stage: &mut Stage, count: u32) -> Result<Row> {
    let Stage { renderer, camera, settings, .. } = stage;
    let times: Vec<f64> =
        (0..count).map(|index| time_at(&stage.input.scene, f64::from(index) / f64::from(count))).collect();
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

    let (camera, mut checks) = (stage.camera, Vec::new());
    for (time, picture) in &kept {
        checks.extend(psnr_against_full(stage, &camera, *time, picture)?);
    }
    let device_ms: Vec<f64> = frames.iter().map(FrameStats::total_ms).collect();
    Ok(Row::new(stage, &frames, &device_ms, &checks).with_coverage(&kept[0].1))
}

/// How well a timed picture matches the `full` pipeline's; `None` for `direct`, which shows another pose.
pub fn psnr_against_full(stage: &mut Stage, camera: &Camera, time: f64, picture: &Picture) -> Result<Option<f64>> {
    if stage.input.scene.models().iter().all(|model| model.animation().is_none())
        || stage.settings.pipeline == Pipeline::Direct
    {
        return Ok(None);
    }
    let mut full = stage.settings.clone();
    full.pipeline = Pipeline::Full;
    Ok(Some(picture.psnr(&stage.renderer.render(camera, time, &full)?)))
}

/// The time at a share of the way through a scene's frames.
pub fn time_at(scene: &Scene, share: f64) -> f64 {
    let (first, last) = (scene.frames()[0] as f64, scene.frames()[scene.frames().len() - 1] as f64);
    (first + share * (last - first)) / scene.fps()
}
