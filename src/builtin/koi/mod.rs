//! A swimming koi, about one unit long, with its head toward +X and its back toward +Y.
//!
//! The body is a surface and the fins are a medium. Voxels are computed when they are read, so the
//! koi costs the same to create at every resolution. The mesh comes from the same shapes.
//!
//! Throughout, lengths are in world units, colours are linear, and `voxel` is the edge of a voxel of
//! the level being read: detail finer than that is faded out.

mod barbels;
mod body;
mod coat;
mod face;
mod fan;
mod fins;
mod gills;
mod math;
mod membrane;
mod mesh;
mod pattern;
mod puppets;
mod scales;
mod skin;
mod source;
mod swim;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use crate::{Animation, Error, Mesh, Result, Volume};

const RESOLUTIONS: RangeInclusive<u32> = 32..=65_536;
/// One beat of the tail takes this many poses. The pose after the last is the first.
const POSES: u32 = 48;

/// The straight koi, with `resolution` voxels from nose to tail.
///
/// # Errors
/// The resolution is not between 32 and 65,536.
pub(crate) fn volume(resolution: u32) -> Result<Volume> {
    Volume::from_source(source(resolution)?)
}

/// The same with opaque fins.
pub(crate) fn opaque_volume(resolution: u32) -> Result<Volume> {
    let mut koi = source(resolution)?;
    koi.has_solid_fins = true;
    Volume::from_source(koi)
}

fn source(resolution: u32) -> Result<source::Koi> {
    if !RESOLUTIONS.contains(&resolution) {
        return Err(Error::input(
            format!("the koi cannot be {resolution} voxels long"),
            format!("choose a resolution from {} to {}", RESOLUTIONS.start(), RESOLUTIONS.end()),
        ));
    }
    source::Koi::new(resolution)
}

/// The straight mesh, and a loop of it swimming on the spot.
pub(crate) fn animation() -> Result<Animation> {
    let vertices = mesh::Puppet::new().vertices;
    let poses = (0..POSES).map(|pose| swim::pose(&vertices, f64::from(pose) / f64::from(POSES))).collect();
    Animation::from_poses(rest()?, poses)
}

fn rest() -> Result<Mesh> {
    let mesh::Puppet { vertices, triangles } = mesh::Puppet::new();
    Mesh::new(vertices.iter().map(|vertex| vertex.position.as_dvec3()).collect(), triangles)
}

/// The same mesh, on a skeleton.
pub(crate) fn skinned() -> Result<Animation> {
    puppets::skinned(rest()?)
}

/// The same mesh, moved by a wave.
pub(crate) fn waving() -> Result<Animation> {
    puppets::waving(&rest()?)
}
