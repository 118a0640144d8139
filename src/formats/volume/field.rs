//! A displacement field in a NIfTI or NRRD file.

use std::path::Path;

use glam::{DMat3, DVec3, UVec3, Vec3};
use rayon::prelude::*;

use super::dense::{Array, Dense, positions};
use super::table::open_dense;
use crate::mesh::Field;
use crate::volume::{BRICK_SIDE, Space};
use crate::{Animation, Error, Layout, Region, Result, Volume};

/// The most vectors. They take 12 GiB.
const MAX_VECTORS: u64 = 1 << 30;

impl Animation {
    /// Opens a displacement field as ITK and ANTs write it, for a volume: the point x shows that volume at x + u(x).
    ///
    /// Frame 0 is at rest, and frame 1 has all of it. Its [`Animation::cells`] follow it to a quarter of a voxel, in
    /// the volume's own space. A [`Poser`](crate::Poser) uses the field itself.
    ///
    /// # Errors
    /// The file is broken, does not have three components, or holds another kind of transform.
    pub fn open_field(path: impl AsRef<Path>, volume: &Volume) -> Result<Self> {
        let (path, layout) = (path.as_ref(), volume.layout());
        let field = open_dense(path).and_then(|dense| read(&dense, layout));
        field
            .and_then(|field| field.into_animation(layout.world_from_index().matrix3.inverse()))
            .map_err(|error| error.in_file(path))
    }
}

fn read(dense: &Dense, volume: &Layout) -> Result<Field> {
    let own_from_components = dense.displacement_frame.clone()?;
    let array = match (dense.array.kept(), dense.volumes) {
        (3, 1) => dense.array,
        (1, 3) if dense.array.first_only => Array { first_only: false, ..dense.array },
        (1, 3) => Array { channels: 3, channel_axis: 3, ..dense.array },
        (channels, volumes) => {
            let cause = format!("it has {} components, and a displacement field has 3", channels as u64 * volumes);
            return Err(Error::input(cause, "give the field of a registration in three dimensions"));
        }
    };
    let own = dense.content.layout(array.size, dense.world_from_index)?;
    if own.whole(0).count() as u64 > MAX_VECTORS {
        return Err(Error::input(format!("it is past the limit of {MAX_VECTORS} vectors"), "resample it"));
    }
    let world_from_own = own.meaning().to(volume.meaning());
    let world_from_components = world_from_own.matrix3 * own_from_components;
    let mut vectors = Vec::new();
    array.read(&*dense.open, |slab| {
        let size = array.size.with_z(BRICK_SIDE.min(array.size.z - slab.first_slice));
        let region = Region::new(0, UVec3::Z * slab.first_slice, size);
        let mut parts = vec![0.0; 3 * region.count()];
        slab.floats(region, &mut parts);
        let scaled = |part: f32| dense.scale.map_or(part.into(), |scale| scale.value(part.into()));
        let vector = |parts: &[f32; 3]| (world_from_components * DVec3::from(parts.map(scaled))).as_vec3();
        vectors.par_extend(parts.as_chunks().0.par_iter().map(vector));
        Ok(())
    })?;
    if let Some(at) = vectors.iter().position(|vector: &Vec3| !vector.is_finite()) {
        return Err(Error::input(format!("vector {at} is {}", vectors[at]), "give it finite numbers, such as zeros"));
    }
    let field = Field::new(array.size, world_from_own * dense.world_from_index, vectors);
    if holds_positions(&field) { Err(positions()) } else { Ok(field) }
}

/// Whether the vectors are about their own places, in RAS or in LPS. As displacements they would halve the volume, or
/// flatten it.
fn holds_positions(field: &Field) -> bool {
    let (indices, world_from_index) = field.extent();
    let samples = Region::new(0, UVec3::ZERO, UVec3::splat(4)).voxels();
    let shares = samples.map(|at| (at.as_dvec3() + 0.5) / 4.0);
    let points = Vec::from_iter(
        shares.map(|share| world_from_index.transform_point3(indices.min + share * (indices.max - indices.min))),
    );
    let reach = 0.15 * indices.transformed(&world_from_index).diagonal();
    [DMat3::IDENTITY, Space::Ras.to(Space::Lps).matrix3]
        .iter()
        .any(|turn| points.iter().all(|&point| field.at(point).distance(*turn * point) < reach))
}
