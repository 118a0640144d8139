//! Resamples the poses of one model.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use shellvox::{Error, Model, PoserOptions, Result};

use crate::options::Keywords;
use crate::scene::{Scene, usual_time};
use crate::task::{self, lock};
use crate::volume::Volume;

#[pyclass(frozen)]
pub struct Poser {
    options: PoserOptions,
    /// From the first pose on.
    prepared: Arc<Mutex<Option<shellvox::Poser>>>,
}

/// A scene's one model, and a time in its animation.
fn moment(scene: &shellvox::Scene, time: Option<f64>) -> Result<(&Model, Option<f64>)> {
    let model = &scene.models()[0];
    if scene.instances() != shellvox::Scene::single(model.clone()).instances() {
        return Err(Error::input("a scene has no one grid to be resampled onto", "open the model by its own files"));
    }
    match time.unwrap_or_else(|| usual_time(scene)) {
        time if time.is_finite() => Ok((model, Some(time))),
        time => Err(Error::input(format!("the time is {time}"), "give a number of seconds")),
    }
}

/// The poser that is kept, or else a new one, set to `model`.
fn poser_of<'a>(
    model: &Model,
    kept: &'a mut Option<shellvox::Poser>,
    prepare: impl FnOnce() -> Result<shellvox::Poser>,
) -> Result<&'a mut shellvox::Poser> {
    let poser = match kept {
        Some(poser) => poser,
        none => none.insert(prepare()?),
    };
    poser.set_model(model)?;
    Ok(poser)
}

#[pymethods]
impl Poser {
    #[new]
    fn new(py: Python, like: Option<&Volume>, keywords: Keywords) -> PyResult<Self> {
        let like = like.map(|volume| volume.0.layout().clone());
        task::run(py, "opening", move |_| {
            let mut options = keywords.finish(PoserOptions::default())?;
            options.like = like.or(options.like.take());
            Ok(Self { options, prepared: Arc::default() })
        })
    }

    fn resample(&self, py: Python, scene: &Scene, time: Option<f64>) -> PyResult<Volume> {
        let (options, prepared, scene) = (self.options.clone(), self.prepared.clone(), scene.0.clone());
        task::run(py, "resampling", move |_| {
            let (model, time) = moment(&scene, time)?;
            let mut prepared = lock(&prepared);
            let poser = poser_of(model, &mut prepared, || shellvox::Poser::new(model, &options))?;
            if poser.is_dense() { poser.array(time).map(Volume::from) } else { poser.pose(time).map(Volume::from) }
        })
    }

    /// Its poser is for the grids that such a file gets, so all paths must have one extension.
    fn export(&self, py: Python, scene: &Scene, time: Option<f64>, path: PathBuf) -> PyResult<()> {
        let (options, prepared, scene) = (self.options.clone(), self.prepared.clone(), scene.0.clone());
        task::run(py, "exporting", move |progress| {
            shellvox::Volume::check_output(&path)?;
            let (model, time) = moment(&scene, time)?;
            let mut prepared = lock(&prepared);
            let prepare = || shellvox::Poser::of_files(model, vec![model.grids(&path)?], &options);
            let poser = poser_of(model, &mut prepared, prepare)?;
            poser.save(0, time, path, |share| progress.report_or_unwind(share))
        })
    }
}
