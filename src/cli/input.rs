//! The flags that say what to draw.

use std::path::{Path, PathBuf};

use clap::Args;
use shellvox::{Animation, Builtin, Error, Model, Result, Volume};

#[derive(Args, Clone, Default)]
pub struct InputFlags {
    /// The coarse mesh: a folder of OBJ frames, a pattern such as 'run.####.obj', or one OBJ.
    #[arg(long)]
    pub mesh: Option<PathBuf>,
    /// The mesh in the pose that the voxels have [default: the first frame].
    #[arg(long, value_name = "FILE", requires = "mesh")]
    pub rest: Option<PathBuf>,
    /// Frames a second [default: 24].
    #[arg(long, value_name = "N")]
    pub fps: Option<f64>,
    /// Voxels along the longest side of a built-in model, up to 65536 [default: 1024].
    #[arg(long, value_name = "N")]
    pub resolution: Option<u32>,
}

/// A model, and the built-in one that it is, if any.
pub struct Input {
    pub model: Model,
    pub builtin: Option<Builtin>,
}

/// The built-in model that `builtin:NAME` names; `None` for a file.
pub fn builtin(path: &Path, resolution: Option<u32>) -> Result<Option<Builtin>> {
    match (path.to_str().and_then(|text| text.strip_prefix("builtin:")), resolution) {
        (Some(name), None) => Builtin::named(name).map(Some),
        (Some(name), Some(resolution)) => Builtin::named(name)?.with_resolution(resolution).map(Some),
        (None, None) => Ok(None),
        (None, Some(_)) => {
            Err(Error::input("a voxel file has its own resolution", "leave out --resolution").in_file(path))
        }
    }
}

impl InputFlags {
    pub fn open(&self, volume: &Path) -> Result<Input> {
        let builtin = builtin(volume, self.resolution)?;
        let animation = match (&self.mesh, &self.rest, builtin) {
            (Some(mesh), Some(rest), _) => Some(Animation::open_with_rest(mesh, rest)?),
            (Some(mesh), None, _) => Some(Animation::open(mesh)?),
            (None, _, builtin) => builtin.map(|builtin| builtin.animation()).transpose()?,
        };
        let volume = builtin.map_or_else(|| Volume::open(volume), |builtin| builtin.volume())?;
        let model = match (animation, self.fps) {
            (Some(animation), Some(fps)) => Model::animated(volume, animation.with_fps(fps)?)?,
            (Some(animation), None) => Model::animated(volume, animation)?,
            (None, _) => Model::still(volume)?,
        };
        Ok(Input { model, builtin })
    }
}
