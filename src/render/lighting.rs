//! A scene's lights on the device, with their shadow maps.

use bytemuck::Zeroable;
use glam::{DVec3, Vec3};

use super::abi::{self, Frame, HAZE_KNOTS, Haze, Lamp, Ptr, ShadowMap, Vec4};
use super::device::{Buffer, Device};
use super::targets::area;
use super::view::{ViewSpace, Viewpoint, narrow, rows};
use super::{Cast, Light, LightKind, Settings, Shading, Shot};
use crate::Result;

/// A warm key from the upper left, a cool fill from the right, and a sky.
fn usual_lights(viewpoint: &Viewpoint) -> Vec<Light> {
    let sun = |toward: [f64; 3]| LightKind::Sun(viewpoint.axes * DVec3::from(toward));
    vec![
        Light { kind: sun([-0.44, -0.66, -0.61]), color: Vec3::new(0.80, 0.77, 0.72), casts_shadows: true },
        Light { kind: sun([0.71, 0.24, -0.67]), color: Vec3::new(0.16, 0.17, 0.19), casts_shadows: false },
        Light { kind: LightKind::Sky, color: Vec3::new(0.29, 0.30, 0.32), casts_shadows: false },
    ]
}

/// The memory of one shadow map.
struct Canvas {
    surface: Buffer<f32>,
    haze: Buffer<Haze>,
    knots: Buffer<f32>,
}

struct Drawn {
    /// Its light's position in the list.
    light: usize,
    view: ViewSpace,
    params: ShadowMap,
}

pub(super) struct Lighting {
    own: Vec<Light>,
    up: DVec3,
    canvases: Vec<Canvas>,
    /// One for each of the first canvases.
    drawn: Vec<Drawn>,
    /// The shot that they are for, if they waited for every brick.
    kept: Option<(Viewpoint, f64, Settings)>,
    lamps: Buffer<Lamp>,
    maps: Buffer<ShadowMap>,
}

/// All that a shot's shadows depend on.
fn key(shot: &Shot) -> (Viewpoint, f64, Settings) {
    (shot.viewpoint, shot.time, Settings { samples: 1, ..shot.settings.clone() })
}

impl Lighting {
    pub fn new(device: &dyn Device, cast: &Cast) -> Result<Self> {
        let (lamps, maps) = (Buffer::zeroed(device, 0)?, Buffer::zeroed(device, 0)?);
        Ok(Self {
            own: cast.lights.to_vec(),
            up: cast.up,
            canvases: Vec::new(),
            drawn: Vec::new(),
            kept: None,
            lamps,
            maps,
        })
    }

    pub fn bytes(&self) -> u64 {
        self.canvases.iter().map(|own| own.surface.bytes() + own.haze.bytes() + own.knots.bytes()).sum()
    }

    fn lights(&self, viewpoint: &Viewpoint) -> Vec<Light> {
        if self.own.is_empty() { usual_lights(viewpoint) } else { self.own.clone() }
    }

    /// The lights that cast shadows in a shot, with their positions in the list.
    pub fn casters(&self, shot: &Shot) -> Vec<(usize, LightKind)> {
        let has_shadows = shot.settings.shadows && shot.settings.shading == Shading::Lit;
        let lights = self.lights(&shot.viewpoint).into_iter().enumerate();
        lights
            .filter(|(_, light)| has_shadows && light.casts_shadows)
            .map(|(index, light)| (index, light.kind))
            .collect()
    }

    pub fn has_maps_for(&self, shot: &Shot) -> bool {
        self.kept == Some(key(shot))
    }

    pub fn keep_maps_for(&mut self, shot: &Shot) {
        self.kept = Some(key(shot));
    }

    pub fn forget_maps(&mut self) {
        self.kept = None;
        self.drawn.clear();
    }

    /// Gives a pass from a light a map to fill, with room for the layers that the scene has.
    pub fn attach_map(
        &mut self,
        device: &dyn Device,
        frame: &mut Frame,
        light: usize,
        view: ViewSpace,
        [has_surface, has_medium]: [bool; 2],
    ) -> Result<()> {
        if self.canvases.len() == self.drawn.len() {
            let (surface, knots) = (Buffer::zeroed(device, 0)?, Buffer::zeroed(device, 0)?);
            self.canvases.push(Canvas { surface, haze: Buffer::zeroed(device, 0)?, knots });
        }
        // A map's size follows the pose, and growing for each frame would be slow.
        let (canvas, texels) = (&mut self.canvases[self.drawn.len()], area(view.lens.window).next_power_of_two());
        canvas.surface.reserve(device, texels)?;
        canvas.haze.reserve(device, texels * usize::from(has_medium))?;
        canvas.knots.reserve(device, texels * usize::from(has_medium) * HAZE_KNOTS as usize)?;
        (frame.march.depth, frame.lighting.haze, frame.lighting.knots) =
            (canvas.surface.at(0), canvas.haze.at(0), canvas.knots.at(0));
        let params = ShadowMap {
            lens: view.lens,
            surface: if has_surface { canvas.surface.at(0) } else { Ptr::zeroed() },
            haze: if has_medium { canvas.haze.at(0) } else { Ptr::zeroed() },
            knots: canvas.knots.at(0),
            ..Zeroable::zeroed()
        };
        self.drawn.push(Drawn { light, view, params });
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
        if shot.settings.shading != Shading::Lit {
            return Ok(Zeroable::zeroed());
        }
        let (to_view, drawn) = (view.view_from_world, if with_maps { &self.drawn[..] } else { &[] });
        let direction = |vector: DVec3| to_view.transform_vector3(vector).normalize();
        let placed = |own: &Drawn| ShadowMap {
            light_from_view: rows(own.view.view_from_world * to_view.inverse()),
            ..own.params
        };
        self.maps.set(device, &drawn.iter().map(placed).collect::<Vec<_>>())?;
        let (mut lamps, mut sky) = (Vec::new(), Vec3::ZERO);
        for (index, Light { kind, color, .. }) in self.lights(&shot.viewpoint).into_iter().enumerate() {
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
            lamps.push(Lamp {
                vector: narrow(vector),
                is_point: u32::from(matches!(kind, LightKind::Point(_))),
                color: narrow(color),
                map_count: drawn.iter().filter(|own| own.light == index).count() as u32,
                maps: self.maps.at(drawn.partition_point(|own| own.light < index)),
            });
        }
        self.lamps.set(device, &lamps)?;
        let ground = shot.settings.ground.map(|ground| {
            let (up, foot) = (direction(ground.up), to_view.transform_point3(ground.up.normalize() * ground.height));
            Vec4 { xyz: narrow(up), w: up.dot(foot) as f32 }
        });
        Ok(abi::Lighting {
            ground: ground.unwrap_or(Zeroable::zeroed()),
            has_ground: u32::from(ground.is_some()),
            sky: bytemuck::cast(sky),
            up: narrow(if self.own.is_empty() { DVec3::NEG_Y } else { direction(self.up) }),
            occludes: u32::from(shot.settings.occlusion),
            lamps: self.lamps.at(0),
            lamp_count: lamps.len() as u32,
            ..Zeroable::zeroed()
        })
    }
}
