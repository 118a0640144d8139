//! Turns a model's poses into volumes of their own.

mod batch;
mod plan;
mod sources;

use std::fmt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use self::batch::Batch;
use crate::formats::has_extension;
use crate::options::{Form, OptionSpec, option, options};
use crate::render::cpu_info;
use crate::resample::DenseResampler;
use crate::volume::Space;
use crate::{
    DeviceInfo, DeviceOptions, Error, Grids, Interpolation, Layout, Measure, Model, Result, Volume, VoxelArray,
};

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

/// Resamples a model through a solid cage, tetrahedra or a field, pose by pose. `docs/exports.md` has the rules.
///
/// Each result is in its volume's own space, and has that file's type of numbers. Only the channels that
/// [`Volume::save`] would keep in a `.nrrd` are resampled.
pub struct Poser {
    model: Model,
    options: PoserOptions,
    /// For volumes that change with time, it is that of their envelopes, and each frame gets its own.
    batch: Batch,
    device: DeviceInfo,
    resample_ms: f64,
    /// Made for the first [`Poser::array`] that can use it. The lock is never taken, and only lets threads share a
    /// poser.
    dense: Mutex<Option<DenseResampler>>,
}

impl Poser {
    /// For the model's own volume.
    ///
    /// # Errors
    /// The model has no mesh or was given a shell, the options do not suit its values, or it cannot be read.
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
        let batch = Batch::new(model, files, options, None)?;
        let (model, options) = (model.clone(), options.clone());
        Ok(Self { model, options, batch, device: cpu_info(), resample_ms: 0.0, dense: Mutex::default() })
    }

    /// Takes another [pose](Model::posed) of its model at no cost. For a model with another cage, its files are
    /// prepared again.
    ///
    /// # Errors
    /// As for [`Poser::of_files`].
    pub fn set_model(&mut self, model: &Model) -> Result<()> {
        match model.differs_in_motion_alone(&self.model) {
            true => self.model = model.clone(),
            false => *self = Self::of_files(model, self.batch.files.clone(), &self.options)?,
        }
        Ok(())
    }

    /// The processor that resamples, or the device of the last [`Poser::array`].
    pub fn device(&self) -> &DeviceInfo {
        &self.device
    }

    /// How long the last [`Poser::pose`] or [`Poser::array`] took.
    pub fn resample_ms(&self) -> f64 {
        self.resample_ms
    }

    /// Checks the poses at some times before any is written, and gives them one grid if `output` is a dense format.
    ///
    /// # Errors
    /// A frame cannot be read, or its size is absurd.
    pub fn prepare(&mut self, times: &[Option<f64>], output: impl AsRef<Path>) -> Result<()> {
        let poses = times.iter().map(|&time| self.batch.deformation(&self.model, time));
        let extents = self.batch.plan.extents(&self.batch.resampler, poses)?;
        if Grids::is_dense(output.as_ref()) { self.batch.plan.share(&extents) } else { Ok(()) }
    }

    /// The first volume at a time in seconds, or else in its rest pose, which gives back its own voxels.
    ///
    /// The grid grows to hold the pose. A pose that has left the old grid altogether gets just the part that it needs.
    ///
    /// # Errors
    /// A frame or the volume cannot be read, or the pose is too large.
    pub fn pose(&mut self, time: Option<f64>) -> Result<Volume> {
        let began = Instant::now();
        let volume = in_memory(self.posed(0, time)?.main(), self.batch.files[0].main())?;
        self.resample_ms = 1e3 * began.elapsed().as_secs_f64();
        Ok(volume)
    }

    /// Whether its volume is a scan or a label map that [`Poser::array`] keeps on the options' device.
    pub fn is_dense(&self) -> bool {
        DenseResampler::takes(&self.batch.resampler)
    }

    /// As [`Poser::pose`], as an array. That is much faster if it [is dense](Poser::is_dense).
    ///
    /// # Errors
    /// As for [`Poser::pose`] and [`Volume::to_array`], or the device fails.
    pub fn array(&mut self, time: Option<f64>) -> Result<VoxelArray> {
        let began = Instant::now();
        let Batch { plan, resampler, files, .. } = &self.batch;
        let posed = self.batch.deformation(&self.model, time)?;
        let (target, voxels) = plan.grid(resampler, 0, &posed)?;
        let array = if self.is_dense() && DenseResampler::takes_pose(&posed, voxels) {
            let dense = match self.dense.get_mut().unwrap_or_else(PoisonError::into_inner) {
                Some(dense) => dense,
                none => none.insert(DenseResampler::new(resampler.clone(), &self.options.device)?),
            };
            self.device = dense.device().clone();
            dense.array(&posed, target, voxels)?
        } else {
            self.device = cpu_info();
            self.posed(0, time)?.main().to_array(|_| ())?
        };
        self.resample_ms = 1e3 * began.elapsed().as_secs_f64();
        Ok(array.with_appearance(files[0].main().appearance()))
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
            posed = posed.map_main(|volume| in_memory(volume, self.batch.files[file].main()))?;
        }
        posed.save(&path, progress)?;
        log::debug!("{}: posed and written in {:.2} s", path.as_ref().display(), began.elapsed().as_secs_f64());
        Ok(())
    }

    /// Writes a measure of a pose, on the grid that the first volume gets. A field needs a NIfTI or NRRD file.
    ///
    /// # Errors
    /// As for [`Poser::save`].
    pub fn save_measure(
        &self,
        measure: Measure,
        time: Option<f64>,
        path: impl AsRef<Path>,
        progress: impl Fn(f64) + Sync,
    ) -> Result<()> {
        let path = path.as_ref();
        measure.check_output(path)?;
        let batch = self.batch_at(time)?;
        let space = if has_extension(path, "nrrd") { Space::Lps } else { Space::Ras };
        batch
            .volume(0, Some((measure, space)), &batch.deformation(&self.model, time)?)?
            .save_with_progress(path, progress)
    }

    /// With each file's frame for a time.
    fn batch_at(&self, time: Option<f64>) -> Result<Batch> {
        let whole = &self.batch;
        let frames = whole.files.iter().map(|file| self.model.frame_of(file.main(), time.unwrap_or(f64::MIN)));
        let frames: Vec<Option<usize>> = frames.collect();
        if frames.iter().all(Option::is_none) {
            return Ok(whole.clone());
        }
        let files = whole.files.iter().zip(frames).map(|(file, frame)| file.frame(frame.unwrap_or_default()));
        let files: Vec<Grids> = files.collect::<Result<_>>()?;
        let has_same_volumes =
            files.iter().zip(&whole.files).all(|(frame, file)| frame.volumes().len() == file.volumes().len());
        // One frame alone may look like labels.
        let usual = Some(whole.resampler.sources[0].method.interpolation)
            .filter(|&usual| usual != Interpolation::Nearest || files.len() == 1 && has_same_volumes);
        let options = PoserOptions { interpolation: self.options.interpolation.or(usual), ..self.options.clone() };
        let batch = Batch::new(&self.model, files, &options, has_same_volumes.then(|| whole.resampler.domain.clone()))?;
        Ok(if has_same_volumes && whole.plan.is_settled() {
            Batch { plan: whole.plan.clone(), ..batch }
        } else {
            batch
        })
    }

    fn posed(&self, file: usize, time: Option<f64>) -> Result<Grids> {
        let batch = self.batch_at(time)?;
        let posed = batch.deformation(&self.model, time)?;
        let volumes = batch.sources[file].iter().map(|&source| batch.volume(source, None, &posed));
        Ok(Grids { volumes: volumes.collect::<Result<_>>()?, ..batch.files[file].clone() })
    }
}

/// With mips, and the look of the volume at rest.
fn in_memory(posed: &Volume, rest: &Volume) -> Result<Volume> {
    Ok(posed.to_memory()?.with_appearance(rest.appearance())?.posed_from(rest))
}

impl fmt::Debug for Poser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Poser").field("files", &self.batch.files).finish_non_exhaustive()
    }
}
