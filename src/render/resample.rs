//! Resamples a posed volume on a device. `kernels/geometry/resample.cuh` says how.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use bytemuck::Zeroable;
use glam::{DVec3, IVec3, UVec3};
use rayon::prelude::*;

use super::abi::{self, BLOCK_SIDE, BLOCK_VOXELS, Frame, NONE, Vec3};
use super::device::{Buffer, Device, Kernel};
use super::view::narrow;
use super::{DeviceInfo, DeviceOptions, open_device};
use crate::{Bounds, ByteSize, Error, Region, Result};

/// The most blocks in the box around a volume or a pose.
const MOST_PAGES: u64 = 1 << 26;
/// The most bytes of source voxels.
const MOST_BYTES: u64 = 32 << 30;
/// This many blocks of the source are read at a time.
const UPLOAD_BLOCKS: usize = 1024;

/// What a voxel's last number is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Values {
    Scalar,
    Label,
    /// With the number that means surface.
    Alpha(f32),
    Distance,
}

/// A volume as plain numbers: for each voxel perhaps a colour, and then a value.
pub(crate) struct Source<'a> {
    pub size: UVec3,
    pub width: usize,
    pub values: Values,
    /// The value in the blocks that are left out, and beyond the volume.
    pub empty: f32,
    pub outside: f32,
    /// The first voxel of each other block.
    pub blocks: Vec<UVec3>,
    pub read: &'a (dyn Fn(Region) -> Result<Vec<f32>> + Sync),
}

/// The blocks of a posed volume that its cage touches.
pub(crate) struct Resampled {
    /// The first voxel of each, in the source's indices.
    pub blocks: Vec<IVec3>,
    /// Their numbers, some whole blocks in each piece.
    pub pieces: Vec<Vec<f32>>,
    /// The time to fetch those from the device.
    pub read_back_ms: f64,
}

pub(crate) struct Resampler {
    job: abi::Resample,
    tets: Vec<[u32; 4]>,
    /// The source's table and voxels, and the tetrahedra.
    _fixed: (Buffer<u32>, Buffer<f32>, Buffer<u32>),
    claims: Buffer<u64>,
    output: Buffer<f32>,
    /// Last, so that it outlives its memory.
    device: Box<dyn Device>,
}

/// The blocks in a box of voxels, as a region.
fn pages(size: DVec3) -> Result<Region> {
    let counts = (size / f64::from(BLOCK_SIDE)).ceil();
    if counts.is_finite() && counts.element_product() <= MOST_PAGES as f64 {
        return Ok(Region::new(0, UVec3::ZERO, counts.as_uvec3()));
    }
    let cause =
        format!("a box of {size:.0} voxels is past the limit of {} in all", MOST_PAGES * u64::from(BLOCK_VOXELS));
    Err(Error::input(cause, "lower the volume's resolution, or check that the pose has the size of the rest mesh"))
}

impl Resampler {
    pub const BLOCK_SIDE: u32 = BLOCK_SIDE;

    pub fn new(options: &DeviceOptions, source: &Source, tets: Vec<[u32; 4]>, preserves_mass: bool) -> Result<Self> {
        let (pages, each) = (pages(source.size.as_dvec3())?, BLOCK_VOXELS as usize * source.width);
        if let bytes @ MOST_BYTES.. = 4 * (source.blocks.len() * each) as u64 {
            let cause =
                format!("its voxels take {} as floats, and the limit is {}", ByteSize(bytes), ByteSize(MOST_BYTES));
            return Err(Error::input(cause, "lower the volume's resolution"));
        }
        let (device, mut table) = (open_device(options)?, vec![NONE; pages.count()]);
        (0..).zip(&source.blocks).for_each(|(number, &first)| table[pages.offset(first / BLOCK_SIDE)] = number);
        let mut voxels = Buffer::zeroed(&*device, source.blocks.len() * each)?;
        for (index, blocks) in source.blocks.chunks(UPLOAD_BLOCKS).enumerate() {
            let numbers = blocks.par_iter().map(|&first| padded_block(source, first)).collect::<Result<Vec<_>>>()?;
            voxels.write(index * UPLOAD_BLOCKS * each, &numbers.concat())?;
        }
        let fixed = (Buffer::with(&*device, &table)?, voxels, Buffer::with(&*device, tets.as_flattened())?);
        let (kind, full) = match source.values {
            Values::Scalar => (abi::VALUES_SCALAR, 0.0),
            Values::Label => (abi::VALUES_LABEL, 0.0),
            Values::Alpha(full) => (abi::VALUES_ALPHA, full),
            Values::Distance => (abi::VALUES_DISTANCE, 0.0),
        };
        let job = abi::Resample {
            source: abi::Pages { table: fixed.0.at(0), size: source.size.into(), padding: 0 },
            voxels: fixed.1.at(0),
            tets: fixed.2.at(0),
            width: source.width as u32,
            kind,
            full,
            empty: source.empty,
            outside: source.outside,
            preserves_mass: preserves_mass.into(),
            ..Zeroable::zeroed()
        };
        Ok(Self {
            job,
            tets,
            _fixed: fixed,
            claims: Buffer::zeroed(&*device, 0)?,
            output: Buffer::zeroed(&*device, 0)?,
            device,
        })
    }

    pub fn device(&self) -> &DeviceInfo {
        self.device.info()
    }

    /// The cage's vertices are in the source's indices.
    pub fn run(&mut self, rest: &[DVec3], posed: &[DVec3]) -> Result<Resampled> {
        let (bounds, side) = (Bounds::around(posed.iter().copied()), f64::from(BLOCK_SIDE));
        let first = (bounds.min / side).floor() * side;
        let pages = pages((bounds.max - first).floor() + 1.0)?;
        if first.abs().max_element() > f64::from(1 << 22) {
            return Err(Error::input(
                format!("the pose lies at voxel {first:.0}"),
                "keep it within 4 million voxels of the rest pose",
            ));
        }
        let within: Vec<DVec3> = posed.iter().map(|&position| position - first).collect();
        let (table, blocks) = self.touched(pages, &within);
        let shifts: Vec<Vec3> = rest.iter().zip(posed).map(|(&rest, &posed)| narrow(rest - posed)).collect();
        let device = &*self.device;
        let (table, firsts) =
            (Buffer::with(device, &table)?, Buffer::with(device, bytemuck::cast_slice::<_, u32>(&blocks))?);
        let (within, shifts) = (
            Buffer::with(device, &within.into_iter().map(narrow).collect::<Vec<_>>())?,
            Buffer::with(device, &shifts)?,
        );

        let (each, width) = (BLOCK_VOXELS as usize, self.job.width as usize);
        let batch = (device.default_cache() as usize / (each * (8 + 4 * width))).clamp(1, blocks.len().max(1));
        self.claims.reserve(device, batch * each)?;
        self.output.reserve(device, batch * each * width)?;
        let mut frame = Frame::zeroed();
        frame.resample = abi::Resample {
            target: abi::Pages { table: table.at(0), size: (pages.size * BLOCK_SIDE).into(), padding: 0 },
            blocks: firsts.at(0),
            posed: within.at(0),
            shifts: shifts.at(0),
            claims: self.claims.at(0),
            output: self.output.at(0),
            first: first.as_ivec3().into(),
            ..self.job
        };
        let (mut pieces, mut read_back_ms) = (Vec::new(), 0.0);
        for done in (0..blocks.len()).step_by(batch) {
            let count = batch.min(blocks.len() - done);
            (frame.resample.first_block, frame.resample.block_count) = (done as u32, count as u32);
            self.claims.fill(count * each, 0)?;
            device.launch(Kernel::Claim, &frame, self.tets.len() as u32)?;
            device.launch(Kernel::Resample, &frame, (count * each) as u32)?;
            self.output.read(0, 1)?;
            let finished = Instant::now();
            pieces.push(self.output.read(0, count * each * width)?);
            read_back_ms += 1e3 * finished.elapsed().as_secs_f64();
        }
        Ok(Resampled {
            blocks: blocks.iter().map(|block| block.as_ivec3() + first.as_ivec3()).collect(),
            pieces,
            read_back_ms,
        })
    }

    /// A table of the blocks in which a tetrahedron's box holds a voxel, and the first voxel of each.
    fn touched(&self, pages: Region, posed: &[DVec3]) -> (Vec<u32>, Vec<UVec3>) {
        let marks: Vec<AtomicBool> = (0..pages.count()).map(|_| AtomicBool::new(false)).collect();
        self.tets.par_iter().for_each(|tet| {
            let bounds = Bounds::around(tet.map(|vertex| posed[vertex as usize]));
            let [low, high] = [bounds.min, bounds.max].map(|corner| corner.as_uvec3() / BLOCK_SIDE);
            let unmarked = Region::new(0, low, high + 1 - low).voxels().map(|at| &marks[pages.offset(at)]);
            unmarked.filter(|mark| !mark.load(Ordering::Relaxed)).for_each(|mark| mark.store(true, Ordering::Relaxed));
        });
        let (mut table, mut blocks) = (vec![NONE; pages.count()], Vec::new());
        for (at, _) in pages.voxels().zip(marks).filter(|(_, mark)| mark.load(Ordering::Relaxed)) {
            table[pages.offset(at)] = blocks.len() as u32;
            blocks.push(at * BLOCK_SIDE);
        }
        (table, blocks)
    }
}

/// A whole block's numbers, with zeros beyond the volume.
fn padded_block(source: &Source, first: UVec3) -> Result<Vec<f32>> {
    let whole = Region::new(0, first, UVec3::splat(BLOCK_SIDE));
    let inside = Region { size: whole.size.min(source.size - first), ..whole };
    let (numbers, mut block) = ((source.read)(inside)?, vec![0.0; whole.count() * source.width]);
    for (start, row) in inside.rows().zip(numbers.chunks_exact(inside.size.x as usize * source.width)) {
        block[whole.offset(start) * source.width..][..row.len()].copy_from_slice(row);
    }
    Ok(block)
}
