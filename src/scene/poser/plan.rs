//! Chooses the grid of each posed volume, and refuses one of an absurd size.

use std::ops::RangeInclusive;

use glam::IVec3;

use crate::resample::{Deformation, Extent, Resampler, Target};
use crate::volume::MAX_SIDE;
use crate::{Bounds, Error, Grids, Layout, Model, Result};

/// A frame beyond these multiples of the rest mesh is in other units: the nearest are inches, and centimetres.
const SCALES: RangeInclusive<f64> = 1.0 / 24.0..=9.0;
/// A pose is refused if it takes more voxels than this, and this many times those of its volume.
const MAX_VOXELS: f64 = (1_u64 << 31) as f64;
const MAX_GROWTH: f64 = 27.0;

#[derive(Clone)]
pub struct Plan {
    /// The first is that of every file's main volume.
    targets: Vec<Target>,
    /// For each source, its target.
    target_of: Vec<usize>,
    /// For each target, the first and the last voxel of every pose, if that is settled.
    shared: Option<Vec<[IVec3; 2]>>,
    /// The user has named the grid.
    is_given: bool,
}

impl Plan {
    /// `sources` has the position of each volume of each file. The other grids of a VDB keep their own lattices.
    pub fn new(model: &Model, files: &[Grids], sources: &[Vec<usize>], like: Option<&Layout>) -> Self {
        let first = files[0].main().layout();
        let target = |layout: &Layout, file: &Layout| {
            let mesh_from_world = model.mesh_from_volume() * file.meaning().to(first.meaning());
            Target { layout: layout.clone(), index_from_mesh: (mesh_from_world * layout.world_from_index()).inverse() }
        };
        let common = like.unwrap_or(first);
        let mut targets = vec![target(common, common)];
        let mut target_of = vec![0; sources.concat().len()];
        for (file, sources) in files.iter().zip(sources).filter(|_| like.is_none()) {
            for (_, (volume, &source)) in
                file.volumes().iter().zip(sources).enumerate().filter(|&(at, _)| at != file.main)
            {
                target_of[source] = targets.len();
                targets.push(target(volume.layout(), file.main().layout()));
            }
        }
        let shared = like.map(|like| vec![[IVec3::ZERO, like.size().as_ivec3() - 1]]);
        Self { targets, target_of, shared, is_given: like.is_some() }
    }

    /// Whether all poses have one grid.
    pub fn is_settled(&self) -> bool {
        self.shared.is_some()
    }

    /// `scale` is the mesh's size in a frame, as a multiple of that at rest.
    pub fn check_scale(&self, scale: f64, frame: f64) -> Result<()> {
        if self.is_given || SCALES.contains(&scale) {
            return Ok(());
        }
        Err(Error::input(
            format!("in frame {} the mesh is {scale:.3} times its size at rest", frame as f32),
            "save all its files in the same units; if that size is meant, choose a grid with `like`",
        ))
    }

    /// What all of some poses cover of each target.
    pub fn extents(
        &self,
        resampler: &Resampler,
        poses: impl Iterator<Item = Result<Deformation>>,
    ) -> Result<Vec<Extent>> {
        let mut extents = vec![Extent::EMPTY; self.targets.len()];
        for points in poses.take(if self.is_given { 0 } else { usize::MAX }) {
            let points = points?;
            for (target, all) in extents.iter_mut().enumerate() {
                *all = all.union(self.extent(resampler, target, &points)?);
            }
        }
        Ok(extents)
    }

    /// Gives all poses the grid that holds these.
    pub fn share(&mut self, extents: &[Extent]) -> Result<()> {
        if !self.is_given {
            let grid = |(extent, target): (&Extent, &Target)| {
                let [first, last] = voxels(*extent, target)?;
                check_count((last + 1 - first).as_dvec3().element_product(), target).map(|()| [first, last])
            };
            self.shared = Some(extents.iter().zip(&self.targets).map(grid).collect::<Result<_>>()?);
        }
        Ok(())
    }

    /// The lattice of a source in a pose, and its first and last voxel there.
    pub fn grid(&self, resampler: &Resampler, source: usize, points: &Deformation) -> Result<(&Target, [IVec3; 2])> {
        let (index, target) = (self.target_of[source], &self.targets[self.target_of[source]]);
        match &self.shared {
            Some(shared) => Ok((target, shared[index])),
            None => Ok((target, voxels(self.extent(resampler, index, points)?, target)?)),
        }
    }

    fn extent(&self, resampler: &Resampler, index: usize, points: &Deformation) -> Result<Extent> {
        let target = &self.targets[index];
        let sources = (0..self.target_of.len()).filter(|&at| self.target_of[at] == index);
        let extent = sources.map(|source| resampler.extent(source, points, target)).fold(Extent::EMPTY, Extent::union);
        voxels(extent, target).and_then(|_| check_count(extent.voxels, target)).map(|()| extent)
    }
}

fn voxels(extent: Extent, target: &Target) -> Result<[IVec3; 2]> {
    let Bounds { min, max } = extent.with_own(target.layout.size().as_ivec3());
    let size = max + 1.0 - min;
    let distance = min.abs().max_element();
    match size.max_element() <= f64::from(MAX_SIDE) && distance < f64::from(1 << 30) {
        true => Ok([min.as_ivec3(), max.as_ivec3()]),
        false => Err(too_large(format!("{} × {} × {} voxels, from index {min}", size.x, size.y, size.z), target)),
    }
}

fn check_count(count: f64, target: &Target) -> Result<()> {
    match count <= MAX_VOXELS.max(MAX_GROWTH * target.layout.whole(0).count() as f64) {
        true => Ok(()),
        false => Err(too_large(format!("{count:.1e} voxels"), target)),
    }
}

fn too_large(needs: String, target: &Target) -> Error {
    let present = target.layout.size();
    Error::input(
        format!("the pose needs {needs}, and the volume has {} × {} × {}", present.x, present.y, present.z),
        "check the mesh for other units or a stray vertex, export fewer frames at once, or choose a grid with `like`",
    )
}
