//! The flags that say what to draw.

use std::path::{Path, PathBuf};

use clap::Args;
use shellvox::glam::DAffine3;
use shellvox::{Animation, Builtin, Error, Model, OpenOptions, Result, Volume};

use super::binding::BindingFlags;
use super::look::LookFlags;

#[derive(Args, Clone, Default)]
pub struct InputFlags {
    /// The coarse mesh: a folder of OBJ frames, a pattern such as 'run.####.obj', one OBJ, or builtin:NAME.
    #[arg(long)]
    pub mesh: Option<PathBuf>,
    /// The mesh in the pose that the voxels have [default: the first frame].
    #[arg(long, value_name = "FILE", requires = "mesh")]
    pub rest: Option<PathBuf>,
    /// Frames a second [default: 24].
    #[arg(long, value_name = "N")]
    pub fps: Option<f64>,
    #[command(flatten)]
    pub volume: VolumeFlags,
    #[command(flatten)]
    pub look: LookFlags,
    #[command(flatten)]
    pub binding: BindingFlags,
}

#[derive(Args, Clone, Default)]
pub struct VolumeFlags {
    /// Voxels along the longest side of a built-in model, up to 65536 [default: 1024].
    #[arg(long, value_name = "N")]
    pub resolution: Option<u32>,
    /// Which grid of a .vdb or .nvdb file [default: density].
    #[arg(long, value_name = "NAME")]
    pub grid: Option<String>,
}

/// A model, and the built-in one that it is, if any.
pub struct Input {
    pub model: Model,
    pub builtin: Option<Builtin>,
}

/// Whether a name is for a mesh reader, which also explains the formats that it does not take.
pub fn is_mesh(path: &Path) -> bool {
    let named_so =
        path.extension().is_none() || has_extension(path, &["obj", "ply", "stl", "gltf", "glb", "fbx", "dae"]);
    builtin_name(path).is_none() && (path.is_dir() || named_so)
}

/// In any letter case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

pub fn builtin_name(path: &Path) -> Option<&str> {
    path.to_str()?.strip_prefix("builtin:")
}

impl VolumeFlags {
    /// The built-in model that `builtin:NAME` names; `None` for a file.
    pub fn builtin(&self, path: &Path) -> Result<Option<Builtin>> {
        match (builtin_name(path), self.resolution) {
            (Some(_), _) if self.grid.is_some() => {
                Err(Error::input("a built-in model has no grids", "leave out --grid"))
            }
            (Some(name), None) => Builtin::named(name).map(Some),
            (Some(name), Some(resolution)) => Builtin::named(name)?.with_resolution(resolution).map(Some),
            (None, None) => Ok(None),
            (None, Some(_)) => {
                Err(Error::input("a voxel file has its own resolution", "leave out --resolution").in_file(path))
            }
        }
    }

    pub fn options(&self) -> OpenOptions {
        let mut options = OpenOptions::default();
        options.grid.clone_from(&self.grid);
        options
    }

    pub fn open(&self, path: &Path) -> Result<Volume> {
        self.builtin(path)?.map_or_else(|| Volume::open_with(path, &self.options()), |builtin| builtin.volume())
    }
}

impl InputFlags {
    pub fn open(&self, volume: &Path) -> Result<Input> {
        let mut builtin = self.volume.builtin(volume)?;
        let volume = self.look.apply(volume, || self.volume.open(volume))?;
        let mesh = self.mesh.as_deref();
        let timed = |model: Model| self.fps.into_iter().try_fold(model, Model::with_fps);
        if let Some((mapping, mesh)) = self.binding.uv_mapping()?.zip(mesh) {
            return Ok(Input {
                model: timed(Model::mapped(&volume, mesh, self.rest.as_deref(), &mapping)?)?,
                builtin: None,
            });
        }
        let animation = match (mesh.and_then(builtin_name), mesh, &self.rest) {
            // The volume was baked from that model, so it takes the model's mesh and view at its own size.
            (Some(name), _, None) => Some(
                builtin
                    .insert(Builtin::named(name)?.with_resolution(volume.layout().size().max_element())?)
                    .animation()?,
            ),
            (Some(_), _, Some(_)) => {
                return Err(Error::input("a built-in mesh has its own rest pose", "leave out --rest"));
            }
            (None, Some(mesh), Some(rest)) => Some(Animation::open_with_rest(mesh, rest)?),
            (None, Some(mesh), None) => Some(Animation::open(mesh)?),
            (None, None, _) => builtin.map(|builtin| builtin.animation()).transpose()?,
        };
        let is_builtin = mesh.is_none_or(|mesh| builtin_name(mesh).is_some());
        let model = match animation {
            Some(animation) => Model::bound(volume, animation, &self.binding.binding(is_builtin))?,
            None => Model::still(volume)?,
        };
        // A built-in model's camera is made for its own space.
        let builtin = builtin.filter(|_| model.mesh_from_volume() == DAffine3::IDENTITY);
        Ok(Input { model: timed(model)?, builtin })
    }
}
