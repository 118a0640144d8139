//! `shellvox export`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::Args;
use shellvox::glam::DAffine3;
use shellvox::options::Options;
use shellvox::{
    Animation, CageKind, DeviceOptions, Error, FramePattern, Grids, InputGuard, Instance, Model, ModelFiles,
    OpenOptions, Poser, PoserOptions, Result, Scene, Volume,
};

use super::console::{self, Progress};
use super::flags::farm::{self, FarmFlags};
use super::flags::frames::FrameFlags;
use super::flags::input::{Input, builtin_name, has_extension, is_plain_file, is_rig, is_scene};
use super::flags::options::Flags;

/// In the output's name, it stands for each volume's.
const NAME: &str = "{name}";

#[derive(Args)]
pub struct Export {
    /// Voxel files, or builtin:NAME. The first is bound to the mesh, and the others follow it onto one grid.
    #[arg(required = true, value_name = "VOLUME")]
    volumes: Vec<PathBuf>,
    /// The file to write: .vdb, .nrrd, .nii, .nii.gz, .vox or .svx. {name} is each volume's name, and #### the frame.
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Write the pose that the voxels have, and no frame.
    #[arg(long, conflicts_with_all = ["frames", "time"])]
    rest_pose: bool,
    #[command(flatten)]
    model: Flags<ModelFiles>,
    #[command(flatten)]
    frames: FrameFlags,
    #[command(flatten)]
    sampling: Flags<PoserOptions>,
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
    pub fn run(self) -> Result<()> {
        Volume::check_output(&self.output)?;
        let mut files = self.model.files(&self.volumes[0])?;
        // `--look labels` only says what the values stand for.
        let is_styled = self.model.given.get("look").is_some_and(|look| look != "labels");
        if (is_styled || self.model.has("window") || self.model.has("density"))
            && !has_extension(&self.output, &["vox"])
        {
            let cause = "only a .vox file holds a look, and the other formats keep the values";
            return Err(Error::input(cause, "leave out --look, --window and --density").in_file(&self.output));
        }
        let is_bound = is_scene(&files.volume) || files.mapping.is_some();
        let has_poses = is_bound || files.mesh.is_some() || is_rig(&files.volume);
        if !has_poses && (self.frames != FrameFlags::default() || self.rest_pose) {
            Err(Error::input(
                "a volume with no mesh has no poses",
                "give --mesh, or leave out the flags that choose one",
            ))
        } else if has_poses || self.sampling.has("like") {
            if !is_bound && files.cage != Some(CageKind::Shell) {
                files.cage = Some(CageKind::Solid);
            }
            self.pose(&files, has_poses)
        } else if self.sampling.given.keys().any(|name| DeviceOptions::option(name).is_none()) {
            let remedy = "give --mesh or --like, or leave out --interpolation, --fill and --preserve-mass";
            Err(Error::input("a volume with no mesh and no other grid is not resampled", remedy))
        } else {
            self.convert()
        }
    }

    fn convert(&self) -> Result<()> {
        self.volumes.iter().for_each(InputGuard::protect);
        for Job { file, path, .. } in self.farm.share(self.jobs(&[(None, self.output.clone())])?, |job| &job.path)? {
            let progress = Progress::new("exporting");
            let files = self.files(file)?;
            let report = |share| progress.set_share(share);
            if files.appearance.is_none() && is_plain_file(&files) && !self.hides_in(file) {
                Volume::convert_with(&files.volume, &files.options, &path, report)?;
            } else {
                self.open(file)?.save(&path, report)?;
            }
            drop(progress);
            console::print(path.display())?;
        }
        Ok(())
    }

    fn pose(&self, model_files: &ModelFiles, has_poses: bool) -> Result<()> {
        let first = &self.volumes[0];
        let scene = match has_poses {
            true => Input::open(model_files)?.scene,
            false => Scene::single(Model::still(self.open(0)?.main().clone())?),
        };
        let (model, instance) = lone_instance(&scene).map_err(|error| error.in_file(first))?;
        let moments =
            if has_poses { self.moments(&scene, model, instance)? } else { vec![(None, self.output.clone())] };
        let options = self.sampling.options()?;
        let mut files = Vec::new();
        for file in 0..self.volumes.len() {
            files.push(if file == 0 && has_poses { model.grids(&self.output)? } else { self.open(file)? });
        }
        let jobs = self.farm.share(self.jobs(&moments)?, |job| &job.path)?;
        if jobs.is_empty() {
            return Ok(());
        }

        let mut poser = Poser::of_files(model, files, &options).map_err(|error| error.in_file(first))?;
        let times: Vec<Option<f64>> = moments.iter().map(|&(time, _)| time).collect();
        poser
            .prepare(&times, &self.output)
            .map_err(|error| error.in_file(model_files.mesh.as_ref().unwrap_or(first)))?;
        let progress = Progress::new("exporting");
        farm::catch_signals();
        for (done, Job { file, time, path }) in jobs.iter().enumerate() {
            farm::go_on()?;
            poser.save(*file, *time, path, |share| progress.set_share((done as f64 + share) / jobs.len() as f64))?;
            console::print(path.display())?;
        }
        Ok(())
    }

    /// One of the volumes, with no mesh. `--grid` is for the first, and for any other that has grids.
    fn files(&self, file: usize) -> Result<ModelFiles> {
        let mut files = self.model.files(&self.volumes[file])?;
        if file > 0 && is_plain_file(&files) && !has_extension(&files.volume, &["vdb", "nvdb"]) {
            files.options = OpenOptions::default();
        }
        Ok(files)
    }

    /// `--hide` and `--only` are for the first volume.
    fn hides_in(&self, file: usize) -> bool {
        file == 0 && (self.model.has("hide") || self.model.has("only"))
    }

    fn open(&self, file: usize) -> Result<Grids> {
        let files = self.files(file)?;
        if self.hides_in(file) {
            return Model::load(&files)?.grids(&self.output);
        } else if !is_plain_file(&files) {
            return files.open_volume().map(|volume| Grids::single(volume, &files.volume));
        }
        let grids = Grids::open(&files.volume, &files.options, &self.output)?;
        files
            .appearance
            .iter()
            .try_fold(grids, |grids, appearance| grids.map_main(|main| main.with_appearance(appearance)))
    }

    /// The time of each frame in the model's own animation, and the output's name for it.
    fn moments(&self, scene: &Scene, model: &Model, instance: &Instance) -> Result<Vec<(Option<f64>, PathBuf)>> {
        let mut frames = self.frames.select(scene)?;
        let pattern = FramePattern::parse(&self.output);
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
