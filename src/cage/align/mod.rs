//! Decides whether a volume has to be brought to its mesh, and by which axes, scale and offset.
//!
//! It is moved only if one reading is clearly right. `docs/cages.md` has the table.

mod fit;
mod pieces;

use glam::{DAffine3, DMat3, DVec3};

use self::fit::{Candidate, GOOD, Outline, Pair};
use super::base_mesh::BaseMesh;
use crate::options::joined;
use crate::volume::Space;
use crate::{Animation, Bounds, Error, Layout, Result, Volume};

/// One fit is clearly better than another if its gap is at most this share of the other's.
const CLEARLY: f64 = 0.6;
/// A box holds another that stands out by this share of the mesh's diagonal, and is like it up to this one.
const SLACK: f64 = 0.02;
const LOOSE: f64 = 0.1;
/// Each is what some programs do to a mesh as they save it. The first is its own inverse.
const RAS_FROM_LPS: DMat3 = DMat3::from_cols(DVec3::NEG_X, DVec3::NEG_Y, DVec3::Z);
const Y_UP_FROM_Z_UP: DMat3 = DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y);
const Z_UP_FROM_Y_UP: DMat3 = DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y);
/// An error lists at most this many readings.
const MAX_READINGS: usize = 8;

enum Verdict {
    Agrees,
    Moves(DAffine3),
    /// Nothing shows that it should be elsewhere. It may have the transform of a mirror image that fits better.
    Stays(Option<DAffine3>),
    Unclear(Error),
}

/// The transform from the volume's space to the mesh's; `None` if the volume is where it belongs.
pub(crate) fn align(volume: &Volume, animation: &Animation) -> Result<Option<DAffine3>> {
    if animation.cells().is_some() { align_to_cells(volume, animation) } else { align_to_surface(volume, animation) }
}

/// A solver's mesh is exact, and may hold any part of the volume. So only its axes or its unit can be others.
fn align_to_cells(volume: &Volume, animation: &Animation) -> Result<Option<DAffine3>> {
    let layout = volume.layout();
    let stated = animation.is_lps().map(|is_lps| if is_lps { Space::Lps } else { Space::Ras });
    if animation.field().is_some() {
        return Ok(None);
    } else if let Some((from, to)) = layout.meaning().file_space().zip(stated) {
        return Ok((from != to).then(|| from.to(to)));
    }
    let mesh = animation.rest().bounds();
    let exact = |found: DAffine3| {
        let scale = found.matrix3.x_axis.length();
        let unit = 10_f64.powf(scale.log10().round());
        let is_exact = (scale / unit - 1.0).abs() < LOOSE && found.translation.length() < LOOSE * mesh.diagonal();
        let matrix = DMat3::from_cols_array(&(found.matrix3 / scale).to_cols_array().map(|part| part.round() * unit));
        (is_exact && matrix != DMat3::IDENTITY).then(|| DAffine3::from_mat3(matrix + DMat3::ZERO))
    };
    let overlap = layout.bounds_of(layout.whole(0)).intersection(mesh);
    let is_in_place = !overlap.is_empty() && overlap.diagonal() > 4.0 * layout.voxel_edge();
    match align_to_surface(volume, animation) {
        Ok(found) if is_in_place => Ok(found.and_then(exact)),
        Ok(found) => Ok(found.and_then(exact).or(found)),
        Err(_) if is_in_place => Ok(None),
        Err(error) => Err(error),
    }
}

fn align_to_surface(volume: &Volume, animation: &Animation) -> Result<Option<DAffine3>> {
    let base_mesh = BaseMesh::new(animation)?;
    let layout = volume.layout();
    let Some(outline) = Outline::new(volume)? else { return Ok(None) };
    let verdict_on = |triangles: &[[DVec3; 3]]| {
        Pair::new(&outline, triangles).map_or(Verdict::Stays(None), |pair| Aligner { pair, layout }.verdict())
    };
    let is_clear = |verdict: &Verdict| matches!(verdict, Verdict::Agrees | Verdict::Moves(_));
    let mut verdict =
        verdict_on(&(0..base_mesh.triangles.len()).map(|triangle| base_mesh.corners(triangle)).collect::<Vec<_>>());
    let is_organ = layout.meaning().space.is_some() && base_mesh.bounds().union(outline.bounds) == base_mesh.bounds();
    if !is_clear(&verdict) && !is_organ {
        let subjects = pieces::subjects(&base_mesh, animation)?;
        verdict = subjects.iter().map(|triangles| verdict_on(triangles)).find(is_clear).unwrap_or(verdict);
    }
    match verdict {
        Verdict::Moves(transform) => Ok(Some(transform)),
        Verdict::Stays(Some(mirrored)) => {
            let flag = align_option(&mirrored);
            log::warn!("the volume would fit the mesh better if it were mirrored; if it should be, give {flag}");
            Ok(None)
        }
        Verdict::Agrees | Verdict::Stays(None) => Ok(None),
        Verdict::Unclear(error) => Err(error),
    }
}

/// A transform as the option `align` takes it.
pub(crate) fn rows_text(transform: &DAffine3) -> Option<String> {
    joined((0..3).flat_map(|row| transform.matrix3.row(row).extend(transform.translation[row]).to_array()))
}

/// The option that pins a transform.
pub(crate) fn align_option(transform: &DAffine3) -> String {
    format!("`align: {}`", rows_text(transform).unwrap_or_default())
}

/// Whether all of the mesh lies on the outline. The coarse mesh of smoke does, though it leaves most wisps out.
fn hugs(fit: &Candidate) -> bool {
    fit.surface_gap < 2.0 * GOOD
}

struct Aligner<'a> {
    pair: Pair<'a>,
    layout: &'a Layout,
}

impl Aligner<'_> {
    fn verdict(&self) -> Verdict {
        let pair = &self.pair;
        let present = self.pair.turned(DMat3::IDENTITY);
        if self.agrees(&present) {
            return Verdict::Agrees;
        }
        let readings = self.likeliest(pair.best(1.0));
        let best = pair.refined(readings[0]);
        if let Some(fit) = self.convention(&present, &best) {
            return Verdict::Moves(fit.transform());
        }

        let voxels = pair.outline.bounds;
        let mesh = pair.bounds;
        let is_good = self.is_good(&best);
        let ratio = voxels.diagonal().max(mesh.diagonal()) / voxels.diagonal().min(mesh.diagonal());
        // A loose cage around its model, or a mesh within its fur, is there on purpose, unless it is turned.
        let is_inside = self.holds(mesh, voxels, SLACK);
        let is_nested = ratio < 2.0 && (is_inside || self.holds(voxels, mesh, SLACK));
        // So is an organ in a body, or a puff in its domain. Any ball fits any other, which shows nothing.
        let is_other_unit = best.scale > 5.0 && (best.scale.log10() - best.scale.log10().round()).abs() < 0.02;
        let has_its_shape = is_good && (is_other_unit || (readings.len() == 1 && !self.is_scan()));
        if is_inside && !is_nested && !has_its_shape {
            return Verdict::Stays(None);
        }
        let is_turned = best.gap < CLEARLY * pair.unturned().gap;
        let is_elsewhere = ratio > 4.0 || voxels.intersection(mesh).is_empty();
        let improves = is_good && best.gap < CLEARLY * present.gap && (is_turned || !is_nested);
        let mirrored = Some(pair.best(-1.0)[0]).filter(|fit| fit.gap < CLEARLY * best.gap.min(present.gap));
        let mirrored = mirrored.map(|fit| pair.refined(fit).transform());
        let cause = match (is_good, readings.len(), mirrored) {
            _ if !improves && !is_elsewhere => return Verdict::Stays(mirrored),
            (false, ..) if hugs(&present) => return Verdict::Stays(mirrored),
            (true, 1, None) => return Verdict::Moves(best.transform()),
            (false, ..) => "fits it poorly however it is turned",
            (_, 1, Some(_)) => "fits it best if it is mirrored",
            _ => "fits it as well in several turns",
        };
        let choices =
            readings.iter().take(if is_good { MAX_READINGS } else { 1 }).map(|&fit| pair.refined(fit).transform());
        let choices: String = choices.map(|transform| format!("\n  {}", align_option(&transform))).collect();
        let mirrored =
            mirrored.map_or(String::new(), |transform| format!("\n  {} (mirrored)", align_option(&transform)));
        Verdict::Unclear(Error::input(
            format!("the volume does not lie where its mesh does, and {cause}"),
            format!("give `align: none` to leave it, or the one of these that is right:{choices}{mirrored}"),
        ))
    }

    fn is_scan(&self) -> bool {
        self.layout.meaning().space.is_some()
    }

    /// The outline has steps of a voxel, so no fit can come closer than about half of one.
    fn agrees(&self, fit: &Candidate) -> bool {
        fit.gap < 0.5 * GOOD || fit.gap * self.pair.bounds.diagonal() < 0.7 * self.layout.voxel_edge()
    }

    fn is_good(&self, fit: &Candidate) -> bool {
        fit.gap < GOOD + 0.5 * fit.scale * self.layout.voxel_edge() / self.pair.bounds.diagonal()
    }

    fn holds(&self, outer: Bounds, inner: Bounds, slack: f64) -> bool {
        let outer = outer.padded(DVec3::splat(slack * self.pair.bounds.diagonal()));
        outer.union(inner) == outer
    }

    /// Of turns that fit equally well, those that keep the origin, and then the one that programs make, if there is
    /// one.
    fn likeliest(&self, mut tied: Vec<Candidate>) -> Vec<Candidate> {
        let keeps_origin = |fit: &Candidate| fit.offset.length() < SLACK * self.pair.bounds.diagonal();
        if tied.iter().any(keeps_origin) {
            tied.retain(keeps_origin);
        }
        let is_conventional = |fit: &&Candidate| {
            [DMat3::IDENTITY, Y_UP_FROM_Z_UP].contains(&fit.turn)
                || (fit.turn == Z_UP_FROM_Y_UP && self.layout.up() != DVec3::Z)
                || (fit.turn == RAS_FROM_LPS && self.is_scan())
        };
        match tied.iter().filter(is_conventional).collect::<Vec<_>>()[..] {
            [&default] => vec![default],
            _ => tied,
        }
    }

    /// A change of convention alone is exact, and may also explain a mesh that is loose.
    fn convention(&self, present: &Candidate, best: &Candidate) -> Option<Candidate> {
        let (voxels, mesh) = (self.pair.outline.bounds, self.pair.bounds);
        let explains = |fit: &Candidate| {
            let turned = voxels.transformed(&fit.transform());
            let has_same_box = self.holds(mesh, turned, LOOSE) && self.holds(turned, mesh, LOOSE);
            let is_beaten = self.is_good(best) && best.gap < CLEARLY * fit.gap && !self.agrees(fit);
            let comes_inside = !self.holds(mesh, voxels, SLACK) && self.holds(mesh, turned, SLACK);
            let is_organ = self.is_scan() && fit.turn == RAS_FROM_LPS && comes_inside;
            let is_nearer = has_same_box && fit.gap < CLEARLY * present.gap;
            !is_beaten && (is_organ || is_nearer || (hugs(fit) && fit.surface_gap < CLEARLY * present.surface_gap))
        };
        let fits = [RAS_FROM_LPS, Y_UP_FROM_Z_UP, Z_UP_FROM_Y_UP].map(|turn| self.pair.turned(turn));
        fits.into_iter().filter(explains).min_by(|a, b| a.gap.total_cmp(&b.gap))
    }
}
