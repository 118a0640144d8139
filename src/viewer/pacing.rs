//! Decides when to draw and how well: quickly while things move, sharply at rest, and then not at all.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use shellvox::FrameStats;

/// A moving picture gets fewer pixels until a frame takes about this long.
const BUDGET_MS: f64 = 40.0;
/// But no side shrinks more than this.
const MAX_DIVISOR: f64 = 8.0;
/// The cost is the median of this many frames, so that one slow frame blurs no others.
const SAMPLES: usize = 5;
/// Motion has stopped after this long without a change.
const SETTLE: Duration = Duration::from_millis(120);
/// At rest, frames show the bricks as they come, for at most this long. A cache may be too small to hold them all.
const PATIENCE: Duration = Duration::from_secs(8);
/// The time between those frames, which is the loaders' to use.
const LOADING_PAUSE: Duration = Duration::from_millis(8);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quality {
    /// Each side of the picture is divided by this.
    Moving(u32),
    /// All the pixels, from the bricks that are there.
    Loading,
    /// The picture that `render` would save with this many samples a pixel.
    Refined(u32),
}

#[derive(Debug)]
pub struct Pacing {
    /// The last change, until its final frame has been drawn.
    changed: Option<Instant>,
    /// When the last frame ended, if it showed that change.
    drawn: Option<Instant>,
    lacks_bricks: bool,
    /// How many samples the last frame had if it was refined, and how many the final one has.
    samples: [u32; 2],
    costs_a_pixel: VecDeque<f64>,
}

impl Pacing {
    pub fn new(now: Instant, samples: u32) -> Self {
        Self {
            changed: Some(now),
            drawn: None,
            lacks_bricks: true,
            samples: [0, samples],
            costs_a_pixel: VecDeque::new(),
        }
    }

    /// The final frame will have this many samples.
    pub fn change(&mut self, now: Instant, samples: u32) {
        self.changed = Some(now);
        self.drawn = None;
        self.samples = [0, samples];
    }

    /// Draws nothing until the next change.
    pub fn stop(&mut self) {
        self.changed = None;
    }

    pub fn is_sharp(&self) -> bool {
        self.changed.is_none()
    }

    /// When the next frame of a picture of this size is due, and of what quality.
    pub fn next(&self, size: [u32; 2]) -> Option<(Instant, Quality)> {
        let changed = self.changed?;
        let Some(drawn) = self.drawn else { return Some((changed, Quality::Moving(self.divisor(size)))) };
        let settled = changed + SETTLE;
        Some(match self.lacks_bricks && drawn < changed + PATIENCE {
            true if drawn < settled => (drawn + LOADING_PAUSE, Quality::Moving(self.divisor(size))),
            true => (drawn + LOADING_PAUSE, Quality::Loading),
            // Changes that came during a slow frame get their turn first.
            false => (settled.max(drawn + LOADING_PAUSE), Quality::Refined(self.samples[0] + 1)),
        })
    }

    fn divisor(&self, size: [u32; 2]) -> u32 {
        let mut costs = Vec::from(self.costs_a_pixel.clone());
        costs.sort_by(f64::total_cmp);
        let whole_ms = costs.get(costs.len().saturating_sub(1) / 2).map_or(f64::MAX, |cost| cost * pixels(size));
        (whole_ms / BUDGET_MS).sqrt().ceil().clamp(1.0, MAX_DIVISOR) as u32
    }

    pub fn record(&mut self, now: Instant, quality: Quality, size: [u32; 2], stats: &FrameStats) {
        self.drawn = Some(now);
        // A smaller picture says nothing about the bricks of the whole one.
        self.lacks_bricks =
            stats.ancestor_rays > 0 || stats.late_volumes > 0 || matches!(quality, Quality::Moving(2..));
        if let Quality::Refined(samples) = quality {
            self.samples[0] = samples;
            self.lacks_bricks = false;
            self.changed = self.changed.filter(|_| samples < self.samples[1]);
            // It may be traced, and so says nothing of a moving frame's cost.
            return;
        }
        let by_pixel = stats.stages_ms().filter(|(document, _)| ["raster", "march", "shadows"].contains(document));
        self.add_cost(by_pixel.map(|(_, ms)| ms).sum::<f64>() / f64::from(stats.passes.max(1)) / pixels(size));
    }

    fn add_cost(&mut self, ms_a_pixel: f64) {
        self.costs_a_pixel.push_front(ms_a_pixel);
        self.costs_a_pixel.truncate(SAMPLES);
    }
}

fn pixels([width, height]: [u32; 2]) -> f64 {
    f64::from(width) * f64::from(height)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: [u32; 2] = [1000, 1000];

    #[test]
    fn only_a_slow_back_end_loses_pixels() {
        for (frames_ms, divisor) in [([1.0, 900.0, 1.0], 1), ([300.0; 3], 3), ([1e5; 3], 8)] {
            let mut pacing = Pacing::new(Instant::now(), 1);
            frames_ms.into_iter().for_each(|ms| pacing.add_cost(ms / 1e6));
            assert_eq!(pacing.next(SIZE).unwrap().1, Quality::Moving(divisor));
        }
    }

    #[test]
    fn drawing_ends_even_if_bricks_never_stop_missing() {
        let (start, mut stats, mut qualities) = (Instant::now(), FrameStats::default(), Vec::new());
        stats.ancestor_rays = 1;
        let mut pacing = Pacing::new(start, 2);
        while let Some((due, quality)) = pacing.next(SIZE) {
            assert!(due < start + 2 * PATIENCE);
            pacing.record(due, quality, SIZE, &stats);
            qualities.push(quality);
        }
        qualities.dedup();
        assert_eq!(
            qualities,
            [Quality::Moving(8), Quality::Moving(1), Quality::Loading, Quality::Refined(1), Quality::Refined(2)]
        );
    }
}
