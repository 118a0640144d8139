//! A tree in memory, in the file's own indices. Within a node, z changes fastest.

use glam::{DAffine3, IVec3, UVec3};
use rustc_hash::FxHashMap;

use super::levels::LEVELS;
use super::marks::{MarkedLeaf, MarkedNode, Marks};
use crate::ValueType;
use crate::volume::{Number, Sample, Vector};

/// A scalar uses the first number alone.
pub type Value = [f32; 3];
/// Stands in a voxel that holds nothing.
pub const NOTHING: f32 = f32::NAN;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    /// Any grid but a level set.
    Fog,
    LevelSet,
}

pub struct Leaf {
    origin: IVec3,
    /// Each voxel's numbers together.
    values: Box<[f32]>,
    /// The first and the last voxel that hold something.
    bounds: [IVec3; 2],
    marked: Option<MarkedLeaf>,
}

enum Node {
    Tile(Value),
    Leaf(Box<[f32]>),
    /// Something lies within it.
    Branch,
}

pub struct Grid {
    pub name: String,
    pub class: Class,
    /// The numbers in one value.
    pub width: usize,
    /// The narrowest type that holds the file's.
    pub value_type: ValueType,
    pub sample: Sample,
    pub background: [Number; 3],
    /// What its values are, if they have three numbers.
    pub vector: Vector,
    pub world_from_index: DAffine3,
    pub note: Option<Vec<u8>>,
    /// What an OpenVDB writer puts back.
    pub header: Option<serde_json::Value>,
    pub(super) marks: Marks,
    /// By the power of their side, and their first voxel.
    nodes: FxHashMap<(u32, IVec3), Node>,
    bounds: Option<[IVec3; 2]>,
}

impl Grid {
    /// An empty grid of floats.
    pub fn new(name: &str, class: Class, width: usize, world_from_index: DAffine3) -> Self {
        Self {
            name: name.to_owned(),
            class: if width == 1 { class } else { Class::Fog },
            width,
            value_type: ValueType::F32,
            sample: Sample::F32,
            background: [Number::ZERO; 3],
            vector: Vector { name: name.to_owned(), ..Vector::default() },
            world_from_index,
            note: None,
            header: None,
            marks: Marks::default(),
            nodes: FxHashMap::default(),
            bounds: None,
        }
    }

    /// A number as a channel shows it.
    #[inline]
    pub fn shown(&self, number: Number) -> f32 {
        let value = self.sample.value(number) as f32;
        if value.is_nan() { 0.0 } else { value.clamp(f32::MIN, f32::MAX) }
    }

    /// Only active voxels count, and the inside of a level set.
    #[inline]
    fn keeps(&self, voxel: &[Number], is_active: bool) -> bool {
        is_active || (self.class == Class::LevelSet && self.sample.value(voxel[0]) < 0.0)
    }

    pub(super) fn longest_edge(&self) -> f32 {
        (0..3).map(|axis| self.world_from_index.matrix3.col(axis).length()).fold(0.0, f64::max) as f32
    }

    /// Whether voxel n of a leaf lies on the surface of a level set whose background is 0, which makes it inactive.
    fn is_on_surface(&self, numbers: &[Number], n: usize) -> bool {
        let is_near = |other: usize| {
            let distance = self.shown(numbers[other]);
            distance != 0.0 && distance <= 1.01 * self.longest_edge()
        };
        let beside = |shift: usize| {
            [(n >> shift & 7 > 0).then(|| n - (1 << shift)), (n >> shift & 7 < 7).then(|| n + (1 << shift))]
        };
        self.class == Class::LevelSet
            && [self.background[0], numbers[n]] == [Number::ZERO; 2]
            && [0, 3, 6].into_iter().flat_map(beside).flatten().any(is_near)
    }

    /// Whether the channels of an active voxel would lose its numbers, or that it is active.
    #[inline(always)]
    fn needs_mark(&self, voxel: &[Number]) -> bool {
        let is_beyond_band =
            self.class == Class::LevelSet && self.shown(voxel[0]).abs() >= self.shown(self.background[0]);
        let is_rounded = |&number: &Number| {
            (self.sample.is_wide() || !self.sample.value(number).is_finite())
                && self.sample.nearest(self.shown(number).into()) != number
        };
        is_beyond_band
            || voxel.iter().zip(&self.background).all(|(number, background)| number == background)
            || voxel.iter().all(|&number| number == Number::ZERO)
            || voxel.iter().any(is_rounded)
    }

    /// The tile takes the place of a node of `LEVELS[level]`.
    pub fn add_tile(&mut self, level: usize, origin: IVec3, value: [Number; 3], is_active: bool) {
        if self.keeps(&value, is_active) {
            let tile = Node::Tile(value.map(|number| self.shown(number)));
            self.add(level, origin, tile, [origin, origin + ((1 << LEVELS[level]) - 1)]);
        }
        if is_active && self.needs_mark(&value[..self.width]) {
            self.marks.add(level, origin, MarkedNode::Tile(value));
        }
    }

    /// A leaf for this grid; `None` if it holds nothing.
    pub fn leaf(&self, origin: IVec3, numbers: &[Number], is_active: impl Fn(usize) -> bool) -> Option<Leaf> {
        match self.width {
            1 => self.leaf_of::<1>(origin, numbers, is_active),
            _ => self.leaf_of::<3>(origin, numbers, is_active),
        }
    }

    /// A width that is known when compiling takes the inner loops away.
    fn leaf_of<const WIDTH: usize>(
        &self,
        origin: IVec3,
        numbers: &[Number],
        is_active: impl Fn(usize) -> bool,
    ) -> Option<Leaf> {
        let voxels = numbers.as_chunks::<WIDTH>().0;
        let mut values: Box<[f32]> = numbers.iter().map(|&number| self.shown(number)).collect();
        // Most leaves of smoke are full of plain floats.
        let is_plain = |number: Number| number != self.background[0] && (f64::from_bits(number.0) as f32).is_normal();
        if (WIDTH, self.sample, self.class) == (1, Sample::F32, Class::Fog)
            && (0..numbers.len()).fold(true, |all, n| all & is_active(n) & is_plain(numbers[n]))
        {
            return Some(Leaf { origin, values, bounds: [origin, origin + 7], marked: None });
        }
        let mut used = [0_u8; 3];
        for (n, voxel) in voxels.iter().enumerate() {
            match self.keeps(voxel, is_active(n)) || self.is_on_surface(numbers, n) {
                true => used = [used[0] | 1 << (n >> 6), used[1] | 1 << (n >> 3 & 7), used[2] | 1 << (n & 7)],
                false => values[n * WIDTH] = NOTHING,
            }
        }
        let bounds = [used.map(u8::trailing_zeros), used.map(|bits| bits.max(1).ilog2())];
        (used[0] != 0).then(|| Leaf {
            origin,
            values,
            bounds: bounds.map(|at| origin + UVec3::from(at).as_ivec3()),
            marked: MarkedLeaf::new(voxels, |n, voxel| is_active(n) && self.needs_mark(voxel)),
        })
    }

    pub fn add_leaf(&mut self, leaf: Leaf) {
        self.add(0, leaf.origin, Node::Leaf(leaf.values), leaf.bounds);
        leaf.marked.into_iter().for_each(|marked| self.marks.add(0, leaf.origin, MarkedNode::Leaf(marked)));
    }

    fn add(&mut self, level: usize, origin: IVec3, node: Node, [first, last]: [IVec3; 2]) {
        self.nodes.insert((LEVELS[level], origin), node);
        for &bits in &LEVELS[level + 1..] {
            self.nodes.insert((bits, origin >> bits << bits), Node::Branch);
        }
        self.bounds = Some(self.bounds.map_or([first, last], |[min, max]| [min.min(first), max.max(last)]));
    }

    /// The first and the last voxel that hold something.
    pub(super) fn bounds(&self) -> Option<[IVec3; 2]> {
        self.bounds
    }

    /// With other bounds, if they take in its own.
    pub(super) fn grown_to(self, wanted: Option<[IVec3; 2]>) -> Self {
        let holds = |wanted: &[IVec3; 2]| {
            self.bounds.is_some_and(|[first, last]| (wanted[0].cmple(first) & wanted[1].cmpge(last)).all())
        };
        Self { bounds: wanted.filter(holds).or(self.bounds), ..self }
    }

    /// Every tile and leaf: the power of its side, its first voxel, and a tile's value.
    pub(super) fn parts(&self) -> impl Iterator<Item = (u32, IVec3, Option<Value>)> {
        self.nodes.iter().filter_map(|(&(bits, origin), node)| match node {
            Node::Tile(value) => Some((bits, origin, Some(*value))),
            Node::Leaf(_) => Some((bits, origin, None)),
            Node::Branch => None,
        })
    }

    /// The first number of every tile and of every voxel of a leaf that holds something.
    pub(super) fn numbers(&self) -> impl Iterator<Item = f32> {
        let numbers = self.nodes.values().flat_map(|node| match node {
            Node::Tile(value) => &value[..1],
            Node::Leaf(values) => values,
            Node::Branch => &[],
        });
        numbers.copied().filter(|number| !number.is_nan())
    }

    pub(super) fn remove_leaf(&mut self, origin: IVec3) {
        self.nodes.remove(&(LEVELS[0], origin));
    }

    /// The smallest node that holds the cube of 2ⁿ voxels a side around a voxel.
    fn node(&self, bits: u32, voxel: IVec3) -> Option<(u32, &Node)> {
        let mut levels = LEVELS.into_iter().filter(|&level| level >= bits);
        levels.find_map(|level| Some((level, self.nodes.get(&(level, voxel >> level << level))?)))
    }

    /// The value that fills the aligned cube of 2ⁿ voxels a side around a voxel, if it is plain that one does.
    pub(super) fn only_value(&self, bits: u32, voxel: IVec3) -> Option<Value> {
        match self.node(bits, voxel) {
            Some((_, Node::Tile(value))) => Some(*value),
            Some((level, _)) if LEVELS.iter().all(|smaller| !(bits..level).contains(smaller)) => None,
            _ => Some([NOTHING; 3]),
        }
    }

    /// Copies a box of voxels, x changing fastest, to the start of each `stride` numbers of `values`.
    pub(super) fn copy(&self, first: IVec3, size: IVec3, values: &mut [f32], stride: usize) {
        let last = first + (size - 1);
        let width = self.width;
        let span = |axis: usize| (first[axis] >> 3..=last[axis] >> 3).map(|leaf| leaf << 3);
        for origin in span(2).flat_map(|z| span(1).flat_map(move |y| span(0).map(move |x| IVec3::new(x, y, z)))) {
            let (numbers, step) = match self.node(LEVELS[0], origin) {
                Some((_, Node::Leaf(numbers))) => (&numbers[..], width),
                Some((_, Node::Tile(value))) => (&value[..], 0),
                _ => (&[NOTHING; 3][..], 0),
            };
            let low = origin.max(first);
            let high = (origin + 7).min(last);
            for (y, z) in (low.z..=high.z).flat_map(|z| (low.y..=high.y).map(move |y| (y, z))) {
                let from = (((low.x & 7) << 6) + ((y & 7) << 3) + (z & 7)) as usize * step;
                let to = (low.x - first.x + size.x * (y - first.y + size.y * (z - first.z))) as usize * stride;
                for part in 0..width {
                    for x in 0..(high.x - low.x + 1) as usize {
                        values[to + x * stride + part] = numbers[from + 64 * x * step + part];
                    }
                }
            }
        }
    }
}
