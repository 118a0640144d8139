//! Models that the program generates.

mod cloud;
mod ellipsoid;
mod koi;
mod ring;
mod scan;
mod school;

use glam::{DAffine3, DVec3};

use self::ring::Coat;
use crate::scene::Camera;
use crate::{Alignment, Animation, Binding, CageKind, Error, Model, Result, Scene, Settings, Shading, Volume};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Koi,
    Ring(Coat),
    Cloud,
    Scan,
    Shoal,
    School,
    Swarm { count: usize, has_clear_fins: bool },
}

const SCHOOL: usize = 1000;
const SWARM: usize = 100_000;

/// Each one's name, and its usual resolution.
const KINDS: [(&str, Kind, u32); 10] = [
    ("koi", Kind::Koi, 1024),
    ("ring", Kind::Ring(Coat::Bumps), 1024),
    ("ring-fur", Kind::Ring(Coat::Fur), 1024),
    ("cloud", Kind::Cloud, 896),
    ("scan", Kind::Scan, 512),
    ("shoal", Kind::Shoal, 512),
    ("school", Kind::School, 1024),
    ("swarm", Kind::Swarm { count: SWARM, has_clear_fins: false }, 1024),
    ("swarm-fins", Kind::Swarm { count: SWARM, has_clear_fins: true }, 1024),
    ("swarm-million", Kind::Swarm { count: 1_000_000, has_clear_fins: false }, 1024),
];

/// A procedural model with its mesh and its usual view: `koi`, `ring`, `ring-fur`, `cloud`, or `scan`, a CT phantom.
/// Or a crowd: `shoal`, of 1,000 koi with translucent fins; `school`, of 1,000 skinned koi; or `swarm`, of 100,000 that
/// a wave moves. The last two have opaque fins. `swarm-fins` is the swarm with translucent ones, and `swarm-million` has
/// ten times its koi.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Builtin {
    kind: Kind,
    resolution: u32,
}

impl Builtin {
    /// The model of that name. It is 1,024 voxels long, but `cloud` has 896, and `scan` and `shoal` have 512.
    ///
    /// # Errors
    /// There is none.
    pub fn named(name: &str) -> Result<Self> {
        let found = KINDS.iter().find(|(known, ..)| *known == name);
        found.map(|&(_, kind, resolution)| Self { kind, resolution }).ok_or_else(|| {
            let names = KINDS.map(|(known, ..)| known).join(", ");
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
            Kind::Koi | Kind::Shoal | Kind::Swarm { has_clear_fins: true, .. } => koi::volume(self.resolution),
            Kind::Cloud => cloud::volume(self.resolution),
            Kind::Scan => scan::volume(self.resolution),
            Kind::School | Kind::Swarm { .. } => koi::opaque_volume(self.resolution),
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
            Kind::Koi | Kind::Shoal => koi::animation(),
            Kind::Cloud => ellipsoid::animation(cloud::RADII),
            Kind::Scan => ellipsoid::animation(scan::RADII),
            Kind::School => koi::skinned(),
            Kind::Swarm { .. } => koi::waving(),
            Kind::Ring(_) => ring::animation(self.resolution, triangles.unwrap_or(ring::TRIANGLES)),
        }
    }

    /// The voxels with their mesh. No part of it ever leaves another, so none is kept apart.
    ///
    /// # Errors
    /// None at present.
    pub fn model(&self) -> Result<Model> {
        let binding =
            Binding { cage: self.cage(), alignment: Alignment::Fixed(DAffine3::IDENTITY), parts: false, shell: None };
        Model::bound(self.volume()?, self.animation()?, &binding)
    }

    pub(crate) fn cage(&self) -> CageKind {
        if matches!(self.kind, Kind::Cloud | Kind::Scan) { CageKind::Solid } else { CageKind::Shell }
    }

    /// Its scene, made of a model such as its own [`Builtin::model`].
    ///
    /// # Errors
    /// None at present.
    pub fn scene_of(&self, model: Model) -> Result<Scene> {
        let mut scene = match self.kind {
            Kind::School => school::scene(model, SCHOOL),
            Kind::Swarm { count, .. } => school::scene(model, count),
            Kind::Shoal => school::shoal(model),
            Kind::Koi | Kind::Ring(_) | Kind::Cloud | Kind::Scan => Ok(Scene::single(model)),
        }?;
        scene.builtin_camera = Some(self.camera());
        Ok(scene)
    }

    /// The camera from which the model is shown and benchmarked, for a 16:9 picture.
    pub fn camera(&self) -> Camera {
        match self.kind {
            Kind::Koi => Camera::look_at(DVec3::new(0.42, 0.58, 0.92), DVec3::new(0.04, -0.02, 0.0)),
            Kind::Cloud => ellipsoid::camera(DVec3::new(512.0, 1250.0, 1500.0), DVec3::new(512.0, 440.0, 512.0)),
            Kind::Scan => ellipsoid::camera(DVec3::new(512.0, 900.0, 1300.0), DVec3::splat(512.0)),
            Kind::Shoal => Camera::look_at(DVec3::new(0.0, 1.0, 9.0), DVec3::ZERO),
            Kind::School => school::camera(SCHOOL),
            Kind::Swarm { count, .. } => school::camera(count),
            Kind::Ring(_) => ring::camera(self.resolution),
        }
    }

    /// The settings with which the model is benchmarked.
    pub fn settings(&self) -> Settings {
        match self.kind {
            Kind::Koi | Kind::Cloud | Kind::Shoal => Settings::default(),
            Kind::Scan => Settings { step: 0.5, ..Settings::default() },
            Kind::School | Kind::Swarm { .. } => Settings { shadows: false, ..Settings::default() },
            Kind::Ring(_) => Settings { shading: Shading::Unlit, opaque_at: 0.99, ..Settings::default() },
        }
    }
}
