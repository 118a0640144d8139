//! Turns a scene into what the kernels read of it: its instances, and its models with their cages, rigs and poses.

mod bvh;
mod cage;
mod model;
mod motion;
mod rig;
mod scene;

pub(super) use self::scene::DeviceScene;
pub(crate) use self::scene::SceneDesc;
