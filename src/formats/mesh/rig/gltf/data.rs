//! The bytes behind a glTF document, and its accessors as numbers.

use std::cell::OnceCell;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::compressed;
use super::document::{Accessor, Document, item};
use crate::formats::io::linked::find_linked;
use crate::formats::io::quoted;
use crate::formats::io::text::read_bytes;
use crate::formats::mesh::rig::broken;
use crate::formats::mesh::rig::builder::MAX_ITEMS;
use crate::{Error, Result};

const UNSIGNED_INT: u32 = 5125;

/// An accessor's elements, each of `width` numbers.
pub struct Table {
    pub numbers: Vec<f64>,
    pub width: usize,
}

impl Table {
    /// The first `N` numbers of each of its `count` elements.
    pub fn rows<const N: usize>(&self, count: Option<usize>, what: &str) -> Result<Vec<[f64; N]>> {
        let rows: Vec<[f64; N]> =
            self.numbers.chunks(self.width).filter_map(|row| row.first_chunk().copied()).collect();
        let expected = count.unwrap_or(self.numbers.len() / self.width);
        if rows.len() != expected || !rows.as_flattened().iter().all(|number| number.is_finite()) {
            return Err(broken(format!("{what} should be {expected} elements of {N} finite numbers")));
        }
        Ok(rows)
    }
}

pub struct Data<'a> {
    pub document: &'a Document,
    path: &'a Path,
    /// The binary chunk of a `.glb`.
    chunk: Option<&'a [u8]>,
    /// Each is read or unpacked when it is first needed.
    buffers: Vec<OnceCell<Result<Vec<u8>>>>,
    views: Vec<OnceCell<Result<Vec<u8>>>>,
}

fn cached(cell: &OnceCell<Result<Vec<u8>>>, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<&[u8]> {
    cell.get_or_init(make).as_deref().map_err(Error::clone)
}

/// The bytes of a `data:` URI; `None` for another.
pub fn embedded(uri: &str) -> Option<Result<Vec<u8>>> {
    let (_, text) = uri.strip_prefix("data:")?.split_once(',')?;
    Some(
        STANDARD_NO_PAD
            .decode(text.trim_end_matches('='))
            .map_err(|error| broken(format!("its embedded data is broken: {error}"))),
    )
}

pub fn file_name(uri: &str) -> Vec<u8> {
    percent_encoding::percent_decode_str(uri).collect()
}

/// A component's bytes, and the number that stands for 1 if it is normalized.
fn component(kind: u32) -> Result<(usize, f64)> {
    match kind {
        5120 => Ok((1, 127.0)),
        5121 => Ok((1, 255.0)),
        5122 => Ok((2, 32_767.0)),
        5123 => Ok((2, 65_535.0)),
        UNSIGNED_INT | 5126 => Ok((4, 1.0)),
        _ => Err(broken(format!("an accessor has the unknown component type {kind}"))),
    }
}

fn number(kind: u32, bytes: &[u8]) -> f64 {
    match (kind, bytes) {
        (5120, &[byte]) => f64::from(byte as i8),
        (5122, &[a, b]) => i16::from_le_bytes([a, b]).into(),
        (5126, &[a, b, c, d]) => f32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.iter().rev().fold(0.0, |high, &low| 256.0 * high + f64::from(low)),
    }
}

impl Accessor {
    pub fn width(&self) -> Result<usize> {
        let shapes = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        let width = shapes.iter().find(|(name, _)| *name == self.shape).map(|&(_, width)| width);
        width.ok_or_else(|| broken(format!("an accessor of type {} has no use here", quoted(&self.shape))))
    }

    /// From the numbers as they are stored.
    pub fn table(&self, mut numbers: Vec<f64>) -> Result<Table> {
        let (_, one) = component(self.component_type)?;
        if self.normalized {
            numbers.iter_mut().for_each(|number| *number = (*number / one).max(-1.0));
        }
        Ok(Table { numbers, width: self.width()? })
    }
}

impl<'a> Data<'a> {
    pub fn new(document: &'a Document, path: &'a Path, chunk: Option<&'a [u8]>) -> Self {
        let cells = |count| vec![OnceCell::new(); count];
        Self {
            document,
            path,
            chunk,
            buffers: cells(document.buffers.len()),
            views: cells(document.buffer_views.len()),
        }
    }

    fn range(&self, buffer: usize, offset: usize, length: usize) -> Result<&[u8]> {
        let bytes = match &item(&self.document.buffers, buffer, "buffer")?.uri {
            None => self.chunk.ok_or_else(|| broken(format!("buffer {buffer} has no data")))?,
            Some(uri) => cached(&self.buffers[buffer], || {
                embedded(uri).unwrap_or_else(|| {
                    let cause = format!("its buffer {} is missing", quoted(uri));
                    let found = find_linked(self.path, &file_name(uri))?;
                    read_bytes(&found.ok_or_else(|| Error::input(cause, "put it in the same folder"))?)
                })
            })?,
        };
        bytes.get(offset..).and_then(|rest| rest.get(..length)).ok_or_else(|| {
            broken(format!("buffer {buffer} has {} bytes, too few for {length} from byte {offset}", bytes.len()))
        })
    }

    pub fn view(&self, index: usize) -> Result<&[u8]> {
        let view = item(&self.document.buffer_views, index, "buffer view")?;
        match &view.extensions.meshopt {
            Some(packed) => cached(&self.views[index], || {
                compressed::meshopt(packed, self.range(packed.buffer, packed.byte_offset, packed.byte_length)?)
            }),
            None => self.range(view.buffer, view.byte_offset, view.byte_length),
        }
    }

    /// `shape` is the number of elements, and of components in each.
    fn numbers(&self, view: usize, offset: usize, kind: u32, [count, width]: [usize; 2]) -> Result<Vec<f64>> {
        let bytes = self.view(view)?;
        let (size, _) = component(kind)?;
        let stride = self.document.buffer_views[view].byte_stride.unwrap_or(0).max(size * width);
        let elements = bytes.get(offset..).unwrap_or_default().chunks(stride).take(count);
        let components = elements.flat_map(|element| element.chunks_exact(size).take(width));
        let numbers: Vec<f64> = components.map(|bytes| number(kind, bytes)).collect();
        if numbers.len() != count * width {
            return Err(broken(format!("buffer view {view} is too short for {count} elements")));
        }
        Ok(numbers)
    }

    pub fn accessor(&self, index: usize) -> Result<Table> {
        let accessor = item(&self.document.accessors, index, "accessor")?;
        let count = accessor.count;
        let width = accessor.width()?;
        let kind = accessor.component_type;
        if count.max(accessor.sparse.as_ref().map_or(0, |sparse| sparse.count)) > MAX_ITEMS {
            return Err(Error::input(format!("accessor {index} has over {MAX_ITEMS} elements"), "export a part"));
        }
        let mut numbers = match accessor.buffer_view {
            Some(view) => self.numbers(view, accessor.byte_offset, kind, [count, width])?,
            None => vec![0.0; count * width],
        };
        if let Some(sparse) = &accessor.sparse {
            let (indices, values) = (&sparse.indices, &sparse.values);
            let places =
                self.numbers(indices.buffer_view, indices.byte_offset, indices.component_type, [sparse.count, 1])?;
            let values = self.numbers(values.buffer_view, values.byte_offset, kind, [sparse.count, width])?;
            for (place, value) in places.into_iter().zip(values.chunks(width)) {
                let beyond = || broken(format!("sparse accessor {index} changes element {place} of {count}"));
                numbers.chunks_mut(width).nth(place as usize).ok_or_else(beyond)?.copy_from_slice(value);
            }
        }
        accessor.table(numbers)
    }
}
