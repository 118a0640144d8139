//! The tables of a scene file, as docs/scenes.md gives them. A key that is not here is an error.

use std::path::PathBuf;

use serde::Deserialize;
use toml::Spanned;

use crate::scene::scatter::Scatter;

pub type Vector = [f64; 3];

/// Declares structs whose keys may all be missing.
macro_rules! tables {
    ($($name:ident { $($(#[$rule:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name { $($(#[$rule])* pub $field: $type,)* }
    )*};
}

tables! {
    File {
        version: Option<Spanned<u32>>,
        fps: Option<f64>,
        frames: Option<[i64; 2]>,
        up: Option<Vector>,
        model: Vec<Spanned<Model>>,
        instance: Vec<Spanned<Instance>>,
        light: Vec<Spanned<Light>>,
        camera: Option<Spanned<Camera>>,
    }
    Model {
        name: Option<String>,
        volume: Option<PathBuf>,
        mesh: Option<PathBuf>,
        rest: Option<PathBuf>,
        resolution: Option<u32>,
        grid: Option<String>,
        look: Option<String>,
        window: Option<[f64; 2]>,
        density: Option<f32>,
        fps: Option<f64>,
        clip: Option<ClipName>,
        skinning: Option<Skinning>,
        smooth: bool,
        cage: Option<Cage>,
        align: Option<Align>,
        mapping: Option<Mapping>,
        wave: Vec<Wave>,
    }
    Mapping { tiles: Option<[f64; 2]>, thickness: Option<f64>, }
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
    }
    Camera {
        eye: Option<Vector>,
        target: Option<Vector>,
        fov: Option<f64>,
        ortho: Option<f64>,
        turntable: Option<Turntable>,
        key: Vec<Spanned<Key>>,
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
#[serde(untagged, expecting = "expected \"auto\", \"none\", or a matrix's three rows as 12 numbers")]
pub enum Align {
    Named(AlignName),
    Rows([f64; 12]),
}

/// Declares enums that are written as words.
macro_rules! words {
    ($($name:ident { $($variant:ident),* })*) => {$(
        #[derive(Clone, Copy, Deserialize)]
        #[serde(rename_all = "lowercase")]
        pub enum $name { $($variant),* }
    )*};
}

words! {
    AlignName { Auto, None }
    Cage { Auto, Shell, Solid }
    Skinning { Linear, Dual }
    Channel { Red, Green, Blue }
}
