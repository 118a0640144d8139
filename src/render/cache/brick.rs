//! A brick as the pool takes it, and the node that it belongs to.

use crate::render::abi::Upload;
use crate::volume::{BrickKey, MatterKind, corner};

/// A brick's own slot, and those of its gradients and its colours.
pub(super) const MAX_BRICK_SLOTS: usize = 3;

pub(super) struct Brick {
    pub main: Box<Upload>,
    /// A medium's gradients, and a scalar's own colours. Only their texels count.
    pub companions: [Option<Box<Upload>>; 2],
}

impl Brick {
    pub fn uploads(&self) -> impl Iterator<Item = &Upload> {
        [&*self.main].into_iter().chain(self.companions.iter().flatten().map(|upload| &**upload))
    }
}

/// A node of one of a volume's two octrees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct NodeKey {
    pub volume: u16,
    pub kind: MatterKind,
    pub brick: BrickKey,
}

impl NodeKey {
    pub fn child(self, octant: usize) -> Self {
        Self { brick: BrickKey { level: self.brick.level - 1, at: self.brick.at * 2 + corner(octant) }, ..self }
    }
}
