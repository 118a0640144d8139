//! `shellvox export`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use shellvox::glam::DAffine3;
use shellvox::{
    Animation, Error, FramePattern, Instance, Interpolation, Model, Poser, PoserOptions, Result, Scene, Volume,
};

use super::binding::CageName;
use super::console::{self, Progress};
use super::farm::{self, FarmFlags};
use super::frames::FrameFlags;
use super::input::{InputFlags, has_extension, is_rig, is_scene};
use super::look::LookFlags;
use super::view_flags::DeviceFlags;

#[derive(Clone, Copy, ValueEnum)]
enum InterpolationName {
    Nearest,
    Linear,
}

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
    /// How a pose samples the values [default: nearest for what may be labels, and else linear].
    #[arg(long)]
    interpolation: Option<InterpolationName>,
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
        if !self.input.look.is_only_a_meaning() && !has_extension(&self.output, &["vox"]) {
            let cause = "only a .vox file holds a look, and the other formats keep the values";
            return Err(Error::input(cause, "leave out --look, --window and --density").in_file(&self.output));
        }
        if is_scene(&self.volume) || self.input.binding.is_mapped() {
            self.pose()
        } else if self.input.mesh.is_some() || is_rig(&self.volume) {
            self.input.binding.cage =
                self.input.binding.cage.filter(|&cage| cage == CageName::Shell).or(Some(CageName::Solid));
            self.pose()
        } else if self.frames != FrameFlags::default()
            || self.preserve_mass
            || self.rest_pose
            || self.interpolation.is_some()
        {
            Err(Error::input(
                "a volume with no mesh has no poses",
                "give --mesh, or leave out the flags that choose one",
            ))
        } else if self.farm.own(vec![&self.output], |path| path)?.is_empty() {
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
        let scene = self.input.open(&self.volume)?.scene;
        let (model, instance) = lone_instance(&scene).map_err(|error| error.in_file(&self.volume))?;
        let (mut frames, pattern) = (self.frames.select(&scene)?, FramePattern::parse(&self.output));
        frames.truncate(if self.rest_pose { 1 } else { usize::MAX });
        if pattern.is_none() && frames.len() > 1 {
            let cause = format!("{} frames cannot share one name", frames.len());
            return Err(
                Error::input(cause, "put #### in the name, or choose one frame with --frames").in_file(&self.output)
            );
        }
        let job = |frame: f64| {
            let time = (!self.rest_pose).then(|| time_in_clip(model, instance, frame / scene.fps())).transpose()?;
            Ok((time, pattern.as_ref().map_or(self.output.clone(), |pattern| pattern.path(frame))))
        };
        let jobs = frames.into_iter().map(job).collect::<Result<_>>().map_err(|error| error.in_file(&self.volume))?;
        let jobs = self.farm.own(jobs, |(_, path)| path)?;

        let mut options = PoserOptions::default();
        options.device = self.device.options();
        options.preserve_mass = self.preserve_mass;
        options.interpolation = self.interpolation.map(|name| match name {
            InterpolationName::Nearest => Interpolation::Nearest,
            InterpolationName::Linear => Interpolation::Linear,
        });
        let mut poser = Poser::new(model, &options).map_err(|error| error.in_file(&self.volume))?;
        let progress = Progress::new("exporting");
        farm::catch_signals();
        for (done, (time, path)) in (1..).zip(&jobs) {
            farm::go_on()?;
            poser.pose(*time)?.save(path)?;
            progress.set(done, jobs.len() as u64);
            console::print(path.display())?;
        }
        Ok(())
    }
}

/// A file holds one volume in its own space, so no other scene can be written as it stands.
fn lone_instance(scene: &Scene) -> Result<(&Model, &Instance)> {
    match scene.instances() {
        [instance] if instance.transform == DAffine3::IDENTITY && instance.clip.is_none() => {
            Ok((&scene.models()[instance.model], instance))
        }
        _ => Err(Error::input(
            "only a scene of one instance, with no transform and no clip of its own, can be exported",
            "export each model by its volume and its mesh",
        )),
    }
}

/// The moment of its model's animation that an instance shows at a time of its scene.
fn time_in_clip(model: &Model, instance: &Instance, time: f64) -> Result<f64> {
    const ROUNDING: f64 = 1e-9;
    let [start, end] = model.animation().map_or([0.0; 2], Animation::span);
    match start + instance.offset + instance.speed * time {
        moment if instance.loops && end > start && !(start - ROUNDING..=end + ROUNDING).contains(&moment) => {
            Err(Error::input(format!("at {time} s its instance has looped"), "choose earlier frames with --frames"))
        }
        moment => Ok(moment),
    }
}
