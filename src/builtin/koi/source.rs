//! The koi as voxels: red, green, blue and coverage as bytes, and the fins' density as a half float.
//!
//! A voxel depends only on its level and index. Culling by region skips only parts that give nothing.

use glam::{DAffine3, DVec3, UVec3, Vec3};

use super::fan::Fan;
use super::fins;
use super::math::{Ball, mix};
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

/// The centres of a region's voxels: each row's first, and the x of each column.
struct Grid {
    edge: f32,
    columns: Vec<f32>,
    rows: Vec<Vec3>,
}

pub(super) struct Koi {
    layout: Layout,
    skin: Skin,
    fans: [Fan; fins::COUNT],
    srgb: &'static SrgbTables,
    flesh: Voxel,
    /// The fins are a surface too, which is faster to draw in a crowd.
    pub has_solid_fins: bool,
}

impl Koi {
    pub fn new(resolution: u32) -> Result<Self> {
        let fans = fins::all().map(Fan::new);
        let corners = fans.iter().flat_map(|fan| [fan.min.as_dvec3(), fan.max.as_dvec3()]);
        let layout = layout(Bounds::around(corners.chain([DVec3::X * FRONT_X])), resolution)?;
        let srgb = SrgbTables::get();
        Ok(Self { layout, skin: Skin::new(), fans, srgb, flesh: encode(srgb, FLESH, 1.0), has_solid_fins: false })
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

    fn grid(&self, region: Region) -> Grid {
        let centre = |index: UVec3| self.point(region.level, index.as_dvec3() + 0.5);
        Grid {
            edge: self.voxel_edge(region.level),
            columns: (region.min.x..region.end().x).map(|x| centre(UVec3::X * x).x).collect(),
            rows: region.rows().map(centre).collect(),
        }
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

    /// Writes the solid's voxels, one slice at a time.
    fn read_solid(&self, grid: &Grid, voxels: &mut [Voxel]) {
        let mut polar = Vec::with_capacity(grid.rows.len());
        for (column, &x) in grid.columns.iter().enumerate() {
            let mut slice = self.skin.slice(x, grid.edge);
            // A short loop of its own lets the processor overlap the roots and divisions of many voxels.
            polar.clear();
            polar.extend(grid.rows.iter().map(|row| slice.polar(row.with_x(x))));
            let voxels = voxels[column..].iter_mut().step_by(grid.columns.len());
            for ((row, &polar), voxel) in grid.rows.iter().zip(&polar).zip(voxels) {
                match slice.sample(row.with_x(x), polar) {
                    Sample::Water => {}
                    Sample::Skin { coverage, color } => *voxel = encode(self.srgb, color, coverage),
                    Sample::Flesh => *voxel = self.flesh,
                }
            }
        }
    }

    /// Adds a fin to the voxels that the solid does not fill.
    fn read_fin(&self, fan: &Fan, membrane: &Membrane, grid: &Grid, voxels: &mut [Voxel]) {
        let mut places = Vec::with_capacity(voxels.len());
        for row in &grid.rows {
            places.extend(grid.columns.iter().map(|&x| fan.place(row.with_x(x))));
        }
        for (&place, voxel) in places.iter().zip(voxels) {
            if let Some((depth, color)) = membrane.sample(fan, place)
                && voxel[COVERAGE] < FULL
            {
                if self.has_solid_fins {
                    *voxel = encode(self.srgb, color, 1.0);
                } else {
                    add_film(voxel, encode(self.srgb, color, 0.0), opacity(depth));
                }
            }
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
            if self.has_solid_fins {
                ranges[COVERAGE].max = FULL;
            } else {
                ranges[DENSITY].max = 1.0;
            }
        }
        Ok(())
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        let grid = self.grid(region);
        let voxels = values.as_chunks_mut().0;
        if self.contents(region) != Contents::Water {
            self.read_solid(&grid, voxels);
        }
        for fan in self.fans_near(region) {
            self.read_fin(fan, &self.membrane(region.level), &grid, voxels);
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
fn encode(srgb: &SrgbTables, color: Vec3, coverage: f32) -> Voxel {
    let byte = |linear: f32| f32::from(srgb.byte(linear));
    [byte(color.x), byte(color.y), byte(color.z), ValueType::U8.nearest(coverage * FULL), 0.0]
}

/// A voxel has one colour for both kinds of matter. The solid's wins as it covers more, and of two fins, the denser.
#[inline]
fn add_film(voxel: &mut Voxel, film: Voxel, density: f32) {
    if density > voxel[DENSITY] {
        let solid = (voxel[COVERAGE] * (4.0 / FULL)).min(1.0);
        for part in 0..COVERAGE {
            voxel[part] = if solid > 0.0 { mix(film[part], voxel[part], solid).round() } else { film[part] };
        }
        voxel[DENSITY] = ValueType::F16.nearest(density);
    }
}

/// 1 - exp(-depth), to within 0.02, and far closer for small depths.
#[inline]
fn opacity(depth: f32) -> f32 {
    let growth = depth * (1.0 + depth * (0.5 + depth * (1.0 / 6.0)));
    growth / (1.0 + growth)
}
