//! Keeps each voxel with its own part of the mesh.
//!
//! A tetrahedron shows whatever lies in it, so an arm that rests on a torso would take voxels of the torso along. Each
//! voxel therefore gets an *owner* on the mesh. Owners whose voxels are near each other are in *conflict* if they are
//! on different pieces, or far apart along the mesh. A tetrahedron reads the volume through a *mask*, which blanks the
//! voxels of the owners that its own place is in conflict with.

mod coloring;
mod conflicts;
mod contours;
mod facets;
mod fragments;
mod masked;
mod owners;
mod ownership;
mod patches;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use glam::{DVec3, IVec3};

use self::coloring::{Coloring, MaskSet};
use self::conflicts::Neighbourhood;
use self::contours::MaskedContours;
use self::masked::{Masked, Masking};
use self::owners::Owners;
use self::ownership::{Ownership, Shown};
use self::patches::Patches;
use super::base_mesh::BaseMesh;
use crate::{Animation, BrickSource, Region, Result, Role, Volume};

pub(crate) struct Parts {
    /// For each triangle.
    colorings: Vec<Coloring>,
    masking: Arc<Masking>,
    /// It is empty if one mask shows everything.
    masked: Vec<Mask>,
    /// All but the hidden parts, if there are any.
    visible: Option<Mask>,
}

/// The volume through one mask.
struct Mask {
    voxels: Arc<dyn BrickSource>,
    contours: Option<Volume>,
}

impl Mask {
    fn new(masked: Masked, volume: &Volume) -> Result<Self> {
        let masked = Arc::new(masked);
        let of_mask = |whole: &Volume| Volume::plain(MaskedContours { whole: whole.clone(), masked: masked.clone() });
        Ok(Self { contours: volume.contours().map(of_mask).transpose()?, voxels: masked })
    }

    /// With the look of `volume`.
    fn over(&self, volume: &Volume) -> Volume {
        volume.showing(self.voxels.clone()).with_contours(self.contours.clone())
    }
}

impl Parts {
    /// With one mask that shows everything, unless some parts are hidden or `cell_bits` is given.
    ///
    /// That asks for conflicts to be found, for a solid cage of cells that are 2ⁿ voxels wide, or for a shell.
    pub fn new(volume: &Volume, animation: &Animation, base_mesh: &BaseMesh, cell_bits: Option<u32>) -> Result<Self> {
        let pieces = &base_mesh.pieces;
        let blank = blank_voxel(volume)?;
        let patches = Patches::new(base_mesh);
        let surface = volume
            .rig_surface()
            .and_then(|surface| Some((surface.clone(), facets::owners(&surface.mesh, base_mesh, animation)?)));
        let are_filled = surface.is_none() && conflicts::are_filled(volume, &blank, &patches)?;

        let mut colorings = vec![Coloring::PLAIN; base_mesh.first_hidden];
        colorings.resize(base_mesh.triangles.len(), Coloring::HIDDEN);
        let mut classes = classes(base_mesh, &colorings);
        let owners_of =
            |classes: &Classes| Owners::new(pieces.clone(), &Vec::from_iter(classes.values().cloned()), are_filled);
        let mut owners = owners_of(&classes);
        if let Some(cell_bits) = cell_bits {
            let near = Neighbourhood::new((volume, &blank), base_mesh, &patches, &owners, cell_bits)?;
            let joints = conflicts::sole_joints(base_mesh, animation);
            if let Some(relations) = near.relations(base_mesh, &patches, &joints) {
                colorings = coloring::color(base_mesh, &patches, &relations);
                classes = self::classes(base_mesh, &colorings);
                owners = owners_of(&classes);
            }
        }

        let mut class_of = vec![0; colorings.len()];
        for (class, triangles) in (0..).zip(classes.values()) {
            triangles.iter().for_each(|&triangle| class_of[triangle as usize] = class);
        }
        let surface =
            surface.map(|(surface, owners)| (surface, owners.iter().map(|&at| class_of[at as usize]).collect()));
        let of_classes = classes.keys().map(|&(_, coloring)| coloring).collect();
        let ownership = Ownership::new(volume.layout().clone(), owners, surface, of_classes);
        Self::masking(colorings, Arc::new(Masking { volume: volume.clone(), blank, ownership }))
    }

    fn masking(colorings: Vec<Coloring>, masking: Arc<Masking>) -> Result<Self> {
        let count = colorings.iter().map(|coloring| coloring.mask + 1).max().unwrap_or(1);
        let hides = colorings.contains(&Coloring::HIDDEN);
        let mut masked = Vec::new();
        if count > 1 || hides {
            log::debug!("the parts take {count} masks");
            let sets: Vec<MaskSet> = (0..count).map(|mask| 1 << mask).chain(hides.then_some(MaskSet::MAX)).collect();
            masked = masking
                .masked(&sets)?
                .into_iter()
                .map(|source| Mask::new(source, &masking.volume))
                .collect::<Result<_>>()?;
        }
        Ok(Self { visible: masked.pop_if(|_| hides), colorings, masking, masked })
    }

    /// Whether its one mask shows everything.
    pub fn is_plain(&self) -> bool {
        self.masked.is_empty()
    }

    pub fn mask_count(&self) -> u32 {
        self.masked.len().max(1) as u32
    }

    /// Whether a voxel may be in several parts, each of which was voxelized by itself.
    pub fn are_voxelized_apart(&self) -> bool {
        self.masking.ownership.surface.is_some() && !self.is_plain()
    }

    /// The volume through each mask. It is the one that the parts were found in, perhaps with another look.
    pub fn volumes(&self, volume: &Volume) -> Vec<Volume> {
        match &self.masked[..] {
            [] => vec![volume.clone()],
            masked => masked.iter().map(|mask| mask.over(volume)).collect(),
        }
    }

    /// The volume less its hidden parts.
    pub fn visible(&self, volume: &Volume) -> Volume {
        self.visible.as_ref().map_or(volume.clone(), |mask| mask.over(volume))
    }

    /// The mask that a triangle's tetrahedra read; `None` if it is hidden.
    pub fn mask_of(&self, triangle: u32) -> Option<u32> {
        Some(self.colorings[triangle as usize]).filter(|coloring| coloring.shown_in != 0).map(|coloring| coloring.mask)
    }

    /// Whether a mask shows a triangle's voxels.
    pub fn shows(&self, mask: u32, triangle: u32) -> bool {
        self.colorings[triangle as usize].shown_in >> mask & 1 == 1
    }

    /// Whether a mask shows a voxel of the finest level, which may lie beyond the volume.
    pub fn shows_voxel(&self, mask: u32, voxel: IVec3) -> bool {
        self.masking.ownership.masks_showing_at(voxel) >> mask & 1 == 1
    }

    /// Whether a mask is sure to show all the finest voxels from `first` to `last`.
    pub fn shows_all(&self, mask: u32, first: IVec3, last: IVec3) -> bool {
        let ownership = &self.masking.ownership;
        self.is_plain() || ownership.shown(&ownership.classes_in(0, first, last), 1 << mask) == Shown::All
    }

    /// A few masks that together show the voxels of a level from `first` to `last`. An owner of some reads each.
    pub fn masks_for(&self, level: u32, first: IVec3, last: IVec3) -> Vec<u32> {
        let ownership = &self.masking.ownership;
        let classes = ownership.classes_in(level, first, last);
        let coloring = |class: &u32| ownership.colorings[*class as usize];
        let mut colorings: Vec<Coloring> = classes.iter().map(coloring).collect();
        colorings.sort_unstable();
        // The mask of one that owns nothing here may show two that are in conflict, so sure owners go first.
        let read = colorings.iter().fold(0, |read, coloring| read | 1 << coloring.mask);
        if colorings.iter().any(|coloring| read & !coloring.shown_in != 0) {
            colorings.splice(..0, ownership.sampled_owners(level, [first, last], &classes).iter().map(coloring));
        }
        let mut masks = Vec::new();
        for Coloring { mask, shown_in } in colorings {
            if shown_in != 0 && masks.iter().all(|&taken| shown_in >> taken & 1 == 0) {
                masks.push(mask);
            }
        }
        masks
    }

    /// The triangle that owns each of some points of a region, which a mask shows.
    pub fn owners_in(&self, region: Region, mask: u32) -> impl Fn(DVec3) -> Option<u32> {
        let ownership = &self.masking.ownership;
        let mut classes = ownership.classes_in(region.level, region.min.as_ivec3(), region.end().as_ivec3() - 1);
        classes.retain(|&class| ownership.colorings[class as usize].shown_in >> mask & 1 == 1);
        move |point| (!classes.is_empty()).then(|| ownership.owners.owner(point, &classes).triangle)
    }
}

/// The triangles of one piece that have the same colouring.
type Classes = BTreeMap<(u32, Coloring), Vec<u32>>;

fn classes(base_mesh: &BaseMesh, colorings: &[Coloring]) -> Classes {
    let mut classes = Classes::new();
    for ((triangle, &coloring), &piece) in (0..).zip(colorings).zip(&base_mesh.pieces.of_triangle) {
        classes.entry((piece, coloring)).or_default().push(triangle);
    }
    classes
}

/// Zeros, but a scalar has its background, as a CT has air.
fn blank_voxel(volume: &Volume) -> Result<Vec<f32>> {
    let channels = volume.layout().channels();
    let mut blank = vec![0.0; channels.len()];
    if let Some(channel) = volume.classifier().styled_channel().filter(|&at| channels[at].role == Role::Scalar) {
        blank[channel] = volume.background()?;
    }
    Ok(blank)
}

impl fmt::Debug for Parts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Parts").field("masks", &self.mask_count()).finish_non_exhaustive()
    }
}
