//! A pose as a volume of its own: the displacement of each voxel, or its change of volume.

use std::path::Path;

use glam::{DAffine3, DMat3, DVec3, IVec3, UVec3};

use super::warp::Piece;
use crate::formats::{Content, has_extension};
use crate::volume::{Meaning, Number, Sample, Space, Variance, Vector};
use crate::{Error, Grids, Result, ValueType, Volume};

/// What is written of a pose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Measure {
    /// A displacement field as ITK reads it: the posed point x shows what lay at x + u(x), in LPS. Where the pose does
    /// not reach, that lies outside the volume.
    Field,
    /// The posed volume over that at rest, or 0 where the pose does not reach.
    Jacobian,
}

impl Measure {
    /// Tells whether a file of this name can hold it, before any work is spent on it.
    ///
    /// # Errors
    /// It cannot.
    pub fn check_output(self, path: &Path) -> Result<()> {
        Volume::check_output(path)?;
        match Grids::is_dense(path) || (self == Self::Jacobian && !has_extension(path, "vox")) {
            true => Ok(()),
            false => {
                Err(Error::input("this format cannot hold that", "use a .nii, .nii.gz or .nrrd file").in_file(path))
            }
        }
    }

    /// A field lies in `space`, and a source that states none is taken to.
    pub(super) fn content(self, source: &Meaning, space: Space) -> Content {
        let mut content = Content::scalar("jacobian", ValueType::F32);
        (content.meaning.space, content.meaning.stated_space) = (source.space, source.stated_space);
        content.meaning.unit = source.unit.clone();
        if self == Self::Field {
            let vector = Vector { variance: Variance::ContravariantRelative, ..Vector::default() };
            // ITK converts a NIfTI's lengths to millimetres, but not its vectors.
            let unit = source
                .millimetres()
                .filter(|_| space == Space::Ras)
                .map_or(source.unit.clone(), |_| Some("mm".to_owned()));
            let vector = Some(vector.with_frame(Space::Lps.to(space).matrix3));
            let meaning = Meaning { vector, stated_space: Some(space), unit, ..Meaning::default() };
            content = Content { meaning, ..Content::rgba(ValueType::F32) };
            // SimpleITK makes a transform of doubles alone.
            content.set_stored(Sample::F64, 3);
        }
        content
    }
}

/// Gives a measure's numbers.
pub(super) struct Gauge {
    pub measure: Measure,
    /// To the world of the file that is written: from the target's indices, from the source's, and from the mesh's
    /// space.
    pub world_from_target: DAffine3,
    pub world_from_source: DAffine3,
    pub world_from_mesh: DAffine3,
    /// ITK's vectors are in LPS.
    pub components_from_world: DMat3,
    pub source_size: UVec3,
}

impl Gauge {
    /// `piece` is the one that holds the voxel, if any does.
    pub fn numbers(&self, voxel: IVec3, piece: Option<&Piece>) -> impl Iterator<Item = Number> + use<> {
        let rest_from_target = piece.map(|piece| self.world_from_mesh * piece.rest_from_target);
        if self.measure == Measure::Jacobian {
            let ratio = |rest: DAffine3| self.world_from_target.matrix3.determinant() / rest.matrix3.determinant();
            return [Sample::F32.nearest(rest_from_target.map_or(0.0, ratio)); 4].into_iter().take(1);
        }
        let point = self.world_from_target.transform_point3(voxel.as_dvec3());
        let rest = rest_from_target.map_or_else(|| self.outside(point), |rest| rest.transform_point3(voxel.as_dvec3()));
        (self.components_from_world * (rest - point))
            .extend(1.0)
            .to_array()
            .map(|part| Sample::F64.nearest(part))
            .into_iter()
            .take(4)
    }

    /// The nearest point that lies a voxel clear of the source.
    fn outside(&self, point: DVec3) -> DVec3 {
        let mut index = self.world_from_source.inverse().transform_point3(point);
        let (below, above) = (index + 1.5, self.source_size.as_dvec3() + 0.5 - index);
        let axis = below.min(above).min_position();
        index[axis] += if below[axis] < above[axis] { -below[axis].max(0.0) } else { above[axis].max(0.0) };
        self.world_from_source.transform_point3(index)
    }
}
