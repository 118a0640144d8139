//! Fits a volume's outline to a surface.
//!
//! Each of the 24 turns of the axes starts from the two boxes, and slides the outline onto the surface.

use glam::{DAffine3, DMat3, DMat4, DVec3, DVec4};
use rayon::prelude::*;
use rstar::RTree;

use crate::cage::bvh::Bvh;
use crate::cage::survey::{finest_level, sample, survey};
use crate::mesh::{area, closest_point, outer_square};
use crate::{Bounds, Result, Volume};

/// A fit is good if the outline and the surface lie, on average, within this share of the surface's diagonal.
pub const GOOD: f64 = 0.012;
/// One fit is as good as another if that one's gap is at least this share of its own.
const TIED: f64 = 0.92;
/// This many turns go on from the boxes, for this many steps.
const FINALISTS: usize = 6;
const STEPS: usize = 10;
/// The turns are compared at every so-manyth point, and the winner is fitted at all.
const ROUGH: usize = 4;
/// The outline is kept at about this many points for the surface's distance from it.
const OUTLINE_POINTS: usize = 40_000;

#[derive(Clone, Copy)]
pub struct Candidate {
    pub turn: DMat3,
    pub scale: f64,
    pub offset: DVec3,
    /// As a share of the surface's diagonal.
    pub gap: f64,
    /// The same, from the surface to the outline alone.
    pub surface_gap: f64,
}

impl Candidate {
    pub fn transform(&self) -> DAffine3 {
        // Adding 0 turns −0 into 0.
        DAffine3::from_mat3_translation(self.turn * self.scale + DMat3::ZERO, self.offset)
    }
}

/// Where a volume's matter ends, in its own space.
pub struct Outline {
    points: RTree<[f64; 3]>,
    sample: Vec<DVec3>,
    pub bounds: Bounds,
}

impl Outline {
    /// `None` if it has no extent.
    pub fn new(volume: &Volume) -> Result<Option<Self>> {
        let survey = survey(volume, finest_level(volume)?)?.swap_remove(0);
        let place = volume.layout().world_from_index_at(survey.level);
        let points: Vec<DVec3> = survey.boundary.iter().map(|&point| place.transform_point3(point)).collect();
        let bounds = Bounds::around(points.iter().copied());
        let thinned = points.iter().step_by(points.len() / OUTLINE_POINTS + 1).map(DVec3::to_array);
        let sample = sample(&survey.boundary, place);
        Ok((bounds.diagonal() > 0.0).then(|| Self { points: RTree::bulk_load(thinned.collect()), sample, bounds }))
    }
}

/// An outline and a surface.
pub struct Pair<'a> {
    pub outline: &'a Outline,
    triangles: &'a [[DVec3; 3]],
    pub bounds: Bounds,
    nearest: Bvh,
    on_surface: Vec<DVec3>,
}

/// The 24 turns, or their mirror images. The commonest come first: none, from +Z up to +Y up, and about z.
fn turns(handedness: f64) -> Vec<DMat3> {
    let directions = || DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
    let pairs = directions().flat_map(|x| directions().filter(move |y| y.dot(x) == 0.0).map(move |y| (x, y)));
    let mut turns: Vec<DMat3> = pairs.map(|(x, y)| DMat3::from_cols(x, y, x.cross(y) * handedness)).collect();
    turns.sort_by_key(|turn| (*turn != DMat3::IDENTITY, turn.z_axis != DVec3::Y, turn.z_axis != DVec3::Z));
    turns
}

impl<'a> Pair<'a> {
    /// `None` if the surface has no extent.
    pub fn new(outline: &'a Outline, triangles: &'a [[DVec3; 3]]) -> Option<Self> {
        let bounds = Bounds::around(triangles.as_flattened().iter().copied());
        let nearest = Bvh::of(triangles.iter().copied());
        (bounds.diagonal() > 0.0).then(|| Self {
            outline,
            triangles,
            bounds,
            nearest,
            on_surface: scattered(triangles),
        })
    }

    /// A turn about the origin, and nothing else.
    pub fn turned(&self, turn: DMat3) -> Candidate {
        self.measured(Candidate { turn, scale: 1.0, offset: DVec3::ZERO, gap: 0.0, surface_gap: 0.0 }, 1)
    }

    /// The best scale and offset with no turn, roughly.
    pub fn unturned(&self) -> Candidate {
        self.slid(self.boxed(DMat3::IDENTITY), ROUGH)
    }

    pub fn refined(&self, candidate: Candidate) -> Candidate {
        self.slid(candidate, 1)
    }

    /// The best turn and those that are as good, roughly fitted, the commonest first.
    pub fn best(&self, handedness: f64) -> Vec<Candidate> {
        let mut all: Vec<(usize, Candidate)> =
            turns(handedness).into_iter().map(|turn| self.boxed(turn)).enumerate().collect();
        all.par_iter_mut().for_each(|(_, candidate)| *candidate = self.measured(*candidate, ROUGH));
        all.sort_by(|a, b| a.1.gap.total_cmp(&b.1.gap));
        let plausible = all.iter().take_while(|(_, candidate)| TIED * candidate.gap <= all[0].1.gap).count();
        all.truncate(plausible.max(FINALISTS));
        all.par_iter_mut().for_each(|(_, candidate)| *candidate = self.slid(*candidate, ROUGH));
        let least = all.iter().map(|(_, candidate)| candidate.gap).fold(f64::MAX, f64::min);
        all.sort_by_key(|&(order, _)| order);
        all.into_iter().map(|(_, candidate)| candidate).filter(|candidate| TIED * candidate.gap <= least).collect()
    }

    /// Lays the turned volume's box over the mesh's.
    fn boxed(&self, turn: DMat3) -> Candidate {
        let scale = self.bounds.diagonal() / self.outline.bounds.diagonal();
        Candidate {
            turn,
            scale,
            offset: self.bounds.centre() - turn * self.outline.bounds.centre() * scale,
            surface_gap: 0.0,
            gap: 0.0,
        }
    }

    /// The nearest point of the surface, and its triangle's normal.
    fn foot(&self, point: DVec3) -> (DVec3, DVec3) {
        let corners @ [a, b, c] = self.triangles[self.nearest.nearest(point) as usize];
        (closest_point(corners, point), (b - a).cross(c - a).normalize_or_zero())
    }

    /// The mean of the distances both ways, as a small volume is near some part of any mesh.
    fn measured(&self, candidate: Candidate, stride: usize) -> Candidate {
        let (transform, back) = (candidate.transform(), candidate.transform().inverse());
        let mean = |points: &[DVec3], distance: &dyn Fn(DVec3) -> f64| {
            points.iter().step_by(stride).map(|&point| distance(point)).sum::<f64>()
                / points.len().div_ceil(stride).max(1) as f64
        };
        let to_surface = |point: DVec3| self.foot(point).0.distance(point);
        let to_outline = |point: DVec3| {
            self.outline.points.nearest_neighbor(point.into()).map_or(0.0, |&near| point.distance(near.into()))
        };
        let there = mean(&self.outline.sample, &|point| to_surface(transform.transform_point3(point)));
        let back = mean(&self.on_surface, &|point| to_outline(back.transform_point3(point)) * candidate.scale);
        let size = self.bounds.diagonal();
        Candidate { gap: 0.5 * (there + back) / size, surface_gap: back / size, ..candidate }
    }

    /// Fits the scale and the offset to the planes of the nearest triangles. Far points count less.
    ///
    /// The voxels may be a little fatter or thinner than the mesh all over, and that must not pass for a scale.
    fn slid(&self, start: Candidate, stride: usize) -> Candidate {
        let centre = self.bounds.centre();
        let size = self.bounds.diagonal();
        let mut candidate = start;
        for _ in 0..STEPS {
            // A little damping settles what the shape leaves open, such as the place along a tube.
            let mut matrix = DMat4::IDENTITY * 2e-4 * (self.outline.sample.len() / stride + 1) as f64;
            let mut vector = DVec4::ZERO;
            let mut rows = DVec4::ZERO;
            let mut errors = 0.0;
            let mut weights = f64::MIN_POSITIVE;
            for point in
                self.outline.sample.iter().step_by(stride).map(|&point| candidate.transform().transform_point3(point))
            {
                let (foot, normal) = self.foot(point);
                let row = normal.extend(normal.dot(point - centre) / size);
                let weight = 1.0 / (1.0 + (foot.distance(point) / (2.0 * GOOD * size)).powi(2));
                let error = normal.dot(foot - point);
                matrix += outer_square(row) * weight;
                vector += row * (weight * error);
                rows += row * weight;
                errors += error * weight;
                weights += weight;
            }
            // This eliminates the fatness. On a ball it cannot be told from the scale, which then takes all.
            let fatness = 1.0 / (1.01 * weights);
            let change = (matrix - outer_square(rows) * fatness).inverse() * (vector - rows * (errors * fatness));
            let growth = 1.0 + (change.w / size).clamp(-0.1, 0.1);
            candidate.scale *= growth;
            candidate.offset = centre + (candidate.offset - centre) * growth + change.truncate();
        }
        let [start, end] = [start, candidate].map(|fit| self.measured(fit, stride));
        if start.gap < TIED * end.gap { start } else { end }
    }
}

/// Points spread evenly over a surface's area.
fn scattered(triangles: &[[DVec3; 3]]) -> Vec<DVec3> {
    const COUNT: f64 = 600.0;
    let corners = triangles.iter().copied();
    let each = corners.clone().map(area).sum::<f64>() / COUNT;
    let mut points = Vec::new();
    let mut owed = 0.0;
    for triangle @ [a, b, c] in corners {
        owed += area(triangle) / each;
        while owed >= 1.0 {
            let [u, v] = [0.754_877_666, 0.569_840_291].map(|step| (step * points.len() as f64 + 0.5).fract());
            points.push(a.lerp(b.lerp(c, v), u.sqrt()));
            owed -= 1.0;
        }
    }
    points
}
