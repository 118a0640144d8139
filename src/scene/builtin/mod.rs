//! Models that the program generates.

mod koi;
mod ring;
mod school;

use glam::DVec3;

use self::ring::Coat;
use super::Camera;
use crate::{Animation, Error, Model, Result, Scene, Settings, Shading, Volume};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Koi,
    Ring(Coat),
    School,
    Swarm,
}

const SCHOOL: usize = 1000;
const SWARM: usize = 100_000;

const KINDS: [(&str, Kind); 5] = [
    ("koi", Kind::Koi),
    ("ring", Kind::Ring(Coat::Bumps)),
    ("ring-fur", Kind::Ring(Coat::Fur)),
    ("school", Kind::School),
    ("swarm", Kind::Swarm),
];

/// A procedural model with its mesh and its usual view: `koi`, `ring` or `ring-fur`; or a crowd: `school`, of
/// 1,000 skinned koi, or `swarm`, of 100,000 that a wave moves. Their fins are opaque.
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
            Kind::School | Kind::Swarm => koi::opaque_volume(self.resolution),
            Kind::Ring(coat) => ring::volume(coat, self.resolution),
        }
    }

    /// The coarse mesh, through one cycle of its motion.
    ///
    /// # Errors
    /// None at present.
    pub fn animation(&self) -> Result<Animation> {
        self.animation_of(None)
    }

    /// A ring's mesh may have any number of triangles.
    pub(crate) fn animation_of(&self, triangles: Option<usize>) -> Result<Animation> {
        match self.kind {
            Kind::Koi => koi::animation(),
            Kind::School => koi::skinned(),
            Kind::Swarm => koi::waving(),
            Kind::Ring(_) => ring::animation(self.resolution, triangles.unwrap_or(ring::TRIANGLES)),
        }
    }

    /// The voxels with their mesh.
    ///
    /// # Errors
    /// None at present.
    pub fn model(&self) -> Result<Model> {
        Model::animated(self.volume()?, self.animation()?)
    }

    /// Its scene, made of a model such as its own [`Builtin::model`].
    ///
    /// # Errors
    /// None at present.
    pub fn scene_of(&self, model: Model) -> Result<Scene> {
        match self.kind {
            Kind::School => school::scene(model, SCHOOL),
            Kind::Swarm => school::scene(model, SWARM),
            Kind::Koi | Kind::Ring(_) => Ok(Scene::single(model)),
        }
    }

    /// The camera from which the model is shown and benchmarked, for a 16:9 picture.
    pub fn camera(&self) -> Camera {
        match self.kind {
            Kind::Koi => Camera::look_at(DVec3::new(0.42, 0.58, 0.92), DVec3::new(0.04, -0.02, 0.0)),
            Kind::School => school::camera(SCHOOL),
            Kind::Swarm => school::camera(SWARM),
            Kind::Ring(_) => ring::camera(self.resolution),
        }
    }

    /// The settings with which the model is benchmarked.
    pub fn settings(&self) -> Settings {
        match self.kind {
            Kind::Koi => Settings::default(),
            Kind::School | Kind::Swarm => Settings { shadows: false, ..Settings::default() },
            Kind::Ring(_) => Settings { shading: Shading::Unlit, opaque_at: 0.99, ..Settings::default() },
        }
    }
}
