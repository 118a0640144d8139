//! The choices that make a picture, besides the scene, the camera and the time.

use crate::volume::Kind;
use crate::{Error, Ground, Layout, Result, View};

/// The longest side of a picture.
pub(super) const MAX_SIDE: u32 = 16_384;
const MOST_SAMPLES: u32 = 4096;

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
    /// Under the scene's lights, or else under lights that are fixed to the camera.
    #[default]
    Lit,
    /// The stored colour.
    Unlit,
}

/// How light that is brighter than white is brought within it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tone {
    /// It stays as it is, and is clipped in all files but EXR.
    #[default]
    None,
    /// Colours up to 0.7 stay, and brighter ones ease towards white.
    Soft,
    /// An S-curve that keeps middle grey.
    Filmic,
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
    /// Whether lights cast shadows, as they do by default.
    pub shadows: bool,
    /// Whether nearby surfaces dim the sky, as they do by default.
    pub occlusion: bool,
    /// What catches the shadows, if anything.
    pub ground: Option<Ground>,
    /// Each stop doubles the light. From -20 to 20; the default is 0.
    pub exposure: f32,
    /// The curve that comes after the exposure.
    pub tone: Tone,
    /// Rays a pixel in a finished picture, from 1, the default, to 4,096.
    pub samples: u32,
    /// The seconds over which they are spread, around the frame's time. The default is 0.
    pub shutter: f64,
    /// Whether a finished picture has [`Picture::layers`](crate::Picture::layers).
    pub layers: bool,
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
            shadows: true,
            occlusion: true,
            ground: None,
            exposure: 0.0,
            tone: Tone::None,
            samples: 1,
            shutter: 0.0,
            layers: false,
        }
    }
}

impl Settings {
    pub(crate) fn check(&self) -> Result<()> {
        let Self { size: [width, height], step, opaque_at, exposure, samples, shutter, .. } = *self;
        if !self.size.iter().all(|side| (1..=MAX_SIDE).contains(side)) {
            Err(Error::input(
                format!("the picture is {width}x{height}"),
                format!("keep each side from 1 to {MAX_SIDE}"),
            ))
        } else if !(0.0625..=4.0).contains(&step) {
            Err(Error::input(format!("the step is {step}"), "keep it from 0.0625 to 4"))
        } else if !(0.5..=1.0).contains(&opaque_at) {
            Err(Error::input(format!("rays stop at an opacity of {opaque_at}"), "keep it from 0.5 to 1"))
        } else if !(-20.0..=20.0).contains(&exposure) {
            Err(Error::input(format!("the exposure is {exposure} stops"), "keep it from -20 to 20"))
        } else if !(1..=MOST_SAMPLES).contains(&samples) {
            Err(Error::input(format!("there are {samples} samples a pixel"), format!("ask for 1 to {MOST_SAMPLES}")))
        } else if !(0.0..f64::INFINITY).contains(&shutter) {
            Err(Error::input(format!("the shutter is open for {shutter} s"), "give it 0 or more"))
        } else if self.ground.is_some_and(|own| own.up.try_normalize().is_none() || !own.height.is_finite()) {
            Err(Error::input(
                "the ground has no direction or no height",
                "give it finite numbers, and an up that is not 0",
            ))
        } else {
            Ok(())
        }
    }
}
