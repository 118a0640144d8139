//! What NRRD and NIfTI share: a dense array, read and written 8 slices at a time.

mod read;
mod voxels;
mod write;

pub(super) use read::{Array, MAX_BYTES};
pub(super) use voxels::{color_type, read_voxels};
pub(super) use write::Encoding;
