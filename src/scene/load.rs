//! Opens whatever a command names as its input: a volume with the choices of its model, or a scene file.

use glam::DAffine3;

use super::files::builtin_name;
use crate::formats::has_extension;
use crate::options::Options;
use crate::{Appearance, Builtin, Error, Model, ModelFiles, Result, Scene};

impl ModelFiles {
    /// The built-in model whose scene suits a model that was loaded from these files, if any.
    ///
    /// # Errors
    /// As for [`ModelFiles::builtin`].
    pub fn builtin_of(&self, model: &Model) -> Result<Option<Builtin>> {
        let size = model.volume().layout().size().max_element();
        let of_mesh =
            self.mesh.as_deref().and_then(builtin_name).map(|name| Builtin::named(name)?.with_resolution(size));
        // A built-in model's camera is made for its own space.
        let is_in_place = self.mapping.is_none()
            && model.animation().is_none_or(|animation| animation.cells().is_none())
            && model.mesh_from_volume() == DAffine3::IDENTITY;
        Ok(of_mesh.transpose()?.or(self.builtin()?).filter(|_| is_in_place))
    }
}

impl Scene {
    /// The scene that the command line draws: that of [`Model::load`], or a `.toml` file's, if the volume is one. The
    /// look, the clip and the parts are then for its first model.
    ///
    /// # Errors
    /// As for [`Model::load`] and [`Scene::open`], or a scene file comes with other choices.
    pub fn load(files: &ModelFiles) -> Result<Self> {
        if has_extension(&files.volume, "toml") {
            return open_file(files);
        }
        let model = Model::load(files)?;
        match files.builtin_of(&model)? {
            Some(builtin) => builtin.scene_of(model),
            None => Ok(Self::single(model)),
        }
    }
}

fn open_file(files: &ModelFiles) -> Result<Scene> {
    let is_allowed = |name: &str| matches!(name, "clip" | "hide" | "only") || Appearance::option(name).is_some();
    let changes = files.changes_from(&ModelFiles::default());
    if files.triangles.is_some() || !changes.iter().all(|(option, _)| is_allowed(option.name)) {
        let remedy = "put `mesh`, `fps` and the like in the file";
        return Err(Error::input("a scene file says how its models are made", remedy).in_file(&files.volume));
    }
    let scene = Scene::open(&files.volume)?;
    if changes.is_empty() {
        return Ok(scene);
    }
    let model = scene.models()[0].clone();
    let model = files.appearance.iter().try_fold(model, |model, appearance| model.with_appearance(appearance))?;
    scene.with_first_model(files.hiding(files.clip.as_deref().into_iter().try_fold(model, Model::with_clip)?)?)
}
