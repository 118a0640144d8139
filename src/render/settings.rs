//! The choices that make a picture, besides the scene, the camera and the time.

use std::path::PathBuf;

use glam::DVec3;

use crate::options::{Form, OptionSpec, choices, option, options, refused};
use crate::render::abi::XRAY_DEPTH;
use crate::volume::{Kind, Projection};
use crate::{ByteSize, Cut, Error, Ground, Layout, Result, View};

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

choices!(Backend { Auto = "auto", Cuda = "cuda", Cpu = "cpu" });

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
    /// Finds where rays enter the cage by a bounding volume hierarchy, and goes on as [`Pipeline::Walk`] does.
    Rays,
}

choices!(Pipeline { Walk = "walk", Full = "full", Direct = "direct", Rays = "rays" });

/// How colours are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shading {
    /// Under the scene's lights, or else under lights that are fixed to the camera.
    #[default]
    Lit,
    /// The stored colour.
    Unlit,
    /// The greatest value along each ray, from black to white across the look's window.
    Mip,
    /// The sum of the values along each ray.
    Xray,
    /// By path tracing: light bounces between surfaces, and scatters many times in media.
    Traced,
}

choices!(Shading { Lit = "lit", Unlit = "unlit", Mip = "mip", Xray = "xray", Traced = "traced" });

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

choices!(Tone { None = "none", Soft = "soft", Filmic = "filmic" });

/// What lies between the centres of voxels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Filter {
    /// A blend of the eight around, which gives smooth shapes.
    Linear,
    /// The nearest, so each voxel is a cube.
    Nearest,
}

choices!(Filter { Linear = "linear", Nearest = "nearest" });

impl Filter {
    /// [`Filter::Nearest`] for voxel art, and [`Filter::Linear`] for all else.
    pub fn usual(layout: &Layout) -> Self {
        if layout.meaning().kind == Kind::Blocks { Self::Nearest } else { Self::Linear }
    }
}

options! {
    /// What a renderer runs on.
    #[derive(Clone, Debug)]
    pub struct DeviceOptions in "Device" {
        /// Where to render.
        backend: Backend = Backend::Auto => option("backend");
        /// Which GPU, counted from 0.
        device: usize = 0 => option("device");
        /// The most memory that bricks may take on the device, such as 512M.
        cache_bytes: Option<u64> = None
            => byte_size("cache").by_default("2G or half of what is free on a GPU, 1G on the CPU");
    }
}

fn byte_size(name: &'static str) -> OptionSpec<Option<u64>> {
    let set = |bytes: &mut Option<u64>, text: &std::ffi::OsStr| {
        text.to_string_lossy().parse().map(|ByteSize(size)| *bytes = Some(size))
    };
    OptionSpec::custom(name, Form::Text, |bytes| bytes.map(|bytes| bytes.to_string()), set).value_name("SIZE")
}

impl From<Backend> for DeviceOptions {
    fn from(backend: Backend) -> Self {
        Self { backend, ..Self::default() }
    }
}

options! {
    /// How to draw a frame. Start from [`Scene::settings`](crate::Scene::settings) or the default, and change fields.
    #[derive(Clone, Debug, PartialEq)]
    pub struct Settings in "Picture" {
        /// The picture's width and height in pixels.
        size: [u32; 2] = [1920, 1080], in 1..=16_384 => option("size").value_name("WxH");
        /// How rays find their way through the cage.
        pipeline: Pipeline = Pipeline::Walk => option("pipeline");
        /// Under lights, the stored colour, the greatest value along each ray (mip), the sum of the values (xray), or
        /// by path tracing.
        shading: Shading = Shading::Lit => option("shading").control("Lighting", Some("L"));
        /// Hide what lies at rest where N·p > D, in world space. Give up to 6.
        cuts: Vec<Cut> = Vec::new() => option("cut").value_name("NX,NY,NZ,D");
        /// The distance between samples of a medium, in voxels.
        step: f32 = 1.0, in 0.0625..=4.0 => option("step").value_name("VOXELS").by_default("1, or 0.5 for scans");
        /// A ray stops at this opacity.
        opaque_at: f32 = 0.999, in 0.5..=1.0;
        /// Draw this one mip level, not those that fit the pixels.
        level: Option<u32> = None => option("level");
        /// The model, or a view that explains how it is drawn.
        view: View = View::Model => option("view");
        /// Put the cage in the pose that the voxels have, whatever the time.
        rest_pose: bool = false => option("rest-pose");
        /// Smooth shapes, or a cube for each voxel.
        ///
        /// `None` is the volume's [`Filter::usual`] one.
        filter: Option<Filter> = None => option("filter").by_default("nearest for .vox and .binvox, and else linear");
        /// Whether lights cast shadows.
        shadows: bool = true => option("shadows").group("Light").control("Shadows", Some("S"));
        /// Whether nearby surfaces dim the sky.
        occlusion: bool = true => option("occlusion").group("Light");
        /// Whether a finished picture casts rays for that occlusion, so that it follows the pose and falls between
        /// instances. If not, it is each model's own at rest, as in a viewer while anything moves.
        posed_occlusion: bool = true => option("posed-occlusion").group("Light");
        /// Catch the shadows on a clear ground: under the animation, at =HEIGHT, or at =X,Y,Z,HEIGHT for another up.
        ground: Option<Ground> = None => Ground::option("ground").group("Light");
        /// A latitude-longitude .exr or .hdr picture, in place of the sky and of the usual lights.
        environment: Option<PathBuf> = None => option("environment").group("Light");
        /// Multiplies its light.
        environment_strength: f32 = 1.0, in 0.0..=1e6 => option("environment-strength").group("Light");
        /// Turns it about its top, anticlockwise as seen from there.
        environment_rotation: f32 = 0.0, in -360.0..=360.0
            => option("environment-rotation").value_name("DEGREES").group("Light");
        /// The direction of its top.
        environment_up: Option<DVec3> = None
            => option("environment-up").value_name("X,Y,Z").group("Light").by_default("`up`, or the scene's");
        /// Whether a traced picture shows it behind the scene.
        backdrop: bool = true => option("backdrop").group("Light");
        /// How often a traced path may scatter. 1 gives direct light alone.
        bounces: u32 = 1024, in 0..=65_536 => option("bounces").group("Light");
        /// The mean cosine of the angle by which a traced medium turns light. Clouds have about 0.85.
        anisotropy: f32 = 0.0, in -0.99..=0.99 => option("anisotropy").value_name("G").group("Light");
        /// The lens's diameter in world units. What lies before or behind the focus is blurred.
        aperture: f64 = 0.0, in 0.0..=1e12 => option("aperture").value_name("DIAMETER").group("Camera");
        /// The distance along the camera's axis at which the picture is sharp.
        focus: Option<f64> = None, in 1e-12..=1e12
            => option("focus").value_name("DISTANCE").group("Camera").by_default("that of the target");
        /// Each stop doubles the light.
        exposure: f32 = 0.0, in -20.0..=20.0
            => option("exposure").value_name("STOPS").group("Light").control("Exposure", None);
        /// How light that is brighter than white is brought within it: soft eases towards white, and filmic is an
        /// S-curve that keeps middle grey.
        tone: Tone = Tone::None => option("tone").group("Light").control("Tone", None);
        /// Rays a pixel in a finished picture. auto casts one through each centre, and more where the picture needs
        /// them.
        ///
        /// That is [`Settings::AUTO_SAMPLES`]. With an open shutter it is 16, with an aperture or when traced 64, and
        /// in a view that explains, 1.
        samples: u32 = Settings::AUTO_SAMPLES, in 0..=4096
            => samples().by_default("auto; 16 with `shutter`; 64 when traced or with `aperture`; 1 in a benchmark; in a viewer at rest, 16 on a GPU and 4 on the CPU");
        /// The seconds over which they are spread, around the frame's time.
        shutter: f64 = 0.0;
        /// Whether a finished picture has [`Picture::layers`](crate::Picture::layers) and an albedo.
        layers: bool = false;
    }
}

fn samples() -> OptionSpec<u32> {
    let get =
        |&samples: &u32| Some(if samples == Settings::AUTO_SAMPLES { "auto".to_owned() } else { samples.to_string() });
    OptionSpec::custom("samples", Form::Text, get, |samples, text| {
        let count = text.to_string_lossy().trim().parse().ok().filter(|count| (1..=4096).contains(count));
        let chosen = count.or((text == "auto").then_some(Settings::AUTO_SAMPLES));
        *samples = chosen.ok_or_else(|| refused(text, "write auto, or a whole number from 1 to 4096"))?;
        Ok(())
    })
    .value_name("N")
}

impl Settings {
    /// The [`Settings::samples`] that leaves their number to the picture.
    pub const AUTO_SAMPLES: u32 = 0;

    /// The samples that every pixel of a finished picture gets.
    pub fn even_samples(&self) -> u32 {
        const BLUR_SAMPLES: u32 = 16;
        const RANDOM_SAMPLES: u32 = 64;
        match self.samples {
            Self::AUTO_SAMPLES if self.is_traced() || (self.aperture > 0.0 && self.view == View::Model) => {
                RANDOM_SAMPLES
            }
            Self::AUTO_SAMPLES if self.shutter > 0.0 => BLUR_SAMPLES,
            samples => samples.max(1),
        }
    }

    /// Whether some pixels get more.
    pub(crate) fn is_adaptive(&self) -> bool {
        self.samples == Self::AUTO_SAMPLES && self.even_samples() == 1 && self.view == View::Model
    }

    /// Whether the picture is path traced. A view that explains is lit instead.
    pub fn is_traced(&self) -> bool {
        self.shading == Shading::Traced && self.view == View::Model
    }

    pub(crate) fn is_lit(&self) -> bool {
        matches!(self.shading, Shading::Lit | Shading::Traced) && !self.is_traced()
    }

    /// Whether a frame needs the BVH.
    pub(crate) fn casts_rays(&self) -> bool {
        self.is_traced() || self.pipeline == Pipeline::Rays
    }

    /// A view that explains has none.
    pub(crate) fn projection(&self) -> Option<Projection> {
        match self.shading {
            Shading::Mip if self.view == View::Model => Some(Projection::Maximum),
            Shading::Xray if self.view == View::Model => Some(Projection::Sum { white: XRAY_DEPTH as f32 }),
            _ => None,
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.check_ranges()?;
        if !(0.0..f64::INFINITY).contains(&self.shutter) {
            return Err(Error::input(format!("the shutter is open for {} s", self.shutter), "give it 0 or more"));
        }
        if self.environment_up.is_some_and(|up| up.try_normalize().is_none()) {
            return Err(Error::input("the environment's top has no direction", "give `environment-up` one"));
        }
        Cut::check(&self.cuts)?;
        self.ground.iter().try_for_each(Ground::check)
    }
}
