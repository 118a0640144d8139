//! Reads a dense array of samples 8 slices at a time.
//!
//! Memory is one slab of the file's bytes and the bricks that hold something. The slab grows as
//! bytes arrive, so a header that promises too much allocates nothing.

use std::io::{self, Read};

use glam::UVec3;

use crate::formats::io::input::stream_error;
use crate::volume::{BRICK_SIDE, Number, Sample};
use crate::{Error, Region, Result};

/// The most bytes in an array, once decompressed.
pub const MAX_BYTES: u64 = 1 << 40;
/// The most bytes in 8 slices of it.
const MAX_SLAB_BYTES: u64 = 4 << 30;

/// How an array lies in its bytes. Among the spatial axes, x changes fastest and z slowest.
#[derive(Clone, Copy, Debug)]
pub struct Array {
    pub size: UVec3,
    pub sample: Sample,
    pub big_endian: bool,
    /// The samples of one voxel.
    pub channels: usize,
    /// How many spatial axes change faster than the channel: 0 if it is interleaved, 3 if each is a whole volume.
    pub channel_axis: usize,
    /// The channels are a series of volumes, and all but the first are passed over.
    pub first_only: bool,
}

impl Array {
    /// The length of the array, or `u64::MAX` if it is longer.
    pub fn bytes(&self) -> u64 {
        self.slice_bytes().saturating_mul(self.size.z.into())
    }

    fn slice_bytes(&self) -> u64 {
        (u64::from(self.size.x) * u64::from(self.size.y)).saturating_mul((self.channels * self.sample.bytes()) as u64)
    }

    pub fn check_limits(&self) -> Result<()> {
        let slab = self.slice_bytes().saturating_mul(self.size.z.min(BRICK_SIDE).into());
        let (what, bytes, limit) = match self.bytes() {
            all if all > MAX_BYTES => ("the voxels", all, MAX_BYTES),
            _ if slab > MAX_SLAB_BYTES => ("8 slices", slab, MAX_SLAB_BYTES),
            _ => return Ok(()),
        };
        let cause = format!("{what} take {bytes} bytes uncompressed, and the limit is {} GiB", limit >> 30);
        Err(Error::input(cause, "crop or resample the volume"))
    }

    /// Gives `visit` each slab of 8 slices in turn.
    ///
    /// `open` gives the array's bytes from their start, and is called once for each channel that is a whole volume.
    pub fn read<R: Read>(
        &self,
        open: impl Fn() -> Result<R>,
        mut visit: impl FnMut(&Slab) -> Result<()>,
    ) -> Result<()> {
        self.check_limits()?;
        let count = if self.channel_axis == 3 { self.channels as u64 } else { 1 };
        let mut streams: Vec<R> = (0..count.min(self.kept() as u64)).map(|_| open()).collect::<Result<_>>()?;
        for (before, stream) in (0..).zip(&mut streams) {
            copy_exactly(stream, self.bytes() / count * before, &mut io::sink())?;
        }
        let mut slab = Vec::new();
        for first_slice in (0..self.size.z).step_by(BRICK_SIDE as usize) {
            let slices = BRICK_SIDE.min(self.size.z - first_slice);
            let share = self.slice_bytes() * u64::from(slices) / count;
            slab.clear();
            streams.iter_mut().try_for_each(|stream| copy_exactly(stream, share, &mut slab))?;
            visit(&Slab { array: self, bytes: &slab, first_slice, slices })?;
        }
        // A decoder verifies its checksum only when it is read to its end.
        let drain = |last: R| io::copy(&mut last.take(MAX_BYTES), &mut io::sink());
        streams.pop().map_or(Ok(0), drain).map(drop).map_err(stream_error)
    }

    /// The channels that are read.
    pub fn kept(&self) -> usize {
        if self.first_only { 1 } else { self.channels }
    }
}

/// Up to 8 slices of an array.
pub struct Slab<'a> {
    array: &'a Array,
    bytes: &'a [u8],
    pub first_slice: u32,
    slices: u32,
}

impl Slab<'_> {
    /// Rounds a region's samples into the first of each voxel's values.
    pub fn floats(&self, region: Region, values: &mut [f32]) {
        match self.array.sample {
            Sample::I8 => self.gather(region, values, |bytes| i8::from_le_bytes(bytes).into()),
            Sample::U8 => self.gather(region, values, |bytes| u8::from_le_bytes(bytes).into()),
            Sample::I16 => self.gather(region, values, |bytes| i16::from_le_bytes(bytes).into()),
            Sample::U16 => self.gather(region, values, |bytes| u16::from_le_bytes(bytes).into()),
            Sample::I32 => self.gather(region, values, |bytes| i32::from_le_bytes(bytes) as f32),
            Sample::U32 => self.gather(region, values, |bytes| u32::from_le_bytes(bytes) as f32),
            Sample::I64 => self.gather(region, values, |bytes| i64::from_le_bytes(bytes) as f32),
            Sample::U64 => self.gather(region, values, |bytes| u64::from_le_bytes(bytes) as f32),
            Sample::F32 => self.gather(region, values, f32::from_le_bytes),
            Sample::F64 => self.gather(region, values, |bytes| f64::from_le_bytes(bytes) as f32),
        }
    }

    /// A region's samples as they are, filled up with zeros to `width` for each voxel.
    pub fn numbers(&self, region: Region, width: usize) -> Vec<Number> {
        match self.array.sample.bytes() {
            1 => self.numbers_of::<1>(region, width),
            2 => self.numbers_of::<2>(region, width),
            4 => self.numbers_of::<4>(region, width),
            _ => self.numbers_of::<8>(region, width),
        }
    }

    fn numbers_of<const N: usize>(&self, region: Region, width: usize) -> Vec<Number> {
        let mut samples = vec![[0; N]; region.count() * width];
        self.gather(region, &mut samples, |bytes| bytes);
        self.array.sample.decode(samples.as_flattened())
    }

    fn gather<const N: usize, T>(&self, region: Region, values: &mut [T], from_little_endian: impl Fn([u8; N]) -> T) {
        let samples = self.bytes.as_chunks::<N>().0;
        let ([x_step, y_step, z_step], channel_step) = self.steps();
        let count = values.len() / region.count();
        for (first, row) in region.rows().zip(values.chunks_exact_mut(count * region.size.x as usize)) {
            let start =
                first.x as usize * x_step + first.y as usize * y_step + (first.z % BRICK_SIDE) as usize * z_step;
            for (x, voxel) in row.chunks_exact_mut(count).enumerate() {
                for (channel, value) in voxel[..self.array.kept()].iter_mut().enumerate() {
                    let mut bytes = samples[start + x * x_step + channel * channel_step];
                    if self.array.big_endian {
                        bytes.reverse();
                    }
                    *value = from_little_endian(bytes);
                }
            }
        }
    }

    /// The samples between neighbours along x, y and z, and between channels.
    fn steps(&self) -> ([usize; 3], usize) {
        let Array { size, channels, channel_axis, .. } = *self.array;
        let sides = [size.x, size.y, self.slices].map(|side| side as usize);
        let below = |axis: usize| sides[..axis].iter().product::<usize>();
        (std::array::from_fn(|axis| below(axis) * if axis >= channel_axis { channels } else { 1 }), below(channel_axis))
    }
}

pub(super) fn copy_exactly(from: &mut impl Read, count: u64, to: &mut impl io::Write) -> Result<()> {
    match io::copy(&mut from.take(count), to) {
        Ok(copied) if copied == count => Ok(()),
        Ok(_) => Err(stream_error(io::ErrorKind::UnexpectedEof.into())),
        Err(error) => Err(stream_error(error)),
    }
}
