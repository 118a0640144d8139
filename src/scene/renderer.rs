//! Draws a scene.

use std::fmt;

use super::{Camera, Model, Scene};
use crate::render::{Engine, Purpose, SceneDesc, Shot};
use crate::{
    Bitmap, DeviceInfo, DeviceOptions, Error, Filter, FrameStats, Picture, Pipeline, Result, Segment, Settings, View,
};

/// A prefetch casts one ray for this many pixels each way. A brick is at least as wide on the screen.
const PREFETCH_STRIDE: u32 = 4;

/// A scene on a device, with its brick cache.
///
/// Every method that draws fails if the camera, the time or the settings are not valid, if a brick or
/// a pose cannot be read, or if the device fails or has too little memory.
pub struct Renderer {
    engine: Engine,
    scene: Scene,
    /// With the filter that its bricks are made for. `None` after a change has failed: the engine may then hold parts
    /// of two scenes, and the next frame gives it this one again.
    held: Option<(Held, Option<Filter>)>,
    /// The last frame, if more samples can be added to it.
    exposed: Option<(Camera, f64, Settings)>,
}

/// What the engine has of each model.
#[derive(Clone, Copy, PartialEq)]
enum Held {
    Models,
    /// A model with masks as one volume, for [`Pipeline::Direct`].
    Unmasked,
    /// The volumes of [`View::Coverage`].
    Coverage,
}

impl Renderer {
    /// Opens a device and gives it the scene. `options` is a [`Backend`](crate::Backend) or [`DeviceOptions`].
    ///
    /// # Errors
    /// The device is missing or has too little memory, or the volume could not be read.
    pub fn new(options: impl Into<DeviceOptions>, scene: &Scene) -> Result<Self> {
        let engine = Engine::new(&options.into(), &scene.describe())?;
        Ok(Self { engine, scene: scene.clone(), held: Some((Held::Models, None)), exposed: None })
    }

    /// Draws another scene from now on, or the same with another look. This is faster than a new renderer.
    ///
    /// If only the style, the window or the density of scalars has changed, every brick stays in the cache.
    ///
    /// # Errors
    /// The device has too little memory, or the volume could not be read. It then goes on drawing the scene that it
    /// had.
    pub fn set_scene(&mut self, scene: &Scene) -> Result<()> {
        self.exposed = None;
        let filter = self.held.take().and_then(|(_, filter)| filter);
        self.engine.replace(&SceneDesc { filter, ..scene.describe() })?;
        self.scene = scene.clone();
        self.held = Some((Held::Models, filter));
        Ok(())
    }

    /// The engine, with the volume that a view needs.
    fn engine_for(&mut self, settings: &Settings) -> Result<&mut Engine> {
        self.exposed = None;
        let has_masks = || self.scene.models.iter().any(|model| model.unmasked().is_some());
        let wanted = match settings.view {
            View::Coverage => Held::Coverage,
            _ if settings.pipeline == Pipeline::Direct && has_masks() => Held::Unmasked,
            _ => Held::Models,
        };
        if self.held != Some((wanted, settings.filter)) {
            self.held = None;
            let stand_in = |model: &Model| match wanted {
                Held::Models => Ok(None),
                Held::Unmasked => Ok(model.unmasked()),
                Held::Coverage => model.coverage(),
            };
            let volumes = self.scene.models.iter().map(stand_in).collect::<Result<Vec<_>>>()?;
            let mut desc = SceneDesc { filter: settings.filter, ..self.scene.describe() };
            for (model, volume) in desc.models.iter_mut().zip(&volumes) {
                *model = volume.as_ref().map_or(*model, |volume| (volume, None));
            }
            self.engine.replace(&desc)?;
            self.held = Some((wanted, settings.filter));
        }
        Ok(&mut self.engine)
    }

    /// The device in use.
    pub fn device(&self) -> &DeviceInfo {
        self.engine.device()
    }

    /// The finished picture at a time in seconds. It depends on the arguments alone, not on the cache.
    pub fn render(&mut self, camera: &Camera, time: f64, settings: &Settings) -> Result<Picture> {
        self.refine(camera, time, settings)?;
        self.picture()
    }

    /// As [`Renderer::render`], but leaves the picture on the device.
    ///
    /// If the last call differed only in having fewer samples, just the new ones are drawn.
    pub fn refine(&mut self, camera: &Camera, time: f64, settings: &Settings) -> Result<FrameStats> {
        self.film(|_| Ok(*camera), time, settings)
    }

    /// As [`Renderer::refine`], with a camera for each moment at which the shutter is open.
    pub fn film(
        &mut self,
        camera_at: impl Fn(f64) -> Result<Camera>,
        time: f64,
        settings: &Settings,
    ) -> Result<FrameStats> {
        let camera = camera_at(time)?;
        let samples = settings.even_samples();
        let shutter = settings.shutter;
        let whole = shot(&camera, time, settings)?;
        let is_continued = |last: &(Camera, f64, Settings)| {
            last.2.samples < samples
                && *last == (camera, time, Settings { samples: last.2.samples, ..settings.clone() })
        };
        let first = self.exposed.take().filter(is_continued).map_or(0, |last| last.2.samples);
        let engine = self.engine_for(settings)?;
        let mut stats = FrameStats::default();
        for sample in first..samples {
            let moment = time + shutter * ((f64::from(sample) + 0.5) / f64::from(samples) - 0.5);
            stats = engine
                .draw(&Shot { sample, ..shot(&camera_at(moment)?, moment, settings)? }, Purpose::Saved)?
                .after(&stats);
        }
        if settings.layers {
            stats = stats.after(&engine.draw_layers(&whole)?);
        }
        self.exposed = (shutter == 0.0 && samples > 1).then(|| (camera, time, settings.clone()));
        Ok(stats)
    }

    /// Draws one sample a pixel at once, with coarser bricks wherever finer ones are still loading, and leaves it on
    /// the device.
    pub fn draw(&mut self, camera: &Camera, time: f64, settings: &Settings) -> Result<FrameStats> {
        self.engine_for(settings)?.draw(&shot(camera, time, settings)?, Purpose::Interactive)
    }

    /// Starts to load the bricks that a coming frame will want, from a sixteenth of its rays.
    ///
    /// The picture stays. The bricks enter the cache during later calls of [`Renderer::draw`].
    pub fn prefetch(&mut self, camera: &Camera, time: f64, settings: &Settings) -> Result<FrameStats> {
        settings.check()?;
        let sparse = Settings { size: settings.size.map(|side| side.div_ceil(PREFETCH_STRIDE)), ..settings.clone() };
        self.engine_for(settings)?
            .draw(&Shot { stride: PREFETCH_STRIDE, ..shot(camera, time, &sparse)? }, Purpose::Prefetch)
    }

    /// Fetches the last frame from the device.
    ///
    /// # Errors
    /// None has been drawn, or the device fails.
    pub fn picture(&self) -> Result<Picture> {
        self.engine.picture()
    }

    /// Puts the bytes of `picture()?.over(background).to_rgba8()` in `rgba`. They are made on the device, which is
    /// much faster, above all if the same vector serves again.
    ///
    /// # Errors
    /// No frame has been drawn, or the device fails.
    pub fn read_rgba8(&mut self, background: [u8; 3], rgba: &mut Vec<u8>) -> Result<()> {
        self.engine.read_rgba8(Some(background), rgba).map(drop)
    }

    /// The last frame as bytes, perhaps in front of an opaque sRGB colour. They too are made on the device.
    ///
    /// # Errors
    /// No frame has been drawn, or the device fails.
    pub fn bitmap(&mut self, background: Option<[u8; 3]>) -> Result<Bitmap> {
        let mut rgba = Vec::new();
        self.engine.read_rgba8(background, &mut rgba).map(|size| Bitmap { size, rgba })
    }

    /// The distance from the eye to what a pixel (column, row) shows: that of its [`Sighting`](crate::Sighting).
    /// Like [`Renderer::draw`], it does not wait for bricks. The picture stays.
    pub fn distance(
        &mut self,
        camera: &Camera,
        time: f64,
        settings: &Settings,
        pixel: [u32; 2],
    ) -> Result<Option<f64>> {
        self.engine_for(settings)?.probe(&shot(camera, time, settings)?, inside(pixel, settings)?)
    }

    /// Every segment of the ray through a pixel (column, row), nearest first, hidden ones too.
    pub fn segments(
        &mut self,
        camera: &Camera,
        time: f64,
        settings: &Settings,
        pixel: [u32; 2],
    ) -> Result<Vec<Segment>> {
        self.engine_for(settings)?.inspect(&shot(camera, time, settings)?, inside(pixel, settings)?)
    }
}

fn inside(pixel: [u32; 2], settings: &Settings) -> Result<[u32; 2]> {
    if pixel[0] >= settings.size[0] || pixel[1] >= settings.size[1] {
        return Err(Error::input(format!("pixel {pixel:?} is outside the picture"), "count columns and rows from 0"));
    }
    Ok(pixel)
}

fn shot<'a>(camera: &Camera, time: f64, settings: &'a Settings) -> Result<Shot<'a>> {
    settings.check()?;
    if !time.is_finite() {
        return Err(Error::input(format!("the time is {time}"), "give a number of seconds"));
    }
    Ok(Shot::new(camera.viewpoint(settings.size)?, time, settings))
}

impl fmt::Debug for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Renderer").field("device", self.device()).finish_non_exhaustive()
    }
}
