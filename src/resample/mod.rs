//! Resamples volumes through a posed cage, on the host.
//!
//! A pose is a lazy volume. Each region that a writer asks for finds the tetrahedra that reach it, lets them claim its
//! voxels, and samples the source where those were at rest. Sources are read through a cache of bounded size, so
//! neither they nor the result have to fit in memory. Here a whole index is a voxel's centre.

mod domain;
mod extent;
mod filter;
mod method;
mod posed;
mod reader;
mod source;
mod warp;

pub(crate) use self::domain::Domain;
pub(crate) use self::extent::Extent;
pub use self::method::Interpolation;
pub(crate) use self::method::{Method, Request};
pub(crate) use self::posed::{Resampler, Target};
pub(crate) use self::source::Source;
