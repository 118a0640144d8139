//! Passes that ask what pixels show, and leave the picture's colours as they are.

use super::targets::{Capacity, NOTHING};
use super::{Engine, Purpose};
use crate::render::abi::{self, BATCH_TETS, Counters, Frame, GOAL_UNLIT, Rect, SegmentRecord};
use crate::render::device::{Buffer, Kernel};
use crate::render::view_space::{ViewSpace, widen};
use crate::render::{Fragment, FrameStats, Segment, Settings, Shading, Shot, View};
use crate::{Error, Result};

/// Few rays have more segments.
const DEFAULT_SEGMENTS: usize = 1024;

impl Engine {
    /// Adds depth, normals and rest positions to the picture, and the pixels of its albedo.
    pub fn draw_layers(&mut self, shot: &Shot, albedo: Vec<[f32; 3]>) -> Result<FrameStats> {
        self.layers.albedo = albedo;
        self.cache.want_gradients(&*self.device)?;
        let (mut frame, view) = self.describe_query(shot, None)?;
        let mut stats = FrameStats::default();
        self.layers.attach(&*self.device, &mut frame, view)?;
        self.draw_whole(&mut frame, Purpose::Saved, &mut stats).map(|()| stats)
    }

    /// Every segment of one pixel, in order.
    pub fn inspect(&mut self, shot: &Shot, pixel: [u32; 2]) -> Result<Vec<Segment>> {
        let (mut frame, view) = self.describe_query(shot, Some(pixel))?;
        let mut records: Buffer<SegmentRecord> = Buffer::zeroed(&*self.device, DEFAULT_SEGMENTS)?;
        let count = loop {
            (frame.debug.segments, frame.debug.segment_capacity) = (records.at(0), records.len() as u32);
            let counters = self.rasterize(&mut frame, Some(Kernel::Inspect))?;
            let count = counters.ok_or_else(|| self.one_pixel_is_too_much())?.inspected as usize;
            if count <= records.len() {
                break count;
            }
            records.reserve(&*self.device, count)?;
        };
        let segment = |record: SegmentRecord| Segment {
            instance: record.instance,
            tetrahedron: record.tet,
            distances: record.distances.map(|steps| view.world_distance(steps)),
            texture_coordinates: record.voxels.map(widen),
        };
        let mut segments: Vec<Segment> = records.read(0, count)?.into_iter().map(segment).collect();
        let number = |segment: &Segment| (segment.instance, segment.tetrahedron);
        segments.sort_by(|a, b| a.distances[0].total_cmp(&b.distances[0]).then(number(a).cmp(&number(b))));
        Ok(segments)
    }

    /// The A-buffer of a whole picture, pixel by pixel, and in each from near to far.
    pub fn fragments(&mut self, shot: &Shot) -> Result<Vec<Fragment>> {
        let (mut frame, view) = self.describe_query(shot, None)?;
        let too_many = || Error::resource("the fragments do not fit in memory", "lower `size`");
        let counters = self.rasterize(&mut frame, None)?.ok_or_else(too_many)?;
        let owners = if frame.march.is_instanced != 0 { self.geometry.owners(counters.batches)? } else { Vec::new() };
        let (heads, all) = self.targets.abuffer(frame.lens.window)?;
        let mut fragments = Vec::new();
        for (pixel, head) in (0..).zip(heads) {
            let first = fragments.len();
            let list = std::iter::successors(all.get(head as usize), |fragment| all.get(fragment.next as usize));
            fragments.extend(list.map(|fragment| {
                let (instance, first_tet) =
                    owners.get((fragment.tet / BATCH_TETS) as usize).copied().unwrap_or_default();
                Fragment {
                    pixel: [pixel % frame.lens.width, pixel / frame.lens.width],
                    instance,
                    tetrahedron: fragment.tet - first_tet,
                    distance: view.world_distance(fragment.entry),
                }
            }));
            let number = |fragment: &Fragment| (fragment.instance, fragment.tetrahedron);
            fragments[first..].sort_by(|a, b| a.distance.total_cmp(&b.distance).then(number(a).cmp(&number(b))));
        }
        Ok(fragments)
    }

    /// The distance from the eye to what one pixel shows, by the bricks that are in the cache.
    pub fn probe(&mut self, shot: &Shot, pixel: [u32; 2]) -> Result<Option<f64>> {
        let (mut frame, view) = self.describe_query(shot, Some(pixel))?;
        let sighting: Buffer<abi::LayerSample> = Buffer::zeroed(&*self.device, 1)?;
        frame.debug.sightings = sighting.at(0);
        if !self.draw_window(&mut frame, Purpose::Prefetch, &mut FrameStats::default())? {
            return Err(self.one_pixel_is_too_much());
        }
        let depth = sighting.read(0, 1)?[0].depth;
        Ok((depth < NOTHING).then(|| view.world_depth(depth) * view.secant(pixel)))
    }

    /// Fills the A-buffer, which grows as needed, and may run a kernel on it. `None` if it cannot grow enough.
    fn rasterize(&mut self, frame: &mut Frame, kernel: Option<Kernel>) -> Result<Option<Counters>> {
        frame.pool = self.cache.begin_prefetch();
        loop {
            self.fill_abuffer(frame)?;
            kernel.map_or(Ok(()), |kernel| self.launch_pixels(kernel, frame, frame.lens.window))?;
            let counters = self.targets.counters()?;
            match self.grow_for(&counters) {
                Capacity::Enough => return Ok(Some(counters)),
                Capacity::Grown => {}
                Capacity::Exhausted => return Ok(None),
            }
        }
    }

    /// A frame of the model itself, whole or at one pixel, with no colours.
    fn describe_query(&mut self, shot: &Shot, pixel: Option<[u32; 2]>) -> Result<(Frame, ViewSpace)> {
        let shading = if shot.settings.is_traced() { Shading::Lit } else { shot.settings.shading };
        let (mut frame, view) =
            self.describe(&Shot { settings: &Settings { shading, ..shot.settings.clone() }, ..*shot })?;
        frame.debug = self.legends.params(View::Model);
        frame.march.goal = GOAL_UNLIT;
        frame.lens.window = pixel.map_or(frame.lens.window, |[x, y]| Rect { x, y, width: 1, height: 1 });
        self.targets.attach_depths(&*self.device, &mut frame).map(|()| (frame, view))
    }
}
