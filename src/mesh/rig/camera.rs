//! A camera in a rig's file.

use glam::{DAffine3, DMat3};

use super::{Rig, Target};

#[derive(Clone, Debug)]
pub(crate) struct RigCamera {
    /// Its node's name, and then that of its lens.
    pub names: [String; 2],
    pub node: u32,
    /// The camera looks down its own −Z, with +Y up.
    pub node_from_camera: DMat3,
    /// Its position in [`Rig::lenses`].
    pub lens: u32,
}

/// What a camera sees from the bottom of its picture to the top. Keys change the number.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RigLens {
    pub is_orthographic: bool,
    /// A height, or an angle in radians.
    pub extent: f64,
}

impl Rig {
    /// A camera's place in the world and its lens, at a time in a clip.
    ///
    /// Exporters give a camera's motion a clip of its own. That plays where the other has no keys for it.
    pub fn camera_at(&self, camera: &RigCamera, clip: Option<usize>, time: f64) -> (DAffine3, RigLens) {
        let concerns = |target: &Target| match *target {
            Target::Translation(node) | Target::Rotation(node) | Target::Scale(node) => self.carries(node, camera.node),
            Target::Lens(lens) => lens == camera.lens,
            Target::Morph(_) => false,
        };
        let clip_for = |wanted: &[Target]| {
            let has_keys = |&clip: &usize| wanted.iter().any(|target| self.tracks[clip].contains_key(target));
            let own = (0..self.tracks.len()).filter(|&clip| self.tracks[clip].keys().all(concerns));
            clip.into_iter().chain(own).find(has_keys)
        };
        let local = |node: u32| {
            let parts = [Target::Translation, Target::Rotation, Target::Scale].map(|part| part(node));
            // A node that carries the mesh too must move as the mesh does.
            let chosen = if self.moves_mesh(node) { clip } else { clip_for(&parts) };
            self.local(chosen, node, time)
        };
        let lens = Target::Lens(camera.lens);
        let extent = self.value(clip_for(&[lens]), lens, time).x;
        let place = self.chained(camera.node, local) * DAffine3::from_mat3(camera.node_from_camera);
        (place, RigLens { extent, ..self.lenses[camera.lens as usize] })
    }

    fn moves_mesh(&self, node: u32) -> bool {
        self.joints.iter().any(|joint| self.carries(node, joint.node))
    }

    /// Whether a node is another, or one of its ancestors.
    fn carries(&self, node: u32, other: u32) -> bool {
        std::iter::successors(Some(other), |&at| self.nodes[at as usize].parent).any(|at| at == node)
    }
}
