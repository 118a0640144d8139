//! Everything that both Rust and the kernels read, declared once.
//!
//! `build.rs` includes this module and turns it into `abi.cuh`, with every size and offset asserted.
//! Lengths are in the scene's shortest rest voxel edge. *View space* has x right, y down and z forward, with its origin
//! on the camera's axis near the model. *Voxel space* has voxel (i, j, k) fill the unit cube from
//! (i, j, k); its coordinates are the texture coordinates.

mod basics;
mod cage;
mod declare;
mod frame;
mod lighting;
mod motion;
mod pool;
mod resample;
mod scene;
mod tracing;

pub use self::basics::*;
pub use self::cage::*;
pub use self::declare::Ptr;
pub use self::frame::*;
pub use self::lighting::*;
pub use self::motion::*;
pub use self::pool::*;
pub use self::resample::*;
pub use self::scene::*;
pub use self::tracing::*;

/// The text of `abi.cuh`.
#[allow(dead_code, reason = "only build.rs writes the header")]
pub fn header() -> String {
    let parts = [
        basics::part,
        motion::part,
        cage::part,
        scene::part,
        pool::part,
        lighting::part,
        resample::part,
        tracing::part,
        frame::part,
    ];
    "// Generated from src/render/abi/.\n#pragma once\n".to_owned() + &parts.map(|text| text()).concat()
}
