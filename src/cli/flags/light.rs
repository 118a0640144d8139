//! The flags that say how a picture is lit and exposed.

use clap::{Args, ValueEnum};
use shellvox::glam::DVec3;
use shellvox::{Bounds, Ground, Settings, Tone};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Switch {
    On,
    Off,
}

#[derive(Clone, Copy, ValueEnum)]
enum ToneName {
    None,
    /// Bright colours ease towards white.
    Soft,
    /// An S-curve that keeps middle grey.
    Filmic,
}

#[derive(Clone, Copy)]
struct Plane {
    up: Option<DVec3>,
    height: f64,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Light")]
pub struct LightFlags {
    /// Whether lights cast shadows [default: on].
    #[arg(long)]
    shadows: Option<Switch>,
    /// Whether nearby surfaces dim the sky [default: on].
    #[arg(long)]
    occlusion: Option<Switch>,
    /// Catch the shadows on a clear ground: under the animation, at =HEIGHT, or at =X,Y,Z,HEIGHT for another up.
    #[arg(long, value_name = "HEIGHT", value_parser = plane, require_equals = true)]
    ground: Option<Option<Plane>>,
    /// Each stop doubles the light.
    #[arg(long, value_name = "STOPS", default_value_t = 0.0, allow_negative_numbers = true)]
    exposure: f32,
    /// How light that is brighter than white is brought within it.
    #[arg(long, default_value = "none")]
    tone: ToneName,
}

fn plane(text: &str) -> Result<Plane, &'static str> {
    match super::binding::numbers(text).as_deref() {
        Some(&[height]) => Ok(Plane { up: None, height }),
        Some(&[x, y, z, height]) => Ok(Plane { up: Some(DVec3::new(x, y, z)), height }),
        _ => Err("write a height, or a direction and a height such as 0,0,1,-2.5"),
    }
}

impl LightFlags {
    /// `settings` with what the flags change, for a scene within `bounds`.
    pub fn apply(&self, mut settings: Settings, bounds: Bounds, up: DVec3) -> Settings {
        settings.shadows = self.shadows.map_or(settings.shadows, |own| own == Switch::On);
        settings.occlusion = self.occlusion.map_or(settings.occlusion, |own| own == Switch::On);
        settings.ground = self.ground.map(|plane| {
            let mut ground = Ground::under(bounds, plane.and_then(|plane| plane.up).unwrap_or(up));
            ground.height = plane.map_or(ground.height, |plane| plane.height);
            ground
        });
        settings.exposure = self.exposure;
        settings.tone = match self.tone {
            ToneName::None => Tone::None,
            ToneName::Soft => Tone::Soft,
            ToneName::Filmic => Tone::Filmic,
        };
        settings
    }
}
