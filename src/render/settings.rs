//! The choices that make a picture, besides the scene, the camera and the time.

use crate::volume::Kind;
use crate::{Error, Layout, Result, View};

/// The longest side of a picture.
const MAX_SIDE: u32 = 16_384;

/// Where frames are rendered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// CUDA if it works, and otherwise the CPU, with a warning in the log that says why.
    #[default]
    Auto,
    /// An NVIDIA GPU.
    Cuda,
    /// All the processor's cores.
    Cpu,
}

/// How rays find their way through the cage. All give the same picture of a model at rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pipeline {
    /// Rasterizes where rays enter the cage, then steps from neighbour to neighbour.
    #[default]
    Walk,
    /// Rasterizes every tetrahedron. It is slower, and serves as a cross-check.
    Full,
    /// Uses no cage, and shows the volume at rest. A model with no mesh is always drawn so.
    Direct,
}

/// How colours are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shading {
    /// Blinn-Phong, under lights that are fixed to the camera.
    #[default]
    Lit,
    /// The stored colour.
    Unlit,
}

/// What lies between the centres of voxels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Filter {
    /// A blend of the eight around, which gives smooth shapes.
    Linear,
    /// The nearest, so each voxel is a cube.
    Nearest,
}

impl Filter {
    /// [`Filter::Nearest`] for voxel art, and [`Filter::Linear`] for all else.
    pub fn usual(layout: &Layout) -> Self {
        if layout.meaning().kind == Kind::Blocks { Self::Nearest } else { Self::Linear }
    }
}

/// What a renderer runs on.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DeviceOptions {
    /// The back end.
    pub backend: Backend,
    /// Which GPU, counted from 0.
    pub device: usize,
    /// The most memory that bricks may take on the device. The default is 1 GiB on the CPU, and
    /// 2 GiB or half the free memory on a GPU.
    pub cache_bytes: Option<u64>,
}

impl From<Backend> for DeviceOptions {
    fn from(backend: Backend) -> Self {
        Self { backend, ..Self::default() }
    }
}

/// How to draw a frame. Start from the default and change fields.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Width and height in pixels, each from 1 to 16,384. The default is 1920 × 1080.
    pub size: [u32; 2],
    /// How rays find their way through the cage.
    pub pipeline: Pipeline,
    /// How colours are shown.
    pub shading: Shading,
    /// The distance between samples of a medium, in voxels, from 1/16 to 4. The default is 1.
    pub step: f32,
    /// A ray stops at this opacity. The default is 0.999.
    pub opaque_at: f32,
    /// Draws this one mip level, not those that fit the pixels.
    pub level: Option<u32>,
    /// The model, or a view that explains how it is drawn.
    pub view: View,
    /// Puts the cage in the pose that the voxels have, whatever the time.
    pub rest_pose: bool,
    /// The default is the volume's [`Filter::usual`] one.
    pub filter: Option<Filter>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            size: [1920, 1080],
            pipeline: Pipeline::default(),
            shading: Shading::default(),
            step: 1.0,
            opaque_at: 0.999,
            level: None,
            view: View::default(),
            rest_pose: false,
            filter: None,
        }
    }
}

impl Settings {
    pub(crate) fn check(&self) -> Result<()> {
        let Self { size: [width, height], step, opaque_at, .. } = *self;
        if !self.size.iter().all(|side| (1..=MAX_SIDE).contains(side)) {
            Err(Error::input(
                format!("the picture is {width}x{height}"),
                format!("keep each side from 1 to {MAX_SIDE}"),
            ))
        } else if !(0.0625..=4.0).contains(&step) {
            Err(Error::input(format!("the step is {step}"), "keep it from 0.0625 to 4"))
        } else if !(0.5..=1.0).contains(&opaque_at) {
            Err(Error::input(format!("rays stop at an opacity of {opaque_at}"), "keep it from 0.5 to 1"))
        } else {
            Ok(())
        }
    }
}
