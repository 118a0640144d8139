//! The flags that say how to draw: the camera, the picture and the device.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use shellvox::glam::{DQuat, DVec3};
use shellvox::{
    Backend, ByteSize, Camera, DeviceOptions, Filter, Lens, Pipeline, Result, Scene, Settings, Shading, Style, View,
};

use super::input::Input;
use super::light::LightFlags;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum PipelineName {
    Walk,
    Full,
    Direct,
}

impl From<PipelineName> for Pipeline {
    fn from(name: PipelineName) -> Self {
        match name {
            PipelineName::Walk => Self::Walk,
            PipelineName::Full => Self::Full,
            PipelineName::Direct => Self::Direct,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum BackendName {
    #[default]
    Auto,
    Cuda,
    Cpu,
}

#[derive(Clone, Copy, ValueEnum)]
enum ShadingName {
    Lit,
    Unlit,
}

#[derive(Clone, Copy, ValueEnum)]
enum FilterName {
    Linear,
    Nearest,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Camera")]
pub struct CameraFlags {
    /// Where the camera is [default: where it frames the whole animation].
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    eye: Option<DVec3>,
    /// What it looks at [default: the middle of the animation].
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    target: Option<DVec3>,
    /// The direction that is up [default: 0,0,1 for .vox and scans, and else 0,1,0].
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    up: Option<DVec3>,
    /// The vertical field of view [default: 30].
    #[arg(long, value_name = "DEGREES", conflicts_with = "ortho")]
    fov: Option<f64>,
    /// Use an orthographic lens that sees this height, in world units.
    #[arg(long, value_name = "HEIGHT")]
    ortho: Option<f64>,
}

impl CameraFlags {
    /// The flags that suit any model: which way is up, and the field of view.
    #[cfg(feature = "viewer")]
    pub fn upright(&self) -> Self {
        Self { up: self.up, fov: self.fov, ..Self::default() }
    }

    /// The first camera of a turntable. Unless it is placed, it frames the animation from every side.
    pub fn turning_camera(&self, input: &Input, time: f64, size: [u32; 2]) -> Result<Camera> {
        let (camera, is_placed) = (self.camera(input, time, size)?, input.scene.camera_at(time, size)?.is_some());
        if is_placed || self.eye.is_some() { Ok(camera) } else { camera.framing_turns(input.scene.bounds(), size) }
    }

    /// A scene's own camera gives what the flags leave out.
    pub fn camera(&self, input: &Input, time: f64, size: [u32; 2]) -> Result<Camera> {
        let own = input.scene.camera_at(time, size)?;
        let (bounds, usual) = (input.scene.bounds(), own.or(input.builtin.map(|builtin| builtin.camera())));
        let lens = match (self.fov, self.ortho) {
            (_, Some(height)) => Lens::Orthographic { height },
            (Some(fov_degrees), None) => Lens::Perspective { fov_degrees },
            (None, None) => usual.map(|camera| camera.lens).unwrap_or_default(),
        };
        let layout = input.model().volume().layout();
        let up = self.up.or(own.map(|own| own.up)).unwrap_or(input.scene.up());
        let centre = if bounds.is_empty() { DVec3::ZERO } else { bounds.centre() };
        let target = self.target.or(usual.map(|camera| camera.target)).unwrap_or(centre);
        let from = |eye| Camera::look_at(eye, target).with_up(up).with_lens(lens);
        match (self.eye, usual) {
            (Some(eye), _) => Ok(from(eye)),
            (None, Some(usual)) if own.is_some() => Ok(from(usual.eye)),
            // A built-in model's own view is made for a wide picture.
            (None, Some(usual)) if 9 * u64::from(size[0]) >= 16 * u64::from(size[1]) && lens == usual.lens => {
                Ok(from(usual.eye))
            }
            (None, _) => {
                from(target + three_quarter_view(bounds.max - bounds.min, up, layout.front())).framing(bounds, size)
            }
        }
    }
}

/// From a box's middle to a point above its longer side, a little towards one end.
fn three_quarter_view(extent: DVec3, up: DVec3, front: DVec3) -> DVec3 {
    let mut turn = DQuat::from_rotation_arc(DVec3::Y, up.normalize_or(DVec3::Y));
    if front == DVec3::Y && (turn * DVec3::Z).dot(front) < -0.5 {
        turn *= DQuat::from_rotation_y(std::f64::consts::PI);
    }
    let [along_x, along_z] = [DVec3::X, DVec3::Z].map(|axis| (turn * axis).abs().dot(extent));
    turn * if along_z > along_x { DVec3::new(1.0, 0.4, 0.45) } else { DVec3::new(0.45, 0.4, 1.0) }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Picture")]
pub struct PictureFlags {
    /// The picture's size [default: 1920x1080].
    #[arg(long, value_name = "WxH", value_parser = size)]
    pub size: Option<[u32; 2]>,
    /// Under lights, or the stored colour [default: lit].
    #[arg(long)]
    shading: Option<ShadingName>,
    /// Smooth shapes, or a cube for each voxel [default: nearest for .vox and .binvox, and else linear].
    #[arg(long)]
    filter: Option<FilterName>,
    /// The distance between samples of a medium, in voxels [default: 1, or 0.5 for scans].
    #[arg(long, value_name = "VOXELS")]
    step: Option<f32>,
    /// Draw this one mip level, not those that fit the pixels.
    #[arg(long, value_name = "N")]
    level: Option<u32>,
    /// The model, or a view that explains how it is drawn.
    #[arg(long, default_value = "model", value_parser = view())]
    view: View,
    /// Put the cage in the pose that the voxels have.
    #[arg(long)]
    rest_pose: bool,
    #[command(flatten)]
    light: LightFlags,
}

impl PictureFlags {
    /// `settings` with what suits the scene, and what the flags change.
    pub fn apply(&self, settings: Settings, scene: &Scene, camera: &CameraFlags) -> Settings {
        let mut settings = self.light.apply(settings, scene.bounds(), camera.up.unwrap_or(scene.up()));
        settings.size = self.size.unwrap_or(settings.size);
        // Tissue turns opaque within a voxel, so its light needs more than one sample there.
        let is_scan = !matches!(
            scene.models()[0].volume().appearance().style,
            None | Some(Style::Grey | Style::Fog | Style::Labels)
        );
        settings.step = self.step.unwrap_or(if is_scan { 0.5 } else { settings.step });
        (settings.level, settings.view, settings.rest_pose) = (self.level, self.view, self.rest_pose);
        settings.filter = self.filter.map(|name| match name {
            FilterName::Linear => Filter::Linear,
            FilterName::Nearest => Filter::Nearest,
        });
        settings.shading = match self.shading {
            Some(ShadingName::Lit) => Shading::Lit,
            Some(ShadingName::Unlit) => Shading::Unlit,
            None => settings.shading,
        };
        settings
    }
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Device")]
pub struct DeviceFlags {
    /// Where to render.
    #[arg(long, default_value = "auto")]
    backend: BackendName,
    /// Which GPU, counted from 0.
    #[arg(long, value_name = "N", default_value_t = 0)]
    device: usize,
    /// The most memory that bricks may take on the device, such as 512M [default: 2G on a GPU, 1G on the CPU].
    #[arg(long, value_name = "SIZE")]
    cache: Option<ByteSize>,
}

impl DeviceFlags {
    /// The words that choose the same back end, as each rounds in its own way.
    #[cfg(feature = "viewer")]
    pub fn arguments(&self) -> Vec<String> {
        let name = self.backend.to_possible_value().filter(|_| self.backend != BackendName::Auto);
        name.into_iter().flat_map(|name| ["--backend".to_owned(), name.get_name().to_owned()]).collect()
    }

    pub fn options(&self) -> DeviceOptions {
        let mut options = DeviceOptions::from(match self.backend {
            BackendName::Auto => Backend::Auto,
            BackendName::Cuda => Backend::Cuda,
            BackendName::Cpu => Backend::Cpu,
        });
        options.device = self.device;
        options.cache_bytes = self.cache.map(|size| size.0);
        options
    }
}

fn view() -> impl TypedValueParser<Value = View> {
    PossibleValuesParser::new(View::ALL.iter().map(|view| view.name()))
        .map(|name| View::named(&name).unwrap_or_default())
}

fn point(text: &str) -> Result<DVec3, &'static str> {
    let parts: Option<Vec<f64>> = text.split(',').map(|part| part.trim().parse().ok()).collect();
    match parts.as_deref() {
        Some(&[x, y, z]) if DVec3::new(x, y, z).is_finite() => Ok(DVec3::new(x, y, z)),
        _ => Err("write three numbers with commas between them, such as 1.5,0,-2"),
    }
}

fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let parsed =
        text.split_once(['x', 'X']).and_then(|(width, height)| Some([width.parse().ok()?, height.parse().ok()?]));
    parsed
        .filter(|size: &[u32; 2]| !size.contains(&0))
        .ok_or("write the width and the height in pixels, such as 1920x1080")
}
