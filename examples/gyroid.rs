//! A procedural brick source: a gyroid 65,536 voxels wide that takes no memory until rays ask for it.
//!
//! `cargo run --release --example gyroid` writes `out/gyroid.png`.

use shellvox::glam::{DAffine3, DVec3, UVec3};
use shellvox::{
    Backend, BrickSource, Camera, Channel, Layout, Model, Region, Renderer, Result, Role, Scene, Settings, ValueRange,
    ValueType, Volume,
};

const SIDE: u32 = 65_536;
/// World units. The model is a ball of radius 1, cut from a sheet of this half thickness.
const WALL: f64 = 0.02;
const FREQUENCY: f64 = 9.0;

struct Gyroid(Layout);

/// Negative inside the model. It changes no faster than the position does.
fn distance(p: DVec3) -> f64 {
    let (sin, cos) = ((p * FREQUENCY).map(f64::sin), (p * FREQUENCY).map(f64::cos));
    let sheet = (sin.x * cos.y + sin.y * cos.z + sin.z * cos.x).abs() / (3.0_f64.sqrt() * FREQUENCY) - WALL;
    sheet.max(p.length() - 1.0)
}

impl Gyroid {
    fn voxel_width(&self, level: u32) -> f64 {
        self.0.voxel_edge() * f64::from(1 << level)
    }
}

impl BrickSource for Gyroid {
    fn layout(&self) -> &Layout {
        &self.0
    }

    /// One distance bounds a whole region, so neither the air nor the inside of the wall is ever read.
    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        let half = 0.5 * (region.size.as_dvec3() - 1.0);
        let middle = distance(self.0.world_from_index_at(region.level).transform_point3(region.min.as_dvec3() + half));
        let reach = (half.length() + 2.0) * self.voxel_width(region.level);
        ranges[0] = ValueRange { min: f32::from(middle < -reach), max: f32::from(middle < reach) };
        Ok(())
    }

    /// Coverage falls from 1 to 0 over two voxels of the level, which gives smooth normals.
    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        let world_from_index = self.0.world_from_index_at(region.level);
        for (index, coverage) in region.voxels().zip(values) {
            let voxels_away =
                distance(world_from_index.transform_point3(index.as_dvec3())) / self.voxel_width(region.level);
            *coverage = (0.5 - 0.5 * voxels_away).clamp(0.0, 1.0) as f32;
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let world_from_index =
        DAffine3::from_translation(DVec3::splat(-1.05)) * DAffine3::from_scale(DVec3::splat(2.1 / f64::from(SIDE)));
    let layout = Layout::new(
        UVec3::splat(SIDE),
        world_from_index,
        vec![Channel::new("coverage", Role::Coverage, ValueType::F32)],
    )?;
    let model = Model::still(Volume::from_source(Gyroid(layout))?)?;

    let mut settings = Settings::default();
    settings.size = [640, 480];
    let camera = Camera::look_at(DVec3::new(1.5, 2.0, 3.4), DVec3::ZERO);
    Renderer::new(Backend::Auto, &Scene::single(model))?.render(&camera, 0.0, &settings)?.save("out/gyroid.png")
}
