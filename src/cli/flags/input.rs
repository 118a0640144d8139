//! The flags that say what to draw.

use std::path::{Path, PathBuf};

use clap::Args;
use shellvox::glam::DAffine3;
use shellvox::{Builtin, Error, Model, ModelFiles, Result, Scene, Volume};

use super::binding::BindingFlags;
use super::look::LookFlags;

#[derive(Args, Clone, Default, PartialEq)]
pub struct InputFlags {
    /// The coarse mesh: a folder of OBJ frames, a pattern such as 'run.####.obj', one OBJ, a glTF, FBX or Collada
    /// file, or builtin:NAME.
    #[arg(long)]
    pub mesh: Option<PathBuf>,
    /// The mesh in the pose that the voxels have [default: a rig's bind pose, or the first frame].
    #[arg(long, value_name = "FILE", requires = "mesh")]
    pub rest: Option<PathBuf>,
    /// A rig's clip, by its name or its number from 0 [default: the first that moves].
    #[arg(long, value_name = "NAME")]
    pub clip: Option<String>,
    /// Frames a second [default: 24].
    #[arg(long, value_name = "N")]
    pub fps: Option<f64>,
    /// Only a benchmark's sweep sets this.
    #[arg(skip)]
    pub triangles: Option<usize>,
    #[command(flatten)]
    pub volume: VolumeFlags,
    #[command(flatten)]
    pub look: LookFlags,
    #[command(flatten)]
    pub binding: BindingFlags,
}

#[derive(Args, Clone, Default, PartialEq)]
pub struct VolumeFlags {
    /// Voxels along the longest side of a built-in model or a rig, up to 65536 [default: 1024 and 256].
    #[arg(long, value_name = "N")]
    pub resolution: Option<u32>,
    /// Which grid of a .vdb or .nvdb file [default: density].
    #[arg(long, value_name = "NAME")]
    pub grid: Option<String>,
}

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
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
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

impl VolumeFlags {
    pub fn files(&self, volume: &Path) -> ModelFiles {
        let mut files = ModelFiles::default();
        (files.volume, files.resolution, files.options.grid) = (volume.to_owned(), self.resolution, self.grid.clone());
        files
    }

    pub fn open(&self, volume: &Path, look: &LookFlags) -> Result<Volume> {
        let mut files = self.files(volume);
        files.appearance = look.appearance()?;
        files.open_volume()
    }

    /// Whether the voxels come from a file as they are, so that they can be converted without being opened.
    pub fn is_plain_file(&self, volume: &Path) -> bool {
        builtin_name(volume).is_none() && !is_rig(volume) && self.resolution.is_none()
    }
}

impl Input {
    /// The scene's first.
    pub fn model(&self) -> &Model {
        &self.scene.models()[0]
    }
}

impl InputFlags {
    fn files(&self, volume: &Path) -> Result<ModelFiles> {
        let mut files = self.volume.files(volume);
        (files.mesh, files.rest, files.clip) = (self.mesh.clone(), self.rest.clone(), self.clip.clone());
        (files.fps, files.triangles, files.appearance) = (self.fps, self.triangles, self.look.appearance()?);
        self.binding.apply(&mut files).map(|()| files)
    }

    /// The model of a volume, or of a scene file that has just one.
    pub fn open_model(&self, volume: &Path) -> Result<Model> {
        match self.open(volume)?.scene.models() {
            [model] => Ok(model.clone()),
            _ => Err(Error::input("this command takes one model", "name its volume and its mesh").in_file(volume)),
        }
    }

    pub fn open(&self, volume: &Path) -> Result<Input> {
        if is_scene(volume) {
            return self.open_scene(volume).map(|scene| Input { scene, builtin: None });
        }
        let files = self.files(volume)?;
        let model = Model::load(&files)?;
        let size = model.volume().layout().size().max_element();
        let of_mesh =
            self.mesh.as_deref().and_then(builtin_name).map(|name| Builtin::named(name)?.with_resolution(size));
        // A built-in model's camera is made for its own space.
        let is_in_place = files.mapping.is_none() && model.mesh_from_volume() == DAffine3::IDENTITY;
        let builtin = of_mesh.transpose()?.or(files.builtin()?).filter(|_| is_in_place);
        Ok(Input { scene: builtin.map_or(Ok(Scene::single(model.clone())), |own| own.scene_of(model))?, builtin })
    }

    /// The look and the clip are for its first model.
    fn open_scene(&self, path: &Path) -> Result<Scene> {
        if *self != (Self { look: self.look.clone(), clip: self.clip.clone(), ..Self::default() }) {
            let remedy = "put --mesh, --fps and the like in the file";
            return Err(Error::input("a scene file says how its models are made", remedy).in_file(path));
        }
        let (appearance, scene) = (self.look.appearance()?, Scene::open(path)?);
        if appearance.is_none() && self.clip.is_none() {
            return Ok(scene);
        }
        let model = appearance.iter().try_fold(scene.models()[0].clone(), |model, look| model.with_appearance(look))?;
        scene.with_first_model(self.clip.as_deref().into_iter().try_fold(model, Model::with_clip)?)
    }
}
