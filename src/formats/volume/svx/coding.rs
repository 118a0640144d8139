//! How a node's ranges are stored and its planes compressed, which is all that the versions differ in.

use lz4_flex::block::{compress_into, decompress_into, get_maximum_output_size};

use super::predictive;
use crate::{Layout, Role};

/// Each has the number of its version.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Coding {
    Lz4 = 1,
    Predictive = 2,
}

impl Coding {
    pub const ALL: [Self; 2] = [Self::Lz4, Self::Predictive];

    /// LZ4 is many times as fast, but contours would take several times the room.
    pub fn suiting(layout: &Layout) -> Self {
        if layout.find(Role::Distance).is_some() { Self::Predictive } else { Self::Lz4 }
    }

    /// Whether a channel whose values take so many bytes has its range as two bytes, not two floats.
    pub fn has_byte_range(self, width: usize) -> bool {
        self == Self::Predictive && width == 1
    }

    /// Appends the planes. `widths` has the bytes in one value of each.
    pub fn compress(self, planes: &[u8], widths: impl Iterator<Item = usize>, bytes: &mut Vec<u8>) {
        if self == Self::Predictive {
            return predictive::compress(planes, widths, bytes);
        }
        let start = bytes.len();
        bytes.resize(start + get_maximum_output_size(planes.len()), 0);
        let length = compress_into(planes, &mut bytes[start..]).expect("there is room for the longest output");
        bytes.truncate(start + length);
    }

    /// Fills zeroed planes. False if the bytes do not give just those.
    pub fn decompress(self, bytes: &[u8], widths: impl Iterator<Item = usize>, planes: &mut [u8]) -> bool {
        if self == Self::Predictive {
            predictive::decompress(bytes, widths, planes);
            return true;
        }
        decompress_into(bytes, planes).is_ok_and(|length| length == planes.len())
    }
}
