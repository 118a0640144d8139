//! The buffers that hold the posed cages of one frame. They are shared out in batches, and grow when a frame needs more.

use super::targets::Room;
use crate::Result;
use crate::render::abi::{
    self, BATCH_CONTROLS, BATCH_TETS, BATCH_VERTICES, Body, Control, Joint, Tet, Vec3, VertexFrame,
};
use crate::render::device::{Buffer, Device};
use crate::render::upload::Subject;

/// A pass that needs more is split, which bounds the buffers to about 8 GB.
const MOST_BATCHES: u64 = 1 << 20;

pub(super) struct Geometry {
    bodies: Buffer<Body>,
    batches: Buffer<u32>,
    controls: Buffer<Control>,
    points: Buffer<Vec3>,
    joints: Buffer<Joint>,
    vertices: Buffer<Vec3>,
    frames: Buffer<VertexFrame>,
    tets: Buffer<Tet>,
    capacity: u32,
    /// Whether some model has joints or morph targets, whether some has a shell, and whether some has a solid cage.
    pub is_rigged: bool,
    pub has_shell: bool,
    pub is_solid: bool,
}

impl Geometry {
    /// With room for the largest of its cages.
    pub fn new(device: &dyn Device, subject: &Subject) -> Result<Self> {
        let mut rigs = subject.actors.iter().map(|actor| actor.params.rig);
        let mut geometry = Self {
            bodies: Buffer::zeroed(device, subject.instances() as usize)?,
            batches: Buffer::zeroed(device, 0)?,
            controls: Buffer::zeroed(device, 0)?,
            points: Buffer::zeroed(device, 0)?,
            joints: Buffer::zeroed(device, 0)?,
            vertices: Buffer::zeroed(device, 0)?,
            frames: Buffer::zeroed(device, 0)?,
            tets: Buffer::zeroed(device, 0)?,
            capacity: 0,
            is_rigged: rigs.any(|rig| rig.joint_count + rig.morph_count > 0),
            has_shell: subject.actors.iter().any(|actor| actor.has_shell),
            is_solid: subject.actors.iter().any(|actor| actor.is_solid),
        };
        geometry.reserve(device, subject.actors.iter().map(|actor| actor.most_batches).max().unwrap_or(0))?;
        Ok(geometry)
    }

    fn reserve(&mut self, device: &dyn Device, batches: u32) -> Result<()> {
        let [controls, vertices, tets] = [BATCH_CONTROLS, BATCH_VERTICES, BATCH_TETS].map(|n| (n * batches) as usize);
        // A buffer that cannot grow is left empty.
        self.capacity = 0;
        self.batches.reserve(device, batches as usize)?;
        self.controls.reserve(device, if self.is_rigged { controls } else { 0 })?;
        self.points.reserve(device, vertices)?;
        self.joints.reserve(device, if self.is_solid { vertices } else { 0 })?;
        self.vertices.reserve(device, vertices)?;
        self.frames.reserve(device, vertices)?;
        self.tets.reserve(device, tets)?;
        self.capacity = batches;
        Ok(())
    }

    /// Grows if a pass wanted more batches, with an eighth to spare for the next frames.
    pub fn grow_for(&mut self, device: &dyn Device, batches: u64) -> Room {
        if batches <= u64::from(self.capacity) {
            Room::Enough
        } else if batches <= MOST_BATCHES && self.reserve(device, (batches + batches / 8) as u32).is_ok() {
            Room::Grown
        } else {
            Room::Exhausted
        }
    }

    pub fn bytes(&self) -> u64 {
        let posed = self.points.bytes() + self.joints.bytes() + self.vertices.bytes() + self.frames.bytes();
        self.bodies.bytes() + self.batches.bytes() + self.controls.bytes() + posed + self.tets.bytes()
    }

    pub fn params(&self) -> abi::Geometry {
        abi::Geometry {
            bodies: self.bodies.at(0),
            batches: self.batches.at(0),
            controls: self.controls.at(0),
            points: self.points.at(0),
            joints: self.joints.at(0),
            vertices: self.vertices.at(0),
            frames: self.frames.at(0),
            tets: self.tets.at(0),
            batch_capacity: self.capacity,
            padding: 0,
        }
    }
}
