//! What the kernels of `kernels/resample/` work on. Here a whole index is a voxel's centre.

use super::declare::shared;
use super::{Double3, Double4, Ptr, Vec3};

shared! {
    /// The host takes over cubes of the target that are 2 to this power voxels wide.
    const RESAMPLE_TILE_BITS: u32 = 4;

    /// The types of a dense array's numbers.
    const NUMBER_I8: u32 = 0;
    const NUMBER_U8: u32 = 1;
    const NUMBER_I16: u32 = 2;
    const NUMBER_U16: u32 = 3;
    const NUMBER_I32: u32 = 4;
    const NUMBER_U32: u32 = 5;
    const NUMBER_F32: u32 = 6;
    const NUMBER_F64: u32 = 7;

    ---

    /// One number for each voxel, with x changing fastest.
    struct DenseArray {
        numbers: Ptr<u32>,
        size: [u32; 3],
        number_type: u32,
    }

    struct CarryingTet {
        corners: [u32; 4],
        /// Whether it may hold voxels of other parts.
        is_masked: u32,
    }

    /// A posed tetrahedron.
    struct TetMap {
        /// Gives the weights of its last three corners.
        unit_from_target: [Double4; 3],
        source_from_target: [Double4; 3],
        /// The target's voxels in its box.
        first: [u32; 3],
        size: [u32; 3],
    }

    /// A displacement field, whose vectors are null if tetrahedra carry the voxels.
    struct CarryingField {
        vectors: Ptr<Vec3>,
        size: [u32; 3],
        padding: u32,
        field_from_target: [Double4; 3],
        source_from_target: [Double4; 3],
        source_from_vector: [Double4; 3],
    }

    struct Resampling {
        source: DenseArray,
        target: DenseArray,
        field: CarryingField,
        tets: Ptr<CarryingTet>,
        /// Their corners in the source at rest, and in the target when posed.
        rest: Ptr<Double3>,
        posed: Ptr<Double3>,
        maps: Ptr<TetMap>,
        /// For each voxel of the target, the first tetrahedron that holds it, or `NONE`.
        owners: Ptr<u32>,
        /// For each tile, whether only the host's rules can fill it.
        is_contested: Ptr<u32>,
        /// Places in the source that are nearer than this are the same.
        same: f64,
        /// What a voxel gets that comes from beyond the source.
        outside: f64,
        /// The values from the first to the second are never blended.
        unblended: [f64; 2],
        is_linear: u32,
        /// So many teams share the voxels of one tetrahedron.
        teams_a_tet: u32,
    }
}
