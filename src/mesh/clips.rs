//! Animations that a rig or waves drive.

use std::sync::Arc;

use rayon::prelude::*;

use super::rig::{Point, Rig};
use super::weld::{WELD_TOLERANCE, part};
use super::{Animation, Clip, Mesh, Rigged, Skinning, Wave, check_finite};
use crate::outline::Outline;
use crate::{Bounds, Error, Result};

/// Each clip is judged by this many poses, to tell which vertices stay together and whether it moves,
const SAMPLES: usize = 7;
/// and is framed by at most this many.
const FRAMED: usize = 96;
/// A rig is simplified for this many poses, of which meshopt takes no more,
const SHAPING_POSES: usize = 10;
/// and by no more than this share of its size, so that no thin part is lost.
const MAX_ERROR: f32 = 0.01;
const MAX_FRAMES: f64 = 1e7;
const MAX_WAVES: usize = 16;

impl Animation {
    /// It plays the first clip that moves. `rest` has a vertex for each of the rig's points.
    pub(crate) fn from_rig(rig: Rig, rest: Mesh) -> Result<Self> {
        let mut animation = Self::still(rest);
        let mut rigged = Rigged { clip: (!rig.clips.is_empty()).then_some(0), rig: Arc::new(rig), stencil: None };
        let tolerance = WELD_TOLERANCE * animation.bounds().diagonal();
        let mut moving = None;
        for clip in (0..rigged.rig.clips.len()).map(Some).chain([None]) {
            let mut first = None;
            for pose in
                rigged.moments(clip, if clip.is_some() { SAMPLES } else { 1 }).map(|time| rigged.pose(clip, time))
            {
                check_finite(&pose)?;
                part(&mut animation.welded, &pose, tolerance);
                let first = first.get_or_insert_with(|| pose.clone());
                if pose.iter().zip(first).any(|(now, first)| now.distance(*first) > 100.0 * tolerance) {
                    moving = moving.or(clip);
                }
            }
        }
        rigged.clip = moving.or(rigged.clip);
        animation.playing(rigged)
    }

    /// A mesh that some waves move, one after another, with no keyframes. Its one clip is a cycle of the slowest.
    ///
    /// # Errors
    /// There is no wave or more than 16, or one is not valid.
    pub fn procedural(rest: &Mesh, waves: &[Wave]) -> Result<Self> {
        if !(1..=MAX_WAVES).contains(&waves.len()) {
            return Err(Error::input(format!("there are {} waves", waves.len()), format!("give 1 to {MAX_WAVES}")));
        }
        let waves = waves.iter().map(|wave| wave.checked(rest.positions.len())).collect::<Result<Vec<_>>>()?;
        let centre = rest.bounds().centre();
        let points = rest.positions.iter().enumerate().map(|(vertex, &rest)| Point {
            rest,
            wave_weights: waves.iter().map(|wave| wave.wave_weight(vertex, rest, centre)).collect(),
            ..Point::default()
        });
        let end = waves.iter().map(|wave| wave.frequency.recip()).fold(0.0, f64::max);
        let clips = vec![Clip { name: "waves".to_owned(), start: 0.0, end }];
        let tracks = vec![Default::default()];
        let rig = Rig { points: points.collect(), waves, clips, tracks, centre, ..Rig::default() };
        Self::from_rig(rig, rest.clone())
    }

    /// With the frames and the outline of that clip.
    pub(super) fn playing(self, rigged: Rigged) -> Result<Self> {
        // Files round their times, which must not cost the first or the last frame.
        let [start, end] = rigged.span_of(rigged.clip).map(|time| time * self.fps);
        let first = (start - 1e-3).ceil();
        let last = (end + 1e-3).floor().max(first);
        if last - first > MAX_FRAMES {
            return Err(Error::input(format!("the clip has {} frames", last - first), "shorten it, or lower `fps`"));
        }
        let moments: Vec<f64> = rigged.moments(rigged.clip, FRAMED.min(4 * (last - first) as usize + 2)).collect();
        let outlines = moments.par_iter().map(|&time| self.rest.outline_in(&rigged.pose(rigged.clip, time)));
        let outline = outlines.reduce(Outline::default, Outline::union);
        Ok(Self { frames: (first as i64..=last as i64).collect(), outline, rigged: Some(rigged), ..self })
    }

    /// A rig's clips. A sequence of frames has none.
    pub fn clips(&self) -> &[Clip] {
        self.rigged.as_ref().map_or(&[], |rigged| &rigged.rig.clips)
    }

    /// The names of a rig's meshes, each once. A sequence of frames has none.
    pub fn parts(&self) -> &[String] {
        self.rigged.as_ref().map_or(&[], |rigged| &rigged.rig.parts)
    }

    /// A triangle's position in [`Animation::parts`], or 0. A corner that is welded may name an earlier part.
    pub(crate) fn part_of(&self, corners: [u32; 3]) -> u32 {
        self.rigged.iter().flat_map(|rigged| corners.map(|vertex| rigged.point(vertex).part)).max().unwrap_or(0)
    }

    pub(crate) fn hidden(&self) -> &[u32] {
        &self.hidden
    }

    pub(crate) fn with_hidden(self, hidden: Vec<u32>) -> Self {
        Self { hidden, ..self }
    }

    /// Which clip plays: at first, the first that moves.
    pub fn clip(&self) -> Option<usize> {
        self.rigged.as_ref()?.clip
    }

    /// The position in [`Animation::clips`] of the one with this name, or else this number.
    ///
    /// # Errors
    /// There is none. The message lists those that there are.
    pub fn find_clip(&self, name: &str) -> Result<usize> {
        let clips = self.clips();
        let numbered = || name.parse().ok().filter(|&index: &usize| index < clips.len());
        clips.iter().position(|clip| clip.name == name).or_else(numbered).ok_or_else(|| {
            let names: Vec<String> = (0..).zip(clips).map(|(index, clip)| format!("{index} {:?}", clip.name)).collect();
            let remedy = match names[..] {
                [] => "name none, as the mesh has no clips".to_owned(),
                _ => format!("choose by name or number from {}", names.join(", ")),
            };
            Error::input(format!("there is no clip {name:?}"), remedy)
        })
    }

    /// The same rig playing another clip, by its name or its number.
    ///
    /// Several with commas between them play together, as a new clip of that name. Where two move the same thing, the
    /// later one counts.
    ///
    /// # Errors
    /// As for [`Animation::find_clip`].
    pub fn with_clip(mut self, name: &str) -> Result<Self> {
        if let Ok(clip) = self.find_clip(name) {
            return self.with_clip_at(clip);
        }
        let clips = name.split(',').map(|name| self.find_clip(name.trim())).collect::<Result<Vec<_>>>()?;
        let joined = self.clips().len();
        self.rigged.iter_mut().for_each(|rigged| Arc::make_mut(&mut rigged.rig).join_clips(name, &clips));
        self.with_clip_at(joined)
    }

    pub(crate) fn with_clip_at(self, clip: usize) -> Result<Self> {
        let clip = Some(clip);
        let rigged = self.rigged.clone();
        rigged.into_iter().try_fold(self, |animation, rigged| animation.playing(Rigged { clip, ..rigged }))
    }

    /// The same rig with one kind of skinning for every vertex, whatever its file says.
    ///
    /// # Errors
    /// It has no joints.
    pub fn with_skinning(self, skinning: Skinning) -> Result<Self> {
        let rigged = self.rigged.clone().filter(|rigged| !rigged.rig.joints.is_empty());
        let mut rigged = rigged.ok_or_else(|| Error::input("the mesh has no joints", "leave out `skinning`"))?;
        let dual = f64::from(skinning == Skinning::DualQuaternion);
        Arc::make_mut(&mut rigged.rig).points.iter_mut().for_each(|point| point.dual = dual);
        self.playing(rigged)
    }

    /// A rig's mesh with about this many triangles at most. Its vertices are some of the old ones, and move as before.
    ///
    /// # Errors
    /// It is a sequence of frames.
    pub fn simplified(self, triangles: usize) -> Result<Self> {
        let rigged = self.rigged.as_ref();
        let centre = rigged.ok_or_else(|| Error::input("only a rig can be simplified", "give one"))?.rig.centre;
        if self.rest.triangles.len() <= triangles {
            return Ok(self);
        }
        let positions: Vec<[f32; 3]> = self.rest.positions.iter().map(|&at| (at - centre).as_vec3().into()).collect();
        let corners: Vec<u32> = self.rest.triangles.as_flattened().iter().map(|&at| self.welded[at as usize]).collect();
        // Where the vertices go counts as much as where they are, so that a straight limb keeps its elbow.
        let mut poses = self.typical_poses(SHAPING_POSES)?;
        poses = poses.iter().step_by(poses.len().div_ceil(SHAPING_POSES)).cloned().collect();
        let posed = |vertex: usize| poses.iter().flat_map(move |pose| (pose[vertex] - centre).as_vec3().to_array());
        let attributes: Vec<f32> = (0..positions.len()).flat_map(posed).collect();
        let Bounds { min, max } = self.rest.bounds();
        let weights = vec![((max - min).max_element() * (poses.len() as f64).sqrt()).recip() as f32; 3 * poses.len()];
        let kept = meshopt::simplify_with_attributes_and_locks_decoder(
            &corners,
            &positions,
            &attributes,
            &weights,
            size_of_val(&weights[..]),
            &vec![false; positions.len()],
            3 * triangles,
            MAX_ERROR,
            meshopt::SimplifyOptions::Sparse,
            None,
        );
        Ok(Self { rest: Mesh::new(self.rest.positions, kept.as_chunks().0.to_vec())?, ..self })
    }

    pub(crate) fn rigged(&self) -> Option<&Rigged> {
        self.rigged.as_ref()
    }
}
