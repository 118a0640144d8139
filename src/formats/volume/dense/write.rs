//! Writes the finest level of a volume as a little-endian array. All cores encode one slab of 8 slices while the
//! slab before it is written.

use std::io::Write;
use std::ops::Range;
use std::path::Path;

use glam::{IVec3, UVec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Array;
use crate::formats::volume::content::Scale;
use crate::formats::volume::export::Export;
use crate::volume::{BRICK_SIDE, Number, Sample};
use crate::{Error, Region, Result, Role};

/// The voxels that are read at a time.
const PIECE: UVec3 = UVec3::new(8 * BRICK_SIDE, BRICK_SIDE, BRICK_SIDE);

/// Turns a voxel's one number into several. One that the table lacks comes first, before zeros.
pub struct Spread {
    pub width: usize,
    /// By the number's bits.
    pub table: FxHashMap<u64, Vec<Number>>,
}

impl Spread {
    fn apply(&self, numbers: &[Number]) -> Vec<Number> {
        let mut all = vec![Number::ZERO; numbers.len() * self.width];
        for (voxel, number) in all.chunks_exact_mut(self.width).zip(numbers) {
            match self.table.get(&number.0) {
                Some(entry) => voxel.copy_from_slice(entry),
                None => voxel[0] = *number,
            }
        }
        all
    }
}

/// How an export's numbers are stored.
pub struct Encoding<'a> {
    export: &'a Export,
    sample: Sample,
    scale: Option<Scale>,
    spread: Option<Spread>,
    /// Which of a voxel's numbers the file has.
    parts: Range<usize>,
    /// Each of them fills a whole volume before the next begins.
    pub is_planar: bool,
}

impl<'a> Encoding<'a> {
    pub fn new(export: &'a Export) -> Self {
        let content = export.content();
        let (sample, parts) = match content.sample() {
            sample if content.color.is_none() || content.value.role == Role::Alpha => (sample, content.stored_parts()),
            // One type has to serve a value and its colour.
            sample => (if sample.is_wide() { Sample::F64 } else { Sample::F32 }, 0..content.width()),
        };
        Self { export, sample, scale: None, spread: None, parts, is_planar: false }
    }

    pub fn scaled(self, scale: Scale) -> Self {
        Self { sample: scale.sample, scale: Some(scale), ..self }
    }

    pub fn spread(self, spread: Spread) -> Self {
        Self { parts: 0..spread.width, spread: Some(spread), ..self }
    }

    pub fn array(&self) -> Array {
        let size = self.export.layout().size();
        let channel_axis = if self.is_planar { 3 } else { 0 };
        Array {
            size,
            sample: self.sample,
            big_endian: false,
            channels: self.parts.len(),
            channel_axis,
            first_only: false,
        }
    }

    pub fn write(&self, file: &mut (dyn Write + Send), path: &Path, progress: &(dyn Fn(f64) + Sync)) -> Result<()> {
        let passes: Vec<Range<usize>> = match self.is_planar {
            true => self.parts.clone().map(|part| part..part + 1).collect(),
            false => vec![self.parts.clone()],
        };
        let size = self.export.layout().size();
        let slab = |first| Region::new(0, UVec3::Z * first, size.with_z(BRICK_SIDE.min(size.z - first)));
        let slabs = || (0..size.z).step_by(BRICK_SIDE as usize).map(slab);
        let jobs: Vec<_> = passes.iter().flat_map(|parts| slabs().map(move |slab| (slab, parts))).collect();
        let mut put = |bytes: &[u8]| file.write_all(bytes).map_err(|error| Error::writing(path, &error));
        let (mut ready, mut next) = (Vec::new(), Vec::new());
        for (done, &(slab, parts)) in jobs.iter().enumerate() {
            let (written, encoded) = rayon::join(|| put(&ready), || self.encode_slab(slab, parts, &mut next));
            written.and(encoded)?;
            std::mem::swap(&mut ready, &mut next);
            progress(done as f64 / jobs.len() as f64);
        }
        put(&ready).map(|()| progress(1.0))
    }

    fn encode_slab(&self, slab: Region, parts: &Range<usize>, bytes: &mut Vec<u8>) -> Result<()> {
        let voxel_bytes = parts.len() * self.sample.bytes();
        bytes.resize(slab.count() * voxel_bytes, 0);
        // Each piece gets its own parts of the slab's rows.
        let across = slab.size.x.div_ceil(PIECE.x) as usize;
        let mut pieces: Vec<Vec<&mut [u8]>> = Vec::new();
        pieces.resize_with(across * slab.size.y.div_ceil(PIECE.y) as usize, Vec::new);
        for (first, row) in slab.rows().zip(bytes.chunks_exact_mut(slab.size.x as usize * voxel_bytes)) {
            let pieces = &mut pieces[(first.y / PIECE.y) as usize * across..];
            row.chunks_mut(PIECE.x as usize * voxel_bytes).zip(pieces).for_each(|(part, piece)| piece.push(part));
        }
        pieces.into_par_iter().enumerate().try_for_each(|(index, rows)| {
            let first = (slab.min + UVec3::new((index % across) as u32, (index / across) as u32, 0) * PIECE).as_ivec3();
            self.encode_piece(slab, first, parts, rows)
        })
    }

    fn encode_piece(&self, slab: Region, first: IVec3, parts: &Range<usize>, rows: Vec<&mut [u8]>) -> Result<()> {
        let region = slab.clipped(first, PIECE).expect("every piece begins within its slab");
        let bytes = match self.export.only_voxel(region)? {
            Some((voxel, _)) => self.encode(&voxel, parts).repeat(region.size.x as usize),
            None => self.encode(&self.export.read(region)?, parts),
        };
        let sources = bytes.chunks_exact(rows[0].len()).cycle();
        rows.into_iter().zip(sources).for_each(|(row, source)| row.copy_from_slice(source));
        Ok(())
    }

    fn encode(&self, voxels: &[Number], parts: &Range<usize>) -> Vec<u8> {
        let content = self.export.content();
        let mut bytes = Vec::new();
        if let Some(spread) = &self.spread {
            self.sample.encode(&spread.apply(voxels), &mut bytes);
            return bytes;
        }
        let samples = [0, 1, 2, 3].map(|part| content.sample_at(part));
        if parts.len() == content.width() && self.scale.is_none() && samples == [self.sample; 4] {
            self.sample.encode(voxels, &mut bytes);
            return bytes;
        }
        let stored = |number: Number, sample: Sample| match self.scale {
            Some(scale) => scale.stored(sample.value(number)),
            None if sample == self.sample => number,
            None => self.sample.nearest(sample.value(number)),
        };
        let numbers = voxels.chunks_exact(content.width());
        let numbers = numbers.flat_map(|voxel| parts.clone().map(move |part| stored(voxel[part], samples[part])));
        self.sample.encode(&numbers.collect::<Vec<_>>(), &mut bytes);
        bytes
    }
}
