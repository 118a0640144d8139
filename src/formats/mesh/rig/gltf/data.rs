//! The bytes behind a glTF document, and its accessors as numbers.

use std::cell::OnceCell;
use std::path::Path;
use std::rc::Rc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use rustc_hash::FxHashMap;

use super::compressed;
use super::document::{Accessor, Document, Sparse, item};
use crate::formats::io::linked::find_linked;
use crate::formats::io::quoted;
use crate::formats::io::text::read_bytes;
use crate::formats::mesh::rig::broken;
use crate::formats::mesh::rig::budget::{Budget, total};
use crate::{Error, Result};

const UNSIGNED_INT: u32 = 5125;
/// So many unpacked bytes count as one item. A vertex seldom has more.
const BYTES_PER_ITEM: usize = 64;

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
    /// That of the whole file, with nothing spent.
    pub budget: Budget,
    /// The binary chunk of a `.glb`.
    chunk: Option<&'a [u8]>,
    /// Those that have a URI. One that cannot be read is an error only if it is needed.
    buffers: Vec<Option<Rc<Result<Vec<u8>>>>>,
    /// Each is unpacked when it is first needed.
    views: Vec<OnceCell<Result<Vec<u8>>>>,
}

/// The bytes of a URI, from what follows its `data:`.
pub fn embedded(text: &str) -> Result<Vec<u8>> {
    let decoded = STANDARD_NO_PAD.decode(text.split_once(',').unwrap_or_default().1.trim_end_matches('='));
    decoded.map_err(|error| broken(format!("its embedded data is broken: {error}")))
}

fn read_buffer(path: &Path, uri: &str) -> Result<Vec<u8>> {
    if let Some(text) = uri.strip_prefix("data:") {
        return embedded(text);
    }
    let missing = || Error::input(format!("its buffer {} is missing", quoted(uri)), "put it in the same folder");
    read_bytes(&find_linked(path, &file_name(uri))?.ok_or_else(missing)?)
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
    /// The file at `path` has `length` bytes.
    pub fn new(document: &'a Document, path: &Path, length: usize, chunk: Option<&'a [u8]>) -> Result<Self> {
        let mut by_uri = FxHashMap::default();
        let mut read = |uri: &'a str| Rc::clone(by_uri.entry(uri).or_insert_with(|| Rc::new(read_buffer(path, uri))));
        let buffers = document.buffers.iter().map(|buffer| buffer.uri.as_deref().map(&mut read)).collect();
        let linked = by_uri.iter().filter(|(uri, _)| !uri.starts_with("data:"));
        let budget = Budget::for_bytes(length + total(linked.map(|(_, bytes)| (**bytes).as_ref().map_or(0, Vec::len))));
        let packed = document.buffer_views.iter().filter_map(|view| view.extensions.meshopt.as_ref());
        budget.check(total(packed.map(|packed| packed.count.saturating_mul(packed.byte_stride))) / BYTES_PER_ITEM)?;
        Ok(Self { document, budget, chunk, buffers, views: vec![OnceCell::new(); document.buffer_views.len()] })
    }

    fn range(&self, buffer: usize, offset: usize, length: usize) -> Result<&[u8]> {
        let bytes = match item(&self.buffers, buffer, "buffer")?.as_deref() {
            None => self.chunk.ok_or_else(|| broken(format!("buffer {buffer} has no data")))?,
            Some(read) => read.as_deref().map_err(Error::clone)?,
        };
        bytes.get(offset..).and_then(|rest| rest.get(..length)).ok_or_else(|| {
            broken(format!("buffer {buffer} has {} bytes, too few for {length} from byte {offset}", bytes.len()))
        })
    }

    pub fn view(&self, index: usize) -> Result<&[u8]> {
        let view = item(&self.document.buffer_views, index, "buffer view")?;
        match &view.extensions.meshopt {
            Some(packed) => {
                let bytes = self.range(packed.buffer, packed.byte_offset, packed.byte_length)?;
                self.views[index].get_or_init(|| compressed::meshopt(packed, bytes)).as_deref().map_err(Error::clone)
            }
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

    /// The places of the elements that a sparse accessor changes, and their numbers as they are stored.
    fn changes(&self, index: usize, accessor: &Accessor) -> Result<(Vec<usize>, Vec<f64>)> {
        let Some(Sparse { count, indices, values }) = &accessor.sparse else { return Ok(Default::default()) };
        if *count > accessor.count {
            return Err(broken(format!("sparse accessor {index} changes {count} of {} elements", accessor.count)));
        }
        let places = self.numbers(indices.buffer_view, indices.byte_offset, indices.component_type, [*count, 1])?;
        let places: Vec<usize> = places.into_iter().map(|place| place as usize).collect();
        if let Some(place) = places.iter().find(|&&place| place >= accessor.count) {
            return Err(broken(format!("sparse accessor {index} changes element {place} of {}", accessor.count)));
        }
        let shape = [*count, accessor.width()?];
        Ok((places, self.numbers(values.buffer_view, values.byte_offset, accessor.component_type, shape)?))
    }

    pub fn accessor(&self, index: usize) -> Result<Table> {
        let accessor = item(&self.document.accessors, index, "accessor")?;
        let (count, width) = (accessor.count, accessor.width()?);
        self.budget.check(count.saturating_mul(width.div_ceil(4)))?;
        let mut numbers = match accessor.buffer_view {
            Some(view) => self.numbers(view, accessor.byte_offset, accessor.component_type, [count, width])?,
            None => vec![0.0; count * width],
        };
        let (places, values) = self.changes(index, accessor)?;
        for (place, value) in places.into_iter().zip(values.chunks(width)) {
            numbers[place * width..][..width].copy_from_slice(value);
        }
        accessor.table(numbers)
    }

    /// The offsets of a morph target of `count` vertices, each with its vertex. Those that are 0 may be left out.
    pub fn morph_offsets(&self, index: usize, count: usize) -> Result<Vec<(usize, [f64; 3])>> {
        const WHAT: &str = "a morph target";
        let accessor = item(&self.document.accessors, index, "accessor")?;
        if accessor.buffer_view.is_some() || accessor.count != count {
            return Ok(self.accessor(index)?.rows(Some(count), WHAT)?.into_iter().enumerate().collect());
        }
        let (places, values) = self.changes(index, accessor)?;
        Ok(places.into_iter().zip(accessor.table(values)?.rows(None, WHAT)?).collect())
    }
}
