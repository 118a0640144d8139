//! Finds the tetrahedra that hold each voxel at rest, and show it.

use glam::{DAffine3, DMat3, DVec3};
use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::{GeomWithData, Rectangle};

use super::Cage;
use super::bvh::envelope;
use crate::volume::MatterKind;
use crate::{Bounds, Region, Result, Volume};

/// Centres are moved by this many voxels, so that one on a face counts for one tetrahedron.
const NUDGE: DVec3 = DVec3::new(1.3e-5, 2.9e-5, 4.7e-5);
/// A tree is built by one thread, so a large cage has several.
const TETS_IN_A_TREE: usize = 1 << 19;

/// One level's tetrahedra in that level's voxel indices.
pub(super) struct Locator {
    trees: Vec<RTree<GeomWithData<Rectangle<[f64; 3]>, Tet>>>,
    /// The volume through each mask, unless one shows everything.
    masked: Vec<Volume>,
}

struct Tet {
    number: usize,
    mask: u32,
    weights_from_index: DAffine3,
}

/// A tetrahedron that holds a voxel.
pub(super) struct Holder {
    /// The voxel's position in its region.
    pub offset: usize,
    pub tet: usize,
    pub mask: u32,
    /// The shares of its last three corners in the voxel's centre.
    pub weights: DVec3,
}

impl Locator {
    pub fn new(cage: &Cage, volume: &Volume, mip_level: u32) -> Self {
        let level = &cage.levels[cage.level_for(mip_level)];
        let tet_mesh = &cage.tet_meshes[level.tet_mesh];
        let to_index = volume.layout().world_from_index_at(mip_level).inverse();
        let item = |(number, tet): (usize, &[u32; 4])| {
            let corners @ [a, b, c, d] =
                tet.map(|vertex| to_index.transform_point3(level.rest[vertex as usize]) - NUDGE);
            let weights_from_index =
                DAffine3::from_mat3_translation(DMat3::from_cols(b - a, c - a, d - a), a).inverse();
            let is_hidden = !cage.is_solid() && number / 3 >= cage.base_mesh.first_hidden;
            let tet = Tet { number, mask: tet_mesh.mask(number), weights_from_index };
            (weights_from_index.is_finite() && !is_hidden)
                .then(|| GeomWithData::new(Rectangle::from_aabb(envelope(Bounds::around(corners))), tet))
        };
        let tree = |(run, tets): (usize, &[[u32; 4]])| {
            RTree::bulk_load((run * TETS_IN_A_TREE..).zip(tets).filter_map(item).collect())
        };
        let trees = tet_mesh.tets.par_chunks(TETS_IN_A_TREE).enumerate().map(tree).collect();
        Self { trees, masked: cage.masked_parts().map_or(Vec::new(), |parts| parts.volumes(volume)) }
    }

    /// Of the voxels of a region whose positions in it are `wanted`.
    pub fn holders(&self, region: Region, wanted: &[bool]) -> Result<Vec<Holder>> {
        let mut holders = Vec::new();
        let whole = [region.min, region.end() - 1].map(|at| at.as_dvec3());
        for tet in
            self.trees.iter().flat_map(|tree| tree.locate_in_envelope_intersecting(envelope(Bounds::around(whole))))
        {
            let first = DVec3::from(tet.geom().lower()).max(whole[0]).ceil();
            let size = DVec3::from(tet.geom().upper()).min(whole[1]).floor() + 1.0 - first;
            for at in Region::new(0, first.as_uvec3(), size.as_uvec3()).voxels().filter(|&at| wanted[region.offset(at)])
            {
                let weights = tet.data.weights_from_index.transform_point3(at.as_dvec3());
                if weights.min_element() >= 0.0 && weights.element_sum() <= 1.0 {
                    holders.push(Holder {
                        offset: region.offset(at),
                        tet: tet.data.number,
                        mask: tet.data.mask,
                        weights,
                    });
                }
            }
        }
        for (mask, volume) in (0..).zip(&self.masked) {
            if holders.iter().any(|holder| holder.mask == mask) {
                let (values, width) = (volume.read(region)?, volume.layout().channels().len());
                let shows = |offset: usize| self.counts_voxel(volume, &values[offset * width..][..width]);
                holders.retain(|holder| holder.mask != mask || shows(holder.offset));
            }
        }
        Ok(holders)
    }

    /// Whether a voxel is not empty. Masks blank a scalar with a value that need not be 0, so there it must show.
    pub fn counts_voxel(&self, volume: &Volume, voxel: &[f32]) -> bool {
        let classifier = volume.classifier();
        let may_be_blank = classifier.is_transfer() && !self.masked.is_empty();
        classifier.is_nonzero(voxel) && (!may_be_blank || classifier.amount(MatterKind::Medium, voxel) > 0.0)
    }
}

/// For each voxel of a region, how many hold it.
pub(super) fn counts(region: Region, holders: &[Holder]) -> Vec<u8> {
    let mut counts = vec![0_u8; region.count()];
    holders.iter().for_each(|holder| counts[holder.offset] = counts[holder.offset].saturating_add(1));
    counts
}
