//! Turns a model's poses into volumes of their own.

mod plan;
mod sources;

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use glam::DVec3;

use self::plan::Plan;
use crate::formats::has_extension;
use crate::options::{Form, OptionSpec, option, options};
use crate::render::cpu_info;
use crate::resample::{Domain, Resampler, Source};
use crate::{Animation, DeviceInfo, DeviceOptions, Error, Grids, Interpolation, Layout, Model, Result, Volume};

options! {
    /// Choices for [`Poser::new`]. Start from the default and change fields.
    #[derive(Clone, Debug)]
    pub struct PoserOptions in "Sampling" {
        /// Its `cache_bytes` bound the memory that the sources' voxels take while they are resampled, by default 1 GiB.
        device: DeviceOptions = DeviceOptions::default() => OptionSpec::nested();
        /// Make a medium denser where the pose squeezes it, and thinner where it stretches it.
        preserve_mass: bool = false => option("preserve-mass");
        /// How the values are sampled.
        interpolation: Option<Interpolation> = None
            => option("interpolation").by_default("nearest for what may be labels, and else linear");
        /// Write on the grid of this voxel file.
        like: Option<Layout> = None => grid_of_file("like").by_default("the first volume's, grown to hold the pose");
        /// The value of the voxels that the pose does not reach.
        fill: Option<f64> = None => option("fill").value_name("VALUE").by_default("the volume's background");
    }
}

fn grid_of_file(name: &'static str) -> OptionSpec<Option<Layout>> {
    OptionSpec::custom(
        name,
        Form::Path,
        |_| None,
        |grid, path| Volume::open(path).map(|volume| *grid = Some(volume.layout().clone())),
    )
}

/// Resamples a model with a solid cage, pose by pose, on all cores. `docs/exports.md` has the rules.
///
/// Each result is in its volume's own space, and has that file's type of numbers. Only the channels that
/// [`Volume::save`] would keep in a `.nrrd` are resampled.
pub struct Poser {
    files: Vec<Grids>,
    /// For each volume of each file, its position among the resampler's sources.
    sources: Vec<Vec<usize>>,
    resampler: Arc<Resampler>,
    animation: Option<Arc<Animation>>,
    plan: Plan,
    device: DeviceInfo,
    resample_ms: f64,
}

impl Poser {
    /// For the model's own volume.
    ///
    /// # Errors
    /// The model has no solid cage, the options do not suit its values, or it cannot be read.
    pub fn new(model: &Model, options: &PoserOptions) -> Result<Self> {
        Self::of_files(model, vec![Grids::single(model.own_volume()?, "the volume")], options)
    }

    /// For several files that one cage carries onto one grid. The first is [`Model::grids`]. The others lie in its
    /// world, once their anatomical spaces and their units are converted.
    ///
    /// # Errors
    /// As for [`Poser::new`], or there is no file.
    pub fn of_files(model: &Model, files: Vec<Grids>, options: &PoserOptions) -> Result<Self> {
        if files.is_empty() {
            return Err(Error::input("there is no volume to pose", "give the model's own first"));
        }
        let (sources, positions) = sources::open(model, &files, options)?;
        let plan = Plan::new(model, &files, &positions, options.like.as_ref());
        let domain = domain(model, &sources, options)?;
        let apart = sources::apart(model, &domain, &sources[0], &files[0].path, options)?;
        let resampler = Arc::new(Resampler::new(domain, sources, apart)?);
        let animation = model.deformer().map(|deformer| deformer.animation.clone());
        Ok(Self { files, sources: positions, resampler, animation, plan, device: cpu_info(), resample_ms: 0.0 })
    }

    /// The processor that resamples.
    pub fn device(&self) -> &DeviceInfo {
        &self.device
    }

    /// How long the last [`Poser::pose`] took.
    pub fn resample_ms(&self) -> f64 {
        self.resample_ms
    }

    /// Checks the poses at some times before any is written, and gives them one grid if `output` is a dense format.
    ///
    /// # Errors
    /// A frame cannot be read, or its size is absurd.
    pub fn prepare(&mut self, times: &[Option<f64>], output: impl AsRef<Path>) -> Result<()> {
        let poses =
            times.iter().map(|&time| points(&self.resampler.domain, self.animation.as_deref(), time, &self.plan));
        let extents = self.plan.extents(&self.resampler, poses)?;
        if Grids::is_dense(output.as_ref()) { self.plan.share(&extents) } else { Ok(()) }
    }

    /// The first volume at a time in seconds, or else in its rest pose, which gives back its own voxels.
    ///
    /// The grid grows to hold the pose. A pose that has left the old grid altogether gets just the part that it needs.
    ///
    /// # Errors
    /// A frame or the volume cannot be read, or the pose is too large.
    pub fn pose(&mut self, time: Option<f64>) -> Result<Volume> {
        let began = Instant::now();
        let volume = in_memory(self.posed(0, time)?.main(), self.files[0].main())?;
        self.resample_ms = 1e3 * began.elapsed().as_secs_f64();
        Ok(volume)
    }

    /// Writes a pose of one of the files, tile by tile, in memory that does not grow with it. Only a `.vox` is held
    /// whole.
    ///
    /// # Errors
    /// As for [`Poser::pose`] and [`Grids::save`].
    ///
    /// # Panics
    /// There is no file of that number.
    pub fn save(
        &self,
        file: usize,
        time: Option<f64>,
        path: impl AsRef<Path>,
        progress: impl Fn(f64) + Sync,
    ) -> Result<()> {
        let mut posed = self.posed(file, time)?;
        let began = Instant::now();
        if has_extension(path.as_ref(), "vox") {
            posed = posed.map_main(|volume| in_memory(volume, self.files[file].main()))?;
        }
        posed.save(&path, progress)?;
        log::debug!("{}: posed and written in {:.2} s", path.as_ref().display(), began.elapsed().as_secs_f64());
        Ok(())
    }

    fn posed(&self, file: usize, time: Option<f64>) -> Result<Grids> {
        let points = points(&self.resampler.domain, self.animation.as_deref(), time, &self.plan)?;
        let volume = |&source: &usize| {
            let (target, voxels) = self.plan.grid(&self.resampler, source, &points)?;
            self.resampler.volume(source, &points, target, voxels)
        };
        let volumes = self.sources[file].iter().map(volume).collect::<Result<_>>()?;
        Ok(Grids { volumes, ..self.files[file].clone() })
    }
}

/// With mips, and the look of the volume at rest.
fn in_memory(posed: &Volume, rest: &Volume) -> Result<Volume> {
    Ok(posed.to_memory()?.with_appearance(rest.appearance())?.posed_from(rest))
}

/// The domain's points at a time.
fn points(domain: &Domain, animation: Option<&Animation>, time: Option<f64>, plan: &Plan) -> Result<Vec<DVec3>> {
    let Some((animation, time)) = animation.zip(time) else { return Ok(domain.posed(None)) };
    let mesh = animation.mesh_at(time)?;
    // A rig's frames cannot differ in their units.
    if let Some([posed, rest]) = domain.edge_length_sums(mesh.positions()).filter(|_| animation.rigged().is_none()) {
        plan.check_scale(posed / rest, time * animation.fps())?;
    }
    Ok(domain.posed(Some(mesh.positions())))
}

fn domain(model: &Model, sources: &[Source], options: &PoserOptions) -> Result<Domain> {
    let main = model.volume();
    let voxel = model.volume().layout().voxel_edge();
    match model.deformer() {
        None if options.like.is_some() => Ok(Domain::still(sources, voxel)),
        Some(deformer) if deformer.tiling.is_some() => {
            let cause = "a volume that is tiled by UVs has no grid in the world to be resampled onto";
            Err(Error::input(cause, "render it, or export the tile without its mesh"))
        }
        Some(deformer) if deformer.cage.lattice().is_some() => {
            let cage = match Domain::lacking(sources, main, &deformer.cage)? {
                boxes if boxes.is_empty() => deformer.cage.clone(),
                boxes => Arc::new(crate::cage::Cage::solid_with(main, &deformer.animation, deformer.recipe, &boxes)?),
            };
            Ok(Domain::caged(cage, main.layout()))
        }
        _ => Err(Error::input("only a solid cage can pose a volume", "give a mesh, and a solid cage")),
    }
}

impl fmt::Debug for Poser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Poser").field("files", &self.files).finish_non_exhaustive()
    }
}
