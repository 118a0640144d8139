//! Resamples volumes through a posed cage.
//!
//! A pose is a lazy volume. Each region that a writer asks for finds the tetrahedra that reach it, lets them claim its
//! voxels, and samples the source where those were at rest. Sources are read through a cache of bounded size, so
//! neither they nor the result have to fit in memory. Here a whole index is a voxel's centre.
//!
//! `dense.rs` is a faster way for a scan that does fit.

mod dense;
mod domain;
mod extent;
mod field;
mod filter;
mod measure;
mod method;
mod posed;
mod reader;
mod source;
mod warp;

pub(crate) use self::dense::DenseResampler;
pub(crate) use self::domain::Domain;
pub(crate) use self::extent::Extent;
pub use self::measure::Measure;
pub use self::method::Interpolation;
pub(crate) use self::method::{Method, Request};
pub(crate) use self::posed::{Deformation, Resampler, Target};
pub(crate) use self::source::Source;
