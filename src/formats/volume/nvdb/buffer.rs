//! One grid's buffer. Its nodes point to each other by offsets, and their tables are aligned to 32 bytes.

use std::io::Cursor;

use glam::{DAffine3, DMat3, IVec3};

use super::check_version;
use crate::Result;
use crate::formats::io::input::{Input, damaged};
use crate::formats::volume::sparse::{Class, Grid, LEAF_VOXELS, LEVELS, child_origin};
use crate::volume::{Number, Sample};

/// Offsets in a buffer.
const VERSION: u64 = 16;
pub const SIZE: u64 = 32;
const MATRIX: u64 = 384;
const TRANSLATION: u64 = 528;
pub const CLASS: u64 = 632;
pub const TREE: u64 = 672;
const ROOT_OFFSET: u64 = TREE + 24;

const CLASS_LEVEL_SET: u32 = 1;
const CLASS_STAGGERED: u32 = 3;
const ALIGNMENT: u64 = 32;
/// Of the smallest leaf.
const MIN_NODE_BYTES: usize = 160;

/// How leaves store their values. Tiles have floats.
#[derive(Clone, Copy, PartialEq)]
pub enum Values {
    Floats(usize),
    /// Steps from each leaf's least value, with this many bits or with as many as the leaf says.
    Quantized(Option<u32>),
}

impl Values {
    pub fn of(type_code: u32) -> Option<Self> {
        match type_code {
            1 => Some(Self::Floats(1)),
            6 => Some(Self::Floats(3)),
            13..=15 => Some(Self::Quantized(Some(4 << (type_code - 13)))),
            16 => Some(Self::Quantized(None)),
            _ => None,
        }
    }

    pub fn width(self) -> usize {
        if let Self::Floats(width) = self { width } else { 1 }
    }

    fn bytes(self) -> u64 {
        4 * self.width() as u64
    }

    /// The length of a node's head, which ends in its least and greatest value, its mean and its deviation.
    fn after_statistics(self, before: u64) -> u64 {
        (before + 2 * self.bytes() + 8).next_multiple_of(ALIGNMENT)
    }
}

struct Reader<'a> {
    input: Input<Cursor<&'a [u8]>>,
    values: Values,
    grid: Grid,
    /// The bytes that no node has been found in yet. Offsets that lead to one node again and again use them up.
    unvisited: usize,
}

pub fn read(bytes: &[u8], name: &str) -> Result<Grid> {
    let mut input = Input::of(bytes);
    input.seek(VERSION)?;
    check_version(input.u32()?)?;
    input.seek(MATRIX)?;
    let axes = DMat3::from_cols(input.dvec3()?, input.dvec3()?, input.dvec3()?).transpose();
    input.seek(TRANSLATION)?;
    let place = DAffine3::from_mat3_translation(axes, input.dvec3()?);
    input.seek(CLASS)?;
    let class_code = input.u32()?;
    let class = if class_code == CLASS_LEVEL_SET { Class::LevelSet } else { Class::Fog };
    let values = Values::of(input.u32()?).ok_or_else(|| damaged("a grid is not of the type that is listed"))?;
    let mut reader =
        Reader { input, values, grid: Grid::new(name, class, values.width(), place), unvisited: bytes.len() };
    reader.grid.vector.is_staggered = class_code == CLASS_STAGGERED;
    reader.root()?;
    Ok(reader.grid)
}

impl Reader<'_> {
    fn value(&mut self) -> Result<[Number; 3]> {
        let first = self.input.f32()?;
        let parts = if self.values.width() == 1 { [first; 3] } else { [first, self.input.f32()?, self.input.f32()?] };
        Ok(parts.map(|part| Number::float(part.into())))
    }

    fn root(&mut self) -> Result<()> {
        self.input.seek(ROOT_OFFSET)?;
        let root = TREE.saturating_add(self.input.u64()?);
        self.input.seek(root.saturating_add(24))?;
        let count = self.input.u32()?;
        self.grid.background = self.value()?;
        let table = root + self.values.after_statistics(28 + self.values.bytes());
        for n in 0..u64::from(count) {
            self.input.seek(table + n * ALIGNMENT)?;
            let key = self.input.u64()?;
            let child = self.input.i64()?;
            let is_active = self.input.u32()? != 0;
            let value = self.value()?;
            let origin = IVec3::from([42, 21, 0].map(|shift| ((key >> shift) as i32) << LEVELS[2]));
            match child {
                0 => self.grid.add_tile(2, origin, value, is_active),
                _ => self.node(2, origin, root.saturating_add_signed(child))?,
            }
        }
        Ok(())
    }

    fn node(&mut self, level: usize, origin: IVec3, start: u64) -> Result<()> {
        let count: u64 = if level == 0 { 0 } else { 1 << (3 * (LEVELS[level] - LEVELS[level - 1])) };
        let unvisited = self.unvisited.checked_sub(MIN_NODE_BYTES + 8 * count as usize);
        self.unvisited = unvisited.ok_or_else(|| damaged("its nodes overlap"))?;
        self.input.seek(start)?;
        if level == 0 {
            return self.leaf(origin, start);
        }
        self.input.skip(32)?;
        let (active, children) = (self.input.bytes(count / 8)?, self.input.bytes(count / 8)?);
        let table = start + self.values.after_statistics(32 + count / 4);
        let stride = self.values.bytes().next_multiple_of(8);
        for n in 0..count as usize {
            self.input.seek(table + n as u64 * stride)?;
            let origin = child_origin(origin, level, n);
            if bit(&children, n) {
                let offset = self.input.i64()?;
                self.node(level - 1, origin, start.saturating_add_signed(offset))?;
            } else {
                let value = self.value()?;
                self.grid.add_tile(level - 1, origin, value, bit(&active, n));
            }
        }
        Ok(())
    }

    fn leaf(&mut self, origin: IVec3, start: u64) -> Result<()> {
        let ([.., flags], active) = (self.input.array::<16>()?, self.input.array::<64>()?);
        let numbers: Vec<Number> = match self.values {
            Values::Floats(_) => {
                self.input.seek(start + self.values.after_statistics(80))?;
                Sample::F32.decode(&self.input.bytes(LEAF_VOXELS as u64 * self.values.bytes())?)
            }
            Values::Quantized(bits) => {
                let bits = bits.unwrap_or(1 << (flags >> 5)).min(16) as usize;
                let (least, step, _statistics) = (self.input.f32()?, self.input.f32()?, self.input.u64()?);
                let codes = self.input.bytes((LEAF_VOXELS * bits / 8) as u64)?;
                let words = codes.as_chunks().0;
                let code = |n: usize| (u32::from_le_bytes(words[n * bits / 32]) >> (n * bits % 32)) & ((1 << bits) - 1);
                (0..LEAF_VOXELS).map(|n| Number::float((code(n) as f32 * step + least).into())).collect()
            }
        };
        self.grid.leaf(origin, &numbers, |n| bit(&active, n)).into_iter().for_each(|leaf| self.grid.add_leaf(leaf));
        Ok(())
    }
}

fn bit(mask: &[u8], n: usize) -> bool {
    mask[n / 8] >> (n % 8) & 1 == 1
}
