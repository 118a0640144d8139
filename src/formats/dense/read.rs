//! Reads a dense array of samples into a sparse volume, 8 slices at a time.
//!
//! Memory is one slab of the file's bytes and the bricks that hold something. The slab grows as
//! bytes arrive, so a header that promises too much allocates nothing.

use std::io::{self, Read};

use glam::UVec3;

use crate::volume::{BRICK_SIDE, VolumeBuilder};
use crate::{Error, Region, Result, ValueType};

/// The most bytes in an array, once decompressed.
pub const MAX_BYTES: u64 = 1 << 40;
/// The most bytes in 8 slices of it.
const MAX_SLAB_BYTES: u64 = 4 << 30;

/// The type of the numbers in a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sample {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Sample {
    pub fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The type in which a volume keeps such numbers. It is exact for all up to 16 bits, and for `F32`.
    pub fn value_type(self) -> ValueType {
        match self {
            Self::U8 => ValueType::U8,
            Self::U16 => ValueType::U16,
            Self::I8 | Self::I16 => ValueType::I16,
            _ => ValueType::F32,
        }
    }
}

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

    /// Reads the array into the first channels of a volume of its size.
    ///
    /// `open` gives the array's bytes from their start, and is called once for each channel that is a
    /// whole volume. `finish` may then change the values of each brick's voxels.
    pub fn read<R: Read>(
        &self,
        mut builder: VolumeBuilder,
        open: impl Fn() -> R,
        finish: impl Fn(&mut [f32]) -> Result<()> + Sync,
    ) -> Result<VolumeBuilder> {
        self.check_limits()?;
        let count = if self.channel_axis == 3 { self.channels as u64 } else { 1 };
        let mut streams: Vec<R> = (0..count.min(self.kept() as u64)).map(|_| open()).collect();
        for (before, stream) in (0..).zip(&mut streams) {
            copy_exactly(stream, self.bytes() / count * before, &mut io::sink())?;
        }
        let mut slab = Vec::new();
        for first_slice in (0..self.size.z).step_by(BRICK_SIDE as usize) {
            let slices = BRICK_SIDE.min(self.size.z - first_slice);
            let share = self.slice_bytes() * u64::from(slices) / count;
            slab.clear();
            streams.iter_mut().try_for_each(|stream| copy_exactly(stream, share, &mut slab))?;
            builder.add_slab(first_slice, |region, values| {
                self.decode(&slab, slices, region, values);
                finish(values)
            })?;
        }
        // A decoder verifies its checksum only when it is read to its end.
        let drain = |last: R| io::copy(&mut last.take(MAX_BYTES), &mut io::sink());
        streams.pop().map_or(Ok(0), drain).map_err(stream_error)?;
        Ok(builder)
    }

    /// The channels that are read.
    pub fn kept(&self) -> usize {
        if self.first_only { 1 } else { self.channels }
    }

    fn decode(&self, slab: &[u8], slices: u32, region: Region, values: &mut [f32]) {
        let gather = Gather { array: self, slab, slices, region };
        match self.sample {
            Sample::I8 => gather.run(values, |bytes| i8::from_le_bytes(bytes).into()),
            Sample::U8 => gather.run(values, |bytes| u8::from_le_bytes(bytes).into()),
            Sample::I16 => gather.run(values, |bytes| i16::from_le_bytes(bytes).into()),
            Sample::U16 => gather.run(values, |bytes| u16::from_le_bytes(bytes).into()),
            Sample::I32 => gather.run(values, |bytes| i32::from_le_bytes(bytes) as f32),
            Sample::U32 => gather.run(values, |bytes| u32::from_le_bytes(bytes) as f32),
            Sample::I64 => gather.run(values, |bytes| i64::from_le_bytes(bytes) as f32),
            Sample::U64 => gather.run(values, |bytes| u64::from_le_bytes(bytes) as f32),
            Sample::F32 => gather.run(values, f32::from_le_bytes),
            Sample::F64 => gather.run(values, |bytes| f64::from_le_bytes(bytes) as f32),
        }
    }
}

/// Picks one brick's samples out of a slab.
struct Gather<'a> {
    array: &'a Array,
    slab: &'a [u8],
    slices: u32,
    region: Region,
}

impl Gather<'_> {
    fn run<const N: usize>(&self, values: &mut [f32], from_little_endian: impl Fn([u8; N]) -> f32) {
        let samples = self.slab.as_chunks::<N>().0;
        let ([x_step, y_step, z_step], channel_step) = self.steps();
        let count = values.len() / self.region.count();
        for (first, row) in self.region.rows().zip(values.chunks_exact_mut(count * self.region.size.x as usize)) {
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

fn copy_exactly(from: &mut impl Read, count: u64, to: &mut impl io::Write) -> Result<()> {
    match io::copy(&mut from.take(count), to) {
        Ok(copied) if copied == count => Ok(()),
        Ok(_) => Err(stream_error(io::ErrorKind::UnexpectedEof.into())),
        Err(error) => Err(stream_error(error)),
    }
}

/// Words a failure of a stream of voxels. A stream that knows better wraps an [`Error`] of its own.
pub fn stream_error(error: io::Error) -> Error {
    error.downcast::<Error>().unwrap_or_else(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => Error::input(
            "the voxel data ends too soon",
            "copy the file again if it is cut off, or check the size and type in its header",
        ),
        io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => Error::input(
            format!("the voxel data is damaged: {error}"),
            "copy the file again, or check the encoding in its header",
        ),
        _ => Error::resource(format!("cannot be read: {error}"), "check the free memory, and the disk that holds it"),
    })
}
