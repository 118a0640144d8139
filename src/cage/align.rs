//! Finds the axes, the scale and the offset that bring a volume to its mesh.
//!
//! Each of the 24 turns of the axes starts from the two boxes, and slides the voxels' outline onto the skin.

use glam::{DAffine3, DMat3, DMat4, DVec3, DVec4};
use rayon::prelude::*;
use rstar::RTree;

use super::nearest::NearestTriangle;
use super::skin::Skin;
use super::survey::{sample, survey};
use crate::mesh::{area, closest_point, outer_square};
use crate::{Animation, Bounds, Error, Result, Volume};

/// A fit is good if the outline and the skin lie, on average, within this share of the mesh's diagonal.
const GOOD: f64 = 0.012;
/// One fit is clearly better than another if its gap is at most this share of the other's,
const CLEARLY: f64 = 0.6;
/// and as good if the other's is at least this share of its own.
const TIED: f64 = 0.92;
/// This many turns go on from the boxes, for this many steps.
const FINALISTS: usize = 6;
const STEPS: usize = 10;
/// The turns are compared at every so-manyth point, and the winner is fitted at all.
const ROUGH: usize = 4;
/// The outline is kept at about this many points for the skin's distance from it.
const OUTLINE_POINTS: usize = 40_000;

/// A box holds another that stands out by this share of the mesh's diagonal, and is like it up to this one.
const SLACK: f64 = 0.02;
const LOOSE: f64 = 0.1;
/// Each is what some programs do to a mesh as they save it. The first is its own inverse.
const RAS_FROM_LPS: DMat3 = DMat3::from_cols(DVec3::NEG_X, DVec3::NEG_Y, DVec3::Z);
const Y_UP_FROM_Z_UP: DMat3 = DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y);

#[derive(Clone, Copy)]
struct Candidate {
    turn: DMat3,
    scale: f64,
    offset: DVec3,
    /// As a share of the mesh's diagonal.
    gap: f64,
}

impl Candidate {
    fn transform(&self) -> DAffine3 {
        // Adding 0 turns −0 into 0.
        DAffine3::from_mat3_translation(self.turn * self.scale + DMat3::ZERO, self.offset)
    }
}

struct Pair {
    skin: Skin,
    nearest: NearestTriangle,
    on_skin: Vec<DVec3>,
    outline: RTree<[f64; 3]>,
    on_outline: Vec<DVec3>,
    volume_box: Bounds,
}

/// The transform from the volume's space to the mesh's; `None` if the volume is where it belongs.
pub(crate) fn align(volume: &Volume, animation: &Animation) -> Result<Option<DAffine3>> {
    let Some(pair) = Pair::new(volume, animation)? else { return Ok(None) };
    let (own, mesh, edge) = (pair.volume_box, pair.skin.bounds(), volume.layout().voxel_edge());
    let unscaled = |turn: DMat3| pair.measured(Candidate { turn, scale: 1.0, offset: DVec3::ZERO, gap: 0.0 }, 1);
    // The outline has steps of a voxel, so no fit can come closer than about half of one.
    let agrees = |fit: &Candidate| fit.gap < 0.5 * GOOD || fit.gap * mesh.diagonal() < 0.7 * edge;
    let present = unscaled(DMat3::IDENTITY);
    if agrees(&present) {
        return Ok(None);
    }
    let (best, rivals) = pair.best(1.0);
    let best = pair.slid(best, 1);
    let is_good = best.gap < GOOD + 0.5 * best.scale * edge / mesh.diagonal();
    let holds = |outer: Bounds, inner: Bounds, slack: f64| {
        let outer = outer.padded(DVec3::splat(slack * mesh.diagonal()));
        outer.union(inner) == outer
    };

    // A change of convention alone is exact, and may also explain a mesh that is loose.
    let is_scan = volume.layout().meaning().space.is_some();
    let is_inside = holds(mesh, own, SLACK);
    let explains = |fit: &Candidate| {
        let turned = own.transformed(&fit.transform());
        let has_same_box = holds(mesh, turned, LOOSE) && holds(turned, mesh, LOOSE);
        let is_beaten = is_good && best.gap < CLEARLY * fit.gap && !agrees(fit);
        let is_organ = is_scan && fit.turn == RAS_FROM_LPS && !is_inside && holds(mesh, turned, SLACK) && !is_beaten;
        is_organ || (has_same_box && fit.gap < CLEARLY * present.gap && !is_beaten)
    };
    let conventions = [RAS_FROM_LPS, Y_UP_FROM_Z_UP, Y_UP_FROM_Z_UP.transpose()].map(unscaled);
    if let Some(fit) = conventions.into_iter().filter(explains).min_by(|a, b| a.gap.total_cmp(&b.gap)) {
        return Ok(Some(fit.transform()));
    }

    let ratio = own.diagonal().max(mesh.diagonal()) / own.diagonal().min(mesh.diagonal());
    // A loose cage around its model, or a mesh within its fur, is there on purpose, unless it is turned.
    let is_nested = ratio < 2.0 && (is_inside || holds(own, mesh, SLACK));
    let is_turned = best.gap < CLEARLY * pair.slid(pair.boxed(DMat3::IDENTITY), ROUGH).gap;
    // So is an organ in a body, or a puff in its domain. Any ball fits any other, which shows nothing.
    let is_other_unit = best.scale > 5.0 && (best.scale.log10() - best.scale.log10().round()).abs() < 0.02;
    let is_part = is_inside && !is_nested && !(is_good && (is_other_unit || (rivals == 0 && !is_scan)));
    let is_elsewhere = ratio > 4.0 || own.min.max(mesh.min).cmpgt(own.max.min(mesh.max)).any();
    let improves = is_good && best.gap < CLEARLY * present.gap && (is_turned || !is_nested);
    if is_part {
        return Ok(None);
    }
    let mirrored = Some(pair.best(-1.0).0).filter(|fit| fit.gap < CLEARLY * best.gap.min(present.gap));
    let mirrored = mirrored.map(|fit| align_flag(&pair.slid(fit, 1).transform()));
    if is_elsewhere && !is_good {
        let mirrored = mirrored.map_or(String::new(), |flag| format!(", {flag} for a better one that is mirrored"));
        let fitted = align_flag(&best.transform());
        return Err(Error::input(
            "the volume does not lie where its mesh does, and fits it poorly however it is turned",
            format!("give {fitted} for the best fit{mirrored}, or --align none to leave it"),
        ));
    }
    if let Some(flag) = mirrored {
        log::warn!("the volume would fit the mesh better if it were mirrored; if it should be, give {flag}");
    }
    if !improves && !is_elsewhere {
        return Ok(None);
    } else if rivals > 0 {
        log::warn!("{rivals} other turns fit the mesh about as well; if this one is wrong, give --align a matrix");
    }
    Ok(Some(best.transform()))
}

/// The flag that pins a transform.
pub(crate) fn align_flag(transform: &DAffine3) -> String {
    let rows = (0..3).flat_map(|row| transform.matrix3.row(row).extend(transform.translation[row]).to_array());
    format!("--align {}", rows.map(|number| number.to_string()).collect::<Vec<_>>().join(","))
}

/// The 24 turns, or their mirror images. The commonest come first: none, from +Z up to +Y up, and about z.
fn turns(handedness: f64) -> Vec<DMat3> {
    let directions = || DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
    let pairs = directions().flat_map(|x| directions().filter(move |y| y.dot(x) == 0.0).map(move |y| (x, y)));
    let mut turns: Vec<DMat3> = pairs.map(|(x, y)| DMat3::from_cols(x, y, x.cross(y) * handedness)).collect();
    turns.sort_by_key(|turn| (*turn != DMat3::IDENTITY, turn.z_axis != DVec3::Y, turn.z_axis != DVec3::Z));
    turns
}

impl Pair {
    /// `None` if either has no extent.
    fn new(volume: &Volume, animation: &Animation) -> Result<Option<Self>> {
        let (skin, survey) = (Skin::new(animation)?, survey(volume)?.swap_remove(0));
        let place = volume.layout().world_from_index_at(survey.level);
        let outline: Vec<DVec3> = survey.boundary.iter().map(|&point| place.transform_point3(point)).collect();
        let volume_box = Bounds::around(outline.iter().copied());
        let thinned = outline.iter().step_by(outline.len() / OUTLINE_POINTS + 1).map(DVec3::to_array);
        Ok((volume_box.diagonal() > 0.0 && skin.bounds().diagonal() > 0.0).then(|| Self {
            nearest: NearestTriangle::new(&skin),
            on_skin: scattered(&skin),
            outline: RTree::bulk_load(thinned.collect()),
            on_outline: sample(&survey.boundary, place),
            volume_box,
            skin,
        }))
    }

    /// The best turn, and how many others are as good. The commonest wins among those.
    fn best(&self, handedness: f64) -> (Candidate, usize) {
        let mut all: Vec<(usize, Candidate)> =
            turns(handedness).into_iter().map(|turn| self.boxed(turn)).enumerate().collect();
        all.par_iter_mut().for_each(|(_, candidate)| *candidate = self.measured(*candidate, ROUGH));
        all.sort_by(|a, b| a.1.gap.total_cmp(&b.1.gap));
        let plausible = all.iter().take_while(|(_, candidate)| TIED * candidate.gap <= all[0].1.gap).count();
        all.truncate(plausible.max(FINALISTS));
        all.par_iter_mut().for_each(|(_, candidate)| *candidate = self.slid(*candidate, ROUGH));
        let least = all.iter().map(|(_, candidate)| candidate.gap).fold(f64::MAX, f64::min);
        all.sort_by_key(|&(order, candidate)| (TIED * candidate.gap > least, order));
        (all[0].1, all[1..].iter().filter(|(_, candidate)| TIED * candidate.gap <= least).count())
    }

    /// Lays the turned volume's box over the mesh's.
    fn boxed(&self, turn: DMat3) -> Candidate {
        let scale = self.skin.bounds().diagonal() / self.volume_box.diagonal();
        Candidate {
            turn,
            scale,
            offset: self.skin.bounds().centre() - turn * self.volume_box.centre() * scale,
            gap: 0.0,
        }
    }

    /// The nearest point of the skin, and its triangle's normal.
    fn foot(&self, point: DVec3) -> (DVec3, DVec3) {
        let corners @ [a, b, c] = self.skin.corners(self.nearest.nearest(point) as usize);
        (closest_point(corners, point), (b - a).cross(c - a).normalize_or_zero())
    }

    /// The mean of the distances both ways, as a small volume is near some part of any mesh.
    fn measured(&self, candidate: Candidate, stride: usize) -> Candidate {
        let (transform, back) = (candidate.transform(), candidate.transform().inverse());
        let mean = |points: &[DVec3], distance: &dyn Fn(DVec3) -> f64| {
            points.iter().step_by(stride).map(|&point| distance(point)).sum::<f64>()
                / points.len().div_ceil(stride).max(1) as f64
        };
        let to_skin = |point: DVec3| self.foot(point).0.distance(point);
        let to_outline =
            |point: DVec3| self.outline.nearest_neighbor(point.into()).map_or(0.0, |&near| point.distance(near.into()));
        let there = mean(&self.on_outline, &|point| to_skin(transform.transform_point3(point)));
        let back = mean(&self.on_skin, &|point| to_outline(back.transform_point3(point)) * candidate.scale);
        Candidate { gap: 0.5 * (there + back) / self.skin.bounds().diagonal(), ..candidate }
    }

    /// Fits the scale and the offset to the planes of the nearest triangles. Far points count less.
    ///
    /// The voxels may be a little fatter or thinner than the mesh all over, and that must not pass for a scale.
    fn slid(&self, start: Candidate, stride: usize) -> Candidate {
        let (centre, size, mut candidate) = (self.skin.bounds().centre(), self.skin.bounds().diagonal(), start);
        for _ in 0..STEPS {
            // A little damping settles what the shape leaves open, such as the place along a tube.
            let (mut matrix, mut vector) =
                (DMat4::IDENTITY * 2e-4 * (self.on_outline.len() / stride + 1) as f64, DVec4::ZERO);
            let (mut rows, mut errors, mut weights) = (DVec4::ZERO, 0.0, f64::MIN_POSITIVE);
            for point in
                self.on_outline.iter().step_by(stride).map(|&point| candidate.transform().transform_point3(point))
            {
                let (foot, normal) = self.foot(point);
                let row = normal.extend(normal.dot(point - centre) / size);
                let weight = 1.0 / (1.0 + (foot.distance(point) / (2.0 * GOOD * size)).powi(2));
                let error = normal.dot(foot - point);
                (matrix, vector) = (matrix + outer_square(row) * weight, vector + row * (weight * error));
                (rows, errors, weights) = (rows + row * weight, errors + error * weight, weights + weight);
            }
            // This eliminates the fatness. On a ball it cannot be told from the scale, which then takes all.
            let fatness = 1.0 / (1.01 * weights);
            let change = (matrix - outer_square(rows) * fatness).inverse() * (vector - rows * (errors * fatness));
            let growth = 1.0 + (change.w / size).clamp(-0.1, 0.1);
            (candidate.scale, candidate.offset) =
                (candidate.scale * growth, centre + (candidate.offset - centre) * growth + change.truncate());
        }
        let [start, end] = [start, candidate].map(|fit| self.measured(fit, stride));
        if start.gap < TIED * end.gap { start } else { end }
    }
}

/// Points spread evenly over a skin's area.
fn scattered(skin: &Skin) -> Vec<DVec3> {
    const COUNT: f64 = 600.0;
    let corners = (0..skin.triangles.len()).map(|triangle| skin.corners(triangle));
    let (each, mut points, mut owed) = (corners.clone().map(area).sum::<f64>() / COUNT, Vec::new(), 0.0);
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
