//! Keeps an animation's recent poses on the device.

use glam::{DAffine3, DVec3};

use super::abi::{self, Vec3};
use super::device::{Buffer, Device};
use super::view::{Extent, narrow, rows};
use crate::cage::Cage;
use crate::mesh::Blend;
use crate::{Animation, Result};

/// The most memory that poses take, however long the animation.
const MOST_BYTES: usize = 32 << 20;

/// The number under which the rest pose is kept.
const REST: usize = usize::MAX;

/// Two resident poses and the share of the second.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    places: [usize; 2],
    weight: f64,
    pub extent: Extent,
}

pub(super) struct Poses {
    /// Each pose is stored about its own centre, so it keeps its precision far from the origin.
    positions: Buffer<Vec3>,
    /// Pose n can only be at place n modulo their number, so two poses in a row never collide.
    places: Vec<Option<(usize, Extent)>>,
    posed: Buffer<Vec3>,
    rest_girth: f64,
    /// The farthest that the finest cage reaches from the mesh, at rest.
    thickness: f64,
}

impl Poses {
    pub fn new(device: &dyn Device, animation: &Animation, cage: &Cage) -> Result<Self> {
        let rest = &cage.skin.rest;
        let count = (MOST_BYTES / (rest.len() * size_of::<Vec3>())).min(animation.frames().len()).max(2);
        Ok(Self {
            positions: Buffer::zeroed(device, count * rest.len())?,
            places: vec![None; count],
            posed: Buffer::zeroed(device, rest.len())?,
            rest_girth: cage.skin.total_girth(rest),
            thickness: cage.reach(),
        })
    }

    pub fn bytes(&self) -> u64 {
        self.positions.bytes() + self.posed.bytes()
    }

    /// Makes the poses around a time resident; without a time, the rest pose.
    pub fn fetch(&mut self, animation: &Animation, cage: &Cage, time: Option<f64>) -> Result<Moment> {
        let blend = time.map_or(Blend { poses: [REST; 2], weight: 0.0 }, |time| animation.blend_at(time));
        let (from, to) =
            (self.fetch_one(animation, cage, blend.poses[0])?, self.fetch_one(animation, cage, blend.poses[1])?);
        let mix = |a: f64, b: f64| a + (b - a) * blend.weight;
        let extent = Extent {
            centre: from.centre.lerp(to.centre, blend.weight),
            radius: mix(from.radius, to.radius),
            scale: mix(from.scale, to.scale),
        };
        Ok(Moment { places: blend.poses.map(|pose| pose % self.places.len()), weight: blend.weight, extent })
    }

    fn fetch_one(&mut self, animation: &Animation, cage: &Cage, pose: usize) -> Result<Extent> {
        let place = pose % self.places.len();
        if let Some((_, extent)) = self.places[place].filter(|&(resident, _)| resident == pose) {
            return Ok(extent);
        }
        let positions = if pose == REST { cage.skin.rest.clone() } else { cage.skin.select(&animation.pose(pose)?) };
        let centre = positions.iter().sum::<DVec3>() / positions.len() as f64;
        let scale = cage.skin.total_girth(&positions) / self.rest_girth;
        let radius =
            positions.iter().map(|position| position.distance(centre)).fold(0.0, f64::max) + scale * self.thickness;
        let relative: Vec<Vec3> = positions.iter().map(|&position| narrow(position - centre)).collect();
        self.positions.write(place * relative.len(), &relative)?;
        Ok(self.places[place].insert((pose, Extent { centre, radius, scale })).1)
    }

    pub fn params(&self, moment: &Moment, view_from_world: DAffine3) -> abi::Pose {
        let [from, to] = moment.places.map(|place| self.positions.at(place * self.posed.len()));
        abi::Pose {
            view_from_pose: rows(view_from_world * DAffine3::from_translation(moment.extent.centre)),
            from,
            to,
            weight: moment.weight as f32,
            vertex_count: self.posed.len() as u32,
            posed: self.posed.at(0),
        }
    }
}
