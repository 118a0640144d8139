//! A rig as the source of a mesh's poses.

use std::sync::Arc;

use glam::DVec3;

use super::rig::{Point, Rig};
use super::stencil::Stencil;

/// A rig, and the clip that plays, if it has any.
#[derive(Clone)]
pub(crate) struct Rigged {
    pub rig: Arc<Rig>,
    pub clip: Option<usize>,
    /// From the rig's points to the mesh's vertices, if those are not the same.
    pub stencil: Option<Arc<Stencil>>,
}

impl Rigged {
    fn spread(&self, points: Vec<DVec3>) -> Vec<DVec3> {
        self.stencil.as_ref().map(|stencil| stencil.apply(&points)).unwrap_or(points)
    }

    /// The mesh's vertices.
    pub fn pose(&self, clip: Option<usize>, time: f64) -> Vec<DVec3> {
        self.spread(self.rig.pose(clip, time))
    }

    pub fn bind_pose(&self) -> Vec<DVec3> {
        self.spread(self.rig.points.iter().map(|point| point.rest).collect())
    }

    /// The weights of the rig's points in one of the mesh's vertices.
    pub fn taps(&self, vertex: u32) -> Vec<(u32, f64)> {
        self.stencil.as_ref().map_or(vec![(vertex, 1.0)], |stencil| stencil.0[vertex as usize].clone())
    }

    /// The rig's point that has the most say in a vertex.
    pub fn point(&self, vertex: u32) -> &Point {
        let heaviest =
            |stencil: &Stencil| stencil.0[vertex as usize].iter().copied().max_by(|a, b| a.1.total_cmp(&b.1));
        &self.rig.points[self.stencil.as_deref().and_then(heaviest).map_or(vertex, |tap| tap.0) as usize]
    }

    /// Evenly spread moments of a clip, from its start to its end.
    pub fn moments(&self, clip: Option<usize>, count: usize) -> impl Iterator<Item = f64> + use<> {
        let [start, end] = self.span_of(clip);
        (0..count).map(move |index| start + (end - start) * index as f64 / (count - 1).max(1) as f64)
    }

    pub fn span_of(&self, clip: Option<usize>) -> [f64; 2] {
        clip.map_or([0.0; 2], |clip| [self.rig.clips[clip].start, self.rig.clips[clip].end])
    }

    /// About `count` poses from all the clips.
    pub fn typical_poses(&self, count: usize) -> Vec<Vec<DVec3>> {
        let clips = self.rig.clips.len();
        let each = count.div_ceil(self.rig.clips.len().max(1)).max(3);
        let chosen = (0..clips.max(1)).step_by(clips / count + 1).map(|clip| (clip < clips).then_some(clip));
        chosen.flat_map(|clip| self.moments(clip, each).map(move |time| self.pose(clip, time))).collect()
    }
}
