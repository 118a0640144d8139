//! Repeats a benchmark while one quantity changes.

use std::str::FromStr;

use clap::ValueEnum;
use serde::Serialize;
use shellvox::glam::{DAffine3, DVec3};
use shellvox::{ByteSize, Instance, Model, Result, Scene};

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Quantity {
    Triangles,
    Resolution,
    /// The picture's height.
    Size,
    Instances,
    Cache,
}

/// One value of a sweep.
#[derive(Clone, Copy, Serialize)]
pub struct Step {
    pub quantity: Quantity,
    pub value: u64,
}

#[derive(Clone)]
pub struct Sweep(pub Vec<Step>);

impl Quantity {
    pub fn label(self) -> &'static str {
        match self {
            Self::Triangles => "triangles",
            Self::Resolution => "voxels a side",
            Self::Size => "picture height",
            Self::Instances => "instances",
            Self::Cache => "cache",
        }
    }

    pub fn text(self, value: u64) -> String {
        if self == Self::Cache { ByteSize(value).to_string() } else { value.to_string() }
    }

    fn default_values(self) -> &'static str {
        match self {
            Self::Triangles => "1024,4096,16384,65536",
            Self::Resolution => "256,512,1024,2048,4096,8192",
            Self::Size => "360,720,1080,1440,2160",
            Self::Instances => "1,4,16,64,256,1024",
            Self::Cache => "32M,64M,128M,256M,512M,1G",
        }
    }

    fn value(self, text: &str) -> Result<u64, String> {
        let (value, most) = match self {
            Self::Cache => (text.parse::<ByteSize>().ok().map(|size| size.0), u64::MAX),
            _ => (text.parse().ok(), 1 << 22),
        };
        value
            .filter(|value| (1..=most).contains(value))
            .ok_or(format!("write values such as {}", self.default_values()))
    }
}

impl FromStr for Sweep {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, values) = text.split_once('=').map_or((text, None), |(name, values)| (name, Some(values)));
        let quantity = <Quantity as ValueEnum>::from_str(name, true)
            .map_err(|_| "sweep one of triangles, resolution, size, instances and cache")?;
        let values = values.unwrap_or(quantity.default_values()).split(',');
        values
            .map(|text| quantity.value(text.trim()).map(|value| Step { quantity, value }))
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

/// Copies of a model side by side on the ground, each at its own moment.
pub fn crowd(model: &Model, count: usize) -> Result<Scene> {
    let bounds = model.bounds();
    let across = (count as f64).sqrt().ceil() as usize;
    let [start, end] = model.animation().map_or([0.0; 2], |animation| animation.span());
    let (right, back) = model.up().any_orthonormal_pair();
    let pitch = |axis: DVec3| axis * axis.abs().dot(bounds.max - bounds.min);
    let instance = |index: usize| {
        let mut instance = Instance::of(0);
        let place = pitch(right) * (index % across) as f64 + pitch(back) * (index / across) as f64;
        instance.transform = DAffine3::from_translation(place);
        instance.offset = (end - start) * (0.618 * index as f64).fract();
        instance.loops = true;
        instance
    };
    Scene::new(vec![model.clone()], (0..count).map(instance).collect())
}
