//! Models that the program generates.

mod koi;
mod ring;

use glam::DVec3;

use self::ring::Coat;
use super::Camera;
use crate::{Animation, Error, Model, Result, Settings, Shading, Volume};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Koi,
    Ring(Coat),
}

const KINDS: [(&str, Kind); 3] =
    [("koi", Kind::Koi), ("ring", Kind::Ring(Coat::Bumps)), ("ring-fur", Kind::Ring(Coat::Fur))];

/// A procedural model with its mesh and its usual view: `koi`, `ring` or `ring-fur`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Builtin {
    kind: Kind,
    resolution: u32,
}

impl Builtin {
    /// The model of that name, 1,024 voxels long.
    ///
    /// # Errors
    /// There is none.
    pub fn named(name: &str) -> Result<Self> {
        let found = KINDS.iter().find(|(known, _)| *known == name);
        found.map(|&(_, kind)| Self { kind, resolution: 1024 }).ok_or_else(|| {
            let names = KINDS.map(|(known, _)| known).join(", ");
            Error::input(format!("there is no built-in model {name:?}"), format!("choose one of {names}"))
        })
    }

    /// The same model with another number of voxels along its longest side.
    ///
    /// # Errors
    /// The resolution is not from 32 to 65,536.
    pub fn with_resolution(self, resolution: u32) -> Result<Self> {
        if (32..=65_536).contains(&resolution) {
            Ok(Self { resolution, ..self })
        } else {
            Err(Error::input(format!("the resolution is {resolution}"), "keep it from 32 to 65536"))
        }
    }

    /// The voxels.
    ///
    /// # Errors
    /// None at present.
    pub fn volume(&self) -> Result<Volume> {
        match self.kind {
            Kind::Koi => koi::volume(self.resolution),
            Kind::Ring(coat) => ring::volume(coat, self.resolution),
        }
    }

    /// The coarse mesh, through one cycle of its motion.
    ///
    /// # Errors
    /// None at present.
    pub fn animation(&self) -> Result<Animation> {
        match self.kind {
            Kind::Koi => koi::animation(),
            Kind::Ring(_) => ring::animation(self.resolution),
        }
    }

    /// The voxels with their mesh.
    ///
    /// # Errors
    /// None at present.
    pub fn model(&self) -> Result<Model> {
        Model::animated(self.volume()?, self.animation()?)
    }

    /// The camera from which the model is shown and benchmarked, for a 16:9 picture.
    pub fn camera(&self) -> Camera {
        match self.kind {
            Kind::Koi => Camera::look_at(DVec3::new(0.42, 0.58, 0.92), DVec3::new(0.04, -0.02, 0.0)),
            Kind::Ring(_) => ring::camera(self.resolution),
        }
    }

    /// The settings with which the model is benchmarked.
    pub fn settings(&self) -> Settings {
        match self.kind {
            Kind::Koi => Settings::default(),
            Kind::Ring(_) => Settings { shading: Shading::Unlit, opaque_at: 0.99, ..Settings::default() },
        }
    }
}
