//! Opens what a command names: a volume with the flags of its model, or a scene file.

use std::path::Path;

use shellvox::glam::{DAffine3, DVec3};
use shellvox::options::Options;
use shellvox::{
    Alignment, Appearance, Builtin, CageKind, Error, Ground, Model, ModelFiles, Result, Scene, Settings, Volume,
};

use super::options::{Flags, Selection, spelt_as_flags};

/// A scene, and the built-in one that it is, if any.
pub struct Input {
    pub scene: Scene,
    pub builtin: Option<Builtin>,
}

/// Whether a name is for a mesh reader, which also explains the formats that it does not take.
pub fn is_mesh(path: &Path) -> bool {
    let has_meshes = || path.read_dir().into_iter().flatten().flatten().any(|entry| is_mesh_frame(&entry.path()));
    let named_so = path.extension().is_none() || is_mesh_frame(path) || has_extension(path, &["pvd"]) || is_rig(path);
    match path.is_dir() {
        true => has_meshes() || !(Volume::is_sequence(path) || Volume::needs_importer(path)),
        false => builtin_name(path).is_none() && named_so && !Volume::needs_importer(path),
    }
}

pub fn is_mesh_frame(path: &Path) -> bool {
    has_extension(path, &["obj", "ply", "stl", "vtu", "vtk", "pvtu"])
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
        base.environment_up = up.filter(|_| self.has("environment"));
        self.apply(base)
    }
}

impl Input {
    pub fn open(files: &ModelFiles) -> Result<Self> {
        let scene = Scene::load(files)?;
        Ok(Self { builtin: files.builtin_of(&scene.models()[0])?, scene })
    }

    /// The scene's first.
    pub fn model(&self) -> &Model {
        &self.scene.models()[0]
    }
}
