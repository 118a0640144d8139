//! A scene's lights on the device, with their shadow maps.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{DAffine3, DVec3, Vec3};

use super::lights::Lights;
use super::shadow::LightView;
use super::targets::area;
use crate::Result;
use crate::render::abi::{self, Frame, LightParams, Ptr, ShadowMap, TransmittanceMap, Vec4};
use crate::render::device::{Buffer, Device, Texture};
use crate::render::view_space::{ViewSpace, Viewpoint, narrow, rows};
use crate::render::{Environment, Light, LightKind, SceneDesc, Settings, Shot};

/// The memory of one shadow map.
struct ShadowMapBuffers {
    depths: Buffer<f32>,
    columns: Option<TransmittanceBuffers>,
}

/// The memory of one transmittance map.
struct TransmittanceBuffers {
    size: [u32; 3],
    texture: Texture,
    first_dark: Buffer<u32>,
}

impl TransmittanceBuffers {
    /// These, or larger ones if they have no room. A map's size follows the pose, so they grow in steps.
    fn with_room<'a>(columns: &'a mut Option<Self>, device: &dyn Device, wanted: [u32; 3]) -> Result<&'a Self> {
        let fits = |old: &Self| (0..3).all(|axis| wanted[axis] <= old.size[axis]);
        if let Some(old) = columns.take().filter(fits) {
            return Ok(columns.insert(old));
        }
        let size = wanted.map(|side| (side + side / 8).next_multiple_of(32));
        let first_dark = Buffer::zeroed(device, size[0] as usize * size[1] as usize)?;
        Ok(columns.insert(Self { size, texture: device.allocate_texture(size)?, first_dark }))
    }

    fn bytes(&self) -> u64 {
        self.size.map(u64::from).iter().product::<u64>() + self.first_dark.bytes()
    }
}

struct DrawnMap {
    /// Its light's position in the list.
    light: usize,
    view: ViewSpace,
    params: ShadowMap,
}

pub(super) struct Lighting {
    pub lights: Lights,
    buffers: Vec<ShadowMapBuffers>,
    /// One for each of the first canvases.
    drawn: Vec<DrawnMap>,
    /// The shot that they are for, if they waited for every brick.
    cached_for: Option<ShadowKey>,
    maps: Buffer<ShadowMap>,
}

/// All that a shot's shadows depend on.
type ShadowKey = (Viewpoint, [f64; 2], Settings);

fn key(shot: &Shot) -> ShadowKey {
    (shot.viewpoint, [shot.time, shot.magnification], Settings { samples: 1, ..shot.settings.clone() })
}

impl Lighting {
    pub fn new(device: &dyn Device, desc: &SceneDesc) -> Result<Self> {
        let lights = Lights { own: desc.lights.to_vec(), up: desc.up, environment: None };
        let maps = Buffer::zeroed(device, 0)?;
        Ok(Self { lights, buffers: Vec::new(), drawn: Vec::new(), cached_for: None, maps })
    }

    /// Takes those of another scene.
    pub fn set_lights(&mut self, desc: &SceneDesc) {
        self.lights.own = desc.lights.to_vec();
        self.lights.up = desc.up;
        self.forget_maps();
    }

    pub fn set_environment(&mut self, environment: Option<Arc<Environment>>) {
        if environment.as_ref().map(Arc::as_ptr) != self.lights.environment.as_ref().map(Arc::as_ptr) {
            self.lights.environment = environment;
            self.forget_maps();
        }
    }

    pub fn bytes(&self) -> u64 {
        self.buffers
            .iter()
            .map(|buffer| buffer.depths.bytes() + buffer.columns.as_ref().map_or(0, TransmittanceBuffers::bytes))
            .sum()
    }

    /// The lights that cast shadows in a shot, with their positions in the list.
    pub fn casters(&self, shot: &Shot) -> Vec<(usize, LightKind)> {
        let has_shadows = shot.settings.shadows && shot.settings.is_lit();
        let lights = self.lights.in_shot(shot).into_iter().enumerate();
        lights
            .filter(|(_, light)| has_shadows && light.casts_shadows && light.kind != LightKind::Sky)
            .map(|(index, light)| (index, light.kind))
            .collect()
    }

    pub fn has_maps_for(&self, shot: &Shot) -> bool {
        self.cached_for == Some(key(shot))
    }

    pub fn keep_maps_for(&mut self, shot: &Shot) {
        self.cached_for = Some(key(shot));
    }

    pub fn forget_maps(&mut self) {
        self.cached_for = None;
        self.drawn.clear();
    }

    /// Gives a pass from a light a map to fill, with room for the kinds of matter that the scene has.
    pub fn attach_map(
        &mut self,
        device: &dyn Device,
        frame: &mut Frame,
        light: usize,
        (view, light_view): (ViewSpace, &LightView),
        [has_surface, has_medium]: [bool; 2],
    ) -> Result<()> {
        if self.buffers.len() == self.drawn.len() {
            self.buffers.push(ShadowMapBuffers { depths: Buffer::zeroed(device, 0)?, columns: None });
        }
        // A map's size follows the pose, and growing for each frame would be slow.
        let buffer = &mut self.buffers[self.drawn.len()];
        let texels = area(view.lens.window).next_power_of_two();
        buffer.depths.reserve(device, if frame.march.has_surface_kernel != 0 { texels } else { 0 })?;
        frame.march.depth = buffer.depths.at(0);
        if has_medium {
            let LightView { size, medium_stride: stride, depths, slices, .. } = *light_view;
            let wanted = [size[0].div_ceil(stride), size[1].div_ceil(stride), slices];
            let columns = TransmittanceBuffers::with_room(&mut buffer.columns, device, wanted)?;
            let [first_z, last_z] = depths.map(|depth| view.z_at(depth));
            frame.march.transmittance = TransmittanceMap {
                texture: columns.texture.texture,
                first_z,
                slices_a_unit: (slices - 1) as f32 / (last_z - first_z),
                slices,
                inverse_stride: (stride as f32).recip(),
                surface: columns.texture.surface,
                first_dark: columns.first_dark.at(0),
                width: columns.size[0],
                depth: columns.size[2],
                stride,
                padding: 0,
            };
        }
        let params = ShadowMap {
            centre: light_view.size.map(|side| 0.5 * (side - 1) as f32),
            depths: if has_surface { buffer.depths.at(0) } else { Ptr::zeroed() },
            width: view.lens.width,
            transmittance: frame.march.transmittance,
            ..Zeroable::zeroed()
        };
        self.drawn.push(DrawnMap { light, view, params });
        Ok(())
    }

    /// The lights in a shot's view space, perhaps with the maps that were last drawn.
    pub fn params(
        &mut self,
        device: &dyn Device,
        shot: &Shot,
        view: &ViewSpace,
        with_maps: bool,
    ) -> Result<abi::Lighting> {
        if !shot.settings.is_lit() && !shot.settings.is_traced() {
            return Ok(Zeroable::zeroed());
        }
        let to_view = view.view_from_world;
        let drawn = if with_maps { &self.drawn[..] } else { &[] };
        let direction = |vector: DVec3| to_view.transform_vector3(vector).normalize();
        let placed = |map: &DrawnMap| {
            let light_from_view = map.view.view_from_world * to_view.inverse();
            let lens = map.view.lens;
            let growth = f64::from(lens.pixel_growth);
            let at_origin = f64::from(lens.pixel_size) + growth * light_from_view.translation.z;
            let texel_width = Vec4 { xyz: narrow(light_from_view.matrix3.row(2) * growth), w: at_origin as f32 };
            let texels = if growth == 0.0 { at_origin.recip() } else { 1.0 };
            let light_from_view = rows(DAffine3::from_scale(DVec3::new(texels, texels, 1.0)) * light_from_view);
            ShadowMap { light_from_view, texel_width, ..map.params }
        };
        self.maps.set(device, &drawn.iter().map(placed).collect::<Vec<_>>())?;
        let mut lights = Vec::new();
        let mut sky = Vec3::ZERO;
        for (index, Light { kind, color, .. }) in self.lights.in_shot(shot).into_iter().enumerate() {
            let (vector, color) = match kind {
                LightKind::Sun(toward) => (direction(toward), color.as_dvec3()),
                LightKind::Point(position) => {
                    (to_view.transform_point3(position), color.as_dvec3() / view.unit.powi(2))
                }
                LightKind::Sky => {
                    sky += color;
                    continue;
                }
            };
            lights.push(LightParams {
                vector: narrow(vector),
                is_point: u32::from(matches!(kind, LightKind::Point(_))),
                color: narrow(color),
                map_count: drawn.iter().filter(|map| map.light == index).count() as u32,
                maps: self.maps.at(drawn.partition_point(|map| map.light < index)),
            });
        }
        let has_key_map = lights.first().is_some_and(|light| light.map_count > 0);
        let ground = shot.settings.ground.map(|ground| {
            let up = direction(ground.up);
            let foot = to_view.transform_point3(ground.up.normalize() * ground.height);
            Vec4 { xyz: narrow(up), w: up.dot(foot) as f32 }
        });
        Ok(abi::Lighting {
            ground: ground.unwrap_or(Zeroable::zeroed()),
            has_ground: u32::from(ground.is_some()),
            sky: bytemuck::cast(sky),
            up: narrow(
                self.lights.sky_lean(shot).map_or(DVec3::NEG_Y, |lean| to_view.transform_vector3(lean) * view.unit),
            ),
            occludes: u32::from(shot.settings.occlusion),
            lights: std::array::from_fn(|index| lights.get(index).copied().unwrap_or(Zeroable::zeroed())),
            key_map: if has_key_map { placed(&drawn[0]) } else { Zeroable::zeroed() },
            light_count: lights.len() as u32,
            ..Zeroable::zeroed()
        })
    }
}
