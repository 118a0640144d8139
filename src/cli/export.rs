//! `shellvox export`.

use std::path::PathBuf;

use clap::Args;
use shellvox::{Error, Result, Volume};

use super::console::{self, Progress};
use super::input::{VolumeFlags, has_extension};
use super::look::LookFlags;

#[derive(Args)]
pub struct Export {
    /// A voxel file, or builtin:NAME.
    volume: PathBuf,
    /// The file to write: .vdb, .nrrd, .nii, .nii.gz, .vox or .svx.
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    flags: VolumeFlags,
    #[command(flatten)]
    look: LookFlags,
}

impl Export {
    pub fn run(self) -> Result<()> {
        let progress = Progress::new("exporting");
        let report = |share| progress.set_share(share);
        let has_look = self.look != LookFlags::default();
        if has_look && !has_extension(&self.output, &["vox"]) {
            let cause = "only a .vox file holds a look, and the other formats keep the values";
            return Err(Error::input(cause, "leave out --look, --window and --density").in_file(&self.output));
        } else if has_look || self.flags.builtin(&self.volume)?.is_some() {
            let volume = self.look.apply(&self.volume, || self.flags.open(&self.volume))?;
            volume.save_with_progress(&self.output, report)?;
        } else {
            Volume::convert_with(&self.volume, &self.flags.options(), &self.output, report)?;
        }
        drop(progress);
        console::print(self.output.display())
    }
}
