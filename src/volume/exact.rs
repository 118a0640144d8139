//! A file's own numbers, for the voxels whose channels cannot give them back: doubles, large integers, NaN, a colour
//! with no alpha.
//!
//! They lie in a second volume on the same grid, which only exports read, and only at its finest level. Its voxels are
//! a [`Mark`], and then each number in four 16-bit parts, the lowest first. Where nothing is lost it takes no room.

use std::sync::Arc;

use super::{Channel, Layout, Number, Region, Role, ValueType, Volume};
use crate::Result;

const PARTS: usize = 4;

/// Gives the numbers that an export writes for a region of the finest level.
pub(crate) type NumberSource = Arc<dyn Fn(Region) -> Result<Vec<Number>> + Send + Sync>;

/// Why a voxel has exact numbers. The codes are part of the `.svx` format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Rounded = 1,
    /// A VDB had the voxel active, which its value may not show.
    Active = 2,
}

impl Mark {
    pub fn of(exact_voxel: &[f32]) -> Option<Self> {
        [Self::Rounded, Self::Active].into_iter().find(|&mark| f32::from(mark as u8) == exact_voxel[0])
    }
}

/// The layout for voxels of some numbers each, beside a volume of `shown`.
pub(crate) fn layout(shown: &Layout, numbers: usize) -> Layout {
    let part = |index| Channel::new(format!("exact {index}"), Role::Exact, ValueType::U16);
    let mark = Channel::new("exact mark", Role::Exact, ValueType::U8);
    shown.with_channels([mark].into_iter().chain((0..PARTS * numbers).map(part)).collect())
}

/// How many numbers a voxel of such a layout has.
pub(crate) fn numbers_in(layout: &Layout) -> usize {
    layout.channels().len() / PARTS
}

pub(crate) fn put(exact_voxel: &mut [f32], mark: Mark, numbers: &[Number]) {
    exact_voxel[0] = f32::from(mark as u8);
    for (parts, number) in exact_voxel[1..].chunks_exact_mut(PARTS).zip(numbers) {
        (0..PARTS).for_each(|part| parts[part] = f32::from((number.0 >> (16 * part)) as u16));
    }
}

/// Overwrites `numbers` if the voxel has exact ones.
pub(crate) fn restore(exact_voxel: &[f32], numbers: &mut [Number]) {
    if Mark::of(exact_voxel).is_some() {
        for (parts, number) in exact_voxel[1..].chunks_exact(PARTS).zip(numbers) {
            *number = Number(parts.iter().rev().fold(0, |bits, &part| bits << 16 | u64::from(part as u16)));
        }
    }
}

impl Volume {
    /// The volume of exact numbers, if any voxel needs them.
    pub(crate) fn exact(&self) -> Option<&Self> {
        self.exact.as_deref()
    }

    pub(crate) fn with_exact(self, exact: Option<Self>) -> Self {
        Self { exact: exact.map(Arc::new), ..self }
    }

    /// Where the numbers come from that both volumes are made of, if they are computed. It saves an export the detour.
    pub(crate) fn number_source(&self) -> Option<&NumberSource> {
        self.number_source.as_ref()
    }

    pub(crate) fn with_number_source(self, source: NumberSource) -> Self {
        Self { number_source: Some(source), ..self }
    }
}
