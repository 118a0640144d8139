//! The buffers of a pass that casts rays from anywhere: the BVH, and what the path tracer reads.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{DAffine3, DMat3};

use super::lights::Lights;
use super::targets::area;
use crate::Result;
use crate::render::abi::{self, BATCH_TETS, BvhNode, EnvironmentParams, Frame, Ptr, Vec3};
use crate::render::device::{Buffer, Device};
use crate::render::view_space::{ViewSpace, rows};
use crate::render::{Environment, Light, LightKind, Shot};

/// A smaller sun would be lost in the rounding of a direction.
const MIN_SUN_DEGREES: f32 = 0.05;

struct DeviceEnvironment {
    source: Arc<Environment>,
    texels: Buffer<Vec3>,
    rows: Buffer<f32>,
    columns: Buffer<f32>,
}

pub(super) struct Tracing {
    nodes: Buffer<BvhNode>,
    arrivals: Buffer<u32>,
    params: Buffer<abi::Tracing>,
    finished: Buffer<u32>,
    pixel_queue: Buffer<u64>,
    environment: Option<DeviceEnvironment>,
}

impl Tracing {
    pub fn new(device: &dyn Device) -> Result<Self> {
        Ok(Self {
            nodes: Buffer::zeroed(device, 0)?,
            arrivals: Buffer::zeroed(device, 0)?,
            params: Buffer::zeroed(device, 0)?,
            finished: Buffer::zeroed(device, 0)?,
            pixel_queue: Buffer::zeroed(device, 1)?,
            environment: None,
        })
    }

    pub fn bytes(&self) -> u64 {
        let environment = self.environment.as_ref().map_or(0, |map| map.texels.bytes() + map.columns.bytes());
        self.nodes.bytes() + self.arrivals.bytes() + self.finished.bytes() + environment
    }

    /// Gives a frame that has its geometry the room for a BVH over that.
    pub fn attach_nodes(&mut self, device: &dyn Device, frame: &mut Frame) -> Result<()> {
        frame.bvh.entries = 2 * (frame.bvh.instances + BATCH_TETS * frame.geometry.batch_capacity);
        let nodes = 2 * frame.bvh.entries as usize;
        self.nodes.reserve(device, nodes)?;
        self.arrivals.reserve(device, nodes)?;
        (frame.bvh.nodes, frame.bvh.arrivals) = (self.nodes.at(0), self.arrivals.at(0));
        Ok(())
    }

    /// A queue from which no pixel has been taken.
    pub fn pixel_queue(&mut self) -> Result<Ptr<u64>> {
        self.pixel_queue.fill(1, 0).map(|()| self.pixel_queue.at(0))
    }

    /// Begins a sample, of which no pixel is finished.
    pub fn params(
        &mut self,
        device: &dyn Device,
        (shot, view): (&Shot, &ViewSpace),
        lights: &Lights,
        peaks: Ptr<Ptr<f32>>,
    ) -> Result<Ptr<abi::Tracing>> {
        let settings = shot.settings;
        self.finished.reserve(device, area(view.lens.window))?;
        self.finished.fill(area(view.lens.window), 0)?;
        let environment = self.environment(device, (shot, view), lights)?;
        let lamps: Vec<Light> = lights.in_shot(shot).into_iter().filter(|light| light.kind != LightKind::Sky).collect();
        let size = |sun: &Light| (2.0 * (0.25 * sun.angle_degrees.max(MIN_SUN_DEGREES)).to_radians().sin()).powi(2);
        let shadowless = (0..).zip(&lamps).map(|(bit, light)| u32::from(!light.casts_shadows) << bit).sum();
        let time = (shot.time + 0.0).to_bits();
        let params = abi::Tracing {
            environment,
            sun_sizes: std::array::from_fn(|index| lamps.get(index).map_or(0.0, size)),
            peaks,
            finished: self.finished.at(0),
            shadowless: if settings.shadows { shadowless } else { (1 << lamps.len()) - 1 },
            shows_environment: u32::from(settings.backdrop && lights.environment.is_some()),
            bounces: settings.bounces,
            anisotropy: settings.anisotropy,
            sample: shot.sample,
            seed: (time >> 32 ^ time) as u32,
            blur: (0.5 * settings.aperture / shot.focus) as f32,
            focus_z: view.z_at(shot.focus),
        };
        self.params.set(device, &[params]).map(|()| self.params.at(0))
    }

    fn environment(
        &mut self,
        device: &dyn Device,
        (shot, view): (&Shot, &ViewSpace),
        lights: &Lights,
    ) -> Result<EnvironmentParams> {
        let Some(source) = &lights.environment else {
            self.environment = None;
            return Ok(Zeroable::zeroed());
        };
        let map = match self.environment.take().filter(|map| Arc::ptr_eq(&map.source, source)) {
            Some(map) => map,
            None => DeviceEnvironment {
                source: source.clone(),
                texels: Buffer::with(device, bytemuck::cast_slice(&source.texels))?,
                rows: Buffer::with(device, &source.sampling.rows)?,
                columns: Buffer::with(device, &source.sampling.columns)?,
            },
        };
        let map = self.environment.insert(map);
        let view_from_map = view.view_from_world.matrix3 * view.unit * DMat3::from_quat(lights.world_from_map(shot));
        let strength = shot.settings.environment_strength;
        Ok(EnvironmentParams {
            map_from_view: rows(DAffine3::from_mat3(view_from_map.transpose())),
            texels: map.texels.at(0),
            rows: map.rows.at(0),
            columns: map.columns.at(0),
            size: source.size.into(),
            cells: source.sampling.cells.into(),
            strength,
            power: strength * source.sampling.power,
        })
    }
}
