//! `shellvox cage`.

use std::path::PathBuf;

use clap::Args;
use shellvox::{Error, Result};

use super::console;
use super::flags::input::{VolumeFlags, has_extension};
use super::flags::look::LookFlags;

#[derive(Args)]
pub struct Cage {
    /// A voxel file, or builtin:NAME.
    volume: PathBuf,
    /// The .obj file to write.
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The most triangles.
    #[arg(long, value_name = "N", default_value_t = 2000)]
    triangles: usize,
    #[command(flatten)]
    flags: VolumeFlags,
    #[command(flatten)]
    look: LookFlags,
}

impl Cage {
    pub fn run(self) -> Result<()> {
        if !has_extension(&self.output, &["obj"]) {
            return Err(Error::input("cannot write a mesh to this name", "use a .obj file").in_file(&self.output));
        }
        let volume = self.flags.open(&self.volume, &self.look)?;
        volume.coarse_mesh(self.triangles).map_err(|error| error.in_file(&self.volume))?.save(&self.output)?;
        console::print(self.output.display())
    }
}
