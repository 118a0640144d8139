//! `shellvox render`.

mod encoders;
mod job;
mod output;

use std::path::PathBuf;

use clap::Args;
use shellvox::{ModelFiles, Result};

#[cfg(feature = "viewer")]
pub use self::job::Background;
pub use self::job::JobFlags;
pub use self::output::{Output, OutputFlags};
use super::flags::input::Input;
use super::flags::options::Flags;

#[derive(Args)]
pub struct Render {
    /// A voxel file, a scene.toml, a glTF, FBX or Collada file, or builtin:NAME.
    volume: PathBuf,
    /// A .png or .exr pattern such as 'out/frame.####.png', a plain name for one frame, or a .gif, .apng or .mp4 file.
    #[arg(short, long)]
    output: PathBuf,
    #[command(flatten)]
    model: Flags<ModelFiles>,
    #[command(flatten)]
    job: JobFlags,
    #[command(flatten)]
    files: OutputFlags,
}

impl Render {
    pub fn run(self) -> Result<()> {
        let output = Output::new(self.output, self.files)?;
        let scene = Input::open(&self.model.files(&self.volume)?)?.scene;
        self.job.render(&scene, scene.settings(), None, &output)
    }
}
