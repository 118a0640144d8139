//! The bytes of a node's values.

use std::io::Read;

use flate2::Compression;
use flate2::bufread::ZlibEncoder;
use half::f16;

use crate::formats::sparse::Value;
use crate::formats::vdb::values::{INACTIVE_BACKGROUND, INACTIVE_BY_MASK, Number};

/// One of the grids that a volume becomes.
#[derive(Clone, Copy)]
pub struct Field {
    /// `I32`, `F16` or `F32`.
    pub number: Number,
    pub is_color: bool,
}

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
    pub fn put(self, value: Value, out: &mut Vec<u8>) {
        for &number in &value[..if self.is_color { 3 } else { 1 }] {
            match self.number {
                Number::I32 => out.extend((number as i32).to_le_bytes()),
                Number::F16 => out.extend(f16::from_f32(number).to_le_bytes()),
                _ => out.extend(number.to_le_bytes()),
            }
        }
    }

    /// The mask of active cells, what the others are, and the active values.
    pub fn pack(self, cells: &[Cell]) -> Vec<u8> {
        let (mut bytes, mut raw, mut zipped) = (active_mask(cells), Vec::new(), Vec::new());
        if cells.contains(&Cell::Inside) {
            bytes.push(INACTIVE_BY_MASK);
            bytes.extend(mask(cells, |&cell| cell == Cell::Background));
        } else {
            bytes.push(INACTIVE_BACKGROUND);
        }
        cells.iter().filter_map(Cell::value).for_each(|value| self.put(value, &mut raw));
        if raw.is_empty() && self.number == Number::F16 {
            return bytes;
        }
        let shrinks =
            ZlibEncoder::new(&raw[..], Compression::fast()).read_to_end(&mut zipped).is_ok_and(|n| n < raw.len());
        let (length, values) = if shrinks { (zipped.len() as i64, zipped) } else { (-(raw.len() as i64), raw) };
        [&bytes[..], &length.to_le_bytes(), &values].concat()
    }
}
