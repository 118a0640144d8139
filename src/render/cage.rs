//! A cage on the device.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DVec3};

use super::abi::{
    self, BORDER_NEXT, BORDER_PREVIOUS, FanCorner, Frame, NONE, Offsets, Ptr, Spoke, Tet, TetLinks, Vec3,
};
use super::device::{Buffer, Device};
use super::view::{narrow, voxel_from_world};
use crate::cage::{Cage, Face, Lattice, Level, Tier};
use crate::{Layout, Result};

pub(super) struct DeviceCage {
    /// A frame's share for each of the cage's levels.
    levels: Vec<(abi::Shell, abi::Cage, abi::Lattice)>,
    /// What those point to.
    _buffers: Vec<Box<dyn Send>>,
    pub bytes: u64,
}

/// Makes buffers, and keeps them alive.
struct Store<'a> {
    device: &'a dyn Device,
    buffers: Vec<Box<dyn Send>>,
    bytes: u64,
}

impl Store<'_> {
    fn keep<T: Pod + Send>(&mut self, buffer: Buffer<T>) -> Ptr<T> {
        let address = buffer.at(0);
        self.bytes += buffer.bytes();
        self.buffers.push(Box::new(buffer));
        address
    }

    /// No items give a null address.
    fn with<T: Pod + Send>(&mut self, items: impl IntoIterator<Item = T>) -> Result<Ptr<T>> {
        let items: Vec<T> = items.into_iter().collect();
        Ok(if items.is_empty() { Ptr::zeroed() } else { self.keep(Buffer::with(self.device, &items)?) })
    }

    fn zeroed<T: Pod + Send>(&mut self, length: usize) -> Result<Ptr<T>> {
        Ok(self.keep(Buffer::zeroed(self.device, length)?))
    }
}

impl DeviceCage {
    pub fn new(device: &dyn Device, cage: &Cage, layout: &Layout) -> Result<Self> {
        let (mut store, to_voxels) = (Store { device, buffers: Vec::new(), bytes: 0 }, voxel_from_world(layout));
        let in_voxels = |&position: &DVec3| narrow(to_voxels.transform_point3(position));
        let shell = abi::Shell {
            fan_starts: store.with(starts(cage.skin.fans.iter().map(Vec::len)))?,
            fans: store.with(fans(cage))?,
            offsets: Ptr::zeroed(),
            rest: store.with(cage.skin.rest.iter().map(in_voxels))?,
        };
        let joints = cage.lattice.as_ref().map(|lattice| joints(&mut store, cage, lattice, to_voxels)).transpose()?;
        let most_vertices = cage.levels.iter().map(|level| level.rest.len()).max().unwrap_or(0);
        let most_tets = cage.tiers.iter().map(|tier| tier.tets.len()).max().unwrap_or(0);
        let (posed, frames, tets) =
            (store.zeroed(most_vertices)?, store.zeroed(most_vertices)?, store.zeroed::<Tet>(most_tets)?);

        let mut levels = Vec::new();
        for (index, tier) in cage.tiers.iter().enumerate() {
            let own: Vec<&Level> = cage.levels.iter().filter(|level| level.tier == index).collect();
            let mask = |tet: usize| own.iter().rev().fold(0, |mask, level| mask << 1 | u32::from(level.occupied[tet]));
            let (links, masks) = (store.with(links(tier))?, store.with((0..tier.tets.len()).map(mask))?);
            let corners = store.with(tier.corners.as_flattened().iter().copied().map(narrow))?;
            let lattice =
                joints.map(|joints| bound(&mut store, tier, joints)).transpose()?.unwrap_or(Zeroable::zeroed());
            for (bit, level) in (0..).zip(&own) {
                let (rest, tet_count) = (store.with(level.rest.iter().map(in_voxels))?, tier.tets.len() as u32);
                let params =
                    abi::Cage { links, levels: masks, rest, corners, posed, frames, tets, tet_count, level: bit };
                levels.push((abi::Shell { offsets: store.with(offsets(cage, level))?, ..shell }, params, lattice));
            }
        }
        Ok(Self { levels, _buffers: store.buffers, bytes: store.bytes })
    }

    /// Gives a frame one of the cage's levels.
    pub fn attach(&self, level: usize, frame: &mut Frame) {
        (frame.shell, frame.cage, frame.lattice) = self.levels[level];
    }
}

/// Where each of some lists begins, one after another, and where the last ends.
fn starts(lengths: impl Iterator<Item = usize>) -> impl Iterator<Item = u32> {
    std::iter::once(0).chain(lengths).scan(0, |end, length| {
        *end += length as u32;
        Some(*end)
    })
}

fn fans(cage: &Cage) -> impl Iterator<Item = FanCorner> {
    cage.skin.fans.iter().flatten().map(|corner| FanCorner {
        next: corner.next,
        previous: corner.previous,
        borders: u32::from(corner.borders[0]) * BORDER_NEXT + u32::from(corner.borders[1]) * BORDER_PREVIOUS,
    })
}

/// A lattice has no thickness.
fn offsets(cage: &Cage, level: &Level) -> impl Iterator<Item = Offsets> {
    cage.skin.slivers.iter().enumerate().map(|(vertex, &sliver)| {
        let own = level.thickness.get(vertex).copied().unwrap_or_default();
        Offsets { inner: own.inner as f32, outer: own.outer as f32, rim: own.rim as f32, sliver: sliver as f32 }
    })
}

fn links(tier: &Tier) -> impl Iterator<Item = TetLinks> {
    let link = |face: Option<Face>| face.map_or(NONE, |face| 4 * face.tet + face.index);
    let tets = tier.tets.iter().zip(&tier.neighbours);
    tets.map(move |(&vertices, neighbours)| TetLinks { vertices, neighbours: neighbours.map(link) })
}

/// The part of a lattice that all its tiers share.
fn joints(store: &mut Store, cage: &Cage, lattice: &Lattice, to_voxels: DAffine3) -> Result<abi::Lattice> {
    let spokes = lattice.joints.spokes.iter().flatten().flatten();
    let scale = to_voxels.matrix3.determinant().abs().cbrt();
    let in_voxels =
        |axis: [f64; 3]| -> Vec3 { narrow(to_voxels.matrix3 * DVec3::from(axis).normalize_or_zero() / scale) };
    let rest = lattice.joints.posed(&cage.skin, &cage.skin.rest);
    Ok(abi::Lattice {
        spokes: store.with(spokes.map(|spoke| Spoke { along: spoke.x as f32, across: spoke.y as f32 }))?,
        rest_axes: store.with(rest.iter().flat_map(|joint| joint.axes.to_cols_array_2d().map(in_voxels)))?,
        joints: store.zeroed(rest.len())?,
        ..Zeroable::zeroed()
    })
}

fn bound(store: &mut Store, tier: &Tier, joints: abi::Lattice) -> Result<abi::Lattice> {
    let influences = tier.bindings.0.iter().flatten();
    let influences = influences.map(|own| abi::Influence {
        vertex: own.vertex,
        weight: own.weight as f32,
        offset: narrow(own.offset),
    });
    Ok(abi::Lattice {
        starts: store.with(starts(tier.bindings.0.iter().map(Vec::len)))?,
        influences: store.with(influences)?,
        vertex_count: tier.bindings.0.len() as u32,
        ..joints
    })
}
