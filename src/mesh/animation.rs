//! A mesh in its rest pose, and numbered poses of it. Poses are fetched on demand, so memory does not
//! grow with their number.

use std::fmt;
use std::sync::Arc;

use glam::DVec3;
use rayon::prelude::*;

use super::weld::{WELD_TOLERANCE, part, weld_at_rest};
use super::{Mesh, MeshSource, Rigged, Tetrahedra, check_finite};
use crate::outline::Outline;
use crate::{Bounds, Error, Result};

/// Where the poses of an animation come from.
pub(crate) trait PoseSource: Send + Sync {
    /// The position of every vertex in pose `index`, counted from 0.
    fn pose(&self, index: usize) -> Result<Vec<DVec3>>;
}

impl PoseSource for Vec<Vec<DVec3>> {
    fn pose(&self, index: usize) -> Result<Vec<DVec3>> {
        Ok(self[index].clone())
    }
}

/// A moment between two poses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Blend {
    pub poses: [usize; 2],
    /// The share of the second pose.
    pub weight: f64,
}

/// An animated mesh. Frame n is at n / fps seconds. A sequence blends its frames, and a rig is exact at any moment.
#[derive(Clone)]
pub struct Animation {
    pub(super) rest: Mesh,
    pub(super) frames: Vec<i64>,
    pub(super) fps: f64,
    pub(super) source: Arc<dyn PoseSource>,
    /// Of every frame.
    pub(super) outline: Outline,
    pub(super) welded: Vec<u32>,
    /// What gives the poses in place of `source`.
    pub(super) rigged: Option<Rigged>,
    /// The frames, if they do not share the vertices and faces of `rest`. `source` is then not for them.
    pub(super) meshes: Option<Arc<dyn MeshSource>>,
    /// The rig's parts whose voxels are left out.
    pub(super) hidden: Vec<u32>,
    /// The cells between its vertices, if it has any.
    pub(super) tetrahedra: Option<Tetrahedra>,
}

impl Animation {
    /// A mesh that stays in its rest pose, as frame 0.
    pub fn still(rest: Mesh) -> Self {
        let source = Arc::new(vec![rest.positions.clone()]);
        Self {
            frames: vec![0],
            fps: 24.0,
            source,
            outline: rest.outline_in(&rest.positions),
            welded: weld_at_rest(&rest),
            rest,
            meshes: None,
            rigged: None,
            hidden: Vec::new(),
            tetrahedra: None,
        }
    }

    /// Frames that each have their own vertices and faces, within `outline`.
    pub(crate) fn remeshed(first: Mesh, frames: Vec<i64>, meshes: Arc<dyn MeshSource>, outline: Outline) -> Self {
        Self { frames, meshes: Some(meshes), outline, ..Self::still(first) }
    }

    pub(crate) fn meshes(&self) -> Option<&dyn MeshSource> {
        self.meshes.as_deref()
    }

    /// Poses held in memory, numbered from 0, at 24 frames a second.
    ///
    /// # Errors
    /// There is no pose, or one does not give a finite position to every vertex of `rest`.
    pub fn from_poses(rest: Mesh, poses: Vec<Vec<DVec3>>) -> Result<Self> {
        Self::from_source(rest, (0..poses.len() as i64).collect(), poses)
    }

    /// Poses with rising frame numbers. Reads each once, so that a broken one is found before any is drawn.
    pub(crate) fn from_source(rest: Mesh, frames: Vec<i64>, source: impl PoseSource + 'static) -> Result<Self> {
        if frames.is_empty() {
            return Err(Error::input("the animation has no frames", "give it at least one"));
        }
        let mut animation = Self { frames, source: Arc::new(source), outline: Outline::default(), ..Self::still(rest) };
        let indices: Vec<usize> = (0..animation.frames.len()).collect();
        for batch in indices.chunks(2 * rayon::current_num_threads()) {
            let outlined = |&index: &usize| animation.pose(index).map(|pose| (animation.rest.outline_in(&pose), pose));
            for outlined in batch.par_iter().map(outlined).collect::<Vec<_>>() {
                let (outline, pose) = outlined?;
                part(&mut animation.welded, &pose, WELD_TOLERANCE * outline.bounds().diagonal());
                animation.outline = animation.outline.union(outline);
            }
        }
        Ok(animation)
    }

    /// The same mesh held in one pose, as frame 0. Vertices that it parts are no longer welded.
    pub(crate) fn posed(&self, pose: Vec<DVec3>) -> Result<Self> {
        if self.rigged.is_some() || self.meshes.is_some() || self.field().is_some() {
            return Err(Error::input(
                "the mesh is a rig, a field or one that changes its faces, and takes no other pose",
                "choose a time, or make a model of its vertices and cells",
            ));
        }
        let (count, expected) = (pose.len(), self.rest.positions.len());
        if count != expected {
            let cause = format!("the pose has {count} vertices, but the rest pose has {expected}");
            return Err(Error::input(cause, "give the same vertices in the same order"));
        }
        check_finite(&pose)?;
        let mut posed = Self { frames: vec![0], outline: self.rest.outline_in(&pose), ..self.clone() };
        part(&mut posed.welded, &pose, WELD_TOLERANCE * posed.outline.bounds().diagonal());
        posed.source = Arc::new(vec![pose]);
        let posed = posed.map_tetrahedra(|tetrahedra| Tetrahedra { is_before_and_after: false, ..tetrahedra });
        if posed.welded == self.welded { Ok(posed) } else { posed.with_cells_welded() }
    }

    /// Whether the two differ in nothing but the places of the vertices in their frames, if they have one mesh at rest.
    pub(crate) fn has_frames_of(&self, other: &Self) -> bool {
        let is_sequence = |animation: &Self| animation.rigged.is_none() && animation.meshes.is_none();
        is_sequence(self) && is_sequence(other) && (&self.frames, self.fps) == (&other.frames, other.fps)
    }

    /// The same frames at another rate. A rig keeps its speed, and gets other frames.
    ///
    /// # Errors
    /// `fps` is not a positive number.
    pub fn with_fps(self, fps: f64) -> Result<Self> {
        self.rigged.clone().into_iter().try_fold(Self { fps: check_fps(fps)?, ..self }, Self::playing)
    }

    /// Frames a second.
    pub fn fps(&self) -> f64 {
        self.fps
    }

    /// The numbers of the frames, rising. There is at least one.
    pub fn frames(&self) -> &[i64] {
        &self.frames
    }

    /// The seconds at which it starts and ends.
    pub fn span(&self) -> [f64; 2] {
        let numbered = [self.frames[0], self.frames[self.frames.len() - 1]].map(|frame| frame as f64 / self.fps);
        self.rigged.as_ref().map_or(numbered, |rigged| rigged.span_of(rigged.clip))
    }

    /// The mesh in the pose that the voxels have.
    pub fn rest(&self) -> &Mesh {
        &self.rest
    }

    /// The box around every frame.
    pub fn bounds(&self) -> Bounds {
        self.outline.bounds()
    }

    pub(crate) fn outline(&self) -> &Outline {
        &self.outline
    }

    /// The mesh at a time in seconds. The first and last frames hold before and after the animation.
    ///
    /// # Errors
    /// A frame's file can no longer be read.
    pub fn mesh_at(&self, time: f64) -> Result<Mesh> {
        let Blend { poses: [from, to], weight } = self.blend_at(time);
        if let Some(meshes) = &self.meshes {
            return Ok(meshes.mesh(from)?.mesh);
        } else if let Some(rigged) = &self.rigged {
            return Mesh::new(rigged.pose(rigged.clip, time), self.rest.triangles.clone());
        }
        let positions = self.pose(from)?.iter().zip(self.pose(to)?).map(|(a, b)| a.lerp(b, weight)).collect();
        Ok(Mesh { positions, triangles: self.rest.triangles.clone() })
    }

    pub(crate) fn blend_at(&self, time: f64) -> Blend {
        // n / fps * fps may miss n by a rounding error, which must not bring in another pose.
        let exact = time * self.fps;
        let frame = if (exact - exact.round()).abs() < 1e-9 * exact.abs().max(1.0) { exact.round() } else { exact };
        let after = self.frames.partition_point(|&number| (number as f64) < frame);
        match self.frames.get(after) {
            Some(&number) if after > 0 && number as f64 != frame => {
                let before = self.frames[after - 1] as f64;
                Blend { poses: [after - 1, after], weight: (frame - before) / (number as f64 - before) }
            }
            _ => Blend { poses: [after.min(self.frames.len() - 1); 2], weight: 0.0 },
        }
    }

    pub(crate) fn pose(&self, index: usize) -> Result<Vec<DVec3>> {
        let pose = match &self.rigged {
            Some(rigged) => rigged.pose(rigged.clip, self.frames[index] as f64 / self.fps),
            None => self.source.pose(index)?,
        };
        let frame = self.frames[index];
        let expected = self.rest.positions.len();
        if pose.len() != expected {
            return Err(Error::input(
                format!("frame {frame} has {} vertices, but the rest pose has {expected}", pose.len()),
                "give every frame the same vertices in the same order",
            ));
        }
        check_finite(&pose).map(|()| pose)
    }

    /// About `count` poses that show how it moves: of a rig, from all its clips.
    pub(crate) fn typical_poses(&self, count: usize) -> Result<Vec<Vec<DVec3>>> {
        let (frames, taken) = (self.frames.len(), count.min(self.frames.len()));
        match &self.rigged {
            Some(rigged) => Ok(rigged.typical_poses(count)),
            None => {
                (0..taken).into_par_iter().map(|index| self.pose(index * (frames - 1) / (taken - 1).max(1))).collect()
            }
        }
    }

    /// For each vertex, the first vertex that is at the same place at rest and in every frame.
    pub(crate) fn welded(&self) -> &[u32] {
        &self.welded
    }
}

pub(crate) fn check_fps(fps: f64) -> Result<f64> {
    match fps > 0.0 && fps.is_finite() {
        true => Ok(fps),
        false => Err(Error::input(format!("the frame rate is {fps}"), "give a positive number, such as 24")),
    }
}

impl fmt::Debug for Animation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Animation").field("frames", &self.frames.len()).field("fps", &self.fps).finish_non_exhaustive()
    }
}
