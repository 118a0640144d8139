//! What NRRD and NIfTI share: a dense array, read and written 8 slices at a time.

mod evidence;
mod read;
mod series;
mod voxels;
mod write;

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use glam::{DAffine3, DMat3};
pub(super) use read::{Array, MAX_BYTES, Slab};
pub(super) use voxels::{color_type, read_voxels};
pub(super) use write::{Encoding, Spread};

use super::content::{Content, Scale};
use super::request::Request;
use crate::{Error, Result, Volume};

/// A file whose header has been read.
#[derive(Clone)]
pub(super) struct Dense {
    /// Its first volume, and how many it has.
    pub array: Array,
    pub volumes: u64,
    pub world_from_index: DAffine3,
    pub content: Content,
    /// Whether the header settles that the values are labels, or that they are not.
    pub is_certain: bool,
    /// It gives the values from the array's numbers.
    pub scale: Option<Scale>,
    /// Gives the bytes of all the volumes, from their start.
    pub open: Arc<dyn Fn() -> Result<Box<dyn Read>> + Send + Sync>,
    /// The one to blame for those.
    pub file: PathBuf,
    pub read: fn(&Self, Request) -> Result<Volume>,
    /// As a displacement field: the directions of its components in its world, or why it is none.
    pub displacement_frame: Result<DMat3>,
}

impl Dense {
    /// The first.
    pub fn volume(&self, request: Request) -> Result<Volume> {
        (self.read)(self, request).map_err(|error| error.in_file(&self.file))
    }
}

/// Why a file of positions is no displacement field.
pub(super) fn positions() -> Error {
    Error::input("it holds positions, and not displacements", "subtract each voxel's own position, as ITK has it")
}
