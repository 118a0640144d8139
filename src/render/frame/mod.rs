//! One frame, and the passes that it takes to finish one. `stages.rs` has what a pass runs.

mod antialias;
mod bands;
mod film;
mod geometry;
mod layers;
mod lighting;
mod lights;
mod occlusion;
mod queries;
mod screen;
mod shadow;
mod stages;
mod targets;
#[cfg(test)]
mod tests;
mod tracing;

use std::sync::Arc;

use bytemuck::Zeroable;

use self::antialias::ExtraRays;
use self::bands::Bands;
use self::film::Film;
use self::geometry::Geometry;
use self::layers::Layers;
use self::lighting::Lighting;
use self::occlusion::Occlusion;
use self::screen::Screen;
use self::targets::{Capacity, Targets};
use self::tracing::Tracing;
use super::abi::{Counters, Frame, GOAL_LIT, GOAL_MIP, GOAL_SHADOW, GOAL_UNLIT, GOAL_XRAY, PIPELINE_DIRECT, Rect};
use super::cache::{Cache, min_bytes};
use super::debug_view::Legends;
use super::device::{self, Device};
use super::report::PASS_STAGES;
use super::upload::{DeviceScene, SceneDesc};
use super::view_space::{FOOTPRINT_SLACK, ViewSpace};
use super::{DeviceInfo, DeviceOptions, Environment, FrameStats, Picture, Settings, Shading, Shot, View};
use crate::volume::{MatterKind, Projection};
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
    scene: DeviceScene,
    geometry: Geometry,
    targets: Targets,
    legends: Legends,
    lighting: Lighting,
    occlusion: Occlusion,
    tracing: Tracing,
    extra_rays: ExtraRays,
    film: Film,
    layers: Layers,
    screen: Screen,
    /// From the eye, from the lights, for occlusion, and of traced paths.
    bands: [Bands; 4],
    cache_bytes: u64,
    /// The smallest cache is still standing in, as the whole one could not be made.
    has_min_cache: bool,
    /// Last, so that it outlives its memory.
    device: Box<dyn Device>,
}

fn load_models(device: &dyn Device, desc: &SceneDesc, cache: &Cache) -> Result<(DeviceScene, Geometry)> {
    let scene = DeviceScene::new(device, desc, cache)?;
    Geometry::new(device, &scene).map(|geometry| (scene, geometry))
}

impl Engine {
    pub fn new(options: &DeviceOptions, desc: &SceneDesc) -> Result<Self> {
        Self::on(device::open(options, "rendering")?, options.cache_bytes, desc)
    }

    fn on(device: Box<dyn Device>, cache_bytes: Option<u64>, desc: &SceneDesc) -> Result<Self> {
        let cache_bytes = cache_bytes.unwrap_or_else(|| device.default_cache());
        let cache = Cache::new(&*device, desc.volumes(), cache_bytes)?;
        let (scene, geometry) = load_models(&*device, desc, &cache)?;
        Ok(Self {
            cache,
            scene,
            geometry,
            targets: Targets::new(&*device)?,
            legends: Legends::new(&*device)?,
            lighting: Lighting::new(&*device, desc)?,
            occlusion: Occlusion::new(&*device)?,
            tracing: Tracing::new(&*device)?,
            extra_rays: ExtraRays::new(&*device)?,
            film: Film::new(&*device)?,
            layers: Layers::new(&*device)?,
            screen: Screen::new(&*device)?,
            bands: Default::default(),
            cache_bytes,
            has_min_cache: false,
            device,
        })
    }

    /// Takes another scene, and keeps the bricks and the cages that serve it too.
    pub fn replace(&mut self, desc: &SceneDesc) -> Result<()> {
        self.layers.forget();
        self.lighting.set_lights(desc);
        if !self.has_min_cache && self.cache.serves(&desc.volumes()) {
            if !self.scene.serves(desc) {
                self.bands = Default::default();
                (self.scene, self.geometry) = load_models(&*self.device, desc, &self.cache)?;
            }
            return self.cache.set_tables(&*self.device, desc.volumes());
        }
        self.bands = Default::default();
        // The smallest cache stands in meanwhile, so that two whole ones need not fit.
        let least = Cache::new(&*self.device, desc.volumes(), min_bytes(&desc.volumes()))?;
        (self.scene, self.geometry) = load_models(&*self.device, desc, &least)?;
        self.cache = least;
        self.has_min_cache = true;
        self.cache = Cache::new(&*self.device, desc.volumes(), self.cache_bytes)?;
        self.has_min_cache = false;
        Ok(())
    }

    /// Takes the poses and the lights of a scene that is otherwise its own. False if that needs [`Engine::replace`].
    pub fn take_poses(&mut self, desc: &SceneDesc) -> bool {
        self.layers.forget();
        self.lighting.set_lights(desc);
        self.scene.take_poses(desc)
    }

    pub fn device(&self) -> &DeviceInfo {
        self.device.info()
    }

    /// For the shots from now on.
    pub fn set_environment(&mut self, environment: Option<Arc<Environment>>) {
        self.lighting.set_environment(environment);
    }

    /// Gives some models a frame of their volumes each, by its position. Unless it `waits`, an earlier one may stand
    /// in. Returns how many do.
    pub fn play(&mut self, frames: &[(usize, usize)], waits: bool) -> Result<u32> {
        let mut late = 0;
        for &(model, frame) in frames {
            let played = self.cache.play(&*self.device, model, frame, waits)?;
            late += u32::from(played.is_late);
            if played.has_changed {
                self.lighting.forget_maps();
            }
        }
        Ok(late)
    }

    pub fn picture(&self) -> Result<Picture> {
        Ok(Picture {
            layers: self.layers.read(&self.scene)?,
            albedo: self.layers.albedo.clone(),
            ..self.targets.picture()?
        })
    }

    /// Returns the picture's size.
    pub fn read_rgba8(&mut self, background: Option<[u8; 3]>, rgba: &mut Vec<u8>) -> Result<[u32; 2]> {
        let size = self.targets.size()?;
        rgba.resize(4 * size[0] as usize * size[1] as usize, 0);
        self.screen.read(&*self.device, &self.targets.color, background, rgba).map(|()| size)
    }

    /// Draws one sample of each pixel, and adds it to those before.
    pub fn draw(&mut self, shot: &Shot, purpose: Purpose) -> Result<FrameStats> {
        let mut stats = FrameStats::default();
        let installed = self.cache.installed;
        let is_shown = purpose != Purpose::Prefetch;
        if purpose == Purpose::Saved {
            self.cache.settle(&*self.device)?;
        }
        if matches!(shot.settings.shading, Shading::Lit | Shading::Traced) {
            self.cache.want_gradients(&*self.device)?;
        }
        if is_shown {
            self.layers.forget();
        }
        let occlusion =
            if purpose == Purpose::Saved { self.map_occlusion(shot, &mut stats)? } else { Zeroable::zeroed() };
        let mut frame = self.lit_frame(shot, purpose, &mut stats)?;
        frame.lighting.occlusion = occlusion;
        self.targets.attach_picture(&*self.device, &mut frame, is_shown)?;
        self.draw_whole(&mut frame, purpose, &mut stats)?;
        if purpose == Purpose::Saved && shot.settings.is_adaptive() {
            self.antialias(shot, &frame, &mut stats)?;
        }
        if is_shown {
            let samples = if purpose == Purpose::Saved { shot.settings.even_samples() } else { 1 };
            self.film.resolve(&*self.device, &mut self.targets.color, shot, samples)?;
        }
        stats.bricks_loaded = self.cache.installed - installed;
        stats.cache_bytes_used = self.cache.bytes()[1];
        let pictures = self.targets.bytes()
            + self.lighting.bytes()
            + self.occlusion.bytes()
            + self.tracing.bytes()
            + self.extra_rays.bytes()
            + self.film.bytes()
            + self.layers.bytes()
            + self.screen.bytes();
        stats.device_bytes = self.cache.device_bytes() + self.scene.bytes() + self.geometry.bytes() + pictures;
        Ok(stats)
    }

    /// Casts a shot's shadows, and describes it with its lights.
    fn lit_frame(&mut self, shot: &Shot, purpose: Purpose, stats: &mut FrameStats) -> Result<Frame> {
        stats.add_shadows(&self.cast_shadows(shot, purpose)?);
        let (mut frame, view) = self.describe(shot)?;
        frame.lighting = self.lighting.params(&*self.device, shot, &view, purpose != Purpose::Prefetch)?;
        if shot.settings.is_traced() {
            frame.tracing =
                self.tracing.params(&*self.device, (shot, &view), &self.lighting.lights, self.cache.peaks())?;
        }
        Ok(frame)
    }

    /// Draws the scene from each light that casts shadows, unless the maps of a saved frame serve again.
    fn cast_shadows(&mut self, shot: &Shot, purpose: Purpose) -> Result<FrameStats> {
        let mut stats = FrameStats::default();
        let is_saved = purpose == Purpose::Saved;
        if is_saved && self.lighting.has_maps_for(shot) {
            return Ok(stats);
        }
        self.lighting.forget_maps();
        let sphere = self.scene.sphere(&*self.device, shot)?;
        let kinds = MatterKind::BOTH.map(|kind| self.cache.holds(kind));
        for (index, light) in self.lighting.casters(shot) {
            for light_view in shadow::views(light, shot, sphere, kinds) {
                let shadow::LightView { viewpoint, size, medium_stride, .. } = light_view;
                let settings =
                    &Settings { size, view: View::Model, ground: None, level: None, ..shot.settings.clone() };
                let from_light = Shot::new(viewpoint, shot.time, settings);
                let from_light = Shot { stride: shot.stride, medium_stride, keeps_shape: false, ..from_light };
                let (mut frame, view) = self.describe(&from_light)?;
                frame.march.goal = GOAL_SHADOW;
                self.lighting.attach_map(&*self.device, &mut frame, index, (view, &light_view), kinds)?;
                self.draw_whole(&mut frame, if is_saved { purpose } else { Purpose::Prefetch }, &mut stats)?;
            }
        }
        if is_saved {
            self.lighting.keep_maps_for(shot);
        }
        Ok(stats)
    }

    /// Draws a whole picture, in smaller windows wherever one overfills the A-buffer or the cache.
    fn draw_whole(&mut self, frame: &mut Frame, purpose: Purpose, stats: &mut FrameStats) -> Result<()> {
        let mut windows = vec![frame.lens.window];
        while let Some(window) = windows.pop() {
            frame.lens.window = window;
            if !self.draw_window(frame, purpose, stats)? {
                windows.extend(halves(window).ok_or_else(|| self.one_pixel_is_too_much())?);
            }
        }
        Ok(())
    }

    /// Runs passes until the window is done. False if it is too large for that.
    fn draw_window(&mut self, frame: &mut Frame, purpose: Purpose, stats: &mut FrameStats) -> Result<bool> {
        let first_pass = self.cache.next_pass()?;
        loop {
            let counters = self.pass(frame, purpose, stats)?;
            match self.grow_for(&counters) {
                Capacity::Exhausted => return Ok(false),
                Capacity::Grown => {}
                Capacity::Enough if purpose != Purpose::Saved || counters.requests == 0 => {
                    stats.ancestor_rays += u64::from(counters.ancestor_rays);
                    stats.instances =
                        counters.visible_instances.max(u32::from(frame.march.pipeline == PIPELINE_DIRECT));
                    return self.cache.request(&*self.device, counters.requests).map(|()| true);
                }
                Capacity::Enough if self.cache.supply(&*self.device, counters.requests, first_pass)? => {}
                Capacity::Enough => return Ok(false),
            }
        }
    }

    /// Runs every stage once. The host waits only at the end, unless the march is heavy.
    fn pass(&mut self, frame: &mut Frame, purpose: Purpose, stats: &mut FrameStats) -> Result<Counters> {
        self.device.mark(0)?;
        let installs = purpose != Purpose::Prefetch;
        frame.pool = if installs { self.cache.begin_pass(&*self.device)? } else { self.cache.begin_prefetch() };
        self.device.mark(1)?;
        self.fill_abuffer(frame)?;
        let last_band = self.march_in_bands(frame)?;

        let counters = self.targets.counters()?;
        self.time_band(frame, last_band)?;
        for (stage, total) in stats.stage_ms[..PASS_STAGES].iter_mut().enumerate() {
            *total += self.device.elapsed_ms(stage, stage + 1)?;
        }
        stats.passes += 1;
        Ok(counters)
    }

    fn grow_for(&mut self, counters: &Counters) -> Capacity {
        match self.geometry.grow_for(&*self.device, counters.batches) {
            Capacity::Enough => self.targets.grow_for(&*self.device, counters),
            room => room,
        }
    }

    /// A frame with all but its buffers. One that was described before must not be drawn after this.
    fn describe(&mut self, shot: &Shot) -> Result<(Frame, ViewSpace)> {
        let mut frame = Frame::zeroed();
        if shot.settings.casts_rays() {
            frame.bvh = self.scene.bvh(&*self.device)?;
        }
        let view = self.scene.set_view(&*self.device, shot, &mut frame)?;
        frame.debug = self.legends.params(shot.settings.view);
        let march = &mut frame.march;
        march.footprint_scale = FOOTPRINT_SLACK * shot.filter_width() as f32;
        march.medium_coarsening = shot.medium_stride as f32;
        march.single_table = self.cache.first_table();
        march.min_transmittance = 1.0 - shot.settings.opaque_at;
        march.goal = match shot.settings.projection() {
            Some(Projection::Maximum) => GOAL_MIP,
            Some(Projection::Sum { .. }) => GOAL_XRAY,
            None if shot.settings.is_lit() => GOAL_LIT,
            None => GOAL_UNLIT,
        };
        // In an empty volume, the surface's kernel clears the picture.
        march.has_surface_kernel =
            u32::from(self.cache.holds(MatterKind::Surface) || !self.cache.holds(MatterKind::Medium));
        Ok((frame, view))
    }

    fn one_pixel_is_too_much(&self) -> Error {
        let cause =
            format!("one pixel needs more memory than there is, with a cache of {}", ByteSize(self.cache.bytes()[0]));
        Error::resource(cause, "raise `cache`, or free some memory on the device")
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
