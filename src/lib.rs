//! Animates huge voxel models in real time.

mod bounds;
mod color;
mod error;
mod formats;
mod mesh;
mod scene;
mod volume;

pub use bounds::Bounds;
pub use error::{Error, ErrorKind, Result};
pub use formats::FramePattern;
pub use glam;
pub use mesh::{Animation, Mesh};
pub use volume::{BrickSource, Census, Channel, Layout, Region, Role, ValueRange, ValueType, Volume};
