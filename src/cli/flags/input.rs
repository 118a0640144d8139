//! Opens what a command names: a volume with the flags of its model, or a scene file.

use std::path::Path;

use shellvox::glam::{DAffine3, DVec3};
use shellvox::options::Options;
use shellvox::{Alignment, Appearance, Builtin, CageKind, Error, Ground, Model, ModelFiles, Result, Scene, Settings};

use super::options::{Flags, Selection, spelt_as_flags};

/// A scene, and the built-in one that it is, if any.
pub struct Input {
    pub scene: Scene,
    pub builtin: Option<Builtin>,
}

/// Whether a name is for a mesh reader, which also explains the formats that it does not take.
pub fn is_mesh(path: &Path) -> bool {
    let named_so = path.extension().is_none() || has_extension(path, &["obj", "ply", "stl"]) || is_rig(path);
    builtin_name(path).is_none() && (path.is_dir() || named_so)
}

/// In any letter case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
}

pub fn builtin_name(path: &Path) -> Option<&str> {
    path.to_str()?.strip_prefix("builtin:")
}

pub fn is_rig(path: &Path) -> bool {
    has_extension(path, &["gltf", "glb", "fbx", "dae"])
}

pub fn is_scene(path: &Path) -> bool {
    has_extension(path, &["toml"])
}

/// The error with flags in its remedy, unless it is in a scene file, whose keys are the options' own names.
pub fn with_flags(error: Error) -> Error {
    if error.file().is_some_and(is_scene) { error } else { error.map_remedy(spelt_as_flags) }
}

/// Whether the voxels come from a file as they are, so that they can be converted without being opened.
pub fn is_plain_file(files: &ModelFiles) -> bool {
    builtin_name(&files.volume).is_none() && !is_rig(&files.volume) && files.resolution.is_none()
}

/// Whether an option says how the voxels are read, or how they look.
pub fn is_of_volume(name: &str) -> bool {
    matches!(name, "resolution" | "grid") || Appearance::option(name).is_some()
}

impl<S: Selection<Of = ModelFiles>> Flags<S> {
    /// A volume with these flags. One that would have no effect is refused.
    pub fn files(&self, volume: &Path) -> Result<ModelFiles> {
        let mut files = self.options()?;
        files.volume = volume.to_owned();
        let is_moved = matches!(files.alignment, Some(Alignment::Fixed(transform)) if transform != DAffine3::IDENTITY);
        if files.mapping.is_none() {
            Ok(files)
        } else if self.given.get("mapping").is_none_or(|mapping| mapping != "uv") {
            Err(Error::input("only a volume that is mapped by UVs has tiles and a thickness", "give --mapping uv"))
        } else if files.cage == Some(CageKind::Solid) || is_moved {
            Err(Error::input("--mapping uv puts a shell on the mesh itself", "leave out --cage and --align"))
        } else {
            Ok(files)
        }
    }
}

impl<S: Selection<Of = Settings>> Flags<S> {
    /// `base` with what the flags change. A ground lies under the scene unless its flag says where.
    pub fn settings(&self, mut base: Settings, scene: &Scene, up: Option<DVec3>) -> Result<Settings> {
        base.ground = self.has("ground").then(|| Ground::under(scene.bounds(), up.unwrap_or(scene.up())));
        self.apply(base)
    }
}

impl Input {
    pub fn open(files: &ModelFiles) -> Result<Self> {
        if is_scene(&files.volume) {
            return open_scene(files).map(|scene| Self { scene, builtin: None });
        }
        let model = Model::load(files)?;
        let size = model.volume().layout().size().max_element();
        let of_mesh =
            files.mesh.as_deref().and_then(builtin_name).map(|name| Builtin::named(name)?.with_resolution(size));
        // A built-in model's camera is made for its own space.
        let is_in_place = files.mapping.is_none() && model.mesh_from_volume() == DAffine3::IDENTITY;
        let builtin = of_mesh.transpose()?.or(files.builtin()?).filter(|_| is_in_place);
        let scene = builtin.map_or(Ok(Scene::single(model.clone())), |builtin| builtin.scene_of(model))?;
        Ok(Self { scene, builtin })
    }

    /// The scene's first.
    pub fn model(&self) -> &Model {
        &self.scene.models()[0]
    }
}

/// The look, the clip and the parts are for its first model.
fn open_scene(files: &ModelFiles) -> Result<Scene> {
    let is_allowed = |name: &str| matches!(name, "clip" | "hide" | "only") || Appearance::option(name).is_some();
    let changes = files.changes_from(&ModelFiles::default());
    if files.triangles.is_some() || !changes.iter().all(|(option, _)| is_allowed(option.name)) {
        let remedy = "put --mesh, --fps and the like in the file";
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
