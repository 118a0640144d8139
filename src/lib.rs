//! Animates huge voxel models in real time.
//!
//! The voxels never move. A coarse animated mesh is extruded into a shell of tetrahedra, each an affine
//! map back to the rest pose, so a camera ray becomes a chain of straight segments through one static
//! octree. A frame's cost follows its pixels and the shell, not the voxels.
//!
//! ```
//! use shellvox::{Animation, Backend, Binding, CameraOptions, Model, Renderer, Scene, Volume};
//!
//! let swim = Animation::open_with_rest("data/koi/swim.##.obj", "data/koi/rest.obj")?;
//! let scene = Scene::single(Model::bound(Volume::open("data/koi/koi.nrrd")?, swim, &Binding::default())?);
//! let mut renderer = Renderer::new(Backend::Auto, &scene)?;
//!
//! let mut settings = scene.settings();
//! settings.size = [640, 360];
//! let camera = CameraOptions::default().camera(&scene, 0.25, settings.size)?;
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("koi.png");
//! renderer.render(&camera, 0.25, &settings)?.save(path)?;
//! # Ok::<(), shellvox::Error>(())
//! ```
//!
//! That is the picture which `shellvox render` saves. Positions, cameras and times are `f64`, in the mesh file's own
//! axes and units. Warnings go to the [`log`] crate.

// The command and the viewer keep to the public names, and import them as another crate would.
#[cfg(feature = "cli")]
extern crate self as shellvox;

mod bounds;
mod builtin;
mod bytes;
mod cage;
#[cfg(feature = "cli")]
pub mod cli;
mod color;
mod error;
mod formats;
mod mesh;
mod morton;
pub mod options;
mod outline;
mod render;
mod resample;
mod scene;
#[cfg(feature = "viewer")]
mod viewer;
mod volume;

pub use bounds::Bounds;
pub use builtin::Builtin;
pub use bytes::ByteSize;
pub use cage::{CageKind, Check, PosedCage, ShellOffsets, UvMapping};
pub use error::{Error, ErrorKind, Result};
pub use formats::{FramePattern, Grids, InputGuard, OpenOptions, VoxelArray};
pub use glam;
pub use mesh::{Animation, Clip, Mesh, Skinning, Wave, WaveWeights};
pub use render::{
    Backend, Bitmap, Cut, DeviceInfo, DeviceOptions, Filter, Fragment, FrameStats, Ground, Instance, Light, LightKind,
    Picture, Pipeline, Segment, Settings, Shading, Sighting, Tone, View,
};
pub use resample::{Interpolation, Measure};
pub use scene::{
    Alignment, Binding, Camera, CameraOptions, Lens, Model, ModelFiles, Part, Poser, PoserOptions, Renderer, Scene,
};
pub use volume::voxelize::Voxelization;
pub use volume::{
    Appearance, BrickSource, Census, Channel, Layout, Region, Role, Style, TransferFunction, ValueRange, ValueType,
    Volume, Window,
};
