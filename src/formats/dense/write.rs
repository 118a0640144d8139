//! Writes the finest level of a volume as a little-endian array.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use glam::UVec3;
use rayon::prelude::*;

use super::{Array, Sample};
use crate::formats::export::{Export, without_halves};
use crate::volume::{BRICK_SIDE, BrickKey};
use crate::{Error, Region, Result, ValueType};

/// How an export's numbers are stored.
pub struct Encoding<'a> {
    export: &'a Export<'a>,
    value_type: ValueType,
    /// The slope and the intercept that give the values back.
    scale: [f64; 2],
    /// Each of a voxel's numbers fills a whole volume before the next begins.
    pub is_planar: bool,
}

impl<'a> Encoding<'a> {
    /// Neither format has half floats.
    pub fn new(export: &'a Export) -> Self {
        let value_type = without_halves(export.content.color.unwrap_or(export.content.value.value_type));
        Self { export, value_type, scale: [1.0, 0.0], is_planar: false }
    }

    pub fn scaled(self, value_type: ValueType, scale: [f64; 2]) -> Self {
        Self { value_type, scale, ..self }
    }

    pub fn array(&self) -> Array {
        let sample = match self.value_type {
            ValueType::U8 => Sample::U8,
            ValueType::U16 => Sample::U16,
            ValueType::I16 => Sample::I16,
            ValueType::F16 | ValueType::F32 => Sample::F32,
        };
        let (size, channels) = (self.export.layout().size(), self.export.content.width());
        let channel_axis = if self.is_planar { 3 } else { 0 };
        Array { size, sample, big_endian: false, channels, channel_axis, first_only: false }
    }

    pub fn write(&self, file: &mut dyn Write, path: &Path, progress: &(dyn Fn(f64) + Sync)) -> Result<()> {
        let Array { size, channels, .. } = self.array();
        let passes = if self.is_planar { channels } else { 1 };
        for pass in 0..passes {
            let parts = if self.is_planar { pass..pass + 1 } else { 0..channels };
            let background = self.encode(&self.export.background(), &parts).repeat(BRICK_SIDE as usize);
            for first_slice in (0..size.z).step_by(BRICK_SIDE as usize) {
                let slab = Region::new(0, UVec3::Z * first_slice, size.with_z(BRICK_SIDE.min(size.z - first_slice)));
                let keys: Vec<_> = slab.bricks().collect();
                let bricks: Vec<_> = keys.into_par_iter().map(|key| self.brick(key, &parts)).collect::<Result<_>>()?;
                write_slab(slab, &bricks, &background, file).map_err(|error| Error::writing(path, &error))?;
                progress((pass as f64 + f64::from(slab.end().z) / f64::from(size.z)) / passes as f64);
            }
        }
        Ok(())
    }

    /// The bytes of a brick's voxels that lie inside the volume; `None` if it is known to hold nothing.
    fn brick(&self, key: BrickKey, parts: &Range<usize>) -> Result<Option<Vec<u8>>> {
        let Some(region) = key.region_in(self.export.layout()) else { return Ok(None) };
        let is_empty = self.export.volume.only_voxel(region)?.is_some_and(|voxel| voxel.iter().all(|&v| v == 0.0));
        (!is_empty).then(|| Ok(self.encode(&self.export.read(region)?, parts))).transpose()
    }

    fn encode(&self, voxels: &[f32], parts: &Range<usize>) -> Vec<u8> {
        let ([slope, intercept], mut bytes) = (self.scale, Vec::new());
        let values = voxels.chunks_exact(self.export.content.width()).flat_map(|voxel| &voxel[parts.clone()]);
        let stored = values.map(|&value| self.value_type.nearest(((f64::from(value) - intercept) / slope) as f32));
        self.value_type.encode(stored, &mut bytes);
        bytes
    }
}

/// Writes the rows of a slab from its bricks, which are in the order of [`Region::bricks`].
/// `background` is one row of an empty brick.
fn write_slab(slab: Region, bricks: &[Option<Vec<u8>>], background: &[u8], file: &mut dyn Write) -> io::Result<()> {
    let across = slab.size.x.div_ceil(BRICK_SIDE) as usize;
    let mut row = vec![0; slab.size.x as usize * background.len() / BRICK_SIDE as usize];
    for first in slab.rows() {
        let height = BRICK_SIDE.min(slab.size.y - first.y / BRICK_SIDE * BRICK_SIDE);
        let row_in_brick = (first.y % BRICK_SIDE + first.z % BRICK_SIDE * height) as usize;
        let bricks = &bricks[(first.y / BRICK_SIDE) as usize * across..];
        for (piece, brick) in row.chunks_mut(background.len()).zip(bricks) {
            let bytes = brick.as_ref().map_or(background, |bytes| &bytes[row_in_brick * piece.len()..]);
            piece.copy_from_slice(&bytes[..piece.len()]);
        }
        file.write_all(&row)?;
    }
    Ok(())
}
