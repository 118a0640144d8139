//! Which class of triangles owns each voxel. It is worked out for a brick when that is first needed.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use glam::{DVec3, IVec3, UVec3};
use quick_cache::sync::Cache;

use super::coloring::{Coloring, MaskSet};
use super::owners::Owners;
use crate::volume::voxelize::VoxelizedSurface;
use crate::volume::{BRICK_SIDE, BRICK_VOXELS, BrickKey, corner};
use crate::{Bounds, Layout, Region};

/// The most bricks that are remembered. One that several classes share takes 2 KiB.
const MAX_NODES: usize = 1 << 16;
const UNKNOWN: u32 = u32::MAX;

pub struct Ownership {
    pub layout: Layout,
    pub owners: Owners,
    /// If the voxels were made from the rig, the class of each of its triangles. A voxel then has as many owners as
    /// there are surfaces in it.
    pub surface: Option<(Arc<VoxelizedSurface>, Vec<u32>)>,
    /// For each class.
    pub colorings: Vec<Coloring>,
    nodes: Cache<BrickKey, Arc<Node>>,
}

/// The owners of one brick.
pub struct Node {
    key: BrickKey,
    /// All that may own a voxel of it, or a finer one.
    classes: Vec<u32>,
    /// Each voxel's, once it has been asked for.
    voxels: OnceLock<Box<[AtomicU32]>>,
}

/// How much of a box some masks show.
#[derive(Clone, Copy, PartialEq)]
pub enum Shown {
    All,
    Some,
    None,
}

impl Ownership {
    pub fn new(
        layout: Layout,
        owners: Owners,
        surface: Option<(Arc<VoxelizedSurface>, Vec<u32>)>,
        colorings: Vec<Coloring>,
    ) -> Self {
        Self { layout, owners, surface, colorings, nodes: Cache::new(MAX_NODES) }
    }

    /// Those that may own a voxel of a level from `first` to `last`, rising. The box may reach beyond the volume.
    pub fn classes_in(&self, level: u32, first: IVec3, last: IVec3) -> Vec<u32> {
        let Some((surface, class_of)) = &self.surface else {
            let half = 0.5 - 0.5 / f64::from(1 << level);
            let centres = Bounds { min: first.as_dvec3(), max: last.as_dvec3() }.padded(DVec3::splat(half));
            return self.owners.classes_in(centres.transformed(&self.layout.world_from_index_at(level)));
        };
        let mut classes = Vec::new();
        if let Some(region) = self.layout.whole(level).clipped(first, (last + 1 - first).as_uvec3()) {
            surface.for_each_near(region, |triangle| classes.push(class_of[triangle as usize]));
        }
        classes.sort_unstable();
        classes.dedup();
        classes
    }

    /// Those of its `classes` that own the middle of a box of voxels, and then those that own its corners.
    pub fn sampled_owners(&self, level: u32, ends: [IVec3; 2], classes: &[u32]) -> Vec<u32> {
        let [first, last] = ends.map(|end| end.as_dvec3());
        let shares = std::iter::once(DVec3::splat(0.5)).chain((0..8).map(|n| corner(n).as_dvec3()));
        let world_from_index = self.layout.world_from_index_at(level);
        let points = shares.map(|share| world_from_index.transform_point3(first + share * (last - first)));
        points.map(|point| self.owners.owner(point, classes).class).collect()
    }

    pub fn node(&self, key: BrickKey) -> Arc<Node> {
        // Two threads may both make it. One that waited could hold up the other's tasks.
        self.nodes.get(&key).unwrap_or_else(|| {
            let Region { level, min, size } = key.region();
            let classes = self.classes_in(level, min.as_ivec3(), (min + size - 1).as_ivec3());
            let node = Arc::new(Node { key, classes, voxels: OnceLock::new() });
            self.nodes.insert(key, node.clone());
            node
        })
    }

    pub fn shown(&self, classes: &[u32], masks: MaskSet) -> Shown {
        match classes.iter().filter(|&&class| self.colorings[class as usize].shown_in & masks != 0).count() {
            0 => Shown::None,
            count if count == classes.len() => Shown::All,
            _ => Shown::Some,
        }
    }

    pub fn shown_of(&self, node: &Node, masks: MaskSet) -> Shown {
        self.shown(&node.classes, masks)
    }

    /// Those that show a voxel of a node, by the owner of its centre.
    pub fn masks_showing(&self, node: &Node, voxel: UVec3) -> MaskSet {
        let owners = node.voxels.get_or_init(|| (0..BRICK_VOXELS).map(|_| AtomicU32::new(UNKNOWN)).collect());
        let known = &owners[node.key.region().offset(voxel)];
        if known.load(Ordering::Relaxed) == UNKNOWN {
            let centre = self.layout.world_from_index_at(node.key.level).transform_point3(voxel.as_dvec3());
            known.store(self.owners.owner(centre, &node.classes).class, Ordering::Relaxed);
        }
        self.colorings[known.load(Ordering::Relaxed) as usize].shown_in
    }

    /// The same for a voxel of the finest level, which may lie beyond the volume.
    pub fn masks_showing_at(&self, voxel: IVec3) -> MaskSet {
        if voxel.min_element() >= 0 {
            let node = self.node(BrickKey { level: 0, at: voxel.as_uvec3() / BRICK_SIDE });
            return self.masks_showing(&node, voxel.as_uvec3());
        }
        let centre = self.layout.world_from_index().transform_point3(voxel.as_dvec3());
        self.colorings[self.owners.owner(centre, &self.classes_in(0, voxel, voxel)).class as usize].shown_in
    }
}
