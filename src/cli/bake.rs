//! `shellvox bake`.

use std::path::{Path, PathBuf};

use clap::Args;
use shellvox::{Error, ModelFiles, Result, Volume, Voxelization};

use super::console::{self, Progress};
use super::flags::input::{has_extension, is_mesh, is_plain_file};
use super::flags::options::{Flags, Selection};

/// How the voxels are made or read.
struct Voxels;

impl Selection for Voxels {
    type Of = ModelFiles;

    fn takes(name: &str) -> bool {
        matches!(name, "resolution" | "grid")
    }
}

#[derive(Args)]
pub struct Bake {
    /// A voxel file, builtin:NAME, or a detailed mesh (OBJ, PLY, STL, glTF, FBX or Collada).
    input: PathBuf,
    /// The .svx file to write.
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Fill a mesh's inside, not only its surface.
    #[arg(long)]
    solid: bool,
    #[command(flatten)]
    voxels: Flags<Voxels>,
}

impl Bake {
    pub fn run(self) -> Result<()> {
        check_output(&self.output).map_err(|error| error.in_file(&self.output))?;
        let files = self.voxels.files(&self.input)?;
        let generated = self.generated(&files)?;
        let progress = Progress::new("baking");
        let report = |share| progress.set_share(share);
        match generated {
            Some(volume) => volume.save_with_progress(&self.output, report)?,
            None => Volume::convert_with(&self.input, &files.options, &self.output, report)?,
        }
        drop(progress);
        console::print(self.output.display())
    }

    /// The voxels of a mesh or a built-in model; `None` for a voxel file.
    fn generated(&self, files: &ModelFiles) -> Result<Option<Volume>> {
        if is_mesh(&self.input) {
            let mut voxelization = Voxelization::default();
            voxelization.resolution = files.resolution.unwrap_or(voxelization.resolution);
            voxelization.solid = self.solid;
            return Volume::from_mesh_file(&self.input, &voxelization).map(Some);
        }
        if Volume::is_sequence(&self.input) {
            let error = Error::input("bake writes one volume", "give a sequence to export, with -o 'name.####.svx'");
            return Err(error.in_file(&self.input));
        } else if self.solid {
            return Err(Error::input("only a mesh can be made solid", "leave out --solid").in_file(&self.input));
        }
        (!is_plain_file(files)).then(|| files.open_volume()).transpose()
    }
}

/// Refuses a name that would otherwise fail only after the input has been read. It leaves nothing on the disk.
fn check_output(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Err(Error::input("this is a folder", "name a file in it, such as model.svx"));
    }
    if !has_extension(path, &["svx"]) {
        return Err(Error::input("bake writes only .svx files", "end the name in .svx"));
    }
    let nearest_folder = path.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(Path::new("."));
    tempfile::tempfile_in(nearest_folder).map(drop).map_err(|error| {
        Error::resource(format!("cannot be written: {error}"), "choose a path in a folder that you may write to")
    })
}
