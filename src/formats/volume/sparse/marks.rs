//! The active voxels of a grid whose channels would lose something: those that look empty, and those that are rounded.

use glam::{I64Vec3, IVec3};
use rustc_hash::FxHashMap;

use super::levels::{LEAF_VOXELS, LEVELS};
use crate::volume::Number;
use crate::volume::exact::{self, Mark};
use crate::{BrickSource, Layout, Region, Result, ValueRange};

/// The marked voxels of a leaf. Most are active zeros, which need no numbers.
pub struct MarkedLeaf {
    marks: [u64; LEAF_VOXELS / 64],
    /// Every voxel's, unless all that are marked are zeros.
    numbers: Box<[Number]>,
}

impl MarkedLeaf {
    /// `None` if no voxel is marked.
    pub fn new<const WIDTH: usize>(
        voxels: &[[Number; WIDTH]],
        is_marked: impl Fn(usize, &[Number; WIDTH]) -> bool,
    ) -> Option<Self> {
        let mut marks = [0; LEAF_VOXELS / 64];
        let mut are_zeros = true;
        for (index, voxel) in voxels.iter().enumerate() {
            if is_marked(index, voxel) {
                marks[index / 64] |= 1 << (index % 64);
                are_zeros &= voxel.iter().all(|&number| number == Number::ZERO);
            }
        }
        let numbers = if are_zeros { &[] } else { voxels.as_flattened() };
        marks.iter().any(|&bits| bits != 0).then(|| Self { marks, numbers: numbers.into() })
    }

    fn voxel(&self, index: usize) -> Option<&[Number]> {
        let width = self.numbers.len() / LEAF_VOXELS;
        (self.marks[index / 64] >> (index % 64) & 1 == 1).then(|| &self.numbers[index * width..][..width])
    }
}

pub enum MarkedNode {
    Tile([Number; 3]),
    Leaf(MarkedLeaf),
    /// Something lies within it.
    Branch,
}

/// Nodes by the power of their side, and their first voxel.
#[derive(Default)]
pub struct Marks(FxHashMap<(u32, IVec3), MarkedNode>);

impl Marks {
    /// The node is one of `LEVELS[level]`.
    pub fn add(&mut self, level: usize, origin: IVec3, node: MarkedNode) {
        self.0.insert((LEVELS[level], origin), node);
        for &bits in &LEVELS[level + 1..] {
            self.0.insert((bits, origin >> bits << bits), MarkedNode::Branch);
        }
    }

    /// As an [`exact`] volume whose first voxel has the index `first`; `None` if nothing is marked.
    pub fn into_source(self, layout: Layout, first: IVec3) -> Option<impl BrickSource> {
        (!self.0.is_empty()).then_some(MarkSource { marks: self, layout, first })
    }

    /// The node of a level around a voxel, or the tile that holds it.
    fn node(&self, bits: u32, voxel: IVec3) -> Option<&MarkedNode> {
        let mut levels = LEVELS.into_iter().filter(|&level| level >= bits);
        let (level, node) = levels.find_map(|level| Some((level, self.0.get(&(level, voxel >> level << level))?)))?;
        (level == bits || matches!(node, MarkedNode::Tile(_))).then_some(node)
    }
}

struct MarkSource {
    marks: Marks,
    layout: Layout,
    first: IVec3,
}

impl MarkSource {
    /// The first voxel of each cube of 2ⁿ voxels a side that a region touches.
    fn origins(&self, region: Region, bits: u32) -> impl Iterator<Item = IVec3> + use<> {
        let last = ((region.end() << region.level).min(self.layout.size()) - 1).as_ivec3() + self.first;
        let low = ((region.min << region.level).as_ivec3() + self.first) >> bits;
        let counts = ((last >> bits).as_i64vec3() - low.as_i64vec3() + I64Vec3::ONE).as_uvec3();
        Region::new(0, glam::UVec3::ZERO, counts).voxels().map(move |at| (low + at.as_ivec3()) << bits)
    }
}

impl BrickSource for MarkSource {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        let side = region.size.max_element() << region.level;
        let bits = LEVELS.into_iter().find(|bits| side <= 8 << bits).unwrap_or(LEVELS[2]);
        ranges.fill(ValueRange::NONE);
        for origin in self.origins(region, bits) {
            let mut voxel = vec![0.0; ranges.len()];
            match self.marks.node(bits, origin) {
                None => {}
                Some(MarkedNode::Tile(numbers)) => exact::put(&mut voxel, Mark::Active, numbers),
                Some(_) => {
                    ranges.fill(ValueRange::ANY);
                    break;
                }
            }
            ranges.iter_mut().zip(voxel).for_each(|(range, value)| *range = range.union(ValueRange::only(value)));
        }
        Ok(())
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        assert_eq!(region.level, 0, "exact numbers are only read at the finest level");
        let count = self.layout.channels().len();
        for origin in self.origins(region, LEVELS[0]) {
            let Some(node) = self.marks.node(LEVELS[0], origin) else { continue };
            let part = region.clipped(origin - self.first, glam::UVec3::splat(1 << LEVELS[0]));
            for at in part.iter().flat_map(Region::voxels) {
                let numbers = match node {
                    MarkedNode::Tile(numbers) => Some(&numbers[..]),
                    MarkedNode::Leaf(leaf) => {
                        leaf.voxel(((at.as_ivec3() + self.first) & 7).dot(IVec3::new(64, 8, 1)) as usize)
                    }
                    MarkedNode::Branch => None,
                };
                if let Some(numbers) = numbers {
                    exact::put(&mut values[region.offset(at) * count..][..count], Mark::Active, numbers);
                }
            }
        }
        Ok(())
    }
}
