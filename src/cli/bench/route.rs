//! Cameras that stay with one spot of a model's matter as it moves.

use shellvox::glam::DVec3;
use shellvox::{Camera, Error, Model, PosedCage, Region, Result, Role, Volume};

/// A spot on the line from an outer cage vertex to its inner one. That line moves with the mesh.
pub struct Spot {
    /// The outer vertex. The inner one comes just before it.
    vertex: usize,
    /// How far in the spot is, from 0 to 1.
    depth: f64,
}

fn cage_at(model: &Model, time: f64) -> Result<PosedCage> {
    model.cage_at(time, 0)?.ok_or_else(|| Error::input("a flight follows the mesh, and there is none", "give --mesh"))
}

impl Spot {
    /// The outermost matter at the cage vertex that is nearest to `point` at rest and has any.
    pub fn near(model: &Model, point: DVec3) -> Result<Self> {
        let rest = cage_at(model, 0.0)?.rest;
        let mut vertices: Vec<usize> = (1..rest.len()).step_by(2).collect();
        vertices.sort_by(|&a, &b| rest[a].distance(point).total_cmp(&rest[b].distance(point)));
        for vertex in vertices {
            if let Some(depth) = first_matter(model.volume(), rest[vertex], rest[vertex - 1])? {
                return Ok(Self { vertex, depth });
            }
        }
        Err(Error::input("no voxel lies near the mesh, so there is nowhere to fly", "check --mesh and --rest"))
    }

    /// The spot's position at a time, and the direction out of the model there.
    pub fn at(&self, model: &Model, time: f64) -> Result<(DVec3, DVec3)> {
        let posed = cage_at(model, time)?.posed;
        let (outer, inner) = (posed[self.vertex], posed[self.vertex - 1]);
        Ok((outer.lerp(inner, self.depth), (outer - inner).normalize_or(DVec3::Z)))
    }

    /// `overview`, moved a share of the way to `distance` above the spot. The distance shrinks by equal factors.
    pub fn approach(&self, model: &Model, time: f64, overview: &Camera, distance: f64, share: f64) -> Result<Camera> {
        let (spot, outward) = self.at(model, time)?;
        let (back, far) = (overview.eye - overview.target).normalize_and_length();
        // The camera turns to the spot early, while it is still far from anything that it could hit.
        let turned = (4.0 * share).min(1.0);
        let direction = back.lerp((outward + 0.3 * back).normalize_or(back), turned).normalize_or(back);
        let target = overview.target.lerp(spot, turned);
        let eye = target + direction * far * (distance / far).powf(share);
        Ok(Camera::look_at(eye, target).with_up(overview.up).with_lens(overview.lens))
    }
}

/// The share of the way along a line at which it first meets a voxel with some opacity.
fn first_matter(volume: &Volume, from: DVec3, to: DVec3) -> Result<Option<f64>> {
    let layout = volume.layout();
    let [from, to] = [from, to].map(|point| layout.world_from_index().inverse().transform_point3(point));
    let opacities = [Role::Alpha, Role::Coverage, Role::Density, Role::Scalar];
    let steps = from.distance(to).ceil().max(1.0);
    for share in (0..=steps as u32).map(|step| f64::from(step) / steps) {
        let index = from.lerp(to, share).round();
        if index.cmpge(DVec3::ZERO).all() && index.cmplt(layout.size().as_dvec3()).all() {
            let values = volume.read(Region::new(0, index.as_uvec3(), [1; 3].into()))?;
            if layout
                .channels()
                .iter()
                .zip(values)
                .any(|(channel, value)| opacities.contains(&channel.role) && value > 0.0)
            {
                return Ok(Some(share));
            }
        }
    }
    Ok(None)
}
