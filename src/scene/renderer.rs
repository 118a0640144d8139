//! Draws a scene.

use std::fmt;

use super::environment::LastEnvironment;
use super::{Camera, Model, Scene};
use crate::render::{Engine, Purpose, SceneDesc, Shot};
use crate::volume::Projection;
use crate::{
    Bitmap, DeviceInfo, DeviceOptions, Error, Filter, Fragment, FrameStats, Picture, Pipeline, Result, Segment,
    Settings, Shading, Tone, View,
};

/// A prefetch casts one ray for this many pixels each way. A brick is at least as wide on the screen.
const PREFETCH_STRIDE: u32 = 4;
/// An albedo has no light, and so no noise to spend more samples on.
const MAX_ALBEDO_SAMPLES: u32 = 64;

/// A scene on a device, with its brick cache.
///
/// Every method that draws fails if the camera, the time or the settings are not valid, if a brick, a pose or
/// the environment cannot be read, or if the device fails or has too little memory.
pub struct Renderer {
    engine: Engine,
    scene: Scene,
    environment: LastEnvironment,
    /// `None` after a change has failed: the engine may then hold parts of two scenes, and the next frame gives it this
    /// one again.
    held: Option<Held>,
    /// The last frame, if more samples can be added to it.
    exposed: Option<(Camera, f64, Settings)>,
}

/// The camera at a time.
type CameraAt<'a> = &'a dyn Fn(f64) -> Result<Camera>;

/// What the engine has of each model.
#[derive(Clone, Copy, Default, PartialEq)]
struct Held {
    voxels: Voxels,
    /// The one that its bricks are made for.
    filter: Option<Filter>,
    /// Whether its inside shows, and how.
    is_opened: bool,
    projection: Option<Projection>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Voxels {
    #[default]
    Own,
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
        let environment = LastEnvironment::default();
        Ok(Self { engine, scene: scene.clone(), environment, held: Some(Held::default()), exposed: None })
    }

    /// Draws another scene from now on, or the same with another look. This is faster than a new renderer.
    ///
    /// If only the style, the window or the density of scalars has changed, every brick stays in the cache. If only
    /// the lights or the [poses](Model::posed) have, the cages stay too.
    ///
    /// # Errors
    /// The device has too little memory, or the volume could not be read. It then goes on drawing the scene that it
    /// had.
    pub fn set_scene(&mut self, scene: &Scene) -> Result<()> {
        let exposed = self.exposed.take();
        if self.held.is_some_and(|held| held.voxels == Voxels::Own)
            && scene.differs_in_motion_alone(&self.scene)
            && self.engine.take_poses(&scene.describe())
        {
            self.exposed = exposed.filter(|_| scene.is_staged_as(&self.scene));
            self.scene = scene.clone();
            return Ok(());
        }
        let held = Held { voxels: Voxels::Own, ..self.held.take().unwrap_or_default() };
        hold(&mut self.engine, scene, held)?;
        self.scene = scene.clone();
        self.held = Some(held);
        Ok(())
    }

    /// The engine, with the volumes and the environment that some settings need.
    fn engine_for(&mut self, settings: &Settings) -> Result<&mut Engine> {
        self.exposed = None;
        self.engine.set_environment(settings.environment.as_ref().map(|path| self.environment.open(path)).transpose()?);
        let models = &self.scene.models;
        if !settings.cuts.is_empty()
            && models.iter().filter_map(Model::deformer).any(|deformer| deformer.tiling.is_some())
        {
            return Err(Error::input("a volume that is mapped by UVs has no place to be cut", "leave out `cut`"));
        }
        let voxels = match settings.view {
            View::Coverage => Voxels::Coverage,
            _ if settings.pipeline == Pipeline::Direct && models.iter().any(|model| model.unmasked().is_some()) => {
                Voxels::Unmasked
            }
            _ => Voxels::Own,
        };
        let projection = settings.projection();
        let is_opened = projection.is_some() || (!settings.cuts.is_empty() && voxels == Voxels::Own);
        let wanted = Held { voxels, filter: settings.filter, is_opened, projection };
        if self.held != Some(wanted) {
            self.held = None;
            hold(&mut self.engine, &self.scene, wanted)?;
            self.held = Some(wanted);
        }
        Ok(&mut self.engine)
    }

    /// The same, with each volume's frame for a time, however long that takes to load.
    fn engine_at(&mut self, time: f64, settings: &Settings) -> Result<&mut Engine> {
        let frames = self.scene.volume_frames(time);
        let engine = self.engine_for(settings)?;
        engine.play(&frames, true).map(|_| engine)
    }

    /// The device in use.
    pub fn device(&self) -> &DeviceInfo {
        self.engine.device()
    }

    /// The finished picture at a time in seconds. It depends on the arguments alone, not on the cache.
    pub fn render(&mut self, camera: &Camera, time: f64, settings: &Settings) -> Result<Picture> {
        if self.samples_drawn(camera, time, settings) != settings.even_samples() {
            self.refine(camera, time, settings)?;
        }
        self.picture()
    }

    /// As [`Renderer::render`], but leaves the picture on the device.
    ///
    /// If the last call differed only in having fewer samples, just the new ones are drawn, unless it has layers.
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
        let whole = shot(&camera, time, settings)?;
        let first = Some(self.samples_drawn(&camera, time, settings)).filter(|&drawn| drawn < samples).unwrap_or(0);
        let albedo = if settings.layers { self.albedo(&camera_at, time, settings)? } else { Vec::new() };
        let mut stats = self.expose(&camera_at, time, settings, first)?;
        if settings.layers {
            stats = stats.after(&self.engine_at(time, settings)?.draw_layers(&whole, albedo)?);
        }
        let may_go_on = settings.shutter == 0.0 && samples > 1 && !settings.layers;
        self.exposed = may_go_on.then(|| (camera, time, Settings { samples, ..settings.clone() }));
        Ok(stats)
    }

    /// How many samples of a frame the picture on the device has.
    fn samples_drawn(&self, camera: &Camera, time: f64, settings: &Settings) -> u32 {
        let is_same = |last: &&(Camera, f64, Settings)| {
            **last == (*camera, time, Settings { samples: last.2.samples, ..settings.clone() })
                && settings.environment.iter().all(|path| self.environment.is(path))
        };
        self.exposed.as_ref().filter(is_same).map_or(0, |last| last.2.samples)
    }

    /// Draws a picture's samples from the `first` on.
    fn expose(&mut self, camera_at: CameraAt, time: f64, settings: &Settings, first: u32) -> Result<FrameStats> {
        let samples = settings.even_samples();
        (first..samples).try_fold(FrameStats::default(), |stats, sample| {
            let moment = time + settings.shutter * ((f64::from(sample) + 0.5) / f64::from(samples) - 0.5);
            let shot = Shot { sample, ..shot(&camera_at(moment)?, moment, settings)? };
            Ok(self.engine_at(moment, settings)?.draw(&shot, Purpose::Saved)?.after(&stats))
        })
    }

    /// See [`Picture::albedo`]. It takes the place of the picture on the device.
    fn albedo(&mut self, camera_at: CameraAt, time: f64, settings: &Settings) -> Result<Vec<[f32; 3]>> {
        if settings.view != View::Model || settings.projection().is_some() {
            return Ok(Vec::new());
        }
        let samples =
            if settings.is_adaptive() { settings.samples } else { settings.even_samples().min(MAX_ALBEDO_SAMPLES) };
        let unlit = Settings { shading: Shading::Unlit, exposure: 0.0, tone: Tone::None, samples, ..settings.clone() };
        self.expose(camera_at, time, &unlit, 0)?;
        Ok(self.picture()?.pixels().iter().map(|&[red, green, blue, _]| [red, green, blue]).collect())
    }

    /// Draws one sample a pixel at once, with coarser bricks wherever finer ones are still loading, and leaves it on
    /// the device. A volume whose frame is still loading shows an earlier one.
    pub fn draw(&mut self, camera: &Camera, time: f64, settings: &Settings) -> Result<FrameStats> {
        let (shot, frames) = (shot(camera, time, settings)?, self.scene.volume_frames(time));
        let engine = self.engine_for(settings)?;
        let late = engine.play(&frames, false)?;
        Ok(engine.draw(&shot, Purpose::Interactive)?.with_late_volumes(late))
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
        let (shot, frames) = (shot(camera, time, settings)?, self.scene.volume_frames(time));
        let engine = self.engine_for(settings)?;
        engine.play(&frames, false)?;
        engine.probe(&shot, inside(pixel, settings)?)
    }

    /// The whole A-buffer of a picture's first sample: pixel by pixel, and in each from near to far. The picture stays.
    pub fn fragments(&mut self, camera: &Camera, time: f64, settings: &Settings) -> Result<Vec<Fragment>> {
        self.engine_for(settings)?.fragments(&shot(camera, time, settings)?)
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

/// Gives an engine a scene's models in some form.
fn hold(engine: &mut Engine, scene: &Scene, held: Held) -> Result<()> {
    let form = |model: &Model| {
        let alone = |volume| Model::in_place(volume, None, model.bounds);
        let stand_in = match held.voxels {
            Voxels::Own => None,
            Voxels::Unmasked => model.unmasked(),
            Voxels::Coverage => model.coverage()?,
        };
        let model = stand_in.map_or(model.clone(), alone);
        if held.is_opened { model.opened(held.projection) } else { Ok(model) }
    };
    let models: Vec<Model> = scene.models.iter().map(form).collect::<Result<_>>()?;
    let models = models.iter().map(|model| (model.volume(), model.deformer())).collect();
    engine.replace(&SceneDesc { models, filter: held.filter, ..scene.describe() })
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
    let focus = settings.focus.unwrap_or(camera.eye.distance(camera.target));
    Ok(Shot { focus, ..Shot::new(camera.viewpoint(settings.size)?, time, settings) })
}

impl fmt::Debug for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Renderer").field("device", self.device()).finish_non_exhaustive()
    }
}
