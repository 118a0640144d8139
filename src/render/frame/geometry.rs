//! The buffers that hold the posed cages of one frame. They are shared out in batches, and grow when a frame needs
//! more.

use super::targets::Capacity;
use crate::Result;
use crate::render::abi::{
    self, BATCH_JOINTS, BATCH_TETS, BATCH_VERTICES, JointPose, LocalDeformation, Tet, Vec3, VertexFrame,
    VisibleInstance,
};
use crate::render::device::{Buffer, Device};
use crate::render::upload::DeviceScene;

/// A pass that needs more is split, which bounds the buffers to about 8 GB.
const MAX_BATCHES: u64 = 1 << 20;

pub(super) struct Geometry {
    visible_instances: Buffer<VisibleInstance>,
    batches: Buffer<u32>,
    joint_poses: Buffer<JointPose>,
    points: Buffer<Vec3>,
    deformations: Buffer<LocalDeformation>,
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
    pub fn new(device: &dyn Device, scene: &DeviceScene) -> Result<Self> {
        let mut rigs = scene.models.iter().map(|model| model.params.rig);
        let mut geometry = Self {
            visible_instances: Buffer::zeroed(device, scene.instances() as usize)?,
            batches: Buffer::zeroed(device, 0)?,
            joint_poses: Buffer::zeroed(device, 0)?,
            points: Buffer::zeroed(device, 0)?,
            deformations: Buffer::zeroed(device, 0)?,
            vertices: Buffer::zeroed(device, 0)?,
            frames: Buffer::zeroed(device, 0)?,
            tets: Buffer::zeroed(device, 0)?,
            capacity: 0,
            is_rigged: rigs.any(|rig| rig.joint_count + rig.morph_count > 0),
            has_shell: scene.models.iter().any(|model| model.has_shell),
            is_solid: scene.models.iter().any(|model| model.is_solid),
        };
        geometry.reserve(device, scene.models.iter().map(|model| model.max_batches).max().unwrap_or(0))?;
        Ok(geometry)
    }

    fn reserve(&mut self, device: &dyn Device, batches: u32) -> Result<()> {
        let [joint_poses, vertices, tets] = [BATCH_JOINTS, BATCH_VERTICES, BATCH_TETS].map(|n| (n * batches) as usize);
        // A buffer that cannot grow is left empty.
        self.capacity = 0;
        self.batches.reserve(device, batches as usize)?;
        self.joint_poses.reserve(device, if self.is_rigged { joint_poses } else { 0 })?;
        self.points.reserve(device, vertices)?;
        self.deformations.reserve(device, if self.is_solid { vertices } else { 0 })?;
        self.vertices.reserve(device, vertices)?;
        self.frames.reserve(device, vertices)?;
        self.tets.reserve(device, tets)?;
        self.capacity = batches;
        Ok(())
    }

    /// Grows if a pass wanted more batches, with an eighth to spare for the next frames.
    pub fn grow_for(&mut self, device: &dyn Device, batches: u64) -> Capacity {
        if batches <= u64::from(self.capacity) {
            Capacity::Enough
        } else if batches <= MAX_BATCHES && self.reserve(device, (batches + batches / 8) as u32).is_ok() {
            Capacity::Grown
        } else {
            Capacity::Exhausted
        }
    }

    /// For each of a crowd's batches, its instance and that one's first tetrahedron.
    pub fn owners(&self, batches: u64) -> Result<Vec<(u32, u32)>> {
        let mut owners = Vec::new();
        for run in self.batches.read(0, batches as usize)?.chunk_by(u32::eq) {
            let first = owners.len();
            owners.resize(first + run.len(), (run[0], first as u32 * BATCH_TETS));
        }
        Ok(owners)
    }

    pub fn bytes(&self) -> u64 {
        let posed = self.points.bytes() + self.deformations.bytes() + self.vertices.bytes() + self.frames.bytes();
        self.visible_instances.bytes() + self.batches.bytes() + self.joint_poses.bytes() + posed + self.tets.bytes()
    }

    pub fn params(&self) -> abi::Geometry {
        abi::Geometry {
            visible_instances: self.visible_instances.at(0),
            batches: self.batches.at(0),
            joint_poses: self.joint_poses.at(0),
            points: self.points.at(0),
            deformations: self.deformations.at(0),
            vertices: self.vertices.at(0),
            frames: self.frames.at(0),
            tets: self.tets.at(0),
            batch_capacity: self.capacity,
            padding: 0,
        }
    }
}
