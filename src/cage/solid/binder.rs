//! Binds cells to the base mesh. A cell that several parts share is copied, and each copy follows its own.

use std::ops::RangeInclusive;

use glam::DVec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::binding::Bindings;
use super::gradients::Gradients;
use super::grid::{Cell, Grid, Spacing};
use super::harmonic::{Harmonic, node_spacing};
use super::surface::{Anchor, Surface};
use crate::cage::base_mesh::BaseMesh;
use crate::cage::bvh::{Bvh, NOT_FOUND};
use crate::cage::parts::Parts;
use crate::cage::{TetMesh, TetOwner};
use crate::{Result, Volume};

/// Distances that differ by less than this share of the mesh's diagonal are the same.
const TIE: f64 = 1e-6;

pub struct Binder<'a> {
    base_mesh: &'a BaseMesh,
    parts: &'a Parts,
    /// For each mask, the volume through it, and the triangles whose voxels it shows.
    pub volumes: Vec<Volume>,
    shown: Vec<Bvh>,
    /// For each piece, its coordinates, and whether each mask shows all of it.
    interiors: Vec<Option<(Harmonic<'a>, Vec<bool>)>>,
    gradients: Gradients,
}

/// Cells that follow the base mesh.
pub struct BoundCells {
    pub cells: Vec<Cell>,
    /// In world space.
    pub rest: Vec<DVec3>,
    pub tet_mesh: TetMesh,
    pub bindings: Bindings,
}

/// What a vertex follows. Copies that follow the same are one vertex, so masks meet with no crack.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Leader {
    piece: u32,
    /// The nearest, unless it has no say.
    triangle: Option<u32>,
    is_inside: bool,
}

impl<'a> Binder<'a> {
    /// `users` has the triangles of each base vertex.
    pub fn new(base_mesh: &'a BaseMesh, users: &'a [Vec<u32>], parts: &'a Parts, volume: &Volume) -> Self {
        let pieces = &base_mesh.pieces;
        let step = node_spacing(base_mesh);
        let interior = |triangles: &[u32]| {
            let bounds = crate::Bounds::around(triangles.iter().flat_map(|&triangle| pieces.corners(triangle)));
            let is_thick = (bounds.max - bounds.min).min_element() > step;
            let harmonic = is_thick.then(|| Harmonic::new(Surface::new(base_mesh, triangles, users), step))??;
            let is_whole = |mask| triangles.iter().all(|&triangle| parts.shows(mask, triangle));
            Some((harmonic, (0..parts.mask_count()).map(is_whole).collect()))
        };
        let shown = |mask| pieces.bvh((0..base_mesh.triangles.len() as u32).filter(|&at| parts.shows(mask, at)));
        Self {
            base_mesh,
            parts,
            volumes: parts.volumes(volume),
            shown: (0..parts.mask_count()).into_par_iter().map(shown).collect(),
            interiors: pieces.all.par_iter().map(|piece| interior(&piece.triangles)).collect(),
            gradients: Gradients::new(base_mesh, users),
        }
    }

    pub fn into_gradients(self) -> Gradients {
        self.gradients
    }

    /// The copies of some cells, which serve some mip levels.
    pub fn copies(&self, cells: Vec<Cell>, spacing: Spacing, levels: RangeInclusive<u32>) -> Result<Vec<Cell>> {
        if self.parts.is_plain() {
            return Ok(cells);
        }
        let copies = cells.into_par_iter().map(|cell| self.copies_of(cell, spacing, levels.clone()));
        Ok(copies.collect::<Result<Vec<_>>>()?.concat())
    }

    fn copies_of(&self, cell: Cell, spacing: Spacing, levels: RangeInclusive<u32>) -> Result<Vec<Cell>> {
        let layout = self.volumes[0].layout();
        let mut copies: Vec<Cell> = Vec::new();
        for level in levels {
            let is_filled = cell.is_filled && level == 0;
            let bit = cell.levels & 1 << level;
            if !is_filled && bit == 0 {
                continue;
            }
            let level = level.min(layout.coarsest_level());
            let [first, last] = spacing.voxels_of(cell.at, level);
            let region = layout.whole(level).clipped(first, (last + 1 - first).as_uvec3());
            for mask in self.parts.masks_for(level, first, last) {
                let volume = &self.volumes[mask as usize];
                let classifier = volume.classifier();
                let may_show = |ranges: &[_]| classifier.scalar_channel().is_some() || classifier.may_show(ranges);
                let shows = region.map_or(Ok(false), |region| volume.with_ranges(region, may_show))?;
                let copy = Cell { levels: if shows { bit } else { 0 }, is_filled, mask, ..cell };
                match copies.iter_mut().find(|other| other.mask == mask) {
                    Some(other) => other.levels |= copy.levels,
                    None => copies.extend((shows || is_filled).then_some(copy)),
                }
            }
        }
        Ok(copies)
    }

    pub fn bind(&self, cells: Vec<Cell>, spacing: Spacing) -> BoundCells {
        let Grid { cells, points, nodes, mut tets } = Grid::new(self.volumes[0].layout(), cells, spacing);
        let followed: Vec<_> = points.par_iter().zip(&nodes).map(|(&point, node)| self.follow(point, node.1)).collect();
        let owner = |(tet, corners): (usize, &[u32; 4])| TetOwner {
            mask: cells[tet / 6].mask,
            piece: followed[corners[0] as usize].0.piece,
        };
        let owners = tets.iter().enumerate().map(owner).collect();

        let mut numbers = FxHashMap::default();
        let mut rest = Vec::new();
        let mut weights = Vec::new();
        let merged = followed.into_iter().enumerate().map(|(copy, (leader, its_weights))| {
            *numbers.entry((nodes[copy].0, leader)).or_insert_with(|| {
                rest.push(points[copy]);
                weights.push(its_weights);
                rest.len() as u32 - 1
            })
        });
        let merged: Vec<u32> = merged.collect();
        for tet in &mut tets {
            *tet = tet.map(|copy| merged[copy as usize]);
            tet.sort_unstable();
        }
        let bindings = Bindings::new(&self.base_mesh.rest, &self.gradients, &rest, weights);
        BoundCells { cells, rest, tet_mesh: TetMesh::new(tets, owners), bindings }
    }

    /// With the weights of base vertices, among those whose voxels a mask shows.
    fn follow(&self, point: DVec3, mask: u32) -> (Leader, Vec<(u32, f64)>) {
        let pieces = &self.base_mesh.pieces;
        let deep = |piece: u32| {
            let (harmonic, _) =
                self.interiors[piece as usize].as_ref().filter(|(_, is_whole)| is_whole[mask as usize])?;
            Some((Leader { piece, triangle: None, is_inside: true }, harmonic.deep_weights(point)?))
        };
        if let Some(found) = pieces.near(point, 0.0).filter_map(deep).min_by_key(|(leader, _)| leader.piece) {
            return found;
        }
        let tie = TIE * self.base_mesh.bounds().diagonal();
        // If all is hidden, any triangle serves for the one empty cell.
        let (_, triangle) = self.shown[mask as usize].nearest_behind(point, tie, (NOT_FOUND.0, 0));
        let anchor = Anchor::on(self.base_mesh, triangle, point);
        let piece = pieces.of_triangle[triangle as usize];
        // A point within the piece may lie in another limb, which touches this one.
        let is_in_limb = |(harmonic, is_whole): &&(Harmonic, Vec<bool>)| {
            pieces.normal(triangle).dot(point - pieces.corners(triangle)[0]) <= 0.0
                && (is_whole[mask as usize] || self.parts.shows(mask, harmonic.surface.anchor(point).triangle))
        };
        let interior = self.interiors[piece as usize].as_ref().filter(is_in_limb);
        if let Some(weights) = interior.and_then(|(harmonic, _)| harmonic.deep_weights(point)) {
            return (Leader { piece, triangle: None, is_inside: true }, weights);
        }
        let inner = interior.and_then(|(harmonic, _)| harmonic.weights(point, &anchor));
        let leader = Leader { piece, triangle: Some(anchor.triangle), is_inside: inner.is_some() };
        (leader, inner.unwrap_or_else(|| anchor.vertices.into_iter().zip(anchor.weights.to_array()).collect()))
    }
}
