//! Draws scenes, and hands their pictures to NumPy.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use numpy::ndarray::ArrayView1;
use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use shellvox::glam::DVec3;
use shellvox::{CameraOptions, DeviceOptions, Error, Ground, LightKind, Result, Settings, Sighting};

use crate::options::Keywords;
use crate::scene::{Scene, usual_time};
use crate::task::{self, Progress, lock};

/// `shellvox.Light`.
#[derive(FromPyObject)]
struct Light {
    kind: String,
    vector: [f64; 3],
    color: [f32; 3],
    shadows: bool,
    angle: Option<f32>,
}

/// `_render.Take`: all that decides a picture, beside its scene.
#[derive(FromPyObject)]
struct Take {
    keywords: Keywords,
    time: Option<f64>,
    /// In frames.
    shutter: f64,
    background: Option<[u8; 3]>,
    lights: Option<Vec<Light>>,
}

fn lit(mut scene: shellvox::Scene, lights: Vec<Light>) -> Result<shellvox::Scene> {
    let mut all = Vec::new();
    for Light { kind, vector, color, shadows, angle } in lights {
        let kind = match &kind[..] {
            "sun" => LightKind::Sun(vector.into()),
            "point" => LightKind::Point(vector.into()),
            _ => LightKind::Sky,
        };
        if kind == LightKind::Sky && DVec3::from(vector) != DVec3::ZERO {
            scene = scene.with_up(vector.into())?;
        }
        let light = all.push_mut(shellvox::Light::new(kind, 1.0));
        (light.color, light.casts_shadows) = (color.into(), shadows);
        light.angle_degrees = angle.unwrap_or(light.angle_degrees);
    }
    scene.with_lights(all)
}

fn settings(scene: &shellvox::Scene, mut keywords: Keywords, shutter: f64) -> Result<(Settings, CameraOptions)> {
    let camera = keywords.take(CameraOptions::default())?;
    let mut base = scene.settings();
    base.shutter = shutter / scene.fps();
    base.ground = keywords.has("ground").then(|| Ground::under(scene.bounds(), camera.up.unwrap_or(scene.up())));
    base.environment_up = camera.up.filter(|_| keywords.has("environment"));
    match keywords.finish(base)? {
        settings if shutter > 0.0 && settings.samples == 1 => {
            Err(Error::input("one sample a pixel cannot blur", "raise `samples`, or leave out `shutter`"))
        }
        settings => Ok((settings, camera)),
    }
}

/// Leaves the picture on the device.
fn draw(
    renderer: &mut shellvox::Renderer,
    scene: shellvox::Scene,
    Take { keywords, time, shutter, lights, .. }: Take,
    layers: bool,
    progress: &Progress,
) -> Result<()> {
    let scene = lights.into_iter().try_fold(scene, lit)?;
    let (mut settings, camera) = settings(&scene, keywords, shutter)?;
    settings.layers = layers;
    renderer.set_scene(&scene)?;
    // It is asked for once, and then before each sample of the albedo and of the picture.
    let asked = Cell::new(-2.0_f64);
    let samples = f64::from(settings.even_samples()) * if layers { 2.0 } else { 1.0 };
    let camera_at = |time: f64| {
        asked.set(asked.get() + 1.0);
        progress.report((asked.get() / samples).clamp(0.0, 1.0))?;
        camera.camera(&scene, time, settings.size)
    };
    renderer.film(camera_at, time.unwrap_or_else(|| usual_time(&scene)), &settings).map(drop)
}

#[pyclass(frozen)]
pub struct Renderer {
    renderer: Arc<Mutex<shellvox::Renderer>>,
    #[pyo3(get)]
    backend: &'static str,
    #[pyo3(get)]
    device: String,
}

#[pymethods]
impl Renderer {
    #[new]
    fn new(py: Python, scene: &Scene, keywords: Keywords) -> PyResult<Self> {
        let scene = scene.0.clone();
        task::run(py, "loading bricks", move |_| {
            let renderer = shellvox::Renderer::new(keywords.finish(DeviceOptions::default())?, &scene)?;
            let (backend, device) = (renderer.device().backend, renderer.device().name.clone());
            Ok(Self { renderer: Arc::new(renderer.into()), backend, device })
        })
    }

    fn render(&self, py: Python, scene: &Scene, take: Take, layers: bool) -> PyResult<Picture> {
        let (renderer, scene) = (self.renderer.clone(), scene.0.clone());
        task::run(py, "rendering", move |progress| {
            let (mut renderer, background) = (lock(&renderer), take.background);
            draw(&mut renderer, scene, take, layers, progress)?;
            Ok(Picture(Arc::new(background.into_iter().fold(renderer.picture()?, shellvox::Picture::over))))
        })
    }
}

#[pyclass(frozen)]
pub struct Picture(Arc<shellvox::Picture>);

#[pymethods]
impl Picture {
    fn size(&self) -> [u32; 2] {
        self.0.size()
    }

    /// Four floats a pixel, which cannot be written.
    fn rgba<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let floats = ArrayView1::from(this.get().0.pixels().as_flattened());
        // SAFETY: the pixels never change, and live as long as `this`, which the new array keeps.
        #[expect(unsafe_code)]
        let array = unsafe { PyArray1::borrow_from_array(&floats, this.clone().into_any()) };
        array.try_readwrite()?.make_nonwriteable();
        Ok(array)
    }

    /// Seven floats a pixel: the depth, the normal and the place at rest.
    fn layers<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f32>> {
        let floats = |sighting: &Option<Sighting>| match *sighting {
            Some(Sighting { depth, normal, rest, .. }) => [depth, normal.x, normal.y, normal.z, rest.x, rest.y, rest.z],
            None => [f32::INFINITY, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        };
        PyArray1::from_vec(py, py.detach(|| self.0.layers().iter().flat_map(floats).collect()))
    }

    /// Three floats a pixel, or none at all.
    fn albedo<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f32>> {
        PyArray1::from_slice(py, self.0.albedo().as_flattened())
    }

    fn save(&self, py: Python, path: PathBuf, is_deep: bool) -> PyResult<()> {
        let picture = self.0.clone();
        task::run(py, "saving", move |_| if is_deep { picture.save_16_bit(path) } else { picture.save(path) })
    }
}
