//! `shellvox cage`.

use std::path::PathBuf;

use clap::Args;
use shellvox::{Error, ModelFiles, Result};

use super::console;
use super::flags::input::{has_extension, is_of_volume};
use super::flags::options::{Flags, Selection};

/// How the voxels are read, and which of them show.
struct Voxels;

impl Selection for Voxels {
    type Of = ModelFiles;

    fn takes(name: &str) -> bool {
        is_of_volume(name)
    }
}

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
    voxels: Flags<Voxels>,
}

impl Cage {
    pub fn run(self) -> Result<()> {
        if !has_extension(&self.output, &["obj"]) {
            return Err(Error::input("cannot write a mesh to this name", "use a .obj file").in_file(&self.output));
        }
        let volume = self.voxels.files(&self.volume)?.open_volume()?;
        volume.coarse_mesh(self.triangles).map_err(|error| error.in_file(&self.volume))?.save(&self.output)?;
        console::print(self.output.display())
    }
}
