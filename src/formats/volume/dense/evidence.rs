//! What an array's values tell that its header does not, gathered brick by brick.

use std::path::Path;

use crate::ValueType;
use crate::volume::{BRICK_SIDE, MIN_HOUNSFIELD, Missing, NO_VALUE};

/// In a label map, at least this share of neighbours that are both non-zero are equal. Noise keeps a scan far below.
const LABELS_AGREE: f64 = 0.6;
/// The least value is padding if it is far below air, and at least this share of the voxels have it.
const PADDED: f64 = 0.005;

#[derive(Default)]
pub(super) struct Evidence {
    pub has_nan: bool,
    voxels: u64,
    greatest: f32,
    /// The least value that may be padding, or 0, and the voxels that have it.
    least: f32,
    least_voxels: u64,
    /// 0 or NaN.
    has_blank: bool,
    /// A value that is negative or has a fraction.
    has_odd: bool,
    neighbours: u64,
    equal_neighbours: u64,
}

impl Evidence {
    pub fn of(values: &[f32]) -> Self {
        let mut found = Self { voxels: values.len() as u64, ..Self::default() };
        let is_blank = |value: f32| (value == 0.0) | (value == NO_VALUE);
        let mut may_have_padding = false;
        for &value in values {
            found.greatest = if value > found.greatest { value } else { found.greatest };
            found.has_nan |= value == NO_VALUE;
            found.has_blank |= is_blank(value);
            found.has_odd |= (value != value as u32 as f32) & (value != NO_VALUE);
            may_have_padding |= value < MIN_HOUNSFIELD;
        }
        for pair in values.chunks(BRICK_SIDE as usize).flat_map(|row| row.windows(2)) {
            found.neighbours += u64::from(!is_blank(pair[0]) & !is_blank(pair[1]));
            found.equal_neighbours += u64::from(!is_blank(pair[0]) & (pair[0] == pair[1]));
        }
        if may_have_padding {
            let low = values.iter().filter(|&&value| value < MIN_HOUNSFIELD && !Missing::UNPADDED.includes(value));
            found.least = low.clone().copied().fold(0.0, f32::min);
            found.least_voxels = low.filter(|&&value| value == found.least).count() as u64;
        }
        found
    }

    pub fn add(&mut self, other: &Self) {
        self.has_nan |= other.has_nan;
        self.voxels += other.voxels;
        self.greatest = self.greatest.max(other.greatest);
        if other.least < self.least {
            (self.least, self.least_voxels) = (other.least, 0);
        }
        self.least_voxels += if other.least == self.least { other.least_voxels } else { 0 };
        self.has_blank |= other.has_blank;
        self.has_odd |= other.has_odd;
        self.neighbours += other.neighbours;
        self.equal_neighbours += other.equal_neighbours;
    }

    pub fn shows_labels(&self) -> bool {
        self.has_blank && !self.has_odd && self.equal_neighbours as f64 > LABELS_AGREE * self.neighbours as f64
    }

    /// Negative values alone, as in a map of depths, have no padding.
    pub fn padding(&self) -> Option<f32> {
        (self.greatest > 0.0 && self.least_voxels as f64 > (PADDED * self.voxels as f64).max(1.0)).then_some(self.least)
    }

    pub fn warn_of_scale(&self, value_type: ValueType, path: &Path) {
        let greatest = self.greatest;
        let full = value_type.full();
        let path = path.display();
        if greatest > 2.0 * full || (full > 255.0 && greatest > 0.0 && greatest <= 255.0) {
            log::warn!(
                "{path}: its values reach {greatest}, but colours of its type run to {full}; rescale them, or use uint8"
            );
        }
    }
}
