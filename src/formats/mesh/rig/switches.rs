//! Visibility that clips change. A *switch* is a node of ours that scales a mesh to nothing while it is hidden.

use glam::{DAffine3, DVec3, DVec4};
use rustc_hash::FxHashMap;

use super::builder::Builder;
use crate::Result;
use crate::mesh::rig::{Interpolation, Node, Target, Track, Tracks};

/// One of the file's nodes that has a say in whether a mesh shows: the mesh's own, or one above it.
#[derive(Clone, Copy)]
pub struct Visibility {
    /// The number by which keys name it.
    pub id: u32,
    pub is_on: bool,
    /// Whether some key says otherwise.
    pub changes: bool,
}

/// Whether a mesh ever shows. One with a skin stays as it is at rest, as no one node moves it.
pub fn ever_shows(mut deciding: impl Iterator<Item = Visibility>, is_skinned: bool) -> bool {
    deciding.all(|visibility| visibility.is_on || (visibility.changes && !is_skinned))
}

/// The switches that follow each [`Visibility::id`].
#[derive(Default)]
pub struct Switches(FxHashMap<u32, Vec<u32>>);

impl Switches {
    /// The node that a mesh of `node` is to follow: that one, or the last of the switches below it.
    pub fn add(
        &mut self,
        node: u32,
        deciding: impl Iterator<Item = Visibility>,
        is_skinned: bool,
        builder: &mut Builder,
    ) -> Result<u32> {
        let mut changing = deciding.filter(|visibility| visibility.changes);
        if is_skinned {
            if changing.next().is_some() {
                builder.skip_motion("the keys that hide or show a skinned mesh are not read; leave it out by `hide`");
            }
            return Ok(node);
        }
        changing.try_fold(node, |parent, Visibility { id, is_on, .. }| {
            let scale = DVec3::splat(is_on.into());
            let switch = builder.add_node(Node { scale, ..Node::fixed(Some(parent), DAffine3::IDENTITY) })?;
            self.0.entry(id).or_default().push(switch);
            Ok(switch)
        })
    }

    /// Keys are times, and values that are 0 for hidden.
    pub fn add_tracks(&self, id: u32, keys: &[(f64, f64)], tracks: &mut Tracks, builder: &mut Builder) -> Result<()> {
        for &switch in self.0.get(&id).into_iter().flatten() {
            builder.budget.spend(keys.len())?;
            let (times, scales) = keys.iter().map(|&(time, value)| (time, DVec4::splat((value != 0.0).into()))).unzip();
            tracks.insert(Target::Scale(switch), Track::new(times, scales, Interpolation::Step)?);
        }
        Ok(())
    }
}
