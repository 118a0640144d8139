//! The koi as voxels: red, green, blue and coverage as bytes, and the fins' density as a half float.
//!
//! A voxel depends only on its level and index. Culling by region skips only parts that give nothing.

use glam::{DAffine3, DVec3, UVec3, Vec3};

use super::fan::Fan;
use super::fins;
use super::math::Ball;
use super::membrane::Membrane;
use super::skin::{Contents, FLESH, Sample, Skin};
use crate::color::SrgbTables;
use crate::{Bounds, BrickSource, Channel, Layout, Region, Result, Role, ValueRange, ValueType};

const CHANNELS: usize = 5;
const COVERAGE: usize = 3;
const DENSITY: usize = 4;
const FULL: f32 = 255.0;
/// The lips reach this far. In every other direction, a fin is outermost.
const FRONT_X: f64 = 0.506;
/// Finest voxels between the fish and each side of the volume, which hold its blurred outline.
const BORDER: f64 = 1.5;

type Voxel = [f32; CHANNELS];

pub(super) struct Koi {
    layout: Layout,
    skin: Skin,
    fans: [Fan; fins::COUNT],
    srgb: &'static SrgbTables,
    flesh: Voxel,
}

impl Koi {
    pub fn new(resolution: u32) -> Result<Self> {
        let fans = fins::all().map(Fan::new);
        let corners = fans.iter().flat_map(|fan| [fan.min.as_dvec3(), fan.max.as_dvec3()]);
        let layout = layout(Bounds::around(corners.chain([DVec3::X * FRONT_X])), resolution)?;
        let srgb = SrgbTables::get();
        Ok(Self { layout, skin: Skin::new(), fans, srgb, flesh: encode(srgb, FLESH, 1.0, 0.0) })
    }

    fn voxel_edge(&self, level: u32) -> f32 {
        (self.layout.world_from_index().matrix3.x_axis.x * f64::from(1 << level)) as f32
    }

    /// The world point at a position counted in voxels of a level from the volume's corner.
    fn point(&self, level: u32, position: DVec3) -> Vec3 {
        self.layout.world_from_index().transform_point3(position * f64::from(1 << level) - 0.5).as_vec3()
    }

    /// Holds the centres of a region's voxels, and of all finer ones within them.
    fn ball(&self, region: Region) -> Ball {
        let half_size = 0.5 * region.size.as_dvec3();
        let extent = half_size.as_vec3() * self.voxel_edge(region.level) - 0.49 * self.voxel_edge(0);
        Ball { centre: self.point(region.level, region.min.as_dvec3() + half_size), radius: extent.length() }
    }

    fn membrane(&self, level: u32) -> Membrane {
        Membrane::new(self.voxel_edge(level), self.voxel_edge(0))
    }

    fn fans_near(&self, region: Region) -> impl Iterator<Item = &Fan> {
        let (ball, margin) = (self.ball(region), self.membrane(region.level).half_thickness);
        self.fans.iter().filter(move |fan| fan.may_touch(ball, margin))
    }

    fn contents(&self, region: Region) -> Contents {
        self.skin.classify(self.ball(region), self.voxel_edge(region.level))
    }

    /// Adds the fins to a voxel of the solid. The solid's colour wins as it covers more.
    #[inline]
    fn voxel(&self, solid: Sample, fans: &[&Fan], membrane: &Membrane, point: Vec3) -> Voxel {
        let (coverage, skin) = match solid {
            Sample::Flesh => return self.flesh,
            Sample::Skin { coverage, color } => (coverage, color),
            Sample::Water => (0.0, Vec3::ZERO),
        };
        let (mut depth, mut tint) = (0.0, Vec3::ZERO);
        for fan in fans {
            if let Some((film, color)) = membrane.sample(fan, point) {
                (depth, tint) = (depth + film, tint + film * color);
            }
        }
        if depth > 0.0 {
            encode(self.srgb, (tint / depth).lerp(skin, (4.0 * coverage).min(1.0)), coverage, opacity(depth))
        } else if coverage > 0.0 {
            encode(self.srgb, skin, coverage, 0.0)
        } else {
            [0.0; CHANNELS]
        }
    }
}

impl BrickSource for Koi {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        let contents = self.contents(region);
        if contents == Contents::Flesh {
            ranges.copy_from_slice(&self.flesh.map(ValueRange::only));
            return Ok(());
        }
        if contents == Contents::Mixed {
            ranges[..=COVERAGE].fill(ValueRange { min: 0.0, max: FULL });
        }
        if self.fans_near(region).next().is_some() {
            ranges[..COVERAGE].fill(ValueRange { min: 0.0, max: FULL });
            ranges[DENSITY].max = 1.0;
        }
        Ok(())
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        let (level, edge) = (region.level, self.voxel_edge(region.level));
        let centre = |index: UVec3| self.point(level, index.as_dvec3() + 0.5);
        let has_solid = self.contents(region) != Contents::Water;
        let (fans, membrane) = (self.fans_near(region).collect::<Vec<_>>(), self.membrane(level));
        let rows: Vec<Vec3> = region.rows().map(centre).collect();
        let (voxels, width) = (values.as_chunks_mut().0, region.size.x as usize);
        for (column, index) in (region.min.x..region.end().x).enumerate() {
            let x = centre(UVec3::X * index).x;
            let mut slice = has_solid.then(|| self.skin.slice(x, edge));
            for (row, voxel) in rows.iter().zip(voxels[column..].iter_mut().step_by(width)) {
                let point = row.with_x(x);
                let solid = slice.as_mut().map_or(Sample::Water, |slice| slice.sample(point));
                *voxel = self.voxel(solid, &fans, &membrane, point);
            }
        }
        Ok(())
    }
}

/// Cubic voxels, centred on `bounds`.
fn layout(bounds: Bounds, resolution: u32) -> Result<Layout> {
    let extent = bounds.max - bounds.min;
    let edge = extent.x / (f64::from(resolution) - 2.0 * BORDER);
    let size = (extent / edge + 2.0 * BORDER).ceil().as_uvec3().with_x(resolution);
    let first = bounds.centre() - 0.5 * edge * (size - 1).as_dvec3();
    let mut channels = Channel::colored(ValueType::U8, &[Role::Coverage, Role::Density]);
    channels[DENSITY].value_type = ValueType::F16;
    Layout::new(size, DAffine3::from_translation(first) * DAffine3::from_scale(DVec3::splat(edge)), channels)
}

#[inline]
fn encode(srgb: &SrgbTables, color: Vec3, coverage: f32, density: f32) -> Voxel {
    let byte = |linear: f32| f32::from(srgb.byte(linear));
    let density = if density > 0.0 { ValueType::F16.nearest(density) } else { 0.0 };
    [byte(color.x), byte(color.y), byte(color.z), ValueType::U8.nearest(coverage * FULL), density]
}

/// 1 - exp(-depth), to within 0.02, and far closer for small depths.
#[inline]
fn opacity(depth: f32) -> f32 {
    let growth = depth * (1.0 + depth * (0.5 + depth * (1.0 / 6.0)));
    growth / (1.0 + growth)
}
