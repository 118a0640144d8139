//! `shellvox export`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use shellvox::glam::DAffine3;
use shellvox::{
    Animation, Error, FramePattern, Grids, InputGuard, Instance, Interpolation, Model, OpenOptions, Poser,
    PoserOptions, Result, Scene, Volume,
};

use super::console::{self, Progress};
use super::flags::binding::CageName;
use super::flags::farm::{self, FarmFlags};
use super::flags::frames::FrameFlags;
use super::flags::input::{InputFlags, builtin_name, has_extension, is_rig, is_scene};
use super::flags::view::DeviceFlags;

/// In the output's name, it stands for each volume's.
const NAME: &str = "{name}";

#[derive(Clone, Copy, ValueEnum)]
enum InterpolationName {
    Nearest,
    Linear,
    Cubic,
}

#[derive(Args)]
pub struct Export {
    /// Voxel files, or builtin:NAME. The first is bound to the mesh, and the others follow it onto one grid.
    #[arg(required = true, value_name = "VOLUME")]
    volumes: Vec<PathBuf>,
    /// The file to write: .vdb, .nrrd, .nii, .nii.gz, .vox or .svx. {name} is each volume's name, and #### the frame.
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Write on the grid of this voxel file [default: the first volume's, grown to hold the pose].
    #[arg(long, value_name = "FILE")]
    like: Option<PathBuf>,
    /// The value of new voxels [default: the volume's background].
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    fill: Option<f64>,
    /// Make a medium denser where the pose squeezes it, and thinner where it stretches it.
    #[arg(long)]
    preserve_mass: bool,
    /// How the values are sampled [default: nearest for what may be labels, and else linear].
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

/// One file to write.
struct Job {
    /// The position of its volume.
    file: usize,
    /// `None` at rest.
    time: Option<f64>,
    path: PathBuf,
}

impl Export {
    pub fn run(mut self) -> Result<()> {
        Volume::check_output(&self.output)?;
        if !self.input.look.is_only_a_meaning() && !has_extension(&self.output, &["vox"]) {
            let cause = "only a .vox file holds a look, and the other formats keep the values";
            return Err(Error::input(cause, "leave out --look, --window and --density").in_file(&self.output));
        }
        let is_bound = is_scene(&self.volumes[0]) || self.input.binding.is_mapped();
        let has_poses = is_bound || self.input.mesh.is_some() || is_rig(&self.volumes[0]);
        let has_sampling = self.preserve_mass || self.interpolation.is_some() || self.fill.is_some();
        if !has_poses && (self.frames != FrameFlags::default() || self.rest_pose) {
            Err(Error::input(
                "a volume with no mesh has no poses",
                "give --mesh, or leave out the flags that choose one",
            ))
        } else if has_poses || self.like.is_some() {
            let cage = &mut self.input.binding.cage;
            *cage =
                if is_bound { *cage } else { cage.filter(|&cage| cage == CageName::Shell).or(Some(CageName::Solid)) };
            self.pose(has_poses)
        } else if has_sampling {
            let remedy = "give --mesh or --like, or leave out --interpolation, --fill and --preserve-mass";
            Err(Error::input("a volume with no mesh and no other grid is not resampled", remedy))
        } else {
            self.convert()
        }
    }

    fn convert(&self) -> Result<()> {
        self.volumes.iter().for_each(InputGuard::protect);
        for Job { file, path, .. } in self.farm.own(self.jobs(&[(None, self.output.clone())])?, |job| &job.path)? {
            let (progress, volume, flags) = (Progress::new("exporting"), &self.volumes[file], &self.input.volume);
            let report = |share| progress.set_share(share);
            if self.input.look.appearance()?.is_none() && flags.is_plain_file(volume) {
                Volume::convert_with(volume, &self.options_for(file), &path, report)?;
            } else {
                self.open(file)?.save(&path, report)?;
            }
            drop(progress);
            console::print(path.display())?;
        }
        Ok(())
    }

    fn pose(&self, has_poses: bool) -> Result<()> {
        let first = &self.volumes[0];
        let scene = match has_poses {
            true => self.input.open(first)?.scene,
            false => Scene::single(Model::still(self.open(0)?.main().clone())?),
        };
        let (model, instance) = lone_instance(&scene).map_err(|error| error.in_file(first))?;
        let moments =
            if has_poses { self.moments(&scene, model, instance)? } else { vec![(None, self.output.clone())] };
        let (options, mut files) = (self.poser_options()?, Vec::new());
        for file in 0..self.volumes.len() {
            files.push(if file == 0 && has_poses { model.grids(&self.output)? } else { self.open(file)? });
        }
        let jobs = self.farm.own(self.jobs(&moments)?, |job| &job.path)?;
        if jobs.is_empty() {
            return Ok(());
        }

        let mut poser = Poser::of_files(model, files, &options).map_err(|error| error.in_file(first))?;
        let times: Vec<Option<f64>> = moments.iter().map(|&(time, _)| time).collect();
        poser
            .prepare(&times, &self.output)
            .map_err(|error| error.in_file(self.input.mesh.as_ref().unwrap_or(first)))?;
        let progress = Progress::new("exporting");
        farm::catch_signals();
        for (done, Job { file, time, path }) in jobs.iter().enumerate() {
            farm::go_on()?;
            poser.save(*file, *time, path, |share| progress.set_share((done as f64 + share) / jobs.len() as f64))?;
            console::print(path.display())?;
        }
        Ok(())
    }

    fn poser_options(&self) -> Result<PoserOptions> {
        let mut options = PoserOptions::default();
        options.device = self.device.options();
        options.preserve_mass = self.preserve_mass;
        options.fill = self.fill;
        options.like =
            self.like.as_ref().map(|like| Volume::open(like).map(|like| like.layout().clone())).transpose()?;
        options.interpolation = self.interpolation.map(|name| match name {
            InterpolationName::Nearest => Interpolation::Nearest,
            InterpolationName::Linear => Interpolation::Linear,
            InterpolationName::Cubic => Interpolation::Cubic,
        });
        Ok(options)
    }

    /// `--grid` is for the first volume, and for any other that has grids.
    fn options_for(&self, file: usize) -> OpenOptions {
        let volume = &self.volumes[file];
        let has_grids = file == 0 || has_extension(volume, &["vdb", "nvdb"]);
        if has_grids { self.input.volume.files(volume).options } else { OpenOptions::default() }
    }

    /// One of the volumes, with no mesh.
    fn open(&self, file: usize) -> Result<Grids> {
        let (volume, InputFlags { volume: flags, look, .. }) = (&self.volumes[file], &self.input);
        if !flags.is_plain_file(volume) {
            return flags.open(volume, look).map(|opened| Grids::single(opened, volume));
        }
        let grids = Grids::open(volume, &self.options_for(file), &self.output)?;
        look.appearance()?.into_iter().try_fold(grids, |grids, look| grids.map_main(|main| main.with_appearance(&look)))
    }

    /// The time of each frame in the model's own animation, and the output's name for it.
    fn moments(&self, scene: &Scene, model: &Model, instance: &Instance) -> Result<Vec<(Option<f64>, PathBuf)>> {
        let (mut frames, pattern) = (self.frames.select(scene)?, FramePattern::parse(&self.output));
        frames.truncate(if self.rest_pose { 1 } else { usize::MAX });
        if pattern.is_none() && frames.len() > 1 {
            let cause = format!("{} frames cannot share one name", frames.len());
            return Err(
                Error::input(cause, "put #### in the name, or choose one frame with --frames").in_file(&self.output)
            );
        }
        let moment = |frame: f64| {
            let time = (!self.rest_pose).then(|| time_in_clip(model, instance, frame / scene.fps())).transpose()?;
            Ok((time, pattern.as_ref().map_or(self.output.clone(), |pattern| pattern.path(frame))))
        };
        frames.into_iter().map(moment).collect::<Result<_>>().map_err(|error| error.in_file(&self.volumes[0]))
    }

    /// Each volume at each moment.
    fn jobs(&self, moments: &[(Option<f64>, PathBuf)]) -> Result<Vec<Job>> {
        let mut outputs = HashSet::new();
        if let Some(second) = self.volumes.iter().find(|volume| !outputs.insert(named(&self.output, volume))) {
            let cause = format!("{} and another volume would share this name", second.display());
            let remedy = format!("put {NAME} in it, and give the volumes different names");
            return Err(Error::input(cause, remedy).in_file(named(&self.output, second)));
        }
        let files = || self.volumes.iter().enumerate();
        let jobs = moments.iter().flat_map(|(time, path)| {
            files().map(|(file, volume)| Job { file, time: *time, path: named(path, volume) })
        });
        Ok(jobs.collect())
    }
}

/// An output's name for a volume. That loses only the extensions that say its format, so `a.1.nii.gz` gives `a.1`.
fn named(output: &Path, volume: &Path) -> PathBuf {
    let mut name = builtin_name(volume).map_or(volume, Path::new);
    let stem = |name| Path::new(Path::file_stem(name).unwrap_or_default());
    name = stem(name);
    if has_extension(name, &["nii", "seg"]) {
        name = stem(name);
    }
    output.to_str().map_or(output.to_owned(), |output| output.replace(NAME, &name.to_string_lossy()).into())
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
