//! The bytes of a node's values.

use std::io::Read;

use flate2::Compression;
use flate2::bufread::ZlibEncoder;
use glam::IVec3;

use super::field::Field;
use crate::formats::volume::vdb::values::{Element, INACTIVE_BACKGROUND, INACTIVE_BY_MASK, Value};
use crate::volume::Number;

/// A voxel or a tile.
#[derive(Clone, Copy, PartialEq)]
pub enum Cell {
    Background,
    /// Deep within a level set.
    Inside,
    Active(Value),
}

impl Cell {
    pub fn value(&self) -> Option<Value> {
        if let Self::Active(value) = self { Some(*value) } else { None }
    }
}

pub fn mask<T>(items: &[T], test: impl Fn(&T) -> bool) -> Vec<u8> {
    items.chunks(8).map(|eight| eight.iter().rev().fold(0, |byte, item| byte << 1 | u8::from(test(item)))).collect()
}

pub fn active_mask(cells: &[Cell]) -> Vec<u8> {
    mask(cells, |cell| cell.value().is_some())
}

impl Field {
    /// A single value keeps its full width.
    pub fn put(&self, value: Value, out: &mut Vec<u8>) {
        self.element.encode(&value[..self.width()], out);
    }

    /// What follows a leaf's topology. `background` is for the types whose leaves have a bit for each voxel.
    pub fn pack_leaf(&self, origin: IVec3, cells: &[Cell], background: Value) -> Vec<u8> {
        let origin = origin.to_array().map(i32::to_le_bytes).concat();
        let is_on = |cell: &Cell| cell.value().unwrap_or(background)[0] != Number::ZERO;
        match self.element {
            Element::Mask => [active_mask(cells), origin].concat(),
            Element::Bool => [active_mask(cells), origin, mask(cells, is_on)].concat(),
            _ => self.pack(cells),
        }
    }

    /// The mask of active cells, what the others are, and the active values.
    pub fn pack(&self, cells: &[Cell]) -> Vec<u8> {
        let mut bytes = active_mask(cells);
        let mut raw = Vec::new();
        let mut zipped = Vec::new();
        if cells.contains(&Cell::Inside) {
            bytes.push(INACTIVE_BY_MASK);
            bytes.extend(mask(cells, |&cell| cell == Cell::Background));
        } else {
            bytes.push(INACTIVE_BACKGROUND);
        }
        let values = cells.iter().filter_map(Cell::value).flat_map(|value| value.into_iter().take(self.width()));
        (if self.is_half { Element::F16 } else { self.element }).encode(&values.collect::<Vec<_>>(), &mut raw);
        if raw.is_empty() && self.is_half {
            return bytes;
        }
        let shrinks =
            ZlibEncoder::new(&raw[..], Compression::fast()).read_to_end(&mut zipped).is_ok_and(|n| n < raw.len());
        let (length, values) = if shrinks { (zipped.len() as i64, zipped) } else { (-(raw.len() as i64), raw) };
        [&bytes[..], &length.to_le_bytes(), &values].concat()
    }
}
