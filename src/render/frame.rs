//! One frame as a list of stages, and the passes that it takes to finish one.

use bytemuck::Zeroable;

use super::abi::{
    BATCH_CONTROLS, BATCH_TETS, BATCH_VERTICES, Counters, Frame, NONE, PIPELINE_DIRECT, PIPELINE_FULL, Rect,
    VIEW_MODEL, VIEW_PROBE,
};
use super::cache::{Cache, least_bytes};
use super::device::{Device, Kernel, tiles_in};
use super::diagram::Diagrams;
use super::geometry::Geometry;
use super::report::STAGES;
use super::screen::Screen;
use super::subject::{Cast, Subject};
use super::targets::{Room, Targets};
use super::view::{FOOTPRINT_SLACK, ViewSpace};
use super::{DeviceInfo, DeviceOptions, FrameStats, Picture, Segment, Shading, Shot, open_device};
use crate::volume::Layer;
use crate::{ByteSize, Error, Result};

/// What a frame is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Purpose {
    /// It waits for every brick.
    Saved,
    /// It asks for missing bricks, and draws their ancestors.
    Interactive,
    /// It only asks, and leaves the picture as it is.
    Prefetch,
}

/// A scene on a device.
pub(crate) struct Engine {
    cache: Cache,
    subject: Subject,
    geometry: Geometry,
    targets: Targets,
    diagrams: Diagrams,
    screen: Screen,
    cache_bytes: u64,
    /// Last, so that it outlives its memory.
    device: Box<dyn Device>,
}

fn load(device: &mut dyn Device, cast: &Cast, cache_bytes: u64) -> Result<(Cache, Subject, Geometry)> {
    let cache = Cache::new(device, cast.volumes(), cache_bytes)?;
    let subject = Subject::new(device, cast, |model| cache.holds_in(model, Layer::Medium))?;
    Geometry::new(device, &subject).map(|geometry| (cache, subject, geometry))
}

impl Engine {
    pub fn new(options: &DeviceOptions, cast: &Cast) -> Result<Self> {
        let mut device = open_device(options)?;
        let cache_bytes = options.cache_bytes.unwrap_or_else(|| device.default_cache());
        let (cache, subject, geometry) = load(&mut *device, cast, cache_bytes)?;
        let (targets, diagrams, screen) = (Targets::new(&*device)?, Diagrams::new(&*device)?, Screen::new(&*device)?);
        Ok(Self { cache, subject, geometry, targets, diagrams, screen, cache_bytes, device })
    }

    /// Takes another scene. The smallest cache stands in meanwhile, so that two whole ones need not fit.
    pub fn replace(&mut self, cast: &Cast) -> Result<()> {
        (self.cache, self.subject, self.geometry) = load(&mut *self.device, cast, least_bytes(cast.models.len()))?;
        self.cache = Cache::new(&mut *self.device, cast.volumes(), self.cache_bytes)?;
        Ok(())
    }

    pub fn device(&self) -> &DeviceInfo {
        self.device.info()
    }

    pub fn picture(&self) -> Result<Picture> {
        self.targets.picture()
    }

    pub fn read_rgba8(&mut self, background: [u8; 3], rgba: &mut Vec<u8>) -> Result<()> {
        let (mut frame, (color, pixels)) = (Frame::zeroed(), self.targets.colors()?);
        frame.march.color = color;
        rgba.resize(4 * pixels, 0);
        self.screen.read(&*self.device, frame, background, rgba)
    }

    /// Draws the whole picture, in smaller windows wherever one overfills the A-buffer or the cache.
    pub fn draw(&mut self, shot: &Shot, purpose: Purpose) -> Result<FrameStats> {
        let (mut frame, _) = self.describe(shot)?;
        self.targets.attach_color(&*self.device, &mut frame, purpose != Purpose::Prefetch)?;
        let (mut stats, installed) = (FrameStats::default(), self.cache.installed);
        if purpose == Purpose::Saved {
            self.cache.settle(&mut *self.device)?;
        }
        let mut windows = vec![frame.lens.window];
        while let Some(window) = windows.pop() {
            frame.lens.window = window;
            if !self.draw_window(&mut frame, purpose, &mut stats)? {
                windows.extend(halves(window).ok_or_else(|| self.one_pixel_is_too_much())?);
            }
        }
        stats.bricks_loaded = self.cache.installed - installed;
        stats.cache_bytes_used = self.cache.bytes()[1];
        stats.device_bytes = self.cache.device_bytes()
            + self.subject.bytes()
            + self.geometry.bytes()
            + self.targets.bytes()
            + self.screen.bytes();
        Ok(stats)
    }

    /// Runs passes until the window is done. False if it is too large for that.
    fn draw_window(&mut self, frame: &mut Frame, purpose: Purpose, stats: &mut FrameStats) -> Result<bool> {
        let first_pass = self.cache.next_pass()?;
        loop {
            let counters = self.pass(frame, purpose, stats)?;
            match self.grow_for(&counters) {
                Room::Exhausted => return Ok(false),
                Room::Grown => {}
                Room::Enough if purpose != Purpose::Saved || counters.requests == 0 => {
                    stats.ancestor_rays += u64::from(counters.ancestor_rays);
                    stats.instances = counters.bodies.max(u32::from(frame.march.pipeline == PIPELINE_DIRECT));
                    return self.cache.request(counters.requests).map(|()| true);
                }
                Room::Enough if self.cache.supply(&mut *self.device, counters.requests, first_pass)? => {}
                Room::Enough => return Ok(false),
            }
        }
    }

    /// Runs every stage once. The host waits only at the end.
    fn pass(&mut self, frame: &mut Frame, purpose: Purpose, stats: &mut FrameStats) -> Result<Counters> {
        self.device.mark(0)?;
        let installs = purpose != Purpose::Prefetch;
        frame.pool = if installs { self.cache.begin_pass(&*self.device)? } else { self.cache.begin_prefetch() };
        self.device.mark(1)?;
        self.fill_abuffer(frame, frame.march.pipeline == PIPELINE_FULL)?;
        self.march(frame)?;
        self.device.mark(STAGES.len())?;
        if installs {
            self.cache.stage_finished(&mut *self.device)?;
        }

        let counters = self.targets.counters()?;
        for (stage, total) in stats.stage_ms.iter_mut().enumerate() {
            *total += self.device.elapsed_ms(stage, stage + 1)?;
        }
        stats.passes += 1;
        Ok(counters)
    }

    fn grow_for(&mut self, counters: &Counters) -> Room {
        match self.geometry.grow_for(&*self.device, counters.batches) {
            Room::Enough => self.targets.grow_for(&*self.device, counters),
            room => room,
        }
    }

    /// The stages from `pose` to `raster`. Without a cage they have no items.
    fn fill_abuffer(&mut self, frame: &mut Frame, with_ends: bool) -> Result<()> {
        let (device, has_cage) = (&mut *self.device, frame.march.pipeline != PIPELINE_DIRECT);
        self.targets.attach_abuffer(device, frame, with_ends)?;
        if has_cage {
            frame.geometry = self.geometry.params();
        }
        let batches = |is_needed: bool| if is_needed { frame.geometry.batch_capacity } else { 0 };
        let stages: [&[(Kernel, u32)]; 4] = [
            &[
                (Kernel::Place, if has_cage { self.subject.instances() } else { 0 }),
                (Kernel::Control, BATCH_CONTROLS * batches(self.geometry.is_rigged)),
                (Kernel::Pose, BATCH_VERTICES * batches(true)),
            ],
            &[
                (Kernel::Extrude, BATCH_VERTICES * batches(true)),
                (Kernel::Follow, BATCH_VERTICES * batches(self.geometry.is_solid)),
            ],
            &[(Kernel::Setup, BATCH_TETS * batches(true))],
            &[
                (Kernel::Bin, BATCH_TETS * batches(true)),
                if has_cage {
                    (Kernel::Raster, device.teams())
                } else {
                    (Kernel::RasterBox, tiles_in(frame.lens.window))
                },
            ],
        ];
        for (mark, kernels) in (2..).zip(stages) {
            kernels.iter().try_for_each(|&(kernel, items)| device.launch(kernel, frame, items))?;
            device.mark(mark)?;
        }
        Ok(())
    }

    /// Finds each ray's surface, then composites the medium in front of it.
    fn march(&self, frame: &Frame) -> Result<()> {
        let tiles = tiles_in(frame.lens.window);
        if frame.diagram.view != VIEW_MODEL {
            return self.device.launch(Kernel::Explain, frame, tiles);
        }
        let (is_crowded, is_lit) = (frame.march.crowded != 0, frame.march.lit != 0);
        let surface = match (is_crowded, frame.march.lone.nearest) {
            (true, _) => Kernel::MarchSurfaceCrowd,
            (false, 0) => Kernel::MarchSurface,
            (false, _) => Kernel::MarchSurfaceCubes,
        };
        // Media are cast together, so they are cubes only if all of them are.
        let mut media = self.subject.actors.iter().map(|actor| actor.params.matter).filter(|own| own.has_medium != 0);
        let cubes =
            if frame.crowd.nearest == NONE { media.all(|own| own.nearest != 0) } else { frame.crowd.nearest != 0 };
        let medium = match (is_crowded, is_lit) {
            _ if cubes => Kernel::MarchMediumCubes,
            (true, true) => Kernel::MarchMediumCrowdLit,
            (true, false) => Kernel::MarchMediumCrowd,
            (false, true) => Kernel::MarchMediumLit,
            (false, false) => Kernel::MarchMedium,
        };
        if frame.march.behind_surface != 0 {
            self.device.launch(surface, frame, tiles)?;
        }
        if self.cache.holds(Layer::Medium) {
            self.device.launch(medium, frame, tiles)?;
        }
        Ok(())
    }

    /// A frame with all but its buffers.
    fn describe(&mut self, shot: &Shot) -> Result<(Frame, ViewSpace)> {
        let mut frame = Frame::zeroed();
        let view = self.subject.place(&*self.device, shot, &mut frame)?;
        frame.diagram = self.diagrams.params(shot.settings.view);
        let march = &mut frame.march;
        march.footprint_scale = FOOTPRINT_SLACK / shot.stride as f32;
        (march.step, march.rate) = (shot.settings.step, shot.settings.step.recip());
        march.min_transmittance = 1.0 - shot.settings.opaque_at;
        march.lit = u32::from(shot.settings.shading == Shading::Lit);
        // In an empty volume, the surface pass clears the picture.
        march.behind_surface = u32::from(self.cache.holds(Layer::Surface) || !self.cache.holds(Layer::Medium));
        Ok((frame, view))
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
                    return self
                        .targets
                        .inspected(counters.inspected as usize, |along| self.world_distance(&view, along));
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
        if !self.draw_window(&mut frame, Purpose::Prefetch, &mut FrameStats::default())? {
            return Err(self.one_pixel_is_too_much());
        }
        Ok(self.targets.first_depth()?.map(|along| self.world_distance(&view, along)))
    }

    fn world_distance(&self, view: &ViewSpace, along: f32) -> f64 {
        view.eye_distance + f64::from(along) * self.subject.unit()
    }

    fn one_pixel_is_too_much(&self) -> Error {
        let cause =
            format!("one pixel needs more memory than there is, with a cache of {}", ByteSize(self.cache.bytes()[0]));
        Error::resource(cause, "raise --cache, or free some memory on the device")
    }
}

/// Cuts a window across its longer side; `None` for a single pixel.
fn halves(window: Rect) -> Option<[Rect; 2]> {
    let Rect { x, y, width, height } = window;
    if width > height {
        Some([Rect { x: x + width / 2, width: width - width / 2, ..window }, Rect { width: width / 2, ..window }])
    } else {
        let half = height / 2;
        (half > 0).then_some([Rect { y: y + half, height: height - half, ..window }, Rect { height: half, ..window }])
    }
}
