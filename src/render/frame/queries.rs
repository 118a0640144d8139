//! Passes that ask what pixels show, and leave the picture's colours as they are.

use super::{Engine, Purpose};
use crate::Result;
use crate::render::abi::{GOAL_UNLIT, Rect, VIEW_LAYERS, VIEW_PROBE};
use crate::render::device::Kernel;
use crate::render::targets::Room;
use crate::render::{FrameStats, Segment, Shot};

impl Engine {
    /// Adds depth, normals and rest positions to the picture.
    pub fn draw_layers(&mut self, shot: &Shot) -> Result<FrameStats> {
        let ((mut frame, view), mut stats) = (self.describe(shot)?, FrameStats::default());
        (frame.diagram.view, frame.march.goal) = (VIEW_LAYERS, GOAL_UNLIT);
        self.layers.attach(&*self.device, &mut frame, view)?;
        self.draw_whole(&mut frame, Purpose::Saved, &mut stats).map(|()| stats)
    }

    /// Every segment of one pixel, in order.
    pub fn inspect(&mut self, shot: &Shot, [x, y]: [u32; 2]) -> Result<Vec<Segment>> {
        let (mut frame, view) = self.describe(shot)?;
        frame.lens.window = Rect { x, y, width: 1, height: 1 };
        loop {
            self.fill_abuffer(&mut frame, true)?;
            self.device.launch(Kernel::Inspect, &frame, 1)?;
            let counters = self.targets.counters()?;
            match self.grow_for(&counters) {
                Room::Enough => {
                    return self.targets.inspected(counters.inspected as usize, |along| view.world_distance(along));
                }
                Room::Grown => {}
                Room::Exhausted => return Err(self.one_pixel_is_too_much()),
            }
        }
    }

    /// The distance from the eye to what one pixel shows, by the bricks that are in the cache.
    pub fn probe(&mut self, shot: &Shot, [x, y]: [u32; 2]) -> Result<Option<f64>> {
        let (mut frame, view) = self.describe(shot)?;
        (frame.lens.window, frame.diagram.view) = (Rect { x, y, width: 1, height: 1 }, VIEW_PROBE);
        frame.march.goal = GOAL_UNLIT;
        self.targets.attach_probe(&*self.device, &mut frame)?;
        if !self.draw_window(&mut frame, Purpose::Prefetch, &mut FrameStats::default())? {
            return Err(self.one_pixel_is_too_much());
        }
        Ok(self.targets.first_depth()?.map(|along| view.world_distance(along)))
    }
}
