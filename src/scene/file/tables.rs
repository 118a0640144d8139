//! The tables of a scene file, as docs/scenes.md gives them. A key that is neither here nor an option is an error.

use std::path::PathBuf;

use serde::Deserialize;
use toml::Spanned;

use super::keys::Keys;
use crate::scene::scatter::Scatter;

pub type Vector = [f64; 3];
/// The value of the option of [`Settings`](crate::Settings) that has the key's name.
pub type Setting = Option<Spanned<toml::Value>>;

/// Declares structs whose keys may all be missing.
macro_rules! tables {
    ($($name:ident { $($(#[$rule:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name { $($(#[$rule])* pub $field: $type,)* }
    )*};
}

/// The same for tables whose other keys are options. [`OptionKeys`] has those.
macro_rules! tables_with_options {
    ($($name:ident { $($field:ident: $type:ty,)* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default)]
        pub struct $name { $(pub $field: $type,)* }

        impl $name {
            pub const KEYS: &[&str] = &[$(stringify!($field),)*];
        }
    )*};
}

tables_with_options! {
    Model {
        name: Option<String>,
        volume: Option<PathBuf>,
        mapping: Option<Keys>,
        wave: Vec<Wave>,
    }
    Camera {
        turntable: Option<Turntable>,
        key: Vec<Spanned<Key>>,
    }
}

/// The same file, read for the tables that have options.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct OptionKeys {
    pub model: Vec<Keys>,
    pub camera: Keys,
}

tables! {
    File {
        version: Option<Spanned<u32>>,
        fps: Option<f64>,
        frames: Option<[i64; 2]>,
        up: Option<Vector>,
        shading: Setting,
        cut: Setting,
        environment: Setting,
        #[serde(rename = "environment-strength")] environment_strength: Setting,
        #[serde(rename = "environment-rotation")] environment_rotation: Setting,
        backdrop: Setting,
        bounces: Setting,
        anisotropy: Setting,
        aperture: Setting,
        focus: Setting,
        model: Vec<Spanned<Model>>,
        instance: Vec<Spanned<Instance>>,
        light: Vec<Spanned<Light>>,
        camera: Option<Spanned<Camera>>,
    }
    Wave {
        pivot: Vector,
        axis: Option<Vector>,
        amplitude: Option<f64>,
        frequency: Option<f64>,
        phase: f64,
        along: Option<Vector>,
        wavelength: Option<f64>,
        mirror: Option<Vector>,
        ramp: Option<[Vector; 2]>,
        color: Option<Channel>,
    }
    Instance {
        name: Option<String>,
        model: Option<Spanned<String>>,
        parent: Option<Spanned<String>>,
        translate: Vector,
        rotate: Vector,
        scale: Option<Scale>,
        clip: Option<ClipName>,
        offset: f64,
        speed: Option<f64>,
        #[serde(rename = "loop")] loops: Option<bool>,
        scatter: Option<Scatter>,
    }
    Light {
        sun: Option<Vector>,
        point: Option<Vector>,
        sky: bool,
        color: Option<[f32; 3]>,
        strength: Option<f32>,
        shadows: Option<bool>,
        angle: Option<f32>,
    }
    Turntable { seconds: Option<f64>, elevation: Option<f64>, distance: Option<f64>, }
    Key {
        time: f64,
        eye: Option<Vector>,
        target: Option<Vector>,
        up: Option<Vector>,
        fov: Option<f64>,
        ortho: Option<f64>,
        tension: f64,
        continuity: f64,
        bias: f64,
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a clip's name or its number")]
pub enum ClipName {
    Name(String),
    Number(usize),
}

impl ClipName {
    pub fn text(&self) -> String {
        match self {
            Self::Name(name) => name.clone(),
            Self::Number(number) => number.to_string(),
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "expected one number or three")]
pub enum Scale {
    Even(f64),
    Axes(Vector),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Channel {
    Red,
    Green,
    Blue,
}
