//! Reads `scene.toml`. Every fault is named with its line, and a misspelt key before any model is opened.

mod camera;
mod instances;
mod keys;
mod lights;
mod models;
mod tables;

use std::path::{Path, PathBuf};

use glam::DVec3;
use serde::de::DeserializeOwned;
use toml::Spanned;

use super::camera_path::CameraPath;
use super::files::builtin_name;
use crate::formats::read_text;
use crate::options::{Options, nearest};
use crate::{CameraOptions, Error, Instance, Model, Result, Scene, Settings};

const VERSION: u32 = 1;

/// A scene file's text and place.
#[derive(Clone, Copy)]
struct Source<'a> {
    text: &'a str,
    path: &'a Path,
}

impl Source<'_> {
    fn line_at(self, offset: usize) -> usize {
        1 + self.text.as_bytes().iter().take(offset).filter(|&&byte| byte == b'\n').count()
    }

    /// Puts the place of a table or a value before an error, which may name another file.
    fn at<T, U>(self, item: &Spanned<T>, outcome: Result<U>) -> Result<U> {
        outcome.map_err(|error| error.named_in(self.path, self.line_at(item.span().start)))
    }

    /// A path in the file, from the working folder.
    fn beside(self, path: &Path) -> PathBuf {
        match self.path.parent() {
            Some(folder) if builtin_name(path).is_none() => folder.join(path),
            _ => path.to_owned(),
        }
    }

    fn parse<T: DeserializeOwned>(self) -> Result<T> {
        /// A later version may have keys that this one does not know.
        #[derive(serde::Deserialize)]
        struct Head {
            version: Option<u32>,
        }
        if let Ok(Head { version: Some(version @ (0 | 2..)) }) = toml::from_str(self.text) {
            let cause = format!("its version is {version}, and this release reads {VERSION}");
            return Err(Error::input(cause, "use a later shellvox"));
        }
        toml::from_str(self.text).map_err(|error| {
            let cause = error.message().trim();
            let line = self.line_at(error.span().map_or(0, |span| span.start));
            // The message quotes the word that was found, and then those that were expected.
            let mut words = cause.split('`').skip(1).step_by(2);
            let found = words.next().filter(|_| cause.starts_with("unknown"));
            let remedy = found.and_then(|found| nearest(found, words)).map(|word| format!("write `{word}`"));
            Error::input(cause, remedy.unwrap_or("correct that line".to_owned())).at_line(line)
        })
    }
}

impl Scene {
    /// Reads a scene file, and opens its models. Its paths are relative to the file.
    ///
    /// # Errors
    /// It or one of its models is broken, or cannot be read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        read(Source { text: &read_text(path)?, path }).map_err(|error| error.in_file(path))
    }
}

/// Brings every scan into the anatomical space of the first.
fn join_spaces(models: &mut [Model], instances: &mut [Instance]) -> Result<()> {
    let space_of = |model: &Model| model.volume().layout().meaning().space;
    let Some(first) = models.iter().find_map(space_of) else { return Ok(()) };
    for (index, model) in models.iter_mut().enumerate() {
        let Some(change) = space_of(model).filter(|&space| space != first).map(|space| space.to(first)) else {
            continue;
        };
        if model.animation().is_none() {
            *model = Model::still(model.volume().moved(change)?)?.with_fps(model.fps())?;
        } else if change.matrix3.determinant() > 0.0 {
            let its_own = instances.iter_mut().filter(|instance| instance.model == index);
            its_own.for_each(|instance| instance.transform *= change);
        } else {
            let cause = "the space of a scan with a mesh is the mirror image of the first scan's";
            return Err(Error::input(cause, "put that scan first, or save both in one space"));
        }
    }
    Ok(())
}

fn settings(source: Source, file: &tables::File) -> Result<Settings> {
    let given = [
        ("shading", &file.shading),
        ("cut", &file.cut),
        ("environment", &file.environment),
        ("environment-strength", &file.environment_strength),
        ("environment-rotation", &file.environment_rotation),
        ("backdrop", &file.backdrop),
        ("bounces", &file.bounces),
        ("anisotropy", &file.anisotropy),
        ("aperture", &file.aperture),
        ("focus", &file.focus),
    ];
    let mut settings = Settings::default();
    for (name, value) in given.into_iter().filter_map(|(name, value)| Some((name, value.as_ref()?))) {
        source.at(value, keys::text_of(value.get_ref()).and_then(|text| settings.set(name, text)))?;
    }
    settings.environment = settings.environment.map(|path| source.beside(&path));
    Ok(settings)
}

fn read(source: Source) -> Result<Scene> {
    let file: tables::File = source.parse()?;
    let option_keys: tables::OptionKeys = source.parse()?;
    if file.model.is_empty() {
        return Err(Error::input("it has no model", "add a [[model]] with a volume"));
    }
    let (names, lights) = (models::names(source, &file.model)?, lights::read(source, &file.light)?);
    let placed = instances::place(source, &file.instance, &names)?;
    let camera_options: CameraOptions = keys::read(source, &option_keys.camera, tables::Camera::KEYS)?;
    let settings = settings(source, &file)?;
    let files = file.model.iter().zip(&option_keys.model).map(|(table, keys)| models::files(source, table, keys));
    let files = files.collect::<Result<Vec<_>>>()?;
    let models = file.model.iter().zip(&files).map(|(table, files)| source.at(table, Model::load(files)));
    let mut models = models.collect::<Result<Vec<_>>>()?;
    let mut instances = instances::expand(source, &placed, &models)?;
    join_spaces(&mut models, &mut instances)?;

    let mut scene = Scene::new(models, instances)?.with_lights(lights)?;
    scene.settings = settings;
    scene = file.up.map(DVec3::from).into_iter().try_fold(scene, Scene::with_up)?;
    scene.camera_path =
        file.camera.as_ref().map(|camera| camera::read(source, camera, &camera_options, &scene)).transpose()?;
    let fps = file.fps.unwrap_or(scene.fps);
    match (file.frames, scene.camera_path.clone()) {
        (Some([first, last]), _) => scene.with_frames(first..=last, fps),
        (None, Some(CameraPath::Turntable(turntable))) => scene.lasting(turntable.seconds.abs(), fps),
        (None, Some(CameraPath::Keys(keys))) if keys.len() > 1 => scene
            .with_frames((keys[0].time * fps).round() as i64..=(keys[keys.len() - 1].time * fps).round() as i64, fps),
        (None, _) => {
            let seconds = scene.frames.len() as f64 / scene.fps;
            scene.lasting(seconds, fps)
        }
    }
}
