//! `shellvox export`.

use std::path::PathBuf;

use clap::Args;
use shellvox::{Result, Volume};

use super::console::{self, Progress};
use super::input::VolumeFlags;

#[derive(Args)]
pub struct Export {
    /// A voxel file, or builtin:NAME.
    volume: PathBuf,
    /// The file to write: .vdb, .nrrd, .nii, .nii.gz, .vox or .svx.
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    flags: VolumeFlags,
}

impl Export {
    pub fn run(self) -> Result<()> {
        let progress = Progress::new("exporting");
        let report = |share| progress.set_share(share);
        match self.flags.builtin(&self.volume)? {
            Some(builtin) => builtin.volume()?.save_with_progress(&self.output, report)?,
            None => Volume::convert_with(&self.volume, &self.flags.options(), &self.output, report)?,
        }
        drop(progress);
        console::print(self.output.display())
    }
}
