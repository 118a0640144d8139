//! The mass, the centre and the spread of the solid voxels around each corner of a brick, under a Gaussian.

use glam::{Mat3, UVec3, Vec3};

use crate::volume::CORNER_SIDE;

/// The filter reaches this many voxels.
pub(super) const REACH: usize = 3;
pub(super) const SIDE: usize = CORNER_SIDE + 2 * REACH;
pub(super) const VOXELS: usize = SIDE.pow(3);
pub(super) const STRIDES: [usize; 3] = [1, SIDE, SIDE * SIDE];
/// From the middle outwards: a Gaussian of 1.5 voxels, with a sum of 1.
const WEIGHTS: [f32; REACH + 1] = [0.270_856, 0.216_685, 0.111_051, 0.036_836];
/// The standard deviation of those.
pub(super) const SIGMA: f32 = 1.408;

/// The sums of the weights times xⁱ yʲ zᵏ, in the order of [`POWERS`].
pub(super) struct Moments([Vec<f32>; 10]);

/// Sorted by the powers of z and then of y, which are filtered first.
const POWERS: [[usize; 3]; 10] =
    [[0, 0, 0], [1, 0, 0], [2, 0, 0], [0, 1, 0], [1, 1, 0], [0, 2, 0], [0, 0, 1], [1, 0, 1], [0, 1, 1], [0, 0, 2]];

/// Filters along an axis. Item n of the result is about item n + `REACH` strides. It runs across the ends of rows,
/// which is wasted but leaves one loop that is vectorized.
fn filtered(values: &[f32], axis: usize, power: usize) -> Vec<f32> {
    let stride = STRIDES[axis];
    let length = values.len() - 2 * REACH * stride;
    let taps: [&[f32]; 2 * REACH + 1] = std::array::from_fn(|tap| &values[tap * stride..][..length]);
    let weights: [f32; 2 * REACH + 1] =
        std::array::from_fn(|tap| WEIGHTS[tap.abs_diff(REACH)] * (tap as f32 - REACH as f32).powi(power as i32));
    let mut sums = vec![0.0; length];
    for (taps, weight) in taps.into_iter().zip(weights).filter(|&(_, weight)| weight != 0.0) {
        sums.iter_mut().zip(taps).for_each(|(sum, value)| *sum += weight * value);
    }
    sums
}

/// The solid voxels around one corner.
pub(super) struct Mass {
    /// Their share of the filter.
    pub share: f32,
    /// From the corner.
    pub centre: Vec3,
    pub covariance: Mat3,
}

impl Moments {
    pub fn new(solid: &[f32; VOXELS]) -> Self {
        let along_z = [0, 1, 2].map(|power| filtered(solid, 2, power));
        let mut along_y: Option<([usize; 2], Vec<f32>)> = None;
        Self(POWERS.map(|[x, y, z]| {
            along_y.take_if(|(powers, _)| *powers != [y, z]);
            filtered(&along_y.get_or_insert_with(|| ([y, z], filtered(&along_z[z], 1, y))).1, 0, x)
        }))
    }

    /// Some solid voxel must be within reach.
    pub fn around(&self, corner: UVec3) -> Mass {
        let at = (corner.x + SIDE as u32 * (corner.y + SIDE as u32 * corner.z)) as usize;
        let share = self.0[0][at];
        let [_, x, xx, y, xy, yy, z, xz, yz, zz] = self.0.each_ref().map(|sums| sums[at] / share);
        let centre = Vec3::new(x, y, z);
        let squares = Mat3::from_cols_array(&[xx, xy, xz, xy, yy, yz, xz, yz, zz]);
        Mass { share, centre, covariance: squares - Mat3::from_cols(centre * x, centre * y, centre * z) }
    }
}
