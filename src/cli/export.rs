//! `shellvox export`.

use std::path::PathBuf;

use clap::Args;
use shellvox::{Animation, Error, FramePattern, Poser, PoserOptions, Result, Scene, Volume};

use super::binding::CageName;
use super::console::{self, Progress};
use super::farm::{self, FarmFlags};
use super::frames::FrameFlags;
use super::input::{InputFlags, has_extension, is_rig, is_scene};
use super::look::LookFlags;
use super::view_flags::DeviceFlags;

#[derive(Args)]
pub struct Export {
    /// A voxel file, or builtin:NAME.
    volume: PathBuf,
    /// The file to write: .vdb, .nrrd, .nii, .nii.gz, .vox or .svx. With a mesh, a pattern such as 'posed.####.vdb'.
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Make a medium denser where the pose squeezes it, and thinner where it stretches it.
    #[arg(long)]
    preserve_mass: bool,
    /// Write the pose that the voxels have, and no frame.
    #[arg(long, conflicts_with_all = ["frames", "time"])]
    rest_pose: bool,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    frames: FrameFlags,
    #[command(flatten)]
    device: DeviceFlags,
    #[command(flatten)]
    farm: FarmFlags,
}

impl Export {
    pub fn run(mut self) -> Result<()> {
        Volume::check_output(&self.output)?;
        if self.input.look != LookFlags::default() && !has_extension(&self.output, &["vox"]) {
            let cause = "only a .vox file holds a look, and the other formats keep the values";
            return Err(Error::input(cause, "leave out --look, --window and --density").in_file(&self.output));
        }
        if is_scene(&self.volume) {
            self.pose()
        } else if self.input.mesh.is_some() || is_rig(&self.volume) {
            self.input.binding.cage =
                self.input.binding.cage.filter(|&cage| cage == CageName::Shell).or(Some(CageName::Solid));
            self.pose()
        } else if self.frames != FrameFlags::default() || self.preserve_mass || self.rest_pose {
            Err(Error::input(
                "a volume with no mesh has no poses",
                "give --mesh, or leave out the flags that choose one",
            ))
        } else if self.farm.own(vec![&self.output], |path| path).is_empty() {
            Ok(())
        } else {
            self.convert()
        }
    }

    fn convert(&self) -> Result<()> {
        let (progress, InputFlags { volume: flags, look, .. }) = (Progress::new("exporting"), &self.input);
        let report = |share| progress.set_share(share);
        if *look != LookFlags::default() || !flags.is_plain_file(&self.volume) {
            flags.open(&self.volume, look)?.save_with_progress(&self.output, report)?;
        } else {
            Volume::convert_with(&self.volume, &flags.files(&self.volume).options, &self.output, report)?;
        }
        drop(progress);
        console::print(self.output.display())
    }

    fn pose(&self) -> Result<()> {
        let model = self.input.open_model(&self.volume)?;
        let (fps, pattern) = (model.animation().map_or(24.0, Animation::fps), FramePattern::parse(&self.output));
        let mut frames = self.frames.select(&Scene::single(model.clone()))?;
        frames.truncate(if self.rest_pose { 1 } else { usize::MAX });
        if pattern.is_none() && frames.len() > 1 {
            let cause = format!("{} frames cannot share one name", frames.len());
            return Err(
                Error::input(cause, "put #### in the name, or choose one frame with --frames").in_file(&self.output)
            );
        }
        let mut options = PoserOptions::default();
        (options.device, options.preserve_mass) = (self.device.options(), self.preserve_mass);
        let (mut poser, progress) = (Poser::new(&model, &options)?, Progress::new("exporting"));
        let path = |frame| pattern.as_ref().map_or(self.output.clone(), |pattern| pattern.path(frame));
        let frames = self.farm.own(frames.into_iter().map(|frame| (frame, path(frame))).collect(), |(_, path)| path);
        farm::catch_signals();
        for (done, (frame, path)) in (1..).zip(&frames) {
            farm::go_on()?;
            poser.pose((!self.rest_pose).then_some(frame / fps))?.save(path)?;
            progress.set(done, frames.len() as u64);
            console::print(path.display())?;
        }
        Ok(())
    }
}
