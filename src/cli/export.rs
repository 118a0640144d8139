//! `shellvox export`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::Args;
use shellvox::glam::DAffine3;
use shellvox::options::Options;
use shellvox::{
    CageKind, DeviceOptions, Error, FramePattern, Grids, InputGuard, Instance, Measure, Model, ModelFiles, OpenOptions,
    Poser, PoserOptions, Result, Scene, Volume,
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
    /// Also write the pose as a displacement field, as ITK reads it: a .nii, .nii.gz or .nrrd on the output's grid.
    #[arg(long, value_name = "FILE")]
    write_field: Option<PathBuf>,
    /// Also write the posed volume of each voxel over its volume at rest.
    #[arg(long, value_name = "FILE")]
    write_jacobian: Option<PathBuf>,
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
    subject: Subject,
    /// `None` at rest.
    time: Option<f64>,
    path: PathBuf,
}

#[derive(Clone, Copy)]
enum Subject {
    /// By its position.
    Volume(usize),
    Measure(Measure),
}

/// A frame's time in the model's own animation, or `None` at rest, and its number if the names are to have one.
type Moment = (Option<f64>, Option<f64>);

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
        let has_poses = is_bound || files.mesh.is_some() || files.field.is_some() || is_rig(&files.volume);
        self.measures().try_for_each(|(measure, path)| measure.check_output(path))?;
        files.with_heat = has_extension(&self.output, &["svx"]) && !has_poses && !self.sampling.has("like");
        let wants_frames = self.frames != FrameFlags::default() || FramePattern::parse(&self.output).is_some();
        let is_unposed_series = !has_poses && (wants_frames || Volume::is_sequence(&files.volume));
        let series =
            is_unposed_series.then(|| Model::load(&files)).transpose()?.filter(|model| model.frames().len() > 1);
        let chooses_pose = (self.frames != FrameFlags::default() && series.is_none()) || self.rest_pose;
        if !has_poses && (chooses_pose || self.measures().next().is_some()) {
            Err(Error::input(
                "a volume with no mesh has no poses",
                "give --mesh, or leave out the flags that choose one",
            ))
        } else if has_poses || self.sampling.has("like") {
            if !is_bound && files.cage != Some(CageKind::Shell) {
                files.cage = Some(CageKind::Solid);
            }
            let scene = match series {
                Some(model) => Scene::single(model),
                None if has_poses => Input::open(&files)?.scene,
                None => Scene::single(Model::still(self.open(0)?.main().clone())?),
            };
            self.pose(&scene, &files)
        } else if self.sampling.given.keys().any(|name| DeviceOptions::option(name).is_none()) {
            let remedy = "give --mesh or --like, or leave out --interpolation, --fill and --preserve-mass";
            Err(Error::input("a volume with no mesh and no other grid is not resampled", remedy))
        } else {
            series.map_or_else(|| self.convert(), |model| self.convert_frames(&Scene::single(model)))
        }
    }

    fn measures(&self) -> impl Iterator<Item = (Measure, &PathBuf)> {
        let paths = [(Measure::Field, &self.write_field), (Measure::Jacobian, &self.write_jacobian)];
        paths.into_iter().filter_map(|(measure, path)| Some((measure, path.as_ref()?)))
    }

    fn convert(&self) -> Result<()> {
        self.volumes.iter().for_each(InputGuard::protect);
        for Job { subject, path, .. } in self.jobs(&[(None, None)])? {
            let Subject::Volume(file) = subject else { continue };
            let progress = Progress::new("exporting");
            let files = self.files(file)?;
            let report = |share| progress.set_share(share);
            if files.appearance.is_none() && is_plain_file(&files) && !self.hides_in(file) {
                Volume::convert_with(&files.volume, &files.options, &path, report)?;
            } else {
                self.open(file)?.frame(0)?.save(&path, report)?;
            }
            drop(progress);
            console::print(path.display())?;
        }
        Ok(())
    }

    fn convert_frames(&self, scene: &Scene) -> Result<()> {
        let (model, moments) = (&scene.models()[0], self.moments(scene)?);
        let files = self.all_grids(model, true)?;
        write_each(&self.jobs(&moments)?, |Job { subject, time, path }, report| {
            let Subject::Volume(file) = *subject else { return Ok(()) };
            let frame = time.and_then(|time| model.frame_of(files[file].main(), time));
            files[file].frame(frame.unwrap_or_default())?.save(path, report)
        })
    }

    fn pose(&self, scene: &Scene, model_files: &ModelFiles) -> Result<()> {
        let first = &self.volumes[0];
        let (model, _) = lone_instance(scene).map_err(|error| error.in_file(first))?;
        let has_time = model.animation().is_some() || is_scene(first) || model.frames().len() > 1;
        let moments = if has_time { self.moments(scene)? } else { vec![(None, None)] };
        let (options, files) = (self.sampling.options()?, self.all_grids(model, has_time)?);
        let jobs = self.jobs(&moments)?;
        if jobs.is_empty() {
            return Ok(());
        }

        let mut poser = Poser::of_files(model, files, &options).map_err(|error| error.in_file(first))?;
        let times: Vec<Option<f64>> = moments.iter().map(|&(time, _)| time).collect();
        let mesh = model_files.mesh.as_ref().or(model_files.field.as_ref());
        poser.prepare(&times, &self.output).map_err(|error| error.in_file(mesh.unwrap_or(first)))?;
        write_each(&jobs, |Job { subject, time, path }, report| match *subject {
            Subject::Volume(file) => poser.save(file, *time, path, report),
            Subject::Measure(measure) => poser.save_measure(measure, *time, path, report),
        })
    }

    /// Those of every volume. The first are the model's, if it was loaded from that file.
    fn all_grids(&self, model: &Model, is_loaded: bool) -> Result<Vec<Grids>> {
        let grids = |file: usize| if file == 0 && is_loaded { model.grids(&self.output) } else { self.open(file) };
        (0..self.volumes.len()).map(grids).collect()
    }

    /// One of the volumes, with no mesh. `--grid` is for the first, and for any other that has grids.
    fn files(&self, file: usize) -> Result<ModelFiles> {
        let mut files = self.model.files(&self.volumes[file])?;
        files.with_heat = false;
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

    fn moments(&self, scene: &Scene) -> Result<Vec<Moment>> {
        let (model, instance) = lone_instance(scene)?;
        let is_numbered = |path: &PathBuf| FramePattern::parse(path).is_some();
        let mut frames =
            if is_numbered(&self.output) { self.frames.select(scene) } else { self.frames.select_main(scene) }?;
        frames.truncate(if self.rest_pose { 1 } else { usize::MAX });
        let mut outputs = [&self.output].into_iter().chain(self.measures().map(|(_, path)| path));
        if let Some(plain) = outputs.find(|path| frames.len() > 1 && !is_numbered(path)) {
            let cause = format!("{} frames cannot share one name", frames.len());
            return Err(Error::input(cause, "put #### in the name, or choose one frame with --frames").in_file(plain));
        }
        let moment = |frame: f64| {
            let time = (!self.rest_pose).then(|| time_in_clip(model, instance, frame / scene.fps())).transpose()?;
            Ok((time, Some(frame)))
        };
        frames.into_iter().map(moment).collect::<Result<_>>().map_err(|error| error.in_file(&self.volumes[0]))
    }

    /// Each volume and each measure at each moment, as far as this process is to write them.
    fn jobs(&self, moments: &[Moment]) -> Result<Vec<Job>> {
        let volumes =
            self.volumes.iter().enumerate().map(|(file, volume)| (Subject::Volume(file), &self.output, volume));
        let measures = self.measures().map(|(measure, path)| (Subject::Measure(measure), path, &self.volumes[0]));
        let subjects: Vec<(Subject, &PathBuf, &PathBuf)> = volumes.chain(measures).collect();
        let mut outputs = HashSet::new();
        if let Some((subject, output, volume)) =
            subjects.iter().find(|(_, output, volume)| !outputs.insert(named(output, volume)))
        {
            let error = match subject {
                Subject::Volume(_) => Error::input(
                    format!("{} and another volume would share this name", volume.display()),
                    format!("put {NAME} in it, and give the volumes different names"),
                ),
                Subject::Measure(_) => Error::input("two outputs would share this name", "give each its own"),
            };
            return Err(error.in_file(named(output, volume)));
        }
        let jobs = moments.iter().flat_map(|&(time, frame)| {
            subjects.iter().map(move |&(subject, output, volume)| {
                let numbered = FramePattern::parse(output).zip(frame).map(|(pattern, frame)| pattern.path(frame));
                Job { subject, time, path: named(numbered.as_ref().unwrap_or(output), volume) }
            })
        });
        self.farm.share(jobs.collect(), |job| &job.path)
    }
}

/// `write` is given a function to which it reports the share that is done.
fn write_each(jobs: &[Job], write: impl Fn(&Job, &(dyn Fn(f64) + Sync)) -> Result<()>) -> Result<()> {
    let progress = Progress::new("exporting");
    farm::catch_signals();
    for (done, job) in jobs.iter().enumerate() {
        farm::go_on()?;
        write(job, &|share| progress.set_share((done as f64 + share) / jobs.len() as f64))?;
        console::print(job.path.display())?;
    }
    Ok(())
}

/// An output's name for a volume. That loses only the extensions that say its format, so `a.1.nii.gz` gives `a.1`.
fn named(output: &Path, volume: &Path) -> PathBuf {
    let mut name = builtin_name(volume).map_or(volume, Path::new);
    let stem = |name| Path::new(Path::file_stem(name).unwrap_or_default());
    name = stem(name);
    if has_extension(name, &["nii", "seg"]) {
        name = stem(name);
    }
    // A sequence's name has no use for its placeholder.
    let name = name.to_string_lossy();
    let name = if Volume::is_sequence(volume) { name.trim_end_matches(['#', '*', '.', '_', '-']) } else { &name };
    output.to_str().map_or(output.to_owned(), |output| output.replace(NAME, name).into())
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
    let [start, end] = model.span();
    match start + instance.offset + instance.speed * time {
        moment if instance.loops && end > start && !(start - ROUNDING..=end + ROUNDING).contains(&moment) => {
            Err(Error::input(format!("at {time} s its instance has looped"), "choose earlier frames with --frames"))
        }
        moment => Ok(moment),
    }
}
