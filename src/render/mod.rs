//! Draws frames: `cache`, `pose`, `extrude`, `setup`, `raster` and `march`, on CUDA or on the CPU.
//!
//! The per-element logic is in `kernels/`, once for both back ends. This module owns the buffers and
//! runs the stages; `frame/` is the place to start.

mod abi;
mod cache;
mod cut;
mod debug_view;
mod detail;
mod device;
mod environment;
mod frame;
mod instance;
mod light;
mod picture;
mod report;
mod resampler;
mod settings;
mod upload;
mod view_space;

pub use cut::Cut;
pub use debug_view::View;
pub use device::DeviceInfo;
pub(crate) use device::cpu_info;
pub(crate) use environment::Environment;
pub(crate) use frame::{Engine, Purpose};
pub use instance::Instance;
pub use light::{Ground, Light, LightKind};
pub use picture::{Bitmap, Picture, Sighting};
pub use report::{Fragment, FrameStats, Segment};
pub(crate) use resampler::{Carriers, DeviceResampler, Scan};
pub use settings::{Backend, DeviceOptions, Filter, Pipeline, Settings, Shading, Tone};
pub(crate) use upload::SceneDesc;
pub(crate) use view_space::Viewpoint;

/// What decides one sample of a frame of a scene.
#[derive(Clone, Copy)]
pub(crate) struct Shot<'a> {
    pub viewpoint: Viewpoint,
    pub time: f64,
    pub settings: &'a Settings,
    /// It has a ray for this many of the picture's pixels each way: 1, except in a prefetch and the map of occlusion.
    pub stride: u32,
    /// Only every so many pixels each way cast a ray through the media: 1, except from a light.
    pub medium_stride: u32,
    /// Detail is chosen for a picture this many times as wide: 1, except where pixels have many extra rays.
    pub magnification: f64,
    /// Whether a small model has its shape from a finer level than fits its pixels; see [`detail`].
    pub keeps_shape: bool,
    /// Which of each pixel's samples this is. The first passes through its centre.
    pub sample: u32,
    /// The distance at which the picture is sharp, if the lens has an aperture.
    pub focus: f64,
}

impl<'a> Shot<'a> {
    /// The first sample of a picture.
    pub fn new(viewpoint: Viewpoint, time: f64, settings: &'a Settings) -> Self {
        let keeps_shape = settings.level.is_none();
        let focus = settings.focus.unwrap_or(1.0);
        Self {
            viewpoint,
            time,
            settings,
            stride: 1,
            medium_stride: 1,
            magnification: 1.0,
            keeps_shape,
            sample: 0,
            focus,
        }
    }

    /// The width for which it filters, in its own pixels.
    fn filter_width(&self) -> f64 {
        (f64::from(self.stride) * self.magnification).recip()
    }
}
