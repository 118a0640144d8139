//! Keeps a scan on a device, and resamples it there through posed tetrahedra or a field.
#![expect(unsafe_code, reason = "it launches kernels")]

use bytemuck::Zeroable;
use glam::{DAffine3, DVec3, UVec3};

use super::abi::{self, CarryingTet, Double3, Frame, RESAMPLE_TILE_BITS, Resampling, TetMap};
use super::device::{self, Buffer, Device, Kernel};
use super::view_space::double_rows;
use super::{DeviceInfo, DeviceOptions};
use crate::mesh::Field;
use crate::volume::Sample;
use crate::{Region, Result};

/// A source, and how it is sampled.
pub(crate) struct Scan<'a> {
    pub size: UVec3,
    /// Any but a 64-bit integer.
    pub sample: Sample,
    pub bytes: &'a [u8],
    pub is_linear: bool,
    /// The values from the first to the second are never blended.
    pub unblended: [f64; 2],
    /// What new voxels get.
    pub outside: f64,
}

/// Tetrahedra at rest, in a scan's indices.
pub(crate) struct Carriers {
    pub points: Vec<DVec3>,
    /// Each with whether it may hold voxels of other parts.
    pub tets: Vec<([u32; 4], bool)>,
    /// Two points that are nearer than this are the same.
    pub same: f64,
}

pub(crate) struct DeviceResampler {
    params: Resampling,
    number_bytes: usize,
    _source: Buffer<u8>,
    _rest: Buffer<Double3>,
    _tets: Buffer<CarryingTet>,
    maps: Buffer<TetMap>,
    posed: Buffer<Double3>,
    /// Between two poses, all are `NONE`.
    owners: Buffer<u32>,
    is_contested: Buffer<u32>,
    vectors: Buffer<abi::Vec3>,
    target: Buffer<u8>,
    job: Buffer<Resampling>,
    /// Last, so that it outlives its memory.
    device: Box<dyn Device>,
}

impl DeviceResampler {
    pub fn new(options: &DeviceOptions, scan: &Scan, carriers: &Carriers) -> Result<Self> {
        let boxed = device::open(options, "resampling")?;
        let device = &*boxed;
        let tet = |&(corners, is_masked): &([u32; 4], bool)| CarryingTet { corners, is_masked: is_masked.into() };
        let tets = Buffer::with(device, &Vec::from_iter(carriers.tets.iter().map(tet)))?;
        let (source, rest) = (Buffer::with(device, scan.bytes)?, Buffer::with(device, doubles(&carriers.points))?);
        let (maps, posed) = (Buffer::zeroed(device, tets.len())?, Buffer::zeroed(device, rest.len())?);
        let params = Resampling {
            source: dense_array(&source, scan.size, number_type(scan.sample)),
            tets: tets.at(0),
            rest: rest.at(0),
            posed: posed.at(0),
            maps: maps.at(0),
            same: carriers.same,
            outside: scan.outside,
            unblended: scan.unblended,
            is_linear: scan.is_linear.into(),
            teams_a_tet: (2 * device.teams()).div_ceil(tets.len().max(1) as u32).min(1024),
            ..Zeroable::zeroed()
        };
        Ok(Self {
            params,
            number_bytes: scan.sample.bytes(),
            _source: source,
            _rest: rest,
            _tets: tets,
            maps,
            posed,
            owners: Buffer::zeroed(device, 0)?,
            is_contested: Buffer::zeroed(device, 0)?,
            vectors: Buffer::zeroed(device, 0)?,
            target: Buffer::zeroed(device, 0)?,
            job: Buffer::zeroed(device, 1)?,
            device: boxed,
        })
    }

    pub fn device(&self) -> &DeviceInfo {
        self.device.info()
    }

    /// A target's numbers with the tetrahedra's points at these of its indices, and the tiles that the host must fill.
    pub fn through_tets(&mut self, points: &[DVec3], size: UVec3) -> Result<(Vec<u8>, Vec<Region>)> {
        assert_eq!(points.len(), self.posed.len());
        let (whole, side) = (Region::new(0, UVec3::ZERO, size), 1 << RESAMPLE_TILE_BITS);
        let tiles = Region::new(0, UVec3::ZERO, size.map(|length| length.div_ceil(side)));
        if self.owners.len() < whole.count() {
            self.owners.reserve(&*self.device, whole.count())?;
            self.owners.fill(whole.count(), u8::MAX)?;
        }
        self.is_contested.reserve(&*self.device, tiles.count())?;
        self.is_contested.fill(tiles.count(), 0)?;
        self.posed.write(0, doubles(points))?;
        let params = Resampling { owners: self.owners.at(0), is_contested: self.is_contested.at(0), ..self.params };
        let tets = self.maps.len() as u32;
        let bytes =
            self.run(params, size, &[(Kernel::MapTet, tets), (Kernel::ClaimVoxels, tets * params.teams_a_tet)])?;
        let flags = self.is_contested.read(0, tiles.count())?;
        let contested = tiles.voxels().zip(flags).filter(|&(_, is_contested)| is_contested != 0);
        Ok((bytes, contested.filter_map(|(at, _)| whole.clipped((at * side).as_ivec3(), UVec3::splat(side))).collect()))
    }

    /// A target's numbers through all of a field, which must be the same at each call.
    pub fn through_field(
        &mut self,
        field: &Field,
        [source_from_mesh, mesh_from_target]: [DAffine3; 2],
        size: UVec3,
    ) -> Result<Vec<u8>> {
        let (field_size, vectors) = field.vectors();
        if self.vectors.len() != vectors.len() {
            self.vectors = Buffer::with(&*self.device, bytemuck::cast_slice(vectors))?;
        }
        let field = abi::CarryingField {
            vectors: self.vectors.at(0),
            size: field_size.into(),
            padding: 0,
            field_from_target: double_rows(field.extent().1.inverse() * mesh_from_target),
            source_from_target: double_rows(source_from_mesh * mesh_from_target),
            source_from_vector: double_rows(DAffine3::from_mat3(source_from_mesh.matrix3)),
        };
        self.run(Resampling { field, ..self.params }, size, &[])
    }

    /// Launches some kernels with their items, and then samples.
    fn run(&mut self, params: Resampling, size: UVec3, before: &[(Kernel, u32)]) -> Result<Vec<u8>> {
        let bytes = size.as_usizevec3().element_product() * self.number_bytes;
        self.target.reserve(&*self.device, bytes)?;
        let target = dense_array(&self.target, size, params.source.number_type);
        self.job.write(0, &[Resampling { target, ..params }])?;
        let frame = Frame { resampling: self.job.at(0), ..Zeroable::zeroed() };
        for &(kernel, items) in before.iter().chain(&[(Kernel::SampleRow, size.y * size.z)]) {
            // SAFETY: each buffer has an item for every tetrahedron, point, voxel or tile, and the corners name points.
            unsafe { self.device.launch(kernel, &frame, items) }?;
        }
        self.target.read(0, bytes)
    }
}

fn doubles(points: &[DVec3]) -> &[Double3] {
    bytemuck::cast_slice(points)
}

fn dense_array(buffer: &Buffer<u8>, size: UVec3, number_type: u32) -> abi::DenseArray {
    abi::DenseArray { numbers: bytemuck::cast(buffer.at(0)), size: size.into(), number_type }
}

fn number_type(sample: Sample) -> u32 {
    match sample {
        Sample::I8 => abi::NUMBER_I8,
        Sample::U8 => abi::NUMBER_U8,
        Sample::I16 => abi::NUMBER_I16,
        Sample::U16 => abi::NUMBER_U16,
        Sample::I32 => abi::NUMBER_I32,
        Sample::U32 => abi::NUMBER_U32,
        Sample::F32 => abi::NUMBER_F32,
        Sample::F64 => abi::NUMBER_F64,
        Sample::I64 | Sample::U64 => unreachable!("an f64 cannot hold every {sample:?}"),
    }
}
