//! A cage on the device.

use glam::DVec3;

use super::abi::{self, BORDER_NEXT, BORDER_PREVIOUS, FanCorner, NONE, Offsets, Tet, TetLinks, Vec3, VertexFrame};
use super::device::{Buffer, Device};
use super::view::{narrow, voxel_from_world};
use crate::cage::{Cage, Face};
use crate::{Layout, Result};

pub(super) struct DeviceCage {
    fan_starts: Buffer<u32>,
    fans: Buffer<FanCorner>,
    /// Every shell's, one after another.
    offsets: Buffer<Offsets>,
    /// Likewise.
    rest: Buffer<Vec3>,
    skin: Buffer<Vec3>,
    frames: Buffer<VertexFrame>,
    links: Buffer<TetLinks>,
    levels: Buffer<u32>,
    posed: Buffer<Vec3>,
    tets: Buffer<Tet>,
}

impl DeviceCage {
    pub fn new(device: &dyn Device, cage: &Cage, layout: &Layout) -> Result<Self> {
        let voxel_from_world = voxel_from_world(layout);
        let in_voxels = |&position: &DVec3| narrow(voxel_from_world.transform_point3(position));
        let rest: Vec<Vec3> = cage.shells.iter().flat_map(|shell| &shell.rest).map(in_voxels).collect();
        let levels =
            |tet: usize| cage.shells.iter().enumerate().map(|(n, shell)| u32::from(shell.occupied[tet]) << n).sum();
        let (fan_starts, fans) = fans(cage);
        Ok(Self {
            fan_starts: Buffer::with(device, &fan_starts)?,
            fans: Buffer::with(device, &fans)?,
            offsets: Buffer::with(device, &offsets(cage))?,
            rest: Buffer::with(device, &rest)?,
            skin: Buffer::with(device, &cage.skin.rest.iter().map(in_voxels).collect::<Vec<_>>())?,
            frames: Buffer::zeroed(device, 2 * cage.skin.rest.len())?,
            links: Buffer::with(device, &links(cage))?,
            levels: Buffer::with(device, &(0..cage.tets.len()).map(levels).collect::<Vec<u32>>())?,
            posed: Buffer::zeroed(device, 2 * cage.skin.rest.len())?,
            tets: Buffer::zeroed(device, cage.tets.len())?,
        })
    }

    pub fn bytes(&self) -> u64 {
        let fixed = self.fan_starts.bytes() + self.fans.bytes() + self.offsets.bytes() + self.rest.bytes();
        fixed
            + self.links.bytes()
            + self.levels.bytes()
            + self.posed.bytes()
            + self.tets.bytes()
            + self.skin.bytes()
            + self.frames.bytes()
    }

    /// The kernels' view of one of the cage's shells.
    pub fn params(&self, shell: usize) -> (abi::Shell, abi::Cage) {
        let ends = self.posed.len();
        let cage = abi::Cage {
            links: self.links.at(0),
            levels: self.levels.at(0),
            rest: self.rest.at(shell * ends),
            posed: self.posed.at(0),
            frames: self.frames.at(0),
            tets: self.tets.at(0),
            tet_count: self.tets.len() as u32,
            level: shell as u32,
        };
        let offsets = self.offsets.at(shell * ends / 2);
        (abi::Shell { fan_starts: self.fan_starts.at(0), fans: self.fans.at(0), offsets, rest: self.skin.at(0) }, cage)
    }
}

fn fans(cage: &Cage) -> (Vec<u32>, Vec<FanCorner>) {
    let (mut starts, mut corners) = (vec![0], Vec::new());
    for fan in &cage.skin.fans {
        corners.extend(fan.iter().map(|corner| FanCorner {
            next: corner.next,
            previous: corner.previous,
            borders: u32::from(corner.borders[0]) * BORDER_NEXT + u32::from(corner.borders[1]) * BORDER_PREVIOUS,
        }));
        starts.push(corners.len() as u32);
    }
    (starts, corners)
}

fn offsets(cage: &Cage) -> Vec<Offsets> {
    let vertices = cage.shells.iter().flat_map(|shell| shell.thickness.iter().zip(&cage.skin.slivers));
    vertices
        .map(|(thickness, &sliver)| Offsets {
            inner: thickness.inner as f32,
            outer: thickness.outer as f32,
            rim: thickness.rim as f32,
            sliver: sliver as f32,
        })
        .collect()
}

fn links(cage: &Cage) -> Vec<TetLinks> {
    let link = |face: Option<Face>| face.map_or(NONE, |face| 4 * face.tet + face.index);
    let tets = cage.tets.iter().zip(&cage.neighbours);
    tets.map(|(&vertices, neighbours)| TetLinks { vertices, neighbours: neighbours.map(link) }).collect()
}
